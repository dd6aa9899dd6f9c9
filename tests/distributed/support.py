"""Test data, and the check that a Dask data frame gives what its rows give in memory."""

import warnings
from itertools import pairwise

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import rocwise as rw

FLOATS = pl.selectors.float()
EVERY_METRIC = {"metrics": ("roc_auc", "pr_auc", "average_precision"), "partial_auc": (0.7, 0.95)}


def predictions(n=600):
    """Models without ties, with many, and with one score that nine rows in ten share."""
    rng = np.random.default_rng(6)
    y = (rng.random(n) < 0.3).astype(int)
    a, b, c = rng.normal(size=(3, n)) + y
    return pd.DataFrame(
        {
            "y": y,
            "a": a,
            "b": b.round(1),
            "sparse": np.where(rng.random(n) < 0.9, 0.0, c),
            "w": rng.exponential(size=n),
            "user": rng.integers(0, 40, n),
            "pure": rng.integers(0, 15, n) + 100 * y,
        }
    )


def from_parts(parts):
    """The partitions exactly as given: Dask's constructors would change their types."""
    with dask.config.set({"dataframe.convert-string": False}):
        delayed = [dask.delayed(part, pure=False, traverse=False) for part in parts]
        return dd.from_delayed(delayed, parts[0][:0], verify_meta=False)


def split(table, cuts=(0.2, 0.2, 0.21, 0.9)):
    """By default, into an empty partition and four of very different sizes."""
    ends = [0, *(round(cut * len(table)) for cut in cuts), len(table)]
    return from_parts([table.iloc[start:stop] for start, stop in pairwise(ends)])


def compare(data, scores=("a", "b"), block_rows=150, labels="y", **options):
    """The result keeps its warnings, where `assert_same` compares them."""
    with warnings.catch_warnings(), dask.config.set({"rocwise.block-rows": block_rows}):
        warnings.simplefilter("ignore", rw.RocwiseWarning)
        return rw.compare(labels, scores, data=data, **{"method": "influence"} | options)


def assert_same(table, frame=None, **options):
    expected = compare(table, **options | {"client": None})
    found = compare(split(table) if frame is None else frame, **options)
    # Only the order of the additions differs, which costs a few digits of the sixteen.
    for name in ("estimates", "differences", "tests"):
        mine, theirs = getattr(found, name), getattr(expected, name)
        assert mine.schema == theirs.schema
        assert mine.drop(FLOATS).rows() == theirs.drop(FLOATS).rows()
        np.testing.assert_allclose(
            *(own.select(FLOATS).to_numpy() for own in (mine, theirs)), 1e-9, 1e-12
        )
    assert found._cohort == expected._cohort
    assert found.warnings == expected.warnings
    mine, theirs = (result._analysis.overall[0].sizes for result in (found, expected))
    assert mine.classes.effective == pytest.approx(theirs.classes.effective, rel=1e-9)
    return found, expected


def assert_same_error(table, match, **options):
    with pytest.raises((TypeError, ValueError), match=match) as expected:
        compare(table, **options)
    with pytest.raises(expected.type) as found:
        compare(split(table), **options)
    assert str(found.value) == str(expected.value)
