"""Simulated studies whose true areas are known."""

from dataclasses import dataclass

import numpy as np
from scipy import special

SHAPES = "normal", "skewed", "ties"
AUCS = 0.70, 0.85, 0.95
#: The last model is this much worse than the others, which are equally good.
GAP = 0.07
_GRADES = np.array([-0.5, 0.3, 1.0, 1.8])


@dataclass(frozen=True)
class Design:
    name: str
    positives: int
    negatives: int
    fixed: bool = False
    clusters: int = 0
    #: Whether all of a cluster's rows have one label, as a patient's do.
    pure: bool = False
    #: "lognormal" weights that ignore the label, or negatives "undersampled" to a fifth.
    weights: str = ""
    #: The prevalence that precision is restated for.
    restated: float | None = None

    @property
    def prevalence(self):
        """In the population."""
        negatives = self.negatives * (5 if self.weights == "undersampled" else 1)
        return self.restated or self.positives / (self.positives + negatives)


DESIGNS = [
    Design("25 + 25", 25, 25),
    Design("25 + 25, fixed", 25, 25, fixed=True),
    Design("25 + 225", 25, 225),
    Design("25 + 225, fixed", 25, 225, fixed=True),
    Design("60 + 140", 60, 140),
    Design("50 + 2,000", 50, 2000),
    Design("300 + 700", 300, 700),
    Design("100 + 100 in 20 clusters", 100, 100, clusters=20),
    Design("100 + 100 in 40 one-class clusters", 100, 100, clusters=40, pure=True),
    Design("60 + 140, lognormal weights", 60, 140, weights="lognormal"),
    Design("100 + 200, negatives weighted by 5", 100, 200, weights="undersampled"),
    Design("150 + 350 in 50 clusters, weighted", 150, 350, clusters=50, weights="lognormal"),
    Design("100 + 100, fixed, restated for 2%", 100, 100, fixed=True, restated=0.02),
]


def model_aucs(auc, n_models):
    return [auc] * (n_models - 1) + [auc - GAP]


def draw(rng, design, shape, aucs):
    """Labels, scores and the options that describe the design. Models correlate by 0.5."""
    size = design.positives + design.negatives
    options = {"boot_stratified": design.fixed, "prevalence": design.restated}
    cluster = np.arange(size) % (design.clusters or size)
    while True:
        chance = rng.random(size)[cluster if design.pure else slice(None)]
        y = np.arange(size) < design.positives if design.fixed else chance < design.positives / size
        if min(np.unique(cluster[rows]).size for rows in (y, ~y)) > 1:
            break

    def noise(count):
        return (rng.normal(size=count) + rng.normal(size=(len(aucs), count))) / 2**0.5

    latent = noise(size)
    if design.clusters:  # Half of the variance is shared by a cluster's rows of one class.
        latent = (latent + noise(2 * design.clusters)[:, 2 * cluster + y]) / 2**0.5
        options["cluster"] = cluster
    if design.weights:
        undersampled = design.weights == "undersampled"
        options["weights"] = np.where(y, 1, 5) if undersampled else rng.lognormal(0, 0.7, size)
    return y, [_scores(z, y, shape, auc) for z, auc in zip(latent, aucs, strict=True)], options


def _scores(latent, y, shape, auc):
    if shape == "skewed":  # exponential, with a larger scale for positives
        return -special.log_ndtr(-latent) * np.where(y, auc / (1 - auc), 1)
    scores = latent + y * 2**0.5 * special.ndtri(auc)
    return np.digitize(scores, _GRADES) if shape == "ties" else scores


def true_curve(shape, auc):
    """False- and true-positive rates on a fine grid."""
    if shape == "skewed":
        tpr = np.linspace(0, 1, 200_001)
        return tpr ** (auc / (1 - auc)), tpr
    cuts = np.linspace(12, -9, 200_001)
    if shape == "ties":
        cuts = np.concatenate([[np.inf], _GRADES[::-1], [-np.inf]])
    rates = special.ndtr(-cuts), special.ndtr(2**0.5 * special.ndtri(auc) - cuts)
    fine = np.linspace(0, cuts.size - 1, 200_001)
    return [np.interp(fine, np.arange(cuts.size), rate) for rate in rates]


def true_areas(shape, auc, prevalence):
    """The ROC and PR areas, by numerical integration."""
    fpr, tpr = true_curve(shape, auc)
    x, y = (fpr[1:] + fpr[:-1]) / 2, (tpr[1:] + tpr[:-1]) / 2
    precision = y * prevalence / (y * prevalence + x * (1 - prevalence))
    return np.diff(tpr) @ (1 - x), np.diff(tpr) @ precision
