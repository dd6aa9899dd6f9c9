"""Labels, marks, notes and the methods paragraph say what was done, and no more."""

import re

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import expit

import rocwise as rw
from rocwise._cli import main

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")

RNG = np.random.default_rng(4)
Y = np.arange(120) < 45
RISKS = {name: expit(RNG.normal(size=120) + shift * Y - 1) for name, shift in (("a", 2), ("b", 1))}
OURS = "By additions of its own"


def flat(result):
    return " ".join(repr(result).split())


def test_only_limits_that_an_addition_moved_are_marked():
    result = rw.compare(Y, RISKS, metrics=["roc_auc", "sensitivity"], threshold=0.5)
    labels = dict(result.estimates.select("metric", "interval").rows())
    assert labels == {"roc_auc": "score, widened for unseen rows", "sensitivity": "exact"}
    lines = {line.split("  ")[0]: line for line in repr(result).splitlines()[:12]}
    assert (lines["ROC AUC"].count(")^"), lines["Sensitivity"].count("^")) == (2, 0)
    assert "^ Widened by rocwise for unseen rows." in flat(result)
    assert ")†" in (page := result._rendered(".html").decode())
    assert "† Widened by rocwise" in page
    assert r")$^\dagger$" in result.to_latex()


def test_published_limits_have_nothing_of_ours():
    metrics = ["roc_auc", "pr_auc", "brier", "f1", "specificity", "sensitivity"]
    result = rw.compare(
        Y, RISKS, metrics=metrics, sensitivity=0.8, margin=0.05, interval="published", seed=1
    )
    assert "^" not in repr(result)
    assert OURS not in result.methods
    tables = (
        result.estimates["interval"],
        result.differences["interval"],
        result.cutoffs.estimates["method"],
    )
    assert not any("widened" in label for own in tables for label in own.drop_nulls())


@pytest.mark.parametrize(
    ("scores", "options", "said", "unsaid"),
    [
        (RISKS["a"], {}, ["Schüürhuis", "one more misranked"], ["Newcombe", "rule of three"]),
        (1.0 * Y, {"metrics": "roc_auc"}, ["Newcombe 2006"], ["Schüürhuis", "one more"]),
        (-np.r_[:44, 45, 44, 46:120], {"metrics": "roc_auc"}, ["rule of three"], ["Newcombe"]),
        (RISKS, {"metrics": "pr_auc"}, ["logit", "one more misranked"], ["Schüürhuis", "DeLong"]),
        (
            RISKS,
            {"metrics": "f1", "threshold": 0.5},
            ["Zou and Donner"],
            ["Newcombe", "Simel", OURS],
        ),
        (RISKS, {"metrics": "brier", "cluster": np.arange(120) % 30}, ["clusters"], ["Obuchowski"]),
        (RISKS, {"metrics": "roc_auc", "cluster": np.arange(120) % 30}, ["Obuchowski 1997"], []),
        (
            RISKS,
            {"metrics": "roc_auc", "margin": 0.0001},
            ["a loss of 0.0001"],
            ["one case can cost"],
        ),
        (
            [RISKS["a"], RISKS["a"] ** 2],
            {"metrics": "roc_auc", "margin": 0.01},
            ["one case can cost"],
            [],
        ),
    ],
)
def test_the_methods_describe_what_was_applied(scores, options, said, unsaid):
    methods = rw.compare(Y, scores, seed=1, **options).methods
    assert [words for words in said if words not in methods] == []
    assert [words for words in unsaid if words in methods] == []


def test_the_methods_pair_each_metric_with_its_method():
    methods = rw.compare(Y, RISKS, metrics=["roc_auc", "lr_pos"], threshold=0.5).methods
    assert "(Koopman 1984), for LR+" in methods
    assert "could change, for ROC AUC." in methods


def test_a_verdict_that_an_addition_changed_is_noted():
    twins = {"old": RISKS["a"], "new": RISKS["a"] + 1e-3 * RISKS["b"]}
    options = {"metrics": "roc_auc", "reference": "old", "margin": 0.01}
    ours, theirs = (rw.compare(Y, twins, interval=own, **options) for own in ("auto", "published"))
    assert (ours.differences["non_inferior"][0], theirs.differences["non_inferior"][0]) == (
        False,
        True,
    )
    assert re.search("differs with the published methods.*new - old.*, non-inferior", flat(ours))
    assert re.search("differs with rocwise's default.*not shown non-inferior", flat(theirs))
    assert "verdict differs" not in flat(rw.compare(Y, RISKS, metrics="roc_auc"))

    ours, theirs = (rw.gate(Y, twins, interval=own, **options) for own in ("auto", "published"))
    assert (ours.passed, theirs.passed) == (False, True)
    assert ours.sentence.endswith("the verdict would be: non-inferior.")
    assert theirs.sentence.endswith("the verdict would be: inconclusive.")
    assert ours.checks["interval"][0] == "DeLong, widened for the margin"


