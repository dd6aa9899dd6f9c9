"""Every pair of options gives the right numbers and words together, or is a declared refusal."""

import json
import pickle
import random
import re
from itertools import combinations, product

import brute
import numpy as np
import polars as pl
import pytest

import rocwise as rw

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")

N, PREVALENCE = 96, 0.2


def mean_gap(labels, scores, sample_weight=None):
    return np.average(scores * (2 * labels - 1), weights=sample_weight)


#: An option's name, and what it passes. A mix has one of the first line, and at most one of others.
OPTIONS = [
    {
        "areas": {"metrics": ["roc_auc", "pr_auc", "average_precision"]},
        "partial": {"metrics": "roc_auc", "partial_auc": (0.5, 1)},
        "measures": {"metrics": ["sensitivity", "f1", "lr_pos"], "threshold": 0.5},
        "losses": {"metrics": ["brier", "log_loss"]},
        "calibration": {"metrics": ["oe_ratio", "calibration_slope"]},
        "function": {"metrics": rw.metric(mean_gap, better="higher")},
        "required": {"metrics": ["sensitivity", "ppv"], "specificity": 0.77},
        "flagged": {"metrics": "ppv", "flagged": 0.37},
        "best": {"metrics": "roc_auc", "cutoffs": True},
        "zones": {"metrics": "roc_auc", "sensitivity": 0.9, "specificity": 0.9},
        "thresholds": {"metrics": "roc_auc", "threshold": [0.3, 0.6]},
    },
    {name: {"interval": name} for name in ("published", "wald", "logit", "percentile", "bca")},
    {
        "by": {"by": "site"},
        "crossed": {"by": ["site", "sex"]},
        "derived": {"by": "site", "derive_in": "a", "cutoffs": True},
    },
    {"fold": {"fold": "fold"}, "repeats": {"fold": "fold"}},
    {"influence": {"method": "influence"}, "bootstrap": {"method": "bootstrap"}},
    {"weights": {"weights": "w"}},
    {"cluster": {"cluster": "patient"}},
    {"counts": {"counts": "n"}},
    {"pairwise": {"missing": "pairwise"}},
    {"runs": {"run": "run"}},
    {"outcomes": {"outcome": "outcome"}},
    {"margin": {"margin": 0.05}},
    {"chance": {"against_chance": True}},
    {"prevalence": {"prevalence": PREVALENCE}},
    {"stratified": {"boot_stratified": True}},
]
PASSED = {name: passed for line in OPTIONS for name, passed in line.items()}
FOLDS, GROUPS = {"fold", "repeats"}, {"by", "crossed", "derived"}
#: A refusal, and the options of which it takes one from each set.
REFUSALS = {
    "has no influence values": ({"function", "required", "flagged"}, {"influence", "bca"}),
    "needs replicates": ({"influence"}, {"percentile", "bca"}),
    "would pool the scores": (FOLDS, {"best", "zones", "thresholds", "derived"}),
    "leave out the variability of training": (FOLDS, {"margin", "chance"}),
    "leaves out how runs vary": ({"runs"}, {"percentile", "bca"}),
    "keeps the class counts fixed": ({"stratified"}, {"outcomes"}),
    "needs a cut-off that is chosen": ({"derived"}, {"measures", "thresholds"}),
    "has no such direction": ({"margin"}, {"calibration"}),
    "by permuting the labels": ({"areas"}, {"chance"}, {"cluster", "weights"}),
    "changes none of these metrics": ({"prevalence"}, {"partial"}),
    "right risks look wrong": ({"prevalence"}, GROUPS, {"losses", "calibration"}),
}
#: What the methods paragraph says of a recipe, by the first word of its label, if not that word.
RECIPES = {
    "bca": "corrected and accelerated",
    "exact": "exact intervals",
    "expanded": "expanded for small samples",
    "Korn-Graubard": "Korn and Graubard",
    "log": "log scale",
    "logit": "logit scale",
    "MOVER": "MOVER|own intervals, combined",
    "MOVER-Wilson": "Wilson",
    "Obuchowski": "Obuchowski's",
    "score": "score intervals",
    "t": " t ",
    "wald": "Wald|DeLong",
}


def is_valid(names):
    return not any(all(own & set(names) for own in sets) for sets in REFUSALS.values())


def covering_mixes():
    """Greedily, until every valid pair has occurred. To leave a line out is an option too."""
    lines = [list(OPTIONS[0]), *([*line, f"no {next(iter(line))}"] for line in OPTIONS[1:])]
    pairs = (frozenset(pair) for two in combinations(lines, 2) for pair in product(*two))
    missing, rng, mixes = set(filter(is_valid, pairs)), random.Random(0), []

    def gain(names):
        return sum(frozenset(pair) in missing for pair in combinations(names, 2))

    while missing:
        mix = min(map(sorted, missing))
        for line in lines:
            if not set(line) & set(mix):
                valid = (own for own in ([*mix, name] for name in line) if is_valid(own))
                mix = max(valid, key=lambda own: (gain(own), rng.random()))
        missing -= set(map(frozenset, combinations(mix, 2)))
        mixes.append(tuple(name for name in PASSED if name in mix))
    return mixes


