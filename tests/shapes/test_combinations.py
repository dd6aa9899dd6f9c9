"""Options that are given together work, or are refused for a statistical reason."""

import json
import pickle
import random
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import rocwise as rw

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")

N = 72
TABLES = "estimates differences group_differences ranking tests folds runs zones"


def mean_gap(labels, scores, sample_weight=None):
    return np.average(scores * (2 * labels - 1), weights=sample_weight)


#: An option's name, and what it passes. No two of one line go together.
OPTIONS = [
    {
        "areas": {"metrics": ["pr_auc", "average_precision"]},
        "partial": {"partial_auc": (0.5, 1), "metrics": "roc_auc"},
        "measures": {"metrics": ["sensitivity", "f1", "lr_pos"], "threshold": 0.5},
        "losses": {"metrics": ["brier", "log_loss"]},
        "calibration": {"metrics": ["oe_ratio", "calibration_slope"]},
        "function": {"metrics": rw.metric(mean_gap, better="higher")},
        "required": {"metrics": "sensitivity", "specificity": 0.8},
        "flagged": {"metrics": "ppv", "flagged": 0.3},
        "best": {"cutoffs": True},
        "zones": {"sensitivity": 0.9, "specificity": 0.9},
        "thresholds": {"threshold": [0.3, 0.6]},
    },
    {"weights": {"weights": "w"}},
    {"cluster": {"cluster": "patient"}},
    {
        "by": {"by": "site"},
        "crossed": {"by": ["site", "sex"]},
        "derived": {"by": "site", "derive_in": "a", "cutoffs": True},
    },
    {"fold": {"fold": "fold"}, "repeats": {"fold": "fold"}},
    {"counts": {"counts": "n"}},
    {"pairwise": {"missing": "pairwise"}},
    {"runs": {"run": "run"}},
    {"outcomes": {"outcome": "outcome"}},
    {"margin": {"margin": 0.05}},
    {"chance": {"against_chance": True}},
    {"prevalence": {"prevalence": 0.2}},
    {"influence": {"method": "influence"}, "bootstrap": {"method": "bootstrap"}},
    {name: {"interval": name} for name in ("wald", "logit", "percentile", "bca")},
    {"stratified": {"boot_stratified": True}},
]
PASSED = {name: passed for line in OPTIONS for name, passed in line.items()}
SHAPES = {"derived", "fold", "repeats", "counts", "pairwise", "runs", "outcomes"}
FOLDS, CUTOFFS = {"fold", "repeats"}, {"best", "zones", "thresholds", "derived"}
#: A refusal, and the options of which it takes one from each set.
REASONS = {
    "has no influence values": ({"function", "required", "flagged"}, {"influence", "bca"}),
    "needs replicates": ({"influence"}, {"percentile", "bca"}),
    "would pool the scores of different fits": (FOLDS, CUTOFFS),
    "leave out the variability of training": (FOLDS, {"margin", "chance"}),
    "leaves out how runs vary": ({"runs"}, {"percentile", "bca"}),
    "keeps the class counts fixed": ({"stratified"}, {"outcomes"}),
    "needs a cut-off that is chosen": ({"derived"}, {"measures", "thresholds"}),
    "has no such direction": ({"margin"}, {"calibration"}),
    "changes none of these metrics": ({"prevalence"},),
}


def mixes(size, count):
    """A seeded sample of those that hold a shape."""
    found = [
        names
        for names in combinations(PASSED, size)
        if SHAPES & set(names) and all(len(line.keys() & names) < 2 for line in OPTIONS)
    ]
    return random.Random(size).sample(found, count)


def long_data(names):
    rng = np.random.default_rng(0)
    shape = N, 3, 1 + ("runs" in names), 1 + ("outcomes" in names), 1 + ("repeats" in names)
    case, model, run, outcome, repeat = np.indices(shape).reshape(5, -1)
    y = (case // 36 + outcome * (case // 12 % 3 == 0)) % 2
    score = 1 / (1 + np.exp(0.6 - 1.2 * y - rng.normal(size=y.size)))
    if "pairwise" in names:
        score[rng.random(y.size) < 0.08] = np.nan
    keys = {"case": case, "model": model, "run": run, "outcome": outcome, "y": y, "score": score}
    return keys | {
        "w": 1 + case % 5 / 3,
        "n": 1 + case % 7 // 5,
        "patient": case // 2,
        "site": np.where(case // 2 % 2, "a", "b"),
        "sex": case // 4 % 2,
        "fold": 2 * repeat + case // (3 + 2 * repeat) % 2,
    }


def compared(names, data):
    options = {"metrics": "roc_auc", "boot_n": 20, "seed": 1, "threads": 1}
    for name in names:
        options |= PASSED[name]
    return rw.compare("y", "score", data=data, id="case", model="model", **options)


def use(result, path):
    for part in filter(None, (result, result.cutoffs)):
        for name in TABLES.split():
            getattr(part, name, None)
    assert result.estimates["estimate"].is_not_null().any()
    for kind in "roc", "pr", "calibration", "decision":
        assert result.curves(kind).height
    result.save(path)
    assert len(json.loads(path.read_text("utf-8"))["estimates"]) == result.estimates.height
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


@pytest.mark.parametrize("names", mixes(2, 10) + mixes(3, 25), ids="+".join)
def test_options_combine(names, tmp_path):
    excuses = [text for text, sets in REASONS.items() if all(own & set(names) for own in sets)]
    try:
        result = compared(names, long_data(names))
    except ValueError as error:
        if not any(text in str(error) for text in excuses):
            raise
    else:
        use(result, tmp_path / "result.json")


@pytest.mark.parametrize("kind", ["areas", "function", "required"])
def test_models_that_share_no_rows_or_lack_an_outcome(kind, tmp_path):
    names, model = ("pairwise", "outcomes", kind), pl.col("model")
    data = pl.DataFrame(long_data(names)).filter(
        pl.when(model < 2).then(model == pl.col("case") % 2).otherwise(pl.col("outcome") == 0)
    )
    result = compared(names, data)
    use(result, tmp_path / "result.json")
    assert result.differences.filter(model_a="0", model_b="1")["difference"].is_null().all()
    lacking = result.estimates.filter(model="2", outcome=1)
    assert lacking.height == lacking["estimate"].null_count() > 0