def test_a_reader_study_is_called_obuchowski_rockette_only_where_it_is():
    rng = np.random.default_rng(2)
    data = {
        f"{m}{r}": rng.normal(size=120) + shift * Y
        for m, shift in (("a", 2.2), ("b", 3))
        for r in range(4)
    }
    runs = {m: [f"{m}{r}" for r in range(4)] for m in "ab"}
    options = {"data": data | {"y": Y}, "runs": runs, "paired_runs": True, "metrics": "roc_auc"}
    ours, theirs = (
        rw.compare("y", list(runs), interval=own, **options).differences
        for own in ("auto", "published")
    )
    assert ours["lower"][0] < theirs["lower"][0]
    assert ours["interval"][0] == "Obuchowski-Rockette, widened for skewness"
    assert theirs["interval"][0] == "Obuchowski-Rockette"


@pytest.mark.parametrize(
    "design", [{}, {"cluster": np.arange(120) % 30}], ids=["plain", "clusters"]
)
@pytest.mark.parametrize("rule", [{"threshold": 0.5}, {"sensitivity": 0.9}], ids=str)
@pytest.mark.parametrize(
    "how",
    [
        {"method": "bootstrap"},
        *({"interval": own} for own in ("auto", "published", "wald", "logit", "percentile")),
    ],
    ids=str,
)
def test_a_printed_fraction_has_one_interval(rule, how, design):
    result = rw.compare(
        Y,
        RISKS["a"],
        metrics=["sensitivity", "specificity"],
        seed=1,
        boot_n=100,
        **rule,
        **how,
        **design,
    )
    printed = re.findall(r"(\(\S+ to \S+\)\^?), (\d+/\d+)", repr(result))
    assert len(printed) > len(set(printed)) == len({fraction for _, fraction in printed})


def test_the_rules_measure_has_its_own_title_and_the_required_one_no_test():
    result = rw.compare(Y, RISKS, metrics=["sensitivity", "specificity"], sensitivity=0.9, seed=1)
    assert "Specificity at 90% sensitivity" in repr(result)
    assert result.differences["p_value"].is_null().to_list() == [True, False]
    assert result.ranking.filter(metric="sensitivity")["rank"].is_null().all()
    assert "PPV with 30% flagged" in repr(rw.compare(Y, RISKS, metrics="ppv", flagged=0.3, seed=1))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_threshold_on_grades_lies_within_its_limits(sign):
    grades = np.repeat([1, 2, 3, 4, 1, 2, 3, 4], [3, 10, 12, 16, 37, 20, 10, 5])
    found = rw.cutoffs(
        np.arange(113) < 41, sign * grades, sensitivity=0.9, lower_is_positive=sign < 0, seed=1
    )
    assert ("Threshold 2 (1 to 2)" if sign > 0 else "Threshold -2 (-2 to -1)") in flat(found)


@pytest.mark.parametrize("interval", ["wald", "logit", "percentile", "bca", "published"])
def test_no_proportion_has_limits_of_no_width(interval):
    result = rw.compare(Y, 1.0 * Y, metrics=["sensitivity", "youden_j"], interval=interval, seed=1)
    row = result.estimates.row(0, named=True)
    assert (row["lower"], row["upper"], row["interval"]) == (
        pytest.approx(0.025 ** (1 / 45)),
        1,
        "exact",
    )
    assert result.estimates["lower"][1] < 0.95


def test_a_mean_of_perfect_runs_has_a_width_too():
    data = {"y": Y, "r1": 1.0 * Y, "r2": 1.0 * Y}
    found = rw.compare(
        "y", ["m"], data=data, runs={"m": ["r1", "r2"]}, metrics="sensitivity", interval="published"
    )
    assert found.estimates["lower", "interval"].row(0) == (
        pytest.approx(0.025 ** (1 / 45)),
        "MOVER",
    )


def test_a_test_against_chance_that_contradicts_the_limits_is_noted():
    scores = np.random.default_rng(1).normal(size=120)
    for shift in np.arange(2, -1, -0.01):
        result = rw.compare(Y, scores + shift * Y, metrics="roc_auc", against_chance=True)
        if result.estimates["lower"][0] < 0.5:
            break
    assert result.tests["p_value"][0] < 0.05
    assert "the test against chance and the limits disagree. Go by the limits" in flat(result)


def test_mcnemars_test_is_called_asymptotic_and_has_the_exact_p_beside_it():
    calls = {"a": 1.0 * Y, "b": 1.0 * (Y & (np.arange(120) > 3))}
    result = rw.compare(Y, calls, metrics="sensitivity")
    row = result.differences.row(0, named=True)
    assert (row["only_a"], row["only_b"], row["p_exact"]) == (4, 0, pytest.approx(0.125))
    assert row["p_value"] == pytest.approx(stats.chi2.sf(4, 1))
    assert "0.046 4 : 0 0.125" in flat(result)
    assert "asymptotic McNemar" in result.methods


