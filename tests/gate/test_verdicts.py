"""The gate fails closed, and a good candidate still passes."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import rocwise as rw

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")


def sample(positives, negatives, seed=0, shift=1.5):
    """Labels, and calibrated risks."""
    y = np.repeat([1, 0], [positives, negatives])
    signal = np.random.default_rng(seed).normal(size=y.size) + shift * (y - 0.5)
    return y, expit(shift * signal + np.log(positives / negatives))


def gate(y, old, new, margin=0.05, **options):
    options = {"reference": "old", "candidate": "new", "boot_n": 128, "seed": 1} | options
    return rw.gate(y, {"old": old, "new": new}, margin=margin, **options)


def failed(result, *columns):
    return set(result.checks.filter("failed").select(columns).rows())


Y, OLD = sample(1200, 2800)
SITE = np.array(list("abcde"))[np.arange(Y.size) % 5]
RULES = [{"threshold": 0.3}, {"specificity": 0.9}, {"sensitivity": 0.8}, {"flagged": 0.3}]
KINDS = [{}, {"metrics": "pr_auc"}, {"metrics": "brier"}, {"metrics": "log_loss"}, *RULES]


@pytest.mark.parametrize("design", [{}, {"by": SITE, "cluster": np.arange(Y.size) // 2}], ids=len)
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_the_same_model_passes_and_a_reversed_one_is_worse(kind, design):
    same, reversed_one = (gate(Y, OLD, new, **kind, **design) for new in (OLD, 1 - OLD**0.99))
    assert (bool(same), same.passed, same.verdict) == (True, True, "non-inferior")
    assert (bool(reversed_one), reversed_one.verdict) == (False, "worse")
    assert same.sentence.startswith("PASS")
    assert not same.checks["failed"].any()


@pytest.mark.parametrize(("metric", "share"), [("roc_auc", 0.012), ("brier", 0.085)])
def test_rare_outright_failures_seldom_pass(metric, share):
    """Each costs the margin. All sets are subgroups of one comparison."""
    sets, rng = 400, np.random.default_rng(1)
    y = np.tile(np.repeat([1, 0], [100, 400]), sets)
    old = expit(1.5 * (rng.normal(size=y.size) + 1.5 * (y - 0.5)) + np.log(0.25))
    new = np.where((y == 1) & (rng.random(y.size) < share), 0, old)
    options = {"metrics": metric, "reference": "old", "by": np.arange(sets).repeat(500)}
    rows = rw.compare(y, {"old": old, "new": new}, margin=0.01, **options).differences
    assert abs(rows["difference"][0]) > 0.0095
    assert rows["non_inferior"][1:].mean() <= 0.05


def test_the_limit_on_the_side_of_loss_has_the_variance_of_rare_failures():
    y, old = sample(100, 400)
    result = gate(y, old, old, margin=0.01)
    area = result.comparison.estimates["estimate"][0]
    check, row = result.checks.row(0, named=True), result.comparison.differences.row(0, named=True)
    assert check["lower"] == row["lower"] == pytest.approx(-1.959964 * (0.01 * area / 100) ** 0.5)
    assert (check["upper"], check["status"], row["non_inferior"]) == (0, "open", False)
    assert row["interval"].endswith("widened for the margin")
    assert check["n_needed"] == pytest.approx(500 * 1.959964**2 * area / 100 / 0.01, abs=1)
    assert "cannot rule out rare failures" in result.sentence
    assert "about 340 positive and 1,400 negative rows" in result.sentence
    assert gate(*(np.tile(own, 4) for own in (y, old, old)), margin=0.01)
    assert rw.compare(y, [old, old], metrics="roc_auc").differences["lower"][0] == 0


@pytest.mark.parametrize("design", [{}, {"weights": 1 + np.arange(500) % 3}], ids=len)
@pytest.mark.parametrize(
    "kind",
    [*KINDS, {"partial_auc": (0.8, 1)}, {"threshold": 0.3, "metrics": "f1"}, {"interval": "wald"}],
    ids=str,
)
def test_few_cases_cannot_clear_a_small_margin(kind, design):
    y, old = sample(100, 400)
    assert gate(y, old, old, margin=0.001, **kind, **design).verdict == "inconclusive"


def test_nor_can_they_for_a_function():
    y, old = sample(100, 400)
    error = rw.metric(lambda y, risk: abs(y - risk).mean(), better="lower")
    assert gate(y, old, old, margin=0.001, metrics=error).verdict == "inconclusive"
    assert gate(y, old, old, margin=0.02, metrics=error)


def test_ten_rows_that_are_ranked_alike_are_inconclusive():
    y, old = np.repeat([0, 1], 5), np.array([1, 2, 3, 4, 7, 5, 6, 8, 9, 10])
    assert gate(y, old, 2 * old, margin=0.0001).verdict == "inconclusive"


@pytest.mark.parametrize("metrics", [None, "ppv"])
def test_a_candidate_that_flags_only_the_surest_few_loses_its_recall(metrics):
    y, old = sample(300, 700)
    result = gate(y, old, 1.0 * (np.arange(1000) < 20), flagged=0.3, metrics=metrics)
    assert result.verdict == "worse"
    assert failed(result, "metric", "status") == {("sensitivity", "worse")}


def test_one_rate_alone_does_not_let_a_candidate_flag_everything():
    result = gate(Y, OLD, OLD**0.01, threshold=0.3, metrics="sensitivity")
    assert ("specificity", "worse") in failed(result, "metric", "status")


@pytest.mark.parametrize(
    ("rule", "shift", "metric"),
    [
        ({"specificity": 0.9}, 4, "specificity"),
        ({"specificity": 0.9}, -4, "sensitivity"),
        ({"sensitivity": 0.8}, -4, "sensitivity"),
        ({"sensitivity": 0.8}, 4, "specificity"),
        ({"flagged": 0.3}, 4, "specificity"),
    ],
)
def test_a_slice_is_tested_on_both_errors_at_the_overall_cut_off(rule, shift, metric):
    site = np.where(np.arange(Y.size) % 20 == 0, "moved", SITE)
    result = gate(Y, OLD, OLD + shift * (site == "moved"), margin=0.2, by=site, **rule)
    assert result.verdict == "worse"
    assert ("moved", metric, "overall") in failed(result, "group", "metric", "cutoff")
    assert "'moved'" in result.sentence
    assert set(result.checks.filter(group="moved", cutoff="own")["difference"]) == {0}


def test_the_check_at_the_overall_cut_off_is_that_of_the_printed_thresholds():
    new = OLD - 0.2 * (SITE == "a")
    result = gate(Y, OLD, new, by=SITE, specificity=0.9)
    at = dict(result.comparison.cutoffs.summary.head(2).select("model", "threshold").rows())
    rows = (SITE == "a") & (Y == 1)
    expected = (new[rows] >= at["new"]).mean() - (OLD[rows] >= at["old"]).mean()
    check = result.checks.filter(group="a", metric="sensitivity", cutoff="overall")
    assert check["difference"].item() == pytest.approx(expected)


def test_a_reference_that_exceeds_the_requirement_does_not_fail_the_slices():
    assert gate(Y, np.where(OLD > 0.85, 2, OLD > 0.1), OLD, 0.02, by=SITE, specificity=0.9)


def test_no_pass_if_no_slice_could_be_tested():
    site = np.arange(Y.size) % 40
    result = gate(Y, OLD, np.where(site == 7, 1 - OLD, OLD), margin=0.1, by=site, cluster=site)
    slices = result.checks.drop_nulls("group")
    assert result.verdict == "inconclusive"
    assert set(slices["status"]) == {"untested"}
    assert "in one cluster" in result.sentence
    assert "too few rows" not in result.sentence
    assert not gate(Y, OLD, OLD, by=Y)


def test_an_untested_slice_fails_only_if_it_has_rows_enough():
    rows = np.arange(Y.size)
    tiny = gate(Y, OLD, OLD, by=np.where(rows == 0, "tiny", SITE))
    assert tiny
    assert tiny.checks.filter(group="tiny")["status"].item() == "untested"
    assert "Not tested: group 'tiny'" in tiny.sentence
    lumped = gate(Y, OLD, OLD, by=SITE, cluster=np.where(SITE == "a", -1, rows))
    assert not lumped
    assert ("a", "untested") in failed(lumped, "group", "status")


@pytest.mark.parametrize("metric", ["ppv", "lr_neg"])
def test_a_slice_whose_metric_breaks_down_fails(metric):
    site = np.arange(Y.size) % 10
    broken = 0 if metric == "ppv" else np.where(np.arange(Y.size) == 0, 0, 1)
    new = np.where(site == 0, broken, OLD)
    result = gate(Y, OLD, new, margin=0.2, by=site, metrics=metric, threshold=0.3)
    assert not result
    assert (0, metric, "untested") in failed(result, "group", "metric", "status")


def test_a_slice_that_may_be_worse_is_named_as_open():
    site = np.where(np.arange(Y.size) % 200 == 0, "small", "rest")
    new = np.where(np.arange(Y.size) == 0, 0, OLD)
    result = gate(Y, OLD, new, margin=0.02, by=site)
    check = result.checks.filter(group="small").row(0, named=True)
    assert result
    assert check["difference"] < -0.08
    assert check["status"] == "open"
    assert "not ruled out: group 'small'" in result.sentence


def test_missing_scores_are_refused_or_counted():
    new = np.where(np.arange(Y.size) % 4, np.nan, OLD)
    with pytest.raises(ValueError, match="'new' is missing in 3,000"):
        gate(Y, OLD, new)
    pairwise = gate(Y, OLD, new, missing="pairwise")
    assert "on 300 positive (1) and 700 negative rows" in pairwise.sentence
    assert "new lacks 3,000 of the 4,000 rows" in pairwise.sentence
    assert pairwise.checks.select("n_positive", "n_negative").row(0) == (300, 700)
    assert "3,000 in 'new'" in gate(Y, OLD, new, missing="drop").sentence
    with pytest.raises(ValueError, match="scored different cases"):
        gate(Y, OLD, new, missing="pairwise", runs={"new": [new, new]})


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_copies_of_a_run_are_no_surer_than_the_run(seed, paired):
    y, old = sample(25, 25, seed)
    new = np.where(np.arange(50) < seed, 1 - old, old)
    alone = gate(y, old, new, threshold=0.5)
    runs = {"old": [old] * 3, "new": [new] * 3}
    copied = gate(y, old, new, threshold=0.5, runs=runs, paired_runs=paired)
    assert not alone
    assert not copied
    assert (copied.checks["lower"] <= alone.checks["lower"] + 1e-9).all()
    assert (copied.checks["upper"] >= alone.checks["upper"] - 1e-9).all()


def test_a_reference_that_is_worse_than_chance_sets_chance_as_the_bar():
    overconfident = OLD / 200
    result = gate(Y, overconfident, OLD, metrics="log_loss")
    assert result
    assert result.checks.select("against", "status").rows()[1] == ("baseline", "cleared")
    useless = gate(Y, overconfident, np.full(Y.size, 0.3), metrics="log_loss")
    assert failed(useless, "against") == {("baseline",)}


def test_two_models_that_flag_nothing_do_not_pass():
    assert failed(gate(Y, OLD, OLD, threshold=20), "metric") == {("youden_j",)}


def test_a_margin_for_each_metric():
    new = OLD**0.9
    assert not gate(Y, OLD, new, margin=0.02, threshold=0.3)
    margins = {"sensitivity": 0.02, "specificity": 0.1}
    result = gate(Y, OLD, new, margin=margins, threshold=0.3)
    assert result
    assert dict(result.checks.select("metric", "margin").rows()) == result.margin == margins
    assert "0.02 in sensitivity and 0.1 in specificity" in result.sentence
    named = gate(Y, OLD, new, margin={"roc_auc": 0.01, "brier": 0.02})
    assert named.checks["metric"].to_list() == ["roc_auc", "brier"]
    compared = rw.compare(Y, [OLD, new], margin={"roc_auc": 0.01}, boot_n=64).differences
    assert compared.select("margin", "non_inferior").rows() == [(0.01, True), (None, None)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"margin": {"sensitivity": 0.1}, "threshold": 0.3}, "none for 'specificity'"),
        ({"margin": {"roc_auc": 0.1, "brier": 0.1}, "metrics": "roc_auc"}, "names 'brier'"),
        ({"margin": None}, "`margin` is None"),
        ({"candidate": "old"}, "one model"),
        ({"candidate": None, "reference": None}, "Name the two models"),
        ({"fold": SITE}, "`fold`"),
        ({"by": SITE, "derive_in": "a", "specificity": 0.9}, "`derive_in`"),
        ({"cutoffs": True}, "No metric of the gate uses the cut-off"),
        ({"conf_level": 0.05}, "such as 0.95"),
    ],
)
def test_what_cannot_be_honoured_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gate(Y, OLD, OLD, **options)


def test_a_third_model_is_not_guessed_among():
    scores = {"old": OLD, "new": OLD, "bad": 1 - OLD**2}
    with pytest.raises(ValueError, match="several candidates"):
        rw.gate(Y, scores, reference="old", margin=0.02)
    verdicts = [
        rw.gate(Y, scores, reference="old", candidate=x, margin=0.02) for x in ("new", "bad")
    ]
    assert list(map(bool, verdicts)) == [True, False]


def test_outcomes_are_slices():
    labels, old = np.column_stack([Y] * 8), np.column_stack([OLD] * 8)
    new = old.copy()
    new[::3, 2] = 0.3
    assert failed(gate(labels, old, new), "outcome") == {(2,)}


def test_every_output_has_the_verdict_and_the_checks(tmp_path):
    result = gate(Y, OLD, OLD - 4 * (SITE == "b"), by=SITE, specificity=0.9)
    for extension in "json", "csv", "md", "html", "tex", "xlsx", "docx":
        result.save(tmp_path / f"gate.{extension}")
    record = json.loads((tmp_path / "gate.json").read_text("utf-8"))
    assert (record["passed"], record["verdict"]) == (False, "worse")
    assert (record["sentence"], record["checks"]) == (result.sentence, result.checks.to_dicts())
    assert record["worse_slices"][0]["group"] == "b"
    assert pl.read_csv(tmp_path / "gate.csv").filter(table="checks").height == result.checks.height
    assert (
        pl.read_excel(tmp_path / "gate.xlsx", sheet_id=0)["checks"].height == result.checks.height
    )
    for text in str(result), *((tmp_path / f"gate.{x}").read_text("utf-8") for x in ("md", "html")):
        assert text.index("FAIL: new is shown to be worse") < text.index("worse, fails")
    assert result.flat()["passed"] == 0


def test_a_third_model_decides_neither_the_metrics_nor_the_rows():
    scores = {"old": 1 * (OLD > 0.3), "new": 1 * (OLD > 0.15)}
    other = np.where(np.arange(Y.size) < 9, np.nan, OLD)
    two, three = (
        rw.gate(Y, own, reference="old", candidate="new", margin=0.05)
        for own in (scores, scores | {"other": other})
    )
    assert two.verdict == "worse"
    assert three.sentence == two.sentence


@pytest.mark.parametrize(
    "margin",
    [
        {"accuracy": 0.1},
        {"ppv": 0.1, "accuracy": 0.1},
        {"ppv": 0.1, "f1": 0.5},
        {"lr_pos": 2},
        {"npv": 0.3, "ppv": 0.1},
    ],
)
def test_no_mix_of_metrics_hides_a_lost_recall(margin):
    result = gate(Y, OLD, OLD / 2.5, margin=margin, threshold=0.3)
    assert ("sensitivity", "worse") in failed(result, "metric", "status")


@pytest.mark.parametrize(
    "options",
    [
        {"metrics": ["sensitivity", "specificity"]},
        {"metrics": "specificity"},
        {"margin": {"sensitivity": 0.05, "specificity": 0.002}},
    ],
)
def test_a_required_rate_that_is_named_need_not_prove_itself(options):
    result = gate(Y, OLD, sample(1200, 2800, shift=2)[1], specificity=0.95, **options)
    assert result
    assert result.checks["metric"].to_list() == ["sensitivity", "specificity"]


def test_with_clusters_or_runs_the_verdict_asks_for_those():
    assert " clusters would be enough" in gate(Y, OLD, OLD, cluster=np.arange(Y.size) % 5).sentence
    runs = {"new": [sample(1200, 2800, shift=shift)[1] for shift in (1.3, 1.6, 2.1)]}
    assert " runs would be enough" in gate(Y, OLD, OLD, margin=0.02, runs=runs).sentence


def test_a_slice_that_was_dropped_whole_fails():
    result = gate(Y, OLD, np.where(SITE == "c", np.nan, OLD), by=SITE, missing="drop")
    assert failed(result, "group", "reason") == {
        ("c", "too few rows of a class are left, after dropping 800")
    }


def test_models_that_agree_on_their_shared_rows_pass_in_every_slice():
    new = np.where((Y == 0) & (OLD > 0.5), np.nan, OLD)
    assert gate(Y, OLD, new, by=SITE, missing="pairwise", specificity=0.9)


def test_a_reversed_reference_is_refused_at_a_threshold():
    with pytest.raises(ValueError, match="`lower_is_positive`"):
        gate(Y, 1 - OLD**2, OLD, threshold=0.7)


@pytest.mark.parametrize("lost", [Y >= 0, Y == 1], ids=["all", "positives"])
def test_an_outcome_that_was_dropped_fails(lost):
    labels, old = np.column_stack([Y] * 3), np.column_stack([OLD] * 3)
    new = np.where(np.outer(lost, [0, 0, 1]), np.nan, old)
    assert failed(gate(labels, old, new, missing="drop"), "outcome") == {(2,)}


@pytest.mark.parametrize("rule", [{"specificity": 0.9}, {"threshold": 0.8}])
def test_f1_does_not_hide_a_slice_that_flags_everything(rule):
    y, old = sample(2800, 1200)
    site = np.where(np.arange(y.size) % 20 == 0, "raised", "rest")
    result = gate(y, old, old + 10 * (site == "raised"), metrics="f1", by=site, **rule)
    assert ("raised", "specificity") in failed(result, "group", "metric")


def test_a_good_candidate_may_replace_a_reference_at_chance():
    for seed in range(6):
        assert gate(Y, np.random.default_rng(seed).random(Y.size), OLD + 0.2, threshold=0.5)


def test_an_infinite_gain_is_judged_by_the_two_models_limits():
    assert gate(Y, OLD, 1.0 * Y, metrics="lr_pos", threshold=0.5, by=SITE)
