"""Reading the answers that R left in tests/reference, and rebuilding the inputs that gave them."""

import json
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rocwise as rw

REFERENCE = Path(__file__).parents[1] / "reference"

# R and rocwise sum the same terms in different orders, which moves a result by a few units in
# its last place. This leaves room for some hundreds, and none for a different formula.
RELATIVE = 1e-13


def _decode(value):
    if isinstance(value, dict):
        return {key: _decode(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_decode(item) for item in value]
    return float(value) if value in ("Inf", "-Inf", "NaN") else value


@cache
def load(name):
    return _decode(json.loads((REFERENCE / f"{name}.json").read_text(encoding="utf-8"))["cases"])


def for_each_case(name):
    """Run a test on every `case` of a reference file."""
    cases = load(name)
    return pytest.mark.parametrize("case", cases.values(), ids=cases.keys())


def _follow_recipe(positives, negatives, span, shift, seed, gaps=0):
    """The twin of `follow_recipe` in tests/reference/samples.R."""
    rows = positives + negatives
    stream = np.array([seed := seed * 48271 % 2147483647 for _ in range(3 * rows)]).reshape(3, rows)
    labels = (stream[0].argsort().argsort() < positives).astype(float)
    shared = stream[1] % span + shift * labels
    columns = np.array([labels, shared / 10, (shared + stream[2] % span) / 7])
    if gaps:
        columns[stream % gaps == 1] = np.nan
    return dict(zip(("labels", "a", "b"), columns, strict=True))


@cache
def sample(name):
    """A table of `labels` and the scores `a` and `b`."""
    stored = load("samples")[name]
    if "recipe" in stored:
        return pl.DataFrame(_follow_recipe(**stored["recipe"]))
    labels = pl.Enum(stored["categories"]) if "categories" in stored else None
    scores = pl.Enum(stored["grades"]) if "grades" in stored else pl.Float64
    schema = {"labels": labels, "a": scores, "b": scores}
    return pl.DataFrame({column: stored[column] for column in schema}, schema)


def complete_rows(name):
    return sample(name).drop_nans()


def curve_options(curve):
    return {name: curve[name] for name in ("direction", "levels") if name in curve}


def build(curve):
    """The curve that a case describes, through the form of `roc` that it names."""
    data, options = sample(curve["sample"]), curve_options(curve)
    labels, scores = data["labels"], data[curve["score"]]
    match curve.get("form"):
        case "formula":
            return rw.roc(f"labels ~ {curve['score']}", data, **options)
        case "classes":
            controls, cases = scores.filter(labels == 0), scores.filter(labels == 1)
            return rw.roc(controls=controls, cases=cases, **options)
    return rw.roc(labels, scores, **options)


def observe(function, *arguments, **options):
    """A call's result, and the texts of rocwise's warnings. Any other warning is an error."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("error")
        warnings.simplefilter("always", rw.RocwiseWarning)
        result = function(*arguments, **options)
    return result, [str(warning.message) for warning in caught]


def quietly(function, *arguments, **options):
    return observe(function, *arguments, **options)[0]


def close_to(expected, *, relative=RELATIVE, absolute=0.0):
    """None stands for a field that does not apply, and matches only None."""
    if expected is None:
        return None
    return pytest.approx(expected, rel=relative, abs=absolute, nan_ok=True)
