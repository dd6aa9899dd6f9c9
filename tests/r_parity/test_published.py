"""`interval="published"` gives what R's packages give, or the papers' formulas worked in R."""

import numpy as np
import pytest
from r_parity.support import close_to, load, quietly

import rocwise as rw

CASES = load("published")
THRESHOLD = 0.3
PARTIAL = (0.8, 1)
#: The options that give the resamples on which R worked.
SEEDED = {name: CASES["replicates"][name] for name in ("boot_n", "seed")}

# The sums are the same but for their order. Quantiles of t and beta are found by iteration, and a
# small p-value magnifies its statistic's error. Another df or factor moves the fourth digit.
CLOSE = {"relative": 1e-9, "absolute": 1e-12}
LIMITS_CLOSE = {
    # PropCIs finds these by a search, which leaves an error in the seventh decimal.
    "Tango": {"absolute": 5e-7},
    # It finds these as the roots of a cubic, which loses digits.
    "Koopman": {"relative": 1e-8},
}


def cases(*kinds):
    chosen = {name: case for name, case in CASES.items() if case.get("kind") in kinds}
    assert {case["kind"] for case in chosen.values()} == set(kinds)
    return pytest.mark.parametrize("case", chosen.values(), ids=chosen.keys())


def published(function, case, models=("a", "b"), **options):
    shared = ("weights", "cluster", "prevalence", "conf_level")
    options |= {name: case[name] for name in shared if name in case}
    data = CASES[case.get("sample", "rows")]
    return quietly(function, "y", list(models), data=data, interval="published", **options)


def only_row(table, **keys):
    (row,) = table.filter(**keys).to_dicts()
    return row


def limits(table, **keys):
    row = only_row(table, **keys)
    return [row["lower"], row["upper"]]


def check(table, expected, value="estimate", label="interval", **keys):
    row, interval = only_row(table, **keys), expected["interval"]
    assert row[label] == interval, keys
    tolerance = LIMITS_CLOSE.get(interval, CLOSE)
    assert [row["lower"], row["upper"]] == close_to(expected["limits"], **tolerance), keys
    if "value" in expected:
        assert row[value] == close_to(expected["value"], **CLOSE), keys
    return row


def check_comparison(result, case):
    for metric, models in case["estimates"].items():
        for model, expected in models.items():
            row = check(result.estimates, expected, metric=metric, model=model)
            if "std_error" in expected:
                assert row["std_error"] == close_to(expected["std_error"], **CLOSE), metric
    for metric, expected in case.get("differences", {}).items():
        row = check(result.differences, expected, "difference", metric=metric)
        assert row["df"] == close_to(expected.get("df"), **CLOSE), metric
        for name in expected.keys() - {"interval", "value", "limits"}:
            assert row[name] == close_to(expected[name], relative=CLOSE["relative"]), (metric, name)


@cases("delong", "obuchowski")
def test_the_roc_auc_is_delongs_or_with_clusters_obuchowskis(case):
    check_comparison(published(rw.compare, case, metrics="roc_auc"), case)


@cases("groups")
def test_groups_get_procs_unpaired_test(case):
    found = published(rw.compare, case, metrics="roc_auc", by="site").group_differences
    assert dict(found.select("model", "p_value").rows()) == close_to(case["p_values"], **CLOSE)


@cases("models_equal")
def test_three_models_get_delongs_chi_square(case):
    tests = published(rw.compare, case, ["a", "b", "c"], metrics="roc_auc").tests
    row = only_row(tests, test="models equal")
    for name in ("statistic", "df", "p_value"):
        assert row[name] == close_to(case[name], **CLOSE), name


@cases("runs")
def test_runs_get_obuchowski_and_rockettes_limits(case):
    runs = {arm: [f"{arm}{reader}" for reader in range(1, 5)] for arm in case["arms"]}
    options = {"metrics": "roc_auc", "runs": runs, "paired_runs": True}
    check_comparison(published(rw.compare, case | {"sample": "readings"}, runs, **options), case)


