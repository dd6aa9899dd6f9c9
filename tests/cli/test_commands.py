import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import rocwise as rw

FILE = "data.csv --label outcome --positive Poor"
GATE = f"gate {FILE} --margin 0.01"


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")
@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        (
            "--cluster Patient --weights W --by site",
            {"cluster": "patient", "weights": "w", "by": "site"},
        ),
        ("--fold fold --seed 9 --boot-n 99", {"fold": "fold", "seed": 9, "boot_n": 99}),
        ("--reference OLD --margin 0.02", {"reference": "old", "margin": 0.02}),
        ("--partial-auc 0.8 1 --correct", {"partial_auc": (0.8, 1), "correct": True}),
        ("--lower-is-positive old", {"lower_is_positive": "old"}),
        ("--lower-is-positive", {"lower_is_positive": True}),
        ("--interval bca --conf-level 0.9", {"interval": "bca", "conf_level": 0.9}),
        ("--prevalence 0.01 --against-chance", {"prevalence": 0.01, "against_chance": True}),
    ],
)
def test_compare_mirrors_the_library(run, data, flags, options):
    status, out, _ = run(f"compare {FILE} --scores new old --format json {flags}")
    options = {"seed": 1} | options
    result = rw.compare("outcome", ["new", "old"], data=data, positive="Poor", **options)
    assert status == 0
    for name in "estimates", "differences", "tests":
        assert strict(out)[name] == getattr(result, name).to_dicts()


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--specificity 0.9", {"specificity": 0.9}),
        ("--threshold -0.5 1", {"threshold": {"new": -0.5, "old": 1}}),
    ],
)
def test_cutoffs_mirrors_the_library(run, data, flags, options):
    out = run(f"cutoffs {FILE} --scores new old --format json {flags}").out
    result = rw.cutoffs("outcome", ["new", "old"], data=data, positive="Poor", seed=1, **options)
    assert strict(out)["estimates"] == result.estimates.to_dicts()


def test_scores_are_found_and_named(run, data):
    _, out, err = run(f"compare {FILE} --cluster patient --weights w --format json")
    assert {row["model"] for row in strict(out)["estimates"]} == {"new", "old"}
    assert "Took 'new', 'old' as scores" in err
    assert "'site' (text)" in err


def test_words_as_scores(run, data):
    grade = pl.when(pl.col("new") > 1).then(pl.lit("High ")).otherwise(pl.lit("low"))
    data.with_columns(grade=grade).write_csv("data.csv")
    assert ">= high" in run(f"cutoffs {FILE} --scores grade new --score-levels low high").out
    assert "'High'" in run(f"compare {FILE} --scores grade --score-levels low top").err


def test_the_table_is_labelled_and_its_json_strict(run):
    out = run("table --tp 26 --fp 14 --fn 15 --tn 58").out
    assert ["Test", "+", "26", "14", "40"] in [line.split() for line in out.splitlines()]
    rows = strict(run("table --tp 5 --fp 0 --fn 1 --tn 9 --format json").out)["estimates"]
    ratio = next(row for row in rows if row["measure"] == "lr_pos")
    assert (ratio["estimate"], ratio["lower"]) == ("Infinity", None)


def test_demo(run, tmp_path):
    copy = tmp_path / "copy.csv"
    assert run("demo --write-data", copy).status == 0
    out = run("demo").out
    assert (
        out == run("compare --label diagnosis", copy, "--scores", "combined", "size", "texture").out
    )
    assert "'malignant' (212 rows)" in out
    copy.write_text("mine")
    assert run("demo --write-data", copy).status == 2
    assert copy.read_text() == "mine"


def test_names_stay_text(run, data):
    names = ["[red]x\x1b[2J", "=1+1"]
    data.rename(dict(zip(["new", "old"], names, strict=True))).write_csv("data.csv")
    out = run(f"compare {FILE} --scores", *names).out
    assert "[red]x\\x1b[2J - =1+1" in out
    assert "\x1b" not in out
    rows = list(
        csv.DictReader(io.StringIO(run(f"compare {FILE} --format csv --scores", *names).out))
    )
    assert [row["table"] for row in rows] == ["estimates"] * 4 + ["differences"] * 2
    assert rows[2]["model"] == "'=1+1"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare absent.csv --label y", "absent.csv"),
        ("compare data.csv --label outcom", "'outcome', 'new', 'old'"),
        ("compare data.csv --label outcome --scores new", "Name it with --positive"),
        (f"compare {FILE} --scores site", "not a number"),
        (f"compare {FILE} --scores outcome", "both the label and a score"),
        (f"compare {FILE} --scores new --boot-n 99999999999", "--boot-n is 99,999,999,999"),
        (f"compare {FILE} --scores new --output data.csv", "data.csv"),
        (f"compare {FILE} --scores new --output report.xyz", ".html"),
        (f"compare {FILE} --nonsense", "--nonsense"),
        (f"cutoffs {FILE} --scores new --threshold high", "--threshold is 'high'"),
        (f"{GATE} --reference old --candidate OLD", "one column"),
        (f"{GATE} --reference old", "--candidate"),
        (f"{GATE} --reference old --candidate new --version", "--version"),
        (f"{GATE} --reference old --candidate new --partial-auc 0.99 1", "any model would pass"),
        (f"{GATE} --reference old --candidate new --conf-level 0.05", "such as 0.95"),
        (f"{GATE} --reference new --candidate old --lower-is-positive", "worse than chance"),
        (f"compare {FILE} --scores new --score-levels low high", "No score holds"),
        (f"compare {FILE} --scores new --missing-codes 999,-9", "with spaces"),
        ("table --tp -1 --fp 0 --fn 1 --tn 9", "--tp is -1"),
    ],
)
def test_bad_input_gets_one_message(run, data, line, message):
    before = Path("data.csv").read_bytes()
    status, out, err = run(line)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err
    assert Path("data.csv").read_bytes() == before