def long_data(names):
    """Model 2 is reversed, and the last case has no label."""
    rng = np.random.default_rng(0)
    shape = N + 1, 3, 1 + ("runs" in names), 1 + ("outcomes" in names), 1 + ("repeats" in names)
    case, model, run, outcome, repeat = np.indices(shape).reshape(5, -1)
    y = (case // (N // 2) + outcome * (case // 8 % 3 == 0)) % 2
    signal = np.array([1.5, 0.7, -1.5])[model] * (y - 0.5)
    score = 1 / (1 + np.exp(-signal - rng.normal(size=y.size)))
    if "pairwise" in names:
        score[rng.random(y.size) < 0.08] = np.nan
    keys = {"case": case, "model": model, "run": run, "outcome": outcome, "score": score}
    return keys | {
        "y": np.where(case < N, y, np.nan),
        "w": 1 + case % 5 / 3,
        "n": 1 + case % 7 // 5,
        "patient": case // 2,
        "site": np.where(case // 2 % 2, "a", "b"),
        "sex": case // 4 % 2,
        "fold": 2 * repeat + case // (3 + 2 * repeat) % 2,
    }


def compared(names, data):
    options = {"metrics": "roc_auc", "boot_n": 60, "seed": 1, "threads": 1}
    for name in names:
        options |= PASSED[name]
    return rw.compare("y", "score", data=data, id="case", model="model", **options)


def value_of(metric, names, y, s, w):
    if "prevalence" in names:
        w = np.where(y, w, w * w[y].sum() * (1 - PREVALENCE) / (w[~y].sum() * PREVALENCE))
    if metric.endswith(("auc", "precision")):
        return brute.area(metric, y, s, w, partial_auc=(0.5, 1))
    m, n, (fp, tp) = w[y].sum(), w[~y].sum(), brute.vertices(y, s, w).T
    if "required" in names:
        place = np.argmax(np.where(1 - fp / n >= 0.77, tp, -1))
    elif "flagged" in names:
        place = np.flatnonzero(tp + fp <= 0.37 * (m + n))[-1]
    else:
        place = (np.unique(s) >= 0.5).sum()
    fp, tp = fp[place], tp[place]
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "sensitivity": tp / m,
            "ppv": tp / (tp + fp),
            "f1": 2 * tp / (tp + fp + m),
            "lr_pos": tp / m / (fp / n),
            "brier": np.average((s - y) ** 2, weights=w),
            "log_loss": np.average(-np.log(np.where(y, s, 1 - s)), weights=w),
            "oe_ratio": m / (w @ s),
            "mean_gap": mean_gap(y, s, w),
        }[metric]


def expected(row, names, data):
    """The mean over the row's runs, outcomes and folds, of each one's own cases."""
    y, s = data["y"] == 1, data["score"]
    w = data["w"] ** ("weights" in names) * data["n"] ** ("counts" in names)
    own = (data["model"] == int(row["model"])) & ~np.isnan(s + data["y"])
    if row.get("outcome") is not None:
        own &= data["outcome"] == row["outcome"]
    for column, value in zip(("site", "sex"), str(row.get("group")).split(" / "), strict=False):
        own &= (data[column].astype(str) == value) | (value == "None")
    term = 100 * data["run"] + 10 * data["outcome"] + data["fold"] * bool(FOLDS & set(names))
    terms = (own & (term == code) for code in np.unique(term[own]))
    return np.mean([value_of(row["metric"], names, y[k], s[k], w[k]) for k in terms])


def has_limits(row):
    return not row.get("note") and row["estimate"] not in (None, np.inf)


def check_estimates(result, names, data):
    for row in result.estimates.iter_rows(named=True):
        derived = "derived" in names and row["metric"] in ("sensitivity", "ppv")
        if derived and row["group"] is None:
            assert row["estimate"] is None, row
        elif row["metric"] != "calibration_slope" and not (derived and row["group"] == "b"):
            estimate = np.nan if row["estimate"] is None else row["estimate"]
            assert estimate == pytest.approx(expected(row, names, data), nan_ok=True), row
        if has_limits(row):
            at_bound = row["metric"] == "partial_auc" and row["estimate"] == 0
            assert row["lower"] < row["upper"] or (at_bound and names & OPTIONS[1].keys()), row
            assert np.isfinite([row["lower"], row["upper"]]).all() or row["metric"] == "lr_pos", row
            if not row["interval"].startswith(("percentile", "bca")):
                assert row["lower"] <= row["estimate"] <= row["upper"], row


def check_differences(result, names):
    def key(row, model):
        return row.get("group"), row.get("outcome"), row["metric"], row[model]

    estimates = {key(row, "model"): row for row in result.estimates.iter_rows(named=True)}
    assert result.differences.height == len(estimates)
    for row in result.differences.iter_rows(named=True):
        a, b = estimates[key(row, "model_a")], estimates[key(row, "model_b")]
        if not (has_limits(a) and has_limits(b)):
            continue
        if "pairwise" not in names:
            assert row["difference"] == pytest.approx(a["estimate"] - b["estimate"]), row
        assert (row["p_value"] is None) == (row["lower"] is None) == bool(FOLDS & set(names)), row
        if "margin" in names:
            loses = row["metric"] in ("brier", "log_loss")
            assert row["non_inferior"] == ((-row["upper"] if loses else row["lower"]) > -0.05), row
    tested = [result.differences] * ("margin" not in names) + [result.group_differences]
    for table in (own for own in tested if own is not None):
        for row in table.drop_nulls("p_value").iter_rows(named=True):
            slack = 4 / 61 * row["interval"].startswith("percentile")  # Two replicates.
            if abs(row["p_value"] - 0.05) > slack:
                assert (row["p_value"] < 0.05) == (not row["lower"] <= 0 <= row["upper"]), row


def check_columns(result, names):
    has, columns = set(names), {*result.estimates.columns, *result.differences.columns}
    assert ("n_runs" in columns) == (result.runs is not None) == ("runs" in has)
    assert (result.folds is not None) == bool(FOLDS & has)
    assert ("outcome" in columns) == ("outcomes" in has)
    assert ({"group", "note"} <= columns) == bool(GROUPS & has)
    assert ({"margin", "non_inferior", "superior", "inferior"} <= columns) == ("margin" in has)
    assert ("chance" in result.tests["test"]) == ("chance" in has)
    if "measures" in has and not has & {"weights", "runs", *FOLDS}:
        counted = result.estimates.filter(metric="sensitivity").drop_nulls("numerator")
        assert counted.height
        assert np.allclose(counted["numerator"] / counted["denominator"], counted["estimate"])
        if not has & {"cluster", "wald", "logit", "percentile", "bca"}:
            assert {"only_a", "only_b", "p_exact"} <= columns


def check_words(result, names):
    tables = result.estimates, result.differences, result.group_differences, result.runs
    tables += (result.folds,)
    labels = {label for own in tables if own is not None for label in own["interval"]}
    if result.cutoffs:
        labels |= set(result.cutoffs.estimates["method"])
    for label in labels - {None}:
        word = label.split()[0].rstrip(",")
        assert re.search(RECIPES.get(word, word), result.methods), label
    widened = any("widened" in label for label in labels - {None})
    assert ("By additions of its own" in result.methods) == widened
    assert not (widened and "published" in names)
    assert any("missing value" in text for text in result.warnings)
    assert any("below chance" in text and "'2" in text for text in result.warnings)


def check_outputs(result, path):
    assert result.curves("roc").height
    result.save(path)
    assert len(json.loads(path.read_text("utf-8"))["estimates"]) == result.estimates.height
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


@pytest.mark.parametrize("names", covering_mixes(), ids="+".join)
def test_options_combine(names, tmp_path):
    data = long_data(names)
    result = compared(names, data)
    check_estimates(result, names, data)
    check_differences(result, names)
    check_columns(result, names)
    check_words(result, names)
    check_outputs(result, tmp_path / "result.json")


@pytest.mark.parametrize(
    ("text", "names"),
    [(text, own) for text, sets in REFUSALS.items() for own in product(*map(sorted, sets))],
    ids=lambda own: "" if isinstance(own, str) else "+".join(own),
)
def test_refusal(text, names):
    with pytest.raises(ValueError, match=text):
        compared(names, long_data(names))


@pytest.mark.parametrize("kind", ["areas", "function", "required"])
def test_models_that_share_no_rows_or_lack_an_outcome(kind, tmp_path):
    names, model = ("pairwise", "outcomes", kind), pl.col("model")
    data = pl.DataFrame(long_data(names)).filter(
        pl.when(model < 2).then(model == pl.col("case") % 2).otherwise(pl.col("outcome") == 0)
    )
    result = compared(names, data)
    check_outputs(result, tmp_path / "result.json")
    assert result.differences.filter(model_a="0", model_b="1")["difference"].is_null().all()
    lacking = result.estimates.filter(model="2", outcome=1)
    assert lacking.height == lacking["estimate"].null_count() > 0
