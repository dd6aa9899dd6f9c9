"""Workbooks, Parquet, JSON and the files of statistics packages."""

import datetime
import io
import sys
import zipfile

import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from rocwise._cli.score_choice import score_columns
from rocwise._files import parquet_files, read_table

ROWS = [["y", "s"], [0, 0.1234567890123456], [1, 1e-12], [1, 3]]


def workbook(**sheets):
    """Each sheet's rows start in cell B2. Text with "#" is the result of a formula."""
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows, 1):
                for j, cell in enumerate(row, 1):
                    if str(cell).startswith("#"):
                        sheet.write_formula(i, j, "=1/0", None, cell)
                    else:
                        sheet.write(i, j, cell)
    return out.getvalue()


def test_workbook_keeps_every_digit(read):
    table = read(workbook(data=[["Study 7"], [], *ROWS, [], [0, "#N/A"]]), "data.xlsx")
    assert table.categories("y").to_list() == [0, 1, 1, 0]
    assert table.numbers("s").to_list() == [0.1234567890123456, 1e-12, 3, None]


@pytest.mark.parametrize(
    "cell", ["#DIV/0!", "#NAME?", "#SPILL!", "about 1", datetime.date(2024, 1, 5)]
)
def test_stray_cell_in_a_workbook(read, cell):
    table = read(workbook(data=[*ROWS, [0, cell], [1, 2]]), "data.xlsx")
    assert score_columns(table, ["y"]) == (["s"], {})
    with pytest.raises(ValueError, match="Row 6 of column 's'") as error:
        table.numbers("s")
    assert str(cell) in str(error.value)


@pytest.mark.parametrize("value", ['"float" office:value="0"', '"string" office:string-value=""'])
def test_an_error_cell_in_ods_is_no_zero(read, value):
    def cell(text):
        kind = value if text == "#DIV/0!" else f'"float" office:value="{text}"'
        kind = '"string"' if text in ROWS[0] else kind
        shown = f"<text:p>{text}</text:p>"
        return f"<table:table-cell office:value-type={kind}>{shown}</table:table-cell>"

    rows = "".join(
        f"<table:table-row>{cell(y)}{cell(s)}</table:table-row>" for y, s in [*ROWS, [0, "#DIV/0!"]]
    )
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    table = read(out.getvalue(), "data.ods")
    assert table.categories("y").to_list() == [0, 1, 1, 0]
    with pytest.raises(ValueError, match="Row 5 of column 's' holds '#DIV/0!'"):
        table.numbers("s")


def test_choice_of_sheet(read):
    book = workbook(Cover=[["Author", "Ann"]], Data=ROWS, More=[["a", "b"], [1, 2]], Blank=[])
    assert read(book).notes == ["Read sheet 'Data'. Pass --sheet for 'Cover', 'More', 'Blank'."]
    assert read(book, sheet=" more").columns == read(book, sheet="3").columns == ["a", "b"]
    with pytest.raises(ValueError, match="sheets are 'Cover', 'Data'"):
        read(book, sheet="Results")
    with pytest.raises(ValueError, match=r"Sheet 'Blank' .* no rows"):
        read(book, sheet="Blank")


def test_damaged_workbook(read):
    with pytest.raises(ValueError, match="not a readable workbook"):
        read(workbook(data=ROWS)[:500], "data.xlsx")


def test_json_lines(read):
    table = read('{"y": true, "s": 1}\n\n{"y": false, "s": NaN}\n{"s": 0.5, "t": "low"}\n')
    assert table.categories("y").to_list() == [True, False, None]
    assert table.numbers("s").to_list() == [1, None, 0.5]
    with pytest.raises(ValueError, match="Row 4 of column 't'"):
        table.numbers("t")


def test_json_array(read):
    assert read('[\n {"s": 1},\n {"s": 2}\n]').numbers("s").to_list() == [1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"s": 1}\n{"s": ', "Line 2 .* cut short"), ('{"s": 1}\n3', "Row 2"), ("[]", "no records")],
)
def test_faulty_json(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, "data.jsonl")


def test_parquet_types(tmp_path):
    path = tmp_path / "data[1].parquet"
    pd.DataFrame(
        {
            "y": pd.Categorical(["NA", " b", None]),
            "s": [2**60, 2**60 + 1, 0],
            "grade": pd.Categorical(["high", "low", "mid"], ["low", "mid", "high"], ordered=True),
            "vector": [[1], [2], [3]],
        }
    ).to_parquet(path)
    table = read_table(str(path))
    assert table.categories("y").to_list() == ["NA", "b", None]
    assert table.numbers("s").to_list() == [2**60, 2**60 + 1, 0]
    assert table.numbers("grade").dtype == pl.Enum(["low", "mid", "high"])
    assert score_columns(table, ["y"]) == (["s"], {"grade": "categories", "vector": "not numbers"})
    with pytest.raises(ValueError, match="'vector' holds values of type List"):
        table.numbers("vector")


def test_parquet_from_standard_input(monkeypatch):
    frame = pd.DataFrame({"s": pd.Categorical(["b", "a"], ["b", "a"], ordered=True)})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(frame.to_parquet())))
    assert read_table("-").numbers("s").dtype == pl.Enum(["b", "a"])


@pytest.fixture
def parts(tmp_path):
    for i in (1, 2, 10):
        pl.DataFrame({"s": [i]}).write_parquet(tmp_path / f"part.{i}.parquet")
    (tmp_path / "_metadata").write_bytes(b"PAR1")
    (tmp_path / "notes.csv").write_text("a,b\n1,2\n")
    return tmp_path


def test_parquet_folder_and_pattern(parts):
    for path in (parts, parts / "part.*"):
        assert read_table(str(path)).numbers("s").to_list() == [1, 2, 10]
    assert parquet_files(str(parts / "notes.csv")) == []


@pytest.mark.parametrize("sites", [["A", "B"], ["A"]])
def test_partitioned_parquet(tmp_path, sites):
    pd.DataFrame({"site": sites, "s": 1}).to_parquet(tmp_path, partition_cols=["site"])
    assert read_table(str(tmp_path)).categories("site").to_list() == sites


def test_damaged_parquet_part(parts):
    (parts / "part.3.parquet").write_bytes(b"")
    with pytest.raises(ValueError, match=r"Cannot read .* as Parquet"):
        read_table(str(parts))


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels(tmp_path, suffix):
    path = str(tmp_path / f"data.{suffix}")
    frame = pd.DataFrame({"y": [0, 1, None], "sex": [1, 2, 2], "s": [0.5, None, 2]})
    labels = {"y": {0: "Good", 1: "Poor"}, "sex": {1: "F", 2: "M"}}
    getattr(pyreadstat, f"write_{suffix}")(frame, path, variable_value_labels=labels)
    table = read_table(path)
    assert table.categories("y").to_list() == ["Good", "Poor", None]
    assert table.numbers("sex").to_list() == [1, 2, 2]
    assert table.numbers("s").to_list() == [0.5, None, 2]
    assert score_columns(table, ["y"]) == (["s"], {"sex": "categories"})


def test_sas_transport(tmp_path):
    path = str(tmp_path / "data.xpt")
    pyreadstat.write_xport(pd.DataFrame({"y": ["a", ""], "s": [0.5, 2]}), path)
    assert read_table(path).categories("y").to_list() == ["a", None]


def test_stats_file_damaged_or_without_the_extra(read, monkeypatch):
    with pytest.raises(ValueError, match="Cannot read"):
        read("nonsense", "data.sav")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(ValueError, match=r"rocwise\[stats-files\]"):
        read("nonsense", "data.sav")
