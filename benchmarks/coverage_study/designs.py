"""The shapes of study. Each is named by its expected positives and negatives."""

from simulation import Design

SMALL = Design("25 + 25", 25, 25)
MEDIUM = Design("60 + 140", 60, 140)
CLUSTERED = Design("100 + 100 in 20 clusters", 100, 100, clusters=20)
PATIENTS = Design("100 + 100 in 40 one-class clusters", 100, 100, clusters=40, pure=True)
WEIGHTED = Design("60 + 140, lognormal weights", 60, 140, weights="lognormal")
UNDERSAMPLED = Design("100 + 200, negatives weighted by 5", 100, 200, weights="undersampled")

DESIGNS = [
    Design("15 + 40, fixed", 15, 40, fixed=True),
    SMALL,
    Design("25 + 25, fixed", 25, 25, fixed=True),
    Design("25 + 225", 25, 225),
    MEDIUM,
    Design("150 + 300", 150, 300),
    Design("50 + 2,000", 50, 2000),
    CLUSTERED,
    Design("60 + 180 in 30 uneven clusters", 60, 180, clusters=30, uneven=True),
    PATIENTS,
    WEIGHTED,
    UNDERSAMPLED,
    Design("150 + 350 in 50 clusters, weighted", 150, 350, clusters=50, weights="lognormal"),
    Design("100 + 100, fixed, restated for 2%", 100, 100, fixed=True, restated=0.02),
]
