"""Readers and seeds, against R's MRMCaov and against the formula worked by hand."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

import rocwise as rw

Y = np.repeat([0, 1], 6)
RATINGS = {
    "A": ["122314345254", "213322254335", "131423425343"],
    "B": ["112313445354", "212412355245", "121223435453"],
}
A, B = (np.array([list(map(int, text)) for text in own]) for own in RATINGS.values())


def of_runs(a, b, **options):
    runs = {name: list(own) for name, own in (("A", a), ("B", b)) if len(own) > 1}
    return rw.compare(Y, {"A": a[0], "B": b[0]}, runs=runs, metrics="roc_auc", **options)


def long_data(a, b, readers_of_b):
    return pl.concat(
        pl.DataFrame({"case": range(12), "y": Y, "score": own, "model": model, "reader": reader})
        for model, runs, readers in (("A", a, "123"), ("B", b, readers_of_b))
        for reader, own in zip(readers, runs, strict=True)
    )


def of_long(data, call=rw.compare, **options):
    return call("y", "score", data=data, id="case", model="model", run="reader", **options)


def unpaired_by_hand(a, b):
    """The difference, its standard error and its degrees of freedom, by DeLong's covariances."""
    runs = np.vstack([a, b])
    wins = (np.sign(runs[:, 6:, None] - runs[:, None, :6]) + 1) / 2
    areas, cov = wins.mean(axis=(1, 2)), (np.cov(wins.mean(1)) + np.cov(wins.mean(2))) / 6
    sides = slice(len(a)), slice(len(a), None)
    of_cases, of_runs, spread = -2 * cov[sides].mean(), 0, 0
    for own in sides:
        count, within = len(areas[own]), cov[own, own]
        if count == 1:
            of_cases += within.item()
            continue
        of_cases += within[~np.eye(count, dtype=bool)].mean()
        of_runs += (term := areas[own].var(ddof=1) / count)
        spread += term**2 / (count - 1)
    variance = of_runs + max(0, of_cases)
    return areas[sides[0]].mean() - areas[sides[1]].mean(), variance**0.5, variance**2 / spread


def test_three_readers_agree_with_mrmcaov():
    found = of_long(long_data(A, B, "123"), metrics="roc_auc")
    estimates, difference = found.estimates, found.differences.row(0, named=True)
    assert estimates["estimate"].to_list() == pytest.approx([0.8194444, 0.9444444], abs=1e-7)
    assert estimates["std_error"].to_list() == pytest.approx([0.0582672, 0.0372678], abs=1e-7)
    assert estimates["df"].to_list() == pytest.approx([38.72, 6.48], abs=0.005)
    expected = {"difference": -0.125, "std_error": 0.0481125, "df": 2, "p_value": 0.1216899}
    assert {name: difference[name] for name in expected} == pytest.approx(expected, abs=1e-7)
    assert found.runs["estimate"].to_list() == pytest.approx(
        [float(rw.auc(rw.roc(Y, own))) for own in [*A, *B]]
    )
    assert "variability of training" not in str(found)
    assert "variability of training" in str(of_runs(A[:1], B[:1]))


@pytest.mark.parametrize(("a", "b"), [(A, B[:2]), (A[:1], B), (A, B[1:2])])
def test_unpaired_runs_and_one_model_against_a_panel(a, b):
    difference, error, df = unpaired_by_hand(a, b)
    found = of_runs(a, b, interval="wald").differences.select(
        "difference", "std_error", "df", "p_value"
    )
    p_value = 2 * stats.t.sf(abs(difference) / error, df)
    assert found.row(0) == pytest.approx((difference, error, df, p_value))


def test_long_runs_are_paired_by_name():
    paired = of_long(long_data(A, B[::-1], "321"), metrics="roc_auc")
    assert_frame_equal(paired.differences, of_runs(A, B, paired_runs=True).differences)
    others = of_long(long_data(A, B, "456"), metrics="roc_auc", interval="wald").differences
    assert others.select("difference", "std_error", "df").row(0) == pytest.approx(
        unpaired_by_hand(A, B)
    )


@pytest.mark.parametrize("call", [rw.compare, rw.cutoffs])
def test_wide_runs_are_long_runs(call):
    options = {"threshold": {"A": 3, "B": 4}, "boot_n": 40, "seed": 1}
    runs = {"A": dict(zip("123", A, strict=True)), "B": dict(zip("123", B, strict=True))}
    wide = call(Y, ["A", "B"], runs=runs, **options)
    long = of_long(long_data(A, B, "123"), call, **options)
    assert_frame_equal(wide.estimates, long.estimates, check_exact=True)
    tables = {"labels": {"case": range(12), "y": Y}} | {
        model: {"case": range(12)} | {model + reader: own for reader, own in of_model.items()}
        for model, of_model in runs.items()
    }
    names = {model: [model + reader for reader in "123"] for model in runs}
    joined = call("y", ["A", "B"], data=tables, id="case", runs=names, **options)
    assert_frame_equal(*(own.estimates.drop("run", strict=False) for own in (joined, wide)))


