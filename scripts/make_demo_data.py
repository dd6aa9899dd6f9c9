"""Write the demo data: out-of-fold predictions of three breast cancer classifiers.

Run it from anywhere, with scikit-learn installed: python scripts/make_demo_data.py
"""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TARGET = Path(__file__).parents[1] / "src" / "rocwise" / "_data" / "breast_cancer.csv"
FOLDS = 5
DIGITS = 8  # significant ones: enough to keep the ranking, few enough to keep the file small

# Each model sees other measurements of the cell nuclei, so that the three curves differ.
FEATURES = {
    "combined": ["mean radius", "mean texture", "mean concave points", "mean smoothness"],
    "size": ["mean radius"],
    "texture": ["mean texture"],
}


def main() -> None:
    cancer = load_breast_cancer()
    measurements = pl.DataFrame(cancer.data, schema=cancer.feature_names.tolist())
    diagnosis = cancer.target_names[cancer.target]
    malignant = diagnosis == "malignant"

    fold = np.zeros(malignant.size, dtype=int)
    splits = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(cancer.data, malignant)
    for number, (_, held_out) in enumerate(splits, start=1):
        fold[held_out] = number

    columns = {"diagnosis": diagnosis, "fold": fold}
    for name, features in FEATURES.items():
        probabilities = cross_val_predict(
            make_pipeline(StandardScaler(), LogisticRegression()),
            measurements.select(features).to_numpy(),
            malignant,
            cv=PredefinedSplit(fold),
            method="predict_proba",
        )
        columns[name] = probabilities[:, 1]
    table = pl.DataFrame(columns).with_columns(pl.col(*FEATURES).round_sig_figs(DIGITS))
    table.write_csv(TARGET)


if __name__ == "__main__":
    main()
