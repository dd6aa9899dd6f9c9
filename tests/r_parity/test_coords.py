"""`coords` against exact arithmetic on pROC's points, and `cutoffs` against its interpolation."""

from r_parity.support import build, close_to, for_each_case, load, quietly, sample

import rocwise as rw

EXACT_COLUMNS = {"threshold", "sensitivity", "specificity", "tn", "tp", "fn", "fp"}


@for_each_case("coords")
def test_coordinates(case):
    table = rw.coords(quietly(build, case["curve"]), case["x"], **case["options"])
    assert table.columns == list(case["expected"])
    assert table.height == case["rows"]
    for name, expected in case["expected"].items():
        values = table[name].gather(case["at"]).to_list()
        assert values == (expected if name in EXACT_COLUMNS else close_to(expected)), name


def test_a_tie_that_proc_loses_to_rounding_is_kept():
    case = load("coords")["lost_tie-a-best-youden"]
    assert case["proc_rows"] == 1
    assert rw.coords(build(case["curve"]), "best")["threshold"].to_list() == [11, 12.5]


def test_counts_are_whole_where_proc_rounds_them():
    curve = rw.roc(controls=range(49), cases=[31.5, 60])
    assert rw.coords(curve, [31.5])["tn"].to_list() == [32]  # pROC: 31.999999999999996


def test_one_false_positive_in_ten_thousand_does_not_cancel():
    curve = rw.roc(controls=range(10_000), cases=[9_998.7, 10_001])
    row = rw.coords(curve, [9_998.5]).row(0, named=True)
    assert (row["fpr"], row["lr_pos"]) == (close_to(1e-4), close_to(10_000))  # pROC: 1.1e-13 off


@for_each_case("interpolated")
def test_a_required_sensitivity_or_specificity(case):
    data = sample(case["sample"])
    result = quietly(rw.cutoffs, data["labels"], data["b"], boot_n=20, seed=1, **case["options"])
    estimates = dict(result.estimates.select("measure", "estimate").iter_rows())
    (other,) = {"sensitivity", "specificity"} - {case["given"]}
    assert estimates[f"{other}_interpolated"] == close_to(case["expected"][other])
    assert estimates[case["given"]] >= case["expected"][case["given"]] - 1e-12
