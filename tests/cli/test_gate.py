"""A gate must be able to fail: no model that says nothing may pass it."""

import json

import numpy as np
import polars as pl
import pytest

import rocwise as rw

PASS, FAIL, REFUSED = 0, 1, 2
METRICS = [
    "--metrics roc_auc",
    "--metrics pr_auc",
    "--metrics average_precision --prevalence 0.05",
    "--partial-auc 0.8 1",
    "--partial-auc 0.7 0.9 --focus sensitivity --correct",
]


@pytest.fixture
def gate(run, tmp_path):
    def gate(options, **columns):
        pl.DataFrame(columns).write_parquet(path := tmp_path / "scores.parquet")
        return run(f"gate --label y --reference old --candidate new --seed 1 {options}", path)

    return gate


def sample(seed, n, shift, prevalence=0.5):
    y = (np.arange(n) >= n * (1 - prevalence)).astype(int)
    return y, np.random.default_rng(seed).normal(size=n) + shift * y


def test_a_margin_wider_than_a_narrow_partial_area_can_lose(gate):
    y, old = sample(0, 100_000, 1.5, prevalence=0.03)
    options = "--partial-auc 0.99 1 --margin 0.005 --method influence"
    outcome = gate(options, y=y, old=old, new=0 * old)
    assert outcome.status == FAIL
    assert "not shown to beat chance" in outcome.out


@pytest.mark.parametrize("design", ["", "--weights w --cluster patient", "--interval wald"])
@pytest.mark.parametrize("metric", METRICS)
def test_a_constant_fails_within_the_references_lead_and_beyond_it(gate, metric, design):
    y, old = sample(1, 2000, 1)
    columns = {"y": y, "old": old, "new": 0 * old, "w": 1 + y, "patient": np.arange(2000) % 400}
    options = f"{metric} {design} --method influence --format json"
    verdict = json.loads(gate(f"{options} --margin 0", **columns).out)
    lead = -verdict["differences"][0]["difference"]
    assert not verdict["passed"]
    assert gate(f"{options} --margin {lead * 0.99}", **columns).status == FAIL
    for margin in lead * 1.01, lead * 1.5:
        assert gate(f"{options} --margin {margin}", **columns).status == FAIL


@pytest.mark.parametrize("margin", [0, 0.001])
@pytest.mark.parametrize("metric", METRICS)
def test_a_constant_does_not_pass_against_a_reference_a_little_below_chance(gate, metric, margin):
    for seed in (0, 4, 7, 8, 12):
        y, old = sample(seed, 40, -0.6)
        assert gate(f"{metric} --margin {margin}", y=y, old=old, new=0 * old).status != PASS


def test_a_reversed_reference_is_refused_with_the_remedy(gate):
    y, old = sample(2, 400, -1.5)
    outcome = gate("--margin 0.01", y=y, old=old, new=-old)
    assert outcome.status == REFUSED
    assert "--lower-is-positive" in outcome.err


@pytest.mark.parametrize("metric", METRICS)
def test_a_better_model_passes_and_a_worse_one_fails(gate, metric):
    (y, weak), (_, strong) = sample(3, 600, 1), sample(4, 600, 2)
    assert gate(f"{metric} --margin 0.01", y=y, old=weak, new=strong).status == PASS
    assert gate(f"{metric} --margin 0.01", y=y, old=strong, new=weak).status == FAIL


def test_two_perfect_models_on_few_rows_prove_nothing(gate):
    y, old = sample(5, 12, 50)
    assert gate("--margin 0.02", y=y, old=old, new=old + y).status == FAIL


def risks():
    y, scores = sample(6, 600, 1.5)
    return y, 1 / (1 + np.exp(1.125 - 1.5 * scores))


@pytest.mark.parametrize(
    ("options", "change", "verdict", "words"),
    [
        ("--threshold 0.5", lambda p: p, "non-inferior", "PASS"),
        ("--threshold 0.5", lambda p: p / 10, "worse", "shown to be worse"),
        ("--threshold 0.5", lambda p: p**1.1, "inconclusive", "too little data to tell"),
        ("--specificity 0.9", lambda p: 0 * p, "worse", "in Sensitivity"),
        ("--sensitivity 0.9", lambda p: 0 * p, "worse", "in Specificity"),
        ("--metrics brier", lambda p: p / 5, "worse", "in Brier score"),
        ("--flagged 0.1", lambda p: 0 * p, "worse", "undefined in PPV"),
        ("--metrics ppv f1 --threshold 0.5", lambda p: p / 10, "worse", "undefined in PPV"),
        ("--metrics log_loss", np.round, "inconclusive", "inf in Log loss"),
    ],
)
def test_the_verdict_tells_worse_from_unproven(gate, options, change, verdict, words):
    y, old = risks()
    outcome = gate(
        f"{options} --margin 0.03 --boot-n 64 --format json", y=y, old=old, new=change(old)
    )
    record = json.loads(outcome.out)
    assert (record["verdict"], record["margin"]) == (verdict, 0.03)
    assert outcome.status == (PASS if verdict == "non-inferior" else FAIL)
    assert words in record["sentence"]