@cases("measures", "prevalence")
def test_measures_at_a_threshold_and_of_probabilities(case):
    metrics = list(case["estimates"])
    check_comparison(published(rw.compare, case, metrics=metrics, threshold=THRESHOLD), case)


@cases("measures", "prevalence")
def test_the_table_of_a_fixed_cutoff_has_the_same_limits(case):
    found = published(rw.cutoffs, case, threshold=THRESHOLD).estimates
    listed = {"sensitivity", "specificity", "ppv", "npv", "lr_pos", "lr_neg", "youden_j"}
    for measure in listed & case["estimates"].keys():
        for model, expected in case["estimates"][measure].items():
            check(found, expected, label="method", measure=measure, model=model)


def test_four_discordant_pairs_are_no_proof_by_the_exact_test():
    result = published(rw.compare, {"sample": "small"}, metrics="sensitivity", threshold=THRESHOLD)
    row = only_row(result.differences, metric="sensitivity")
    assert (row["only_a"], row["only_b"]) == (4, 0)
    assert row["p_value"] < 0.05
    assert row["p_exact"] == close_to(0.125)


@cases("replicates")
def test_the_seed_still_gives_the_replicates_that_r_was_given(case):
    options = {"metrics": list(case["areas"]), "partial_auc": PARTIAL, **SEEDED}
    found = rw.auc_boot("y", ["a", "b"], data=CASES["rows"], **options).replicates
    for metric, models in case["areas"].items():
        for model, expected in models.items():
            replicates = found.filter(metric=metric, model=model)["estimate"]
            assert replicates.to_list() == close_to(expected)


def own_auc(labels, scores):
    return (np.sign(scores[labels == 1, None] - scores[labels == 0]).mean() + 1) / 2


@cases("percentile")
def test_percentile_limits_are_rs_on_the_same_resamples(case):
    metrics = [own_auc if name == "own_auc" else name for name in case["estimates"]]
    options = {"partial_auc": PARTIAL, "specificity": 0.9, "boot_stratified": True, **SEEDED}
    check_comparison(published(rw.compare, case, metrics=metrics, **options), case)


@cases("percentile")
def test_the_best_cutoffs_limits_are_rs_on_the_same_resamples(case):
    found = published(rw.cutoffs, case, ["a"], boot_stratified=True, **SEEDED).estimates
    for measure, expected in case["best"].items():
        assert limits(found, measure=measure) == close_to(expected, **CLOSE), measure


def check_between(found, outer, inner):
    """pROC draws other resamples, so its 95% limits are ours only up to Monte Carlo error.

    `outer` and `inner` are its limits with each tail's share moved by four standard errors of the
    two bootstraps together, to 1.7% and 3.3%. That holds for measures that move in steps too.
    """
    rounding = CLOSE["absolute"]
    assert outer[0] - rounding <= found[0] <= inner[0] + rounding
    assert inner[1] - rounding <= found[1] <= outer[1] + rounding


@cases("brackets")
def test_percentile_limits_are_procs_up_to_chance(case):
    metrics = ["partial_auc", "sensitivity"]
    options = {"boot_n": case["rocwise_n"], "seed": 1, "boot_stratified": True}
    found = published(
        rw.compare, case, ["a"], metrics=metrics, partial_auc=PARTIAL, specificity=0.9, **options
    ).estimates
    for metric in metrics:
        check_between(limits(found, metric=metric), case["outer"][metric], case["inner"][metric])


@cases("brackets")
def test_the_best_cutoffs_limits_are_procs_up_to_chance(case):
    options = {"boot_n": case["rocwise_n"], "seed": 1, "boot_stratified": True}
    found = published(rw.cutoffs, case, ["a"], **options).estimates
    for measure, outer in case["outer"]["best"].items():
        check_between(limits(found, measure=measure), outer, case["inner"]["best"][measure])