def test_gate(run, data):
    passed = run(f"{GATE} --reference old --candidate new --cluster patient --weights w")
    assert (passed.status, passed.out.count("\n")) == (0, 1)
    assert passed.out.startswith("PASS: new is non-inferior to old")
    failed = run(f"{GATE} --reference new --candidate old --metrics pr_auc --format json")
    verdict = strict(failed.out)
    assert (failed.status, verdict["passed"]) == (1, False)
    assert verdict["differences"][0]["upper"] < 0


def test_the_gate_does_not_overlook_missing_predictions(run, data):
    data.with_columns(pl.when(pl.col("new") > -1).then("new")).write_csv("data.csv")
    assert run(f"{GATE} --reference old --candidate new").status == 2
    assert "after dropping" in run(f"{GATE} --reference old --candidate new --missing drop").out


@pytest.mark.parametrize(
    ("fault", "status"), [(KeyError, 3), (SystemExit, 3), (KeyboardInterrupt, 130)]
)
def test_a_crash_is_no_verdict(run, data, monkeypatch, fault, status):
    def fail(**_):
        raise fault

    monkeypatch.setattr(rw, "gate", fail)
    assert run(f"{GATE} --reference old --candidate new")[:2] == (status, "")


def process(line, **streams):
    return subprocess.run([sys.executable, "-m", "rocwise", *line.split()], text=True, **streams)


def test_a_closed_pipe_is_quiet(data):
    reader, writer = os.pipe()
    os.close(reader)
    done = process(f"{GATE} --reference old --candidate new", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_no_verdict(data):
    with Path("/dev/full").open("w") as full:
        done = process(
            f"{GATE} --reference new --candidate old", stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 2
    assert "No space left" in done.stderr


def test_standard_input(run, data):
    line = "--label outcome --positive Poor --scores new --metrics roc_auc"
    piped = process(f"compare - {line}", input=data.write_csv(), capture_output=True)
    assert piped.stdout == run(f"compare data.csv {line}").out


def test_a_folder_of_parquet_files_on_a_local_cluster(run, data):
    data.drop("fold").write_parquet("parts", partition_by="site")
    line = (
        "compare parts --label OUTCOME --positive poor --cluster patient --weights w --format json"
    )
    done = process(f"{line} --scheduler local", capture_output=True)
    assert done.returncode == 0, done.stderr
    expected = strict(run(f"{line} --method influence").out)
    for name in "estimates", "differences":
        for found, wanted in zip(strict(done.stdout)[name], expected[name], strict=True):
            numbers = {key: value for key, value in wanted.items() if isinstance(value, float)}
            close = {key: pytest.approx(x, rel=1e-9, abs=1e-12) for key, x in numbers.items()}
            assert found == wanted | close


def test_without_dask_the_extra_is_named(run, data, monkeypatch):
    monkeypatch.delitem(sys.modules, "rocwise._dask", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = run(f"compare {FILE} --scheduler local")
    assert status == 2
    assert "rocwise[dask]" in err


def test_a_declared_level_is_never_missing(run, data):
    grades = pl.col("new").round().clip(0, 2).cast(int)
    words = grades.cast(str).replace("0", "None")
    data.with_columns(words=words, grades=grades).write_csv("data.csv")
    out = run(f"compare {FILE} --scores words grades --score-levels none 1 2 --format json").out
    assert strict(out)["n_dropped"] == 0
    assert {row["difference"] for row in strict(out)["differences"]} == {0}


def test_saved_results_say_where_they_came_from(run, data):
    Path("data.csv").write_text("Export of 1 May\n\n" + data.write_csv())
    run(f"compare {FILE} --scores new --by site --output out.json")
    source, skipped = strict(Path("out.json").read_text())["origin"]
    assert source == "Data: 'data.csv', with labels 'outcome', by 'site'."
    assert "skipped 'Export of 1 May'" in skipped


def test_a_threshold_for_percentages(run, tmp_path):
    rows = "".join(f"{risk // 30 % 2},{risk}.4%,{risk}\n" for risk in range(0, 100, 5))
    (path := tmp_path / "risks.csv").write_text(f"y,risk,points\n{rows}")
    line = f"cutoffs {path} --label y --format json --scores"
    found = [
        json.loads(run(f"{line} risk --threshold {x}").out) for x in ("40%", "0.4", "risk=40%")
    ]
    assert found[0] == found[1] == found[2]
    assert found[0]["summary"][0]["sensitivity"] == 6 / 8
    for options, remedy in (
        ("risk --threshold 40", "write it so"),
        ("points --threshold 40%", "sign"),
    ):
        status, _, err = run(f"{line} {options}")
        assert status == 2
        assert remedy in err


@pytest.mark.parametrize("count", ["1.200", "63.4", "1,200", "1.000"])
def test_a_count_is_not_rounded(run, count):
    status, _, err = run(f"table --tp {count} --fp 14 --fn 15 --tn 58")
    assert status == 2
    assert f"--tp is '{count}'" in err


def test_a_thousand_among_counts_is_not_taken_for_one(run, tmp_path):
    (path := tmp_path / "counts.csv").write_text("y,s,n\n1,1,1.000\n1,0,300\n0,1,400\n0,0,2.000\n")
    status, _, err = run(line := f"compare {path} --label y --scores s --counts n")
    assert (status, "'1.000'" in err) == (2, True)
    assert "1,300 rows" in run(f"{line} --decimal comma").out
