"""Draw the README's figure from the demo data.

Run it from anywhere: python scripts/make_readme_figure.py
"""

import io
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure
from PIL import Image

import rocwise as rw

ROOT = Path(__file__).parents[1]
DATA = ROOT / "src" / "rocwise" / "_data" / "breast_cancer.csv"
TARGET = ROOT / "docs" / "images" / "demo.png"


def main() -> None:
    result = rw.compare(
        "diagnosis", ["combined", "size", "texture"], data=pl.read_csv(DATA), seed=1
    )
    figure = Figure(figsize=(10.4, 3.9), layout="constrained")
    left, right = figure.subplots(1, 2)
    result.plot("roc", ax=left, band="pointwise")
    result.plot("differences", ax=right)
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", dpi=150)
    # A palette makes the file a third of the size.
    Image.open(drawn).convert("RGB").quantize(256).save(TARGET, optimize=True)


if __name__ == "__main__":
    main()
