"""Several cut-offs for one score, and cut-offs that one subgroup chooses for the others."""

import brute
import numpy as np
import pandas as pd
import polars as pl
import pytest

import rocwise as rw

pytestmark = pytest.mark.filterwarnings("ignore:.*be missed")

Y = np.repeat([0, 1], 5)
S = np.array([1, 2, 4, 6, 9, 3, 5, 7, 8, 10])
GRADES = pd.Categorical.from_codes(np.digitize(S, [3, 7]), ["low", "mid", "high"], ordered=True)
LONG = 2**60
LABELS, SCORES = brute.make_data(2, 240, ties=False)
SITE = np.resize(["north", "south", "west"], 240)
BOOT = {"boot_n": 32, "seed": 1}


@pytest.mark.parametrize(
    ("scores", "thresholds", "names"),
    [
        (S, [7, 3, 3.0], ["< 3", ">= 3 and < 7", ">= 7"]),
        (-S, np.array([-7, -3]), ["> -3", "<= -3 and > -7", "<= -7"]),
        (GRADES, ["high", "mid"], ["< mid", ">= mid and < high", ">= high"]),
        (
            S + LONG,
            [LONG + 7, LONG + 3],
            [f"< {LONG + 3}", f">= {LONG + 3} and < {LONG + 7}", f">= {LONG + 7}"],
        ),
    ],
)
def test_zones_by_hand(scores, thresholds, names):
    found = rw.cutoffs(Y, scores, threshold=thresholds, lower_is_positive="<=" in names[-1])
    assert found.zones.select("zone", "n_positive", "n_negative", "lr", "risk").rows() == [
        (names[0], 0, 2, 0, 0),
        (names[1], 2, 2, 1, 0.5),
        (names[2], 3, 1, 3, 0.75),
    ]
    limits = found.zones.select("lr_lower", "lr_upper").row(2)
    assert limits == pytest.approx(brute.koopman(3, 5, 1, 5))
    assert names[1] in str(found)


def test_a_threshold_as_an_array_without_dimensions_is_no_list():
    with pytest.raises((TypeError, ValueError), match="Pass a number"):
        rw.cutoffs(Y, S, threshold=np.array(3))


def test_each_of_several_thresholds_is_as_if_alone_and_the_top_zone_is_its_positives():
    design = {"weights": 1 + np.arange(240) % 4, "cluster": np.arange(240) // 5}
    design |= {"by": SITE, "prevalence": 0.1}
    several = rw.cutoffs(LABELS, SCORES, threshold=[0, 1], **design)
    alone = rw.cutoffs(LABELS, SCORES, threshold=1, **design).estimates
    assert several.estimates.filter(cutoff=1).drop("cutoff").equals(alone)
    for column, measure in ("lr", "lr_pos"), ("risk", "ppv"):
        top = several.zones.filter(zone=">= 1").select(column, f"{column}_lower", f"{column}_upper")
        expected = alone.filter(measure=measure).select("estimate", "lower", "upper")
        np.testing.assert_allclose(top.to_numpy(), expected.to_numpy())


def test_rule_out_and_rule_in():
    found = rw.cutoffs(Y, S, sensitivity=0.8, specificity=0.8, **BOOT)
    thresholds = found.estimates.filter(measure="threshold").select("cutoff", "estimate")
    assert thresholds.rows() == [("rule out", 4.5), ("rule in", 6.5)]
    assert found.zones.select("n_positive", "n_negative").rows() == [(1, 3), (1, 1), (3, 1)]
    with pytest.warns(rw.RocwiseWarning, match="cut-offs of 'm1' cross"):
        rw.cutoffs(Y, S, sensitivity=0.4, specificity=0.4, **BOOT)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("rule", [{"sensitivity": 0.8}, {"specificity": 0.8}, {"flagged": 0.3}])
def test_a_derived_cut_off_is_chosen_in_one_subgroup_and_fixed_in_the_others(rule, lower):
    data = pl.DataFrame(
        {"y": LABELS, "site": SITE} | {n: -s if lower else s for n, s in SCORES.items()}
    )

    def compare(rows, **options):
        options |= BOOT | {"metrics": ["f1", "roc_auc"], "lower_is_positive": lower}
        return rw.compare("y", list(SCORES), data=rows, **options)

    derived = compare(data, by="site", derive_in="south", **rule)
    chosen = compare(data.filter(site="south"), **rule).cutoffs.estimates
    thresholds = dict(chosen.filter(measure="threshold").select("model", "estimate").rows())
    fixed = compare(data.filter(site="west"), threshold=thresholds)
    for found, group, expected in [
        (derived.cutoffs.estimates, "south", chosen),
        (derived.cutoffs.estimates, "west", fixed.cutoffs.estimates),
        (derived.estimates, "west", fixed.estimates),
        (derived.differences, "west", fixed.differences),
    ]:
        pair = found.filter(group=group), expected
        numbers = pl.selectors.float() - pl.selectors.ends_with("_adjusted")
        np.testing.assert_allclose(*(own.select(numbers).to_numpy() for own in pair))
    assert derived.cutoffs.estimates["group"].null_count() == 0
    pooled = derived.estimates.filter(pl.col("group").is_null())
    assert pooled.drop_nulls("estimate")["metric"].to_list() == ["roc_auc"] * 2
    assert derived.differences.filter(group="south", metric="f1")["p_value"].item() is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give `by` too"),
        ({"by": SITE, "threshold": 1}, "needs a cut-off that is chosen"),
        ({"by": ["south"] * 240}, "needs a second subgroup"),
        ({"by": np.where(LABELS, "south", "west")}, "There can be no interval"),
    ],
)
def test_a_cut_off_that_cannot_be_derived(options, message):
    with pytest.raises(ValueError, match=message):
        rw.cutoffs(LABELS, SCORES, derive_in="south", **options)
