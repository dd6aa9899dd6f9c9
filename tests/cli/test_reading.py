"""From a file to the command's result: no row or group is lost, added, merged or misranked."""

import datetime
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

import rocwise as rw
from rocwise._cli import source

Y = [0] * 5 + [1] * 5
S = [1, 2, 4, 6, 9, 3, 5, 7, 8, 10]
P = [0.1, 0.2, 0.4, 0.6, 0.9, 0.3, 0.5, 0.7, 0.8, 0.95]
LIMITED = ["<0.5", "<0.5", "<0.5", 6, 9, "<0.5", 5, 7, 8, 10]
COMPARE = "--metrics roc_auc --label y"
needs_extension_types = pytest.mark.skipif(
    not hasattr(pl, "Extension"), reason="this Polars cannot read pandas' periods"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path="d.csv", **columns):
    frame = pd.DataFrame({"y": Y, "s": S} | columns)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if path.endswith(".parquet"):
        frame.to_parquet(path)
    elif path.endswith(".xlsx"):
        frame.to_excel(path, index=False, engine="xlsxwriter")
    elif path.endswith(".dta"):
        frame.to_stata(path, write_index=False)
    else:
        frame.to_csv(path, index=False)
    return path


@pytest.fixture
def result(run):
    def result(path, options="--scores s", command=f"compare {COMPARE}"):
        status, out, err = run(f"{command} --format json", path, *options.split())
        assert status == 0, err
        return json.loads(out)

    return result


@pytest.fixture
def refusal(run):
    def refusal(path, options="--scores s", command=f"compare {COMPARE}"):
        status, out, err = run(command, path, *options.split())
        assert (status, out, len(err.splitlines())) == (2, "", 1), err
        return err

    return refusal


def auc(found):
    return pytest.approx(found["estimates"][0]["estimate"])


def groups(found):
    return sorted({row["group"] for row in found["estimates"]} - {None})


def measures(found):
    return {row["measure"]: row["estimate"] for row in found["estimates"]}


@pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")
@pytest.mark.parametrize("n", [50, 50_000])
def test_the_same_cells_give_the_same_result_from_every_source(result, n):
    rng = np.random.default_rng(0)
    y = np.arange(50) % 2
    cells = {
        "y": np.where(y, "yes", "no"),
        "s": np.where(np.arange(50) == 7, np.nan, (rng.normal(size=50) + y).round(3) * 1e-12),
        "version": np.array(["0.1", "0.10", "0.2"])[np.arange(50) % 3],
    }
    repeated = {name: np.tile(values, n // 50) for name, values in cells.items()}
    small, same = (
        rw.compare("y", "s", data=pd.DataFrame(data), by="version", metrics="roc_auc").estimates
        for data in (cells, repeated)
    )
    assert same["estimate"].to_list() == pytest.approx(small["estimate"].to_list())
    for path in "d.csv", "d.xlsx", "d.parquet":
        found = result(save(path, **repeated), "--scores s --by version")
        assert found["estimates"] == same.to_dicts()
        assert (groups(found), found["n_dropped"]) == (["0.1", "0.10", "0.2"], n // 50)


@pytest.mark.parametrize(
    "values",
    [
        [datetime.time(1, 1, 1, 5), datetime.time(1, 1, 1, 6)],
        pd.to_datetime([1, 2]),
        pd.to_datetime([1, 2], utc=True).tz_convert(
            datetime.timezone(datetime.timedelta(minutes=330))
        ),
        pd.to_timedelta([1, 2]),
        pytest.param(pd.period_range("2020-01", periods=2, freq="M"), marks=needs_extension_types),
    ],
)
def test_times_stay_apart(result, values):
    path = save("d.parquet", when=pd.Series(values).take([0, 1] * 5).array)
    assert auc(result(path)) == 0.72
    assert len(groups(result(path, "--scores s --by when"))) == 2


def test_times_in_a_workbook_stay_apart(result):
    path = save(
        "d.xlsx", when=pd.to_datetime(["2024-01-01 10:00:00.1", "2024-01-01 10:00:00.2"] * 5)
    )
    assert len(groups(result(path, "--scores s --by when"))) == 2


def test_codes_that_share_a_value_label_stay_apart(result):
    frame = pd.DataFrame({"y": Y, "s": S, "site": [1, 2] * 5})
    pyreadstat.write_sav(frame, "d.sav", variable_value_labels={"site": {1: "Other", 2: "Other"}})
    assert groups(result("d.sav", "--scores s --by site")) == ["Other (1)", "Other (2)"]


@pytest.mark.parametrize("path", ["s=0.5/preds", "s=0.5/preds/*/*.parquet"])
def test_only_folders_below_the_named_one_are_partitions(result, refusal, path):
    for version in "0.1", "0.10", "0.2":
        save(f"s=0.5/preds/_v={version}/part.parquet")
    save("s=0.5/preds/_temporary/part.parquet")
    found = result(path, "--scores s --by _v")
    assert (auc(found), groups(found), found["n_positive"]) == (0.72, ["0.1", "0.10", "0.2"], 15)
    assert "no column '_v'" in refusal("s=0.5/preds/_v=0.1", "--scores s --by _v")


@pytest.mark.parametrize("log", ["_delta_log/0.json", "metadata/v1.metadata.json", ".hoodie/a"])
@pytest.mark.parametrize("path", ["table", "table/data", "table/data/*.parquet", "."])
def test_a_table_that_keeps_deleted_files_is_refused(refusal, log, path):
    for name in "data/old.parquet", "data/new.parquet", log:
        save(f"table/{name}")
    assert "live rows" in refusal(path)


@pytest.mark.parametrize("by_pandas", [True, False])
def test_ordered_integers_need_their_levels(result, refusal, by_pandas):
    """Parquet writers store them in the order in which they occur, so the file lacks the order."""
    frame = pd.DataFrame(
        {"y": Y, "s": pd.Categorical([3, 3, 2, 3, 1, 2, 1, 1, 2, 1], [3, 2, 1], True)}
    )
    table = pa.Table.from_pandas(frame)
    pq.write_table(table if by_pandas else table.replace_schema_metadata(), "d.parquet")
    rising = frame.assign(s=frame.s.cat.reorder_categories([1, 2, 3]))
    assert rising.to_parquet() == frame.to_parquet()
    assert "--score-levels" in refusal("d.parquet")
    expected = rw.compare("y", "s", data=frame, metrics="roc_auc").estimates["estimate"][0]
    assert auc(result("d.parquet", "--scores s --score-levels 3 2 1")) == expected > 0.5


def test_without_pyarrow():
    grade = pd.Categorical.from_codes(Y, ["2", "1"], ordered=True)
    save("d.parquet", grade=grade)
    save("d.xlsx", grade=[*S[1:], "#REF!"])
    code = (
        "import sys; sys.modules['pyarrow'] = None; from rocwise._cli import main\n"
        "for path in 'd.parquet', 'd.xlsx':\n"
        "    for score in 's', 'grade':\n"
        "        line = f'compare {path} --metrics roc_auc --label y --scores {score}'\n"
        "        print(main(line.split()), file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    lines = done.stderr.splitlines()
    assert [line for line in lines if line.isdigit()] == ["0", "2", "0", "2"]
    assert "pip install pyarrow" in lines[1]
    assert "spreadsheet error" in lines[4]


def test_a_last_row_named_max_is_used(result):
    found = result(save(id=[*"abcdefghi", "Max"]))
    assert (auc(found), found["n_positive"], found["n_dropped"]) == (0.72, 5, 0)


def test_stray_quotation_marks_swallow_no_rows(refusal):
    notes = {5: '"opens', 20: 'closes"'}
    rows = [f"{i % 2}\t{notes.get(i, 'x')}\t{i}\n" for i in range(40)]
    Path("d.tsv").write_text("y\tnote\ts\n" + "".join(rows))
    assert "line 7" in refusal("d.tsv")


def test_scores_that_a_double_would_tie(refusal):
    assert "cannot keep apart" in refusal(save(s=[f"1e-{400 + s}" for s in S]))


def test_float32_meets_a_threshold_as_in_numpy(result):
    for path in "d.csv", "d.parquet", "d.dta":
        found = result(save(path, s=np.float32(P)), "--threshold 0.7", "cutoffs --label y")
        assert measures(found)["tp"] == 3
        assert result(path, "--scores s --missing-codes 0.9")["n_dropped"] == 1


def test_equal_columns_of_one_name(result):
    Path("d.csv").write_text(
        "y,m,m\n" + "".join(f"{y},{s},{s}\n" for y, s in zip(Y, S, strict=True))
    )
    assert auc(result("d.csv", "--scores m")) == auc(result("d.csv", "")).expected == 0.72


def test_nested_json_with_half_an_emoji(result):
    records = [
        {"y": y, "judge": {"score": s, "why\ud83d": "\ud83d"}} for y, s in zip(Y, S, strict=True)
    ]
    Path("d.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert auc(result("d.jsonl", "--scores judge.score")) == 0.72
    assert auc(result("d.jsonl", "")) == 0.72


@pytest.mark.parametrize(("low", "high"), [("neg", "pos"), ("No", "Yes"), ("-", "+")])
def test_scores_in_plain_words(result, low, high):
    found = result(save(s=[high if s > 4 else low for s in S]))
    assert auc(found) == 0.7
    assert found["origin"] == [f"Ranked {high!r} above {low!r} in 's'."]


def test_plain_words_beside_a_missing_mark(result):
    found = result(save(s=["?", *["pos" if s > 4 else "neg" for s in S[1:]]]))
    assert (auc(found), found["n_dropped"]) == (0.65, 1)


def test_plain_words_are_taken_unasked_only_without_numbers(result):
    words = ["pos" if s > 4 else "neg" for s in S]
    assert auc(result(save(s=words, ward=[*"ab"] * 5), "")) == 0.7
    assert [row["model"] for row in result(save(test=words), "")["estimates"]] == ["s"]


def test_other_words_point_to_their_levels(refusal):
    assert "--score-levels" in refusal(save(s=["mild", "severe"] * 5))


@pytest.mark.parametrize(
    ("cells", "same"),
    [
        (LIMITED, [0, 0, 0, 6, 9, 0, 5, 7, 8, 10]),
        (["<0,5", "0,2", "0,5", 6, 9, "< 0,3", 5, 7, 8, 10], [0, 0, 1, 6, 9, 0, 5, 7, 8, 10]),
        (["≤1", 2, 4, 6, ">9", "1", 5, 9, 30, ">20"], [1, 2, 4, 6, 10, 1, 5, 9, 10, 10]),
        (["<=1", 2, 4, 6, "≥9", 3, 5, 9, "", ">=9"], [1, 2, 4, 6, 9, 3, 5, 9, None, 9]),
    ],
)
@pytest.mark.parametrize("path", ["d.csv", "d.xlsx"])
def test_limits_are_ties(result, cells, same, path):
    found = result(save(path, s=cells))
    assert "as ties at" in found["origin"][0]
    assert found["estimates"] == result(save(s=same))["estimates"]


def test_thresholds_beside_a_limit(result, refusal):
    path, cutoffs = save(s=LIMITED), "cutoffs --label y"
    assert auc(result(path)) == 0.70
    best = measures(result(path, "", cutoffs))
    assert best["threshold"] == 6.5
    found = measures(result(path, "--threshold 0.5", cutoffs))
    assert (found["tp"], found["fp"]) == (4, 2)
    edge = save("e.csv", s=["<0.5"] * 5 + [0.5] * 5)
    best = measures(result(edge, "", cutoffs))
    assert (best["threshold"], best["tp"], best["fp"]) == (0.5, 5, 0)
    assert "either side" in refusal(path, "--scores s --threshold 0.3", cutoffs)
    assert "overlap" in refusal(save(s=["<5", ">3"] * 5))
    assert "Row 2" in refusal(save(w=LIMITED), "--scores s --weights w")


@pytest.mark.parametrize("path", ["d.csv", "d.xlsx", "d.parquet"])
def test_missing_codes(result, path):
    save(
        path, y=[*Y, 0, 0, -9], s=[*S, 999.0, 999, 4], g=["a"] * 12 + ["Lost"], id=[999, *range(12)]
    )
    found = result(path, "--scores s --by g --cluster id --missing-codes 999 -9 lost")
    assert (auc(found), found["n_dropped"], found["n_clusters"]) == (0.72, 3, 10)
    assert "Read as missing in column 's': 2 of '999" in " ".join(found["origin"])


def test_missing_codes_on_a_cluster_are_refused(refusal):
    pytest.importorskip("distributed")
    assert "--missing-codes" in refusal(save("d.parquet"), "--missing-codes 9 --scheduler local")


def test_na_as_a_name(result):
    path = save(region=["NA", "EU"] * 5)
    assert "5 of 'NA'" in result(path, "--scores s --by region")["origin"][0]
    assert groups(result(path, "--scores s --by region --keep-na")) == ["EU", "NA"]


def test_a_long_unused_cell(result):
    assert auc(result(save(text=["a, " * 47_000, *"bcdefghij"]))) == 0.72


def test_an_unused_spill_error(result):
    with xlsxwriter.Workbook("d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["y", *Y])
        sheet.write_column("B1", ["s", *S])
        sheet.write_formula("C2", "=1/0", None, "#REF!")
    with zipfile.ZipFile("d.xlsx") as source, zipfile.ZipFile("e.xlsx", "w") as target:
        for part in source.namelist():
            target.writestr(part, source.read(part).replace(b"#REF!", b"#SPILL!"))
    assert auc(result("e.xlsx")) == 0.72


def test_a_stray_cell_in_the_far_corner(refusal):
    with xlsxwriter.Workbook("d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["y", "s"])
        sheet.write("XFD1048576", "x")
    assert "XFD1048576" in refusal("d.xlsx")


@pytest.mark.parametrize("path", ["d.csv", "d.parquet"])
@pytest.mark.parametrize("name", ["^s.*$", "*"])
def test_a_name_that_looks_like_a_pattern(result, path, name):
    assert auc(result(save(path, s=Y, **{name: S}), f"--scores {name}")) == 0.72
    assert auc(result(save(path, **{name: [None, *S[1:]]}), f"--scores {name}")) == 0.65
    assert groups(result(save(path, **{name: [*"ab"] * 5}), f"--scores s --by {name}")) == [*"ab"]
    assert auc(result(save(path, **{name: ["no", "yes"] * 5}), f"--scores {name}")) == 0.6


def test_a_threshold_of_400_digits(refusal):
    assert "too large" in refusal(
        save(), f"--scores s --threshold {'9' * 400}", "cutoffs --label y"
    )


def test_too_large_for_memory(refusal, monkeypatch):
    monkeypatch.setattr(source, "_memory", lambda: 10 * (2 * 60 + 100) - 1)
    assert "--scheduler local" in refusal(save("d.parquet"))


def test_what_was_skipped_is_in_every_form_of_the_result(run, result):
    rows = Path(save(s=LIMITED, old=P)).read_text()
    Path("d.csv").write_text(f"Export of 1 May\n{rows}Source: ward records\n")
    found = result("d.csv", "--scores s --output out.json out.html")
    assert (found["n_dropped"], found["dropped"][0]["reason"]) == (1, "totals or notes")
    gate = run("gate d.csv --label y --reference old --candidate s --margin 0.1").out
    assert "after dropping 1" in gate
    printed = run(f"compare d.csv {COMPARE} --scores s").out
    saved = [Path(name).read_text("utf-8") for name in ("out.json", "out.html")]
    for text in json.dumps(found), " ".join(printed.split()), gate, *saved:
        assert all(words in text for words in ("Export of 1 May", "ward records", "as ties"))


def test_dropped_rows_name_the_files_column(run):
    assert (
        "in 'Outcome'"
        in run("compare --label outcome", save(Outcome=[None, *Y[1:]]), "--scores", "s").out
    )