def test_wide_runs_are_different_readers_unless_they_are_said_to_be_paired():
    forward, backward = of_runs(A, B), of_runs(A, B[::-1])
    assert_frame_equal(forward.differences, backward.differences)
    found = forward.differences.select("difference", "std_error", "df").row(0)
    assert found == pytest.approx(unpaired_by_hand(A, B))
    assert "were unpaired, as different readers" in forward.methods
    paired = of_runs(A, B, paired_runs=True)
    assert paired.differences["p_value"].item() == pytest.approx(0.1216899)
    assert "were paired" in paired.methods
    named = {"A": dict(zip("xyz", A, strict=True)), "B": dict(zip("zyx", B[::-1], strict=True))}
    by_name = rw.compare(Y, ["A", "B"], runs=named, paired_runs=True, metrics="roc_auc")
    assert_frame_equal(by_name.differences, paired.differences)
    three = rw.compare(
        Y, ["A", "B"], runs=named | {"C": list(A)}, paired_runs=True, metrics="roc_auc"
    )
    assert three.differences["p_value"][0] == paired.differences["p_value"].item()


def test_pairing_is_refused_where_it_cannot_apply():
    with pytest.raises(ValueError, match="'A' has 3, 'B' has 2"):
        of_runs(A, B[:2], paired_runs=True)
    with pytest.raises(ValueError, match="two or more models"):
        of_runs(A, B[:1], paired_runs=True)
    with pytest.raises(ValueError, match="paired by their names"):
        of_long(long_data(A, B, "123"), paired_runs=True)


@pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")
@pytest.mark.parametrize("readers", [3, 1])
@pytest.mark.parametrize(
    "options", [{"metrics": "roc_auc"}, {"metrics": "sensitivity", "threshold": 3}]
)
def test_each_site_with_its_own_readers_is_as_if_alone(options, readers):
    north = long_data(A, B, "123").with_columns(site=pl.lit("north"))
    south = long_data(B, A[::-1], "123").filter(pl.col("reader") <= str(readers))
    south = south.with_columns(pl.col("case") + 100, pl.col("reader") + "s", site=pl.lit("south"))
    both = of_long(pl.concat([north, south]), by="site", missing="pairwise", **options)
    for site, rows in ("north", north), ("south", south):
        for table in "estimates", "differences":
            alone = getattr(of_long(rows, **options), table).drop(
                "p_adjusted", "numerator", strict=False
            )
            assert_frame_equal(getattr(both, table).filter(group=site).select(alone.columns), alone)
    assert both.group_differences["p_value"].is_not_null().all()


@pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")
def test_a_split_plot_study_is_of_all_its_cases():
    rows = long_data(A, B, "123").filter(pl.col("case") % 3 != pl.col("reader").cast(int) - 1)
    result = of_long(rows, missing="pairwise", metrics="roc_auc")
    assert result.estimates.select("n_positive", "n_negative").unique().rows() == [(6, 6)]
    assert "same observations" not in result.methods


def test_runs_that_agree_by_chance_leave_the_cases_their_variance():
    """Each run finds one more positive than its partner does, but another one."""
    y, old = np.repeat([1, 0], 25), np.r_[np.arange(25) < 15, np.zeros(25)]
    runs = {"new": [old + (np.arange(50) == 20 + run) for run in range(3)], "old": [old] * 3}
    options = {"runs": runs, "paired_runs": True, "metrics": "sensitivity", "threshold": 0.5}
    row = rw.compare(y, list(runs), **options).differences.row(0, named=True)
    assert row["std_error"] == pytest.approx(np.std([1 / 3] * 3 + [0] * 22) / 5 * (50 / 49) ** 0.5)
    assert row["lower"] < 0


def test_resamples_that_runs_lose_are_counted():
    y, scores = np.arange(40) < 2, np.r_[30, 35, np.arange(38)]
    with pytest.warns(rw.RocwiseWarning, match="Dropped") as alone:
        rw.compare(y, scores, metrics="pr_auc", seed=1)
    with pytest.warns(rw.RocwiseWarning) as with_runs:
        rw.compare(y, ["m"], runs={"m": [scores, scores + 1]}, metrics="pr_auc", seed=1)
    assert str(alone[0].message) == str(with_runs[0].message)
