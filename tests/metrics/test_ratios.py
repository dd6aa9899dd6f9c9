"""Likelihood ratios and predictive values, against R's PropCIs and survey."""

import itertools

import brute
import numpy as np
import pytest
from r_parity.support import load
from scipy import stats

import rocwise as rw

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")
CASES = load("ratios")
RATIOS = {name: case for name, case in CASES.items() if "tp" in case}


def rows_of(tp, positives, fp, negatives):
    counts = np.array([tp, positives - tp, fp, negatives - fp], int)
    return np.repeat([1, 1, 0, 0], counts), np.repeat([1.0, 0.0, 1.0, 0.0], counts)


@pytest.mark.parametrize("case", RATIOS.values(), ids=RATIOS.keys())
def test_koopmans_limits_are_rs(case):
    y, called = rows_of(*(case[key] for key in ("tp", "positives", "fp", "negatives")))
    options = {"threshold": 0.5, "conf_level": case["conf_level"]}
    # Where just one rate is 1, R's limits miss their equation by up to 1e-4. The next test has it.
    full = (case["tp"] == case["positives"]) != (case["fp"] == case["negatives"])
    tolerance = 1e-4 if full else 1e-8
    for found in (
        rw.compare(y, called, metrics="lr_pos", **options).estimates,
        rw.compare(y, 1 - called, metrics="lr_neg", **options).estimates,
        rw.cutoffs(y, called, **options).estimates.filter(measure="lr_pos"),
    ):
        assert found.select("lower", "upper").row(0) == pytest.approx(case["limits"], rel=tolerance)


def test_koopmans_limits_solve_their_equation_in_every_small_table():
    for tp, fp in itertools.product(range(5), range(8)):
        if tp or fp:
            found = rw.compare(*rows_of(tp, 4, fp, 7), metrics="lr_pos", threshold=0.5).estimates
            limits = found.select("lower", "upper").row(0)
            assert limits == pytest.approx(brute.koopman(tp, 4, fp, 7), rel=1e-6)


def test_five_of_five_are_no_proof():
    result = rw.compare(*rows_of(5, 5, 400, 500), metrics="lr_pos", against_chance=True)
    row = result.estimates.row(0, named=True)
    assert (row["lower"], row["upper"]) == pytest.approx(brute.koopman(5, 5, 400, 500))
    assert row["interval"] == "Koopman"
    assert result.tests["p_value"].item() > 0.3
    assert any(entry.startswith("Koopman") for entry in result.references)


def test_a_weighted_ppv_rests_on_the_flagged_rows():
    y, called = rows_of(600, 620, 400, 780)
    found = rw.compare(y, called, metrics="ppv", weights=np.where(called, 1, 50)).estimates
    assert found.select("lower", "upper").row(0) == pytest.approx(CASES["ppv"]["limits"], abs=1e-4)


def test_an_npv_rests_on_the_few_clusters_of_positives():
    """Five of 100 clusters are positive. Their 4 degrees of freedom count, and not all 99."""
    cluster, place = np.divmod(np.arange(1000), 10)
    y = cluster < 5
    called = y & (place < 7)
    row = rw.compare(y, called, metrics="npv", cluster=cluster).estimates.row(0, named=True)
    share = row["estimate"]

    def upper(df):
        rows = share * (1 - share) / (row["std_error"] * stats.t.ppf(0.975, df) / 1.959964) ** 2
        return stats.beta.ppf(0.975, share * rows + 1, (1 - share) * rows)

    assert upper(5) < row["upper"] <= upper(4)


@pytest.mark.parametrize("shape", ["runs", "outcomes", "folds"])
def test_a_mean_with_an_infinite_term_has_no_limits(shape):
    (y, finite), (_, infinite) = rows_of(15, 20, 4, 20), rows_of(15, 20, 0, 20)
    arguments = {
        "runs": {"labels": y, "scores": ["m"], "runs": {"m": [finite, infinite]}},
        "outcomes": {"labels": np.c_[y, y], "scores": np.c_[finite, infinite]},
        "folds": {
            "labels": np.r_[y, y],
            "scores": np.r_[finite, infinite],
            "fold": [0] * 40 + [1] * 40,
        },
    }
    result = rw.compare(**arguments[shape], metrics="lr_pos", threshold=0.5)
    reason = f"infinite in one of the {shape}"
    assert result.estimates.select("estimate", "lower", "upper", "note").row(0) == (
        np.inf,
        None,
        None,
        reason,
    )
    assert any(reason in text for text in result.warnings)
