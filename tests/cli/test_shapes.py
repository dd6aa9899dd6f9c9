"""Joined files, long files, readers and slices, through the command."""

import json

import numpy as np
import pandas as pd
import pytest

import rocwise as rw

N = 1200
RNG = np.random.default_rng(3)
Y = RNG.integers(0, 2, N)
WIDE = pd.DataFrame(
    {
        "case": np.arange(N),
        "y": Y,
        "age": RNG.integers(20, 90, N),
        "country": RNG.choice(["DE", "US"], N),
        "device": RNG.choice(["pc", "phone"], N),
        **{name: (RNG.normal(size=N) + 4 * Y).round(6) for name in ("old", "new", "third")},
    }
)
JOINED = "labels.csv old.csv new.parquet --id case --label y"


def predictions(scores):
    return pd.DataFrame({"case": WIDE.case, "score": scores}).sample(frac=1, random_state=1)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """The ids are numbers in two files, and padded text in the third."""
    monkeypatch.chdir(tmp_path)
    WIDE.iloc[:, :5].to_csv("labels.csv", index=False)
    predictions(WIDE.old).to_csv("old.csv", index=False)
    write_new(WIDE.new)


def write_new(scores):
    new = predictions(scores)
    new.assign(case=new.case.map("{:04}".format)).to_parquet("new.parquet", index=False)


@pytest.fixture
def printed(run):
    def printed(line):
        status, out, err = run(f"{line} --format json")
        assert status in (0, 1), err
        return json.loads(out)

    return printed


def assert_same(found, scores, **options):
    expected = rw.compare("y", scores, data=WIDE, seed=1, **options)
    for name in "estimates", "differences":
        assert found[name] == getattr(expected, name).to_dicts()


@pytest.mark.parametrize("scores", ["", "--scores score"])
def test_joined_files_are_the_wide_table(printed, scores):
    found = printed(f"compare {JOINED} {scores} --by country device --boot-n 40")
    assert_same(found, ["old", "new"], by=["country", "device"], boot_n=40)


def test_labels_in_a_workbook(printed):
    WIDE[["case", "y"]].to_excel("labels.xlsx", index=False, engine="xlsxwriter")
    found = printed(f"compare {JOINED.replace('labels.csv', 'labels.xlsx')} --metrics roc_auc")
    assert_same(found, ["old", "new"], metrics="roc_auc")


def test_a_reader_study_takes_one_command(printed):
    WIDE[["case", "old", "new", "third"]].to_csv("panel.csv", index=False)
    WIDE.to_csv("wide.csv", index=False)
    long = WIDE.melt(["case", "y"], ["old", "new", "third"], "reader", "score")
    long.assign(arm=np.where(long.reader == "old", "old", "panel")).to_csv("long.csv", index=False)
    for line in (
        "wide.csv --scores old --runs panel=new,third",
        "labels.csv panel.csv --id case --scores old --runs panel=new,third",
        "long.csv --id case --scores score --model arm --run reader",
    ):
        found = printed(f"compare {line} --label y --metrics roc_auc")
        assert_same(found, "old", runs={"panel": ["new", "third"]}, metrics="roc_auc")


def test_a_gate_fails_on_one_slice_and_names_it(printed):
    line = f"gate {JOINED} --specificity 0.99 --by country device --margin 0.3 --boot-n 200"
    found = printed(line)
    assert (found["passed"], found["reference"], found["worse_slices"]) == (True, "old", [])
    write_new(WIDE.new - 4 * Y * (WIDE.country == "DE") * (WIDE.device == "phone"))
    found = printed(line)
    assert [row["group"] for row in found["worse_slices"]] == ["DE / phone"]
    assert found["sentence"].startswith("FAIL")
    assert "'DE / phone'" in found["sentence"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare labels.csv old.csv --label y", "Several files need --id"),
        (f"compare {JOINED} --by county", "Did you mean 'country'?"),
        (f"compare {JOINED} --scores scor", "Did you mean 'score'?"),
        (f"compare short.csv {JOINED} --scores score", "'short' has none of the named columns"),
        (f"gate short.csv {JOINED} --margin 0.1", "with --reference and --candidate"),
        (
            "gate labels.csv old.csv short.csv --id case --label y --scores score p --margin 0.1",
            "'short' has no row for 2 of the cases, such as 0, 1.",
        ),
    ],
)
def test_files_that_do_not_fit_are_refused(run, line, message):
    WIDE[2:][["case"]].assign(p=WIDE.new).to_csv("short.csv", index=False)
    status, _, err = run(line)
    assert status == 2
    assert message in err


def test_parquet_timestamps_name_groups_as_in_the_library(printed):
    days = pd.to_datetime(np.where(WIDE.case % 2, "2024-01-07", "2024-01-14"))
    WIDE.assign(day=days).to_parquet("days.parquet")
    found = printed("compare days.parquet --label y --scores old --by day --metrics roc_auc")
    assert [row["group"] for row in found["estimates"]] == [None, "2024-01-07", "2024-01-14"]


@pytest.mark.parametrize(
    "options",
    [
        "--specificity 0.95",
        "--sensitivity 0.8",
        "--flagged 0.3",
        "--specificity 0.95 --id case --run part",
        "--specificity 0.95 --id case --outcome part",
    ],
)
def test_a_gate_fails_on_a_slice_whose_scores_have_all_sunk(printed, options):
    rng, rows = np.random.default_rng(0), np.arange(8000)
    y, site = np.tile(rng.random(2000) < 0.3, 4), rows % 8
    old = rng.normal(size=8000) + 2.5 * y
    table = {"case": rows % 2000, "part": rows // 2000, "y": y, "site": site, "old": old}
    pd.DataFrame(table | {"new": old - 3 * (site == 5)}).to_csv("sunk.csv", index=False)
    models = "--reference old --candidate new --margin 0.15 --boot-n 128"
    found = printed(f"gate sunk.csv --label y {models} --by site {options}")
    assert found["verdict"] == "worse"
    assert {(row["group"], row["at_overall_cutoffs"]) for row in found["worse_slices"]} == {
        (5, True)
    }


def test_a_file_after_an_option_of_several_words_gets_a_hint(run):
    assert "Put it first" in run("compare --label y --by site old.csv").err


def test_dates_in_a_workbook_name_groups_without_a_time(run, tmp_path):
    days = pd.to_datetime(["2024-01-07", "2024-01-14"]).repeat(6)
    table = pd.DataFrame({"y": [0, 1] * 6, "s": np.arange(12) % 5, "week": days})
    table.to_excel(tmp_path / "weeks.xlsx", index=False, engine="xlsxwriter")
    outcome = run(f"compare {tmp_path / 'weeks.xlsx'} --label y --scores s --by week --format json")
    groups = {row["group"] for row in json.loads(outcome.out)["estimates"]}
    assert groups == {None, "2024-01-07", "2024-01-14"}
