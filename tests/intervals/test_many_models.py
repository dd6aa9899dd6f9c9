"""The tests of several models, worked from their pairs."""

import itertools

import numpy as np
import pytest
from intervals.by_hand import Sample, close, labels, risks
from scipy import stats

Y = labels(4, 120)
SCORES = dict(zip("abcd", risks(Y, 3, (1.6, 3, 0.6, 2.2)), strict=True))


@pytest.mark.parametrize("name", ["roc_auc", "brier"])
def test_models_equal_takes_each_pairs_reach_towards_zero(name):
    result = Sample(Y).compare(name, {model: SCORES[model] for model in "abc"})
    gaps, lower, upper, df = (
        result.differences["difference", "lower", "upper", "df"].fill_null(np.inf).to_numpy().T
    )
    reach = np.where(gaps > 0, gaps - lower, upper - gaps)
    ab, ac, bc = (reach / stats.t.ppf(0.975, df)) ** 2
    shared = (ab + ac - bc) / 2
    misfit = gaps[:2] @ np.linalg.solve([[ab, shared], [shared, ac]], gaps[:2])
    assert result.tests["statistic"].item() == close(misfit / (1 + np.isfinite(df).all()))


def test_percentile_limits_of_many_pairs_are_each_pairs_own():
    sample, columns = Sample(Y, method="bootstrap"), ["lower", "upper", "p_value"]
    every = sample.compare("pr_auc", SCORES, interval="published").differences
    for pair, row in zip(itertools.combinations(SCORES, 2), every[columns].rows(), strict=True):
        own = sample.compare("pr_auc", {key: SCORES[key] for key in pair}, interval="published")
        assert row == close(own.differences[columns].row(0))


def test_a_margin_at_the_percentile_limit_has_the_tails_p_value():
    sample, two = Sample(Y, method="bootstrap"), {key: SCORES[key] for key in "ad"}
    options = {"interval": "published", "boot_n": 2000}
    lower = sample.compare("pr_auc", two, **options).differences["lower"].item()
    found = sample.compare("pr_auc", two, margin=-lower, **options).differences
    assert found["p_non_inferior"].item() == pytest.approx(0.025, abs=0.002)


def test_tangos_test_of_no_difference_at_all_is_1():
    twins = {"a": SCORES["a"], "b": SCORES["a"] + 1e-6}
    found = Sample(Y).compare("sensitivity", twins, interval="published").differences
    assert found["difference", "p_value"].row(0) == (0, 1)


def test_rounding_in_the_replicates_is_no_difference():
    twins = {"a": SCORES["a"], "b": np.nextafter(SCORES["a"], 1)}
    sample = Sample(Y, method="bootstrap")
    found = sample.compare("brier", twins, interval="published").differences
    assert found["interval", "lower", "upper", "p_value"].row(0) == ("percentile", 0, 0, 1)