def test_a_typed_threshold_was_given_and_treating_all_has_its_name():
    text = flat(rw.compare(Y, RISKS, metrics="net_benefit", threshold=0.2))
    assert "Cut-offs were given." in text
    assert "Treating all gives 0.219 for net benefit." in text
    assert "Treating none gives" in flat(rw.compare(Y, RISKS, metrics="net_benefit", threshold=0.6))


def test_published_curves():
    ours, theirs = (
        rw.compare(Y, RISKS["a"], interval=own, seed=1) for own in ("auto", "published")
    )
    for kind in "roc", "pr", "calibration", "decision":
        wide, narrow = (
            (own["upper"] - own["lower"]).mean() for own in (ours.curves(kind), theirs.curves(kind))
        )
        assert 0.5 * wide < narrow < wide
    with pytest.raises(ValueError, match="simultaneous band is rocwise's own"):
        theirs.plot(band="simultaneous")


@pytest.mark.parametrize(
    "call", ["compare", "cutoffs", "gate --reference b --candidate a --margin 0.05 --metrics brier"]
)
def test_the_commands_take_published(call, tmp_path, capsys):
    pl.DataFrame({"y": Y, **RISKS}).write_csv(path := tmp_path / "study.csv")
    command, *options = call.split()
    arguments = [command, str(path), "--label", "y", "--seed", "1", *options]
    for interval, marked in ("auto", True), ("published", False):
        main([*arguments, "--interval", interval])
        assert ("idened by rocwise" in " ".join(capsys.readouterr().out.split())) == marked


def test_zones_and_folds_have_their_labels_and_their_methods():
    design = {"weights": 1 + np.arange(120) % 3, "cluster": np.arange(120) % 30}
    found = rw.cutoffs(Y, RISKS["a"], threshold=[0.3, 0.7], **design)
    assert set(found.zones["risk_interval"]) == {"Korn-Graubard, widened for unseen rows"}
    assert repr(found).split("Zones between")[1].count(")^") == 3
    assert "the zones' risks" in found.methods
    scores = np.where(np.arange(120) % 3, RISKS["a"], 1.0 * Y)
    methods = rw.compare(Y, scores, fold=np.arange(120) % 3, metrics="roc_auc").methods
    assert "(Newcombe 2006), for each fold's ROC AUC" in methods


def test_a_published_chosen_cut_off_says_that_its_limits_are_the_rules():
    text = flat(rw.cutoffs(Y, RISKS["a"], sensitivity=0.9, interval="published", seed=1))
    assert "Percentile limits are those of the rule" in text
    assert len(re.findall(r"\), \d+/\d+", text)) == 1  # Only the required measure's.


def test_rounding_leaves_no_weighted_proportion_without_a_width():
    for seed in range(10):
        weights = np.random.default_rng(seed).lognormal(size=120)
        found = rw.cutoffs(
            Y, Y + RISKS["a"] / 2, weights=weights, interval="published", boot_n=50, seed=1
        )
        assert found.estimates.filter(measure="npv")["lower"].item() < 0.99


def test_a_published_gate_asks_for_the_rows_that_tangos_limits_need():
    options = {"reference": "a", "margin": 0.01, "threshold": 0.5}
    scores = {"a": RISKS["a"], "b": RISKS["a"]}
    ours, theirs = (rw.gate(Y, scores, interval=own, **options) for own in ("auto", "published"))
    assert ours.checks["n_needed"].to_list() == theirs.checks["n_needed"].to_list()


def test_another_verdict_of_a_global_test_is_noted():
    for shift in np.arange(0, 3, 0.05):
        scores = np.log(RISKS["b"]) + shift * Y * (np.arange(120) % 3 == 0)
        options = {"metrics": "roc_auc", "by": np.arange(120) % 3}
        ours, theirs = (
            rw.compare(Y, scores, interval=own, **options) for own in ("auto", "published")
        )
        if ours.tests["p_value"][0] > 0.05 > theirs.tests["p_value"][0]:
            break
    assert "A test's verdict differs with the published methods: groups equal" in flat(ours)


@pytest.mark.parametrize("n_groups", [2, 3])
def test_two_runs_cannot_make_equal_groups_differ_beyond_doubt(n_groups):
    y, least = np.arange(72) % 2, 1.0
    for seed in range(150, 190):
        rng = np.random.default_rng(seed)
        data = {f"r{k}": 1.2 * y + rng.normal(size=72) for k in range(2)}
        by = np.arange(72) // (72 // n_groups)
        result = rw.compare(y, "r0", data=data, runs={"p": list(data)}, metrics="roc_auc", by=by)
        least = min(least, result.group_differences["p_value"].min(), result.tests["p_value"].min())
    assert least > 1e-4