def test_a_miscalibrated_reference_is_not_taken_for_a_reversed_one(gate):
    y, new = risks()
    outcome = gate("--metrics brier --margin 0.01", y=y, old=new / 10, new=new)
    assert outcome.status == PASS
    assert gate("--metrics brier --margin 0.01", y=y, old=new / 10, new=new / 9).status == FAIL


@pytest.fixture
def files(run, tmp_path, monkeypatch):
    """Writes each file with an id, and runs a command on them all."""
    monkeypatch.chdir(tmp_path)

    def files(line, **tables):
        for name, columns in tables.items():
            pl.DataFrame({"id": np.arange(600) * 2, **columns}).write_csv(f"{name}.csv")
        command, _, options = line.partition(" ")
        paths = " ".join(f"{name}.csv" for name in tables)
        return run(f"{command} {paths} --id id --label y {options}")

    return files


Y, OLD = risks()
AGE = 40 + 10 * Y + np.arange(600) % 17
EMPTY = pl.Series([None] * 600, dtype=pl.Float64)


@pytest.mark.parametrize("command", ["gate --margin 0.05", "compare"])
@pytest.mark.parametrize(
    "tables",
    [
        {"a": {"y": Y, "age": AGE, "old": OLD}, "b": {"y": Y, "age": AGE, "new": -OLD}},
        {"a": {"y": Y, "ms": AGE, "old": OLD}, "b": {"y": Y, "ms": AGE + 1, "new": -OLD}},
        {"a": {"y": Y, "age": AGE, "p": OLD}, "b": {"age": AGE, "p": EMPTY}},
        {"a": {"p": OLD}, "b": {"p": EMPTY}, "labels": {"y": Y, "age": AGE}},
        {"a": {"p": OLD}, "b": {"y": Y, "age": AGE, "p": EMPTY}},
        {"a": {"y": Y, "old": OLD}, "b": {"prev": OLD, "new": ["tensor(0.3)"] * 600}},
        {"a": {"y": Y, "old": OLD}, "b": {"old": OLD, "new": np.arange(600)}},
        {"a": {"p": OLD}, "b": {"y": Y, "p": EMPTY}, "c": {"p": OLD / 2}},
        {"a": {"p": OLD}, "b": {"p": ["failed"] * 600}, "labels": {"y": Y, "age": AGE}},
        {"a": {"y": Y, "p": OLD}, "b": {"says": ["yes", "no"] * 300, "truth": Y}},
        {"a": {"y": Y, "age": AGE, "p": ["high"] * 600}, "b": {"age": AGE, "p": ["low"] * 600}},
    ],
)
def test_columns_are_not_guessed_among(files, command, tables):
    outcome = files(command, **tables)
    assert (outcome.status, outcome.out) == (REFUSED, "")
    assert "--scores" in outcome.err


@pytest.mark.parametrize(
    "options",
    ["--scores old new", "--reference old --candidate new", "--scores old new --candidate b.csv"],
)
def test_the_verdict_names_each_models_file_and_column(files, options):
    tables = {"a": {"y": Y, "age": AGE, "old": OLD}, "b": {"y": Y, "age": AGE, "new": -OLD}}
    outcome = files(f"gate --margin 0.05 {options}", **tables)
    assert outcome.status == FAIL
    assert "b is the column 'new' of 'b.csv'; a is the column 'old' of 'a.csv'" in outcome.out


def test_two_files_with_the_same_scores_pass(files):
    assert files("gate --margin 0.05", a={"y": Y, "p": OLD}, b={"p": OLD}).status == PASS


def test_the_command_prints_and_saves_the_librarys_gate(gate, tmp_path):
    site = np.arange(600) % 3
    new, saved = OLD - (site == 1), tmp_path / "gate.json"
    margins = {"sensitivity": 0.1, "specificity": 0.2}
    options = "--specificity 0.8 --by site --margin sensitivity=0.1 specificity=0.2"
    outcome = gate(f"--output {saved} --format json {options}", y=Y, old=OLD, new=new, site=site)
    printed, in_file = json.loads(outcome.out), json.loads(saved.read_text("utf-8"))
    expected = rw.gate(
        Y,
        {"old": OLD, "new": new},
        reference="old",
        margin=margins,
        specificity=0.8,
        by=site,
        seed=1,
    )
    assert in_file.pop("origin")
    assert in_file == printed
    assert (printed["sentence"], printed["margin"]) == (expected.sentence, margins)
    assert printed["checks"] == expected.checks.to_dicts()
    assert outcome.status == FAIL


@pytest.mark.parametrize("margin", ["0.1 roc_auc=0.1", "roc_auc=x", "1%", "auc=0.1"])
def test_a_margin_that_cannot_be_read(gate, margin):
    assert gate(f"--margin {margin}", y=Y, old=OLD, new=OLD).status == REFUSED
