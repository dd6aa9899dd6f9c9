"""Delimited text as people save it gives the clean file's values, or a message."""

import csv
import gzip
import io
import re
import subprocess
import sys

import pytest

from rocwise._files import read_table

CLEAN = "état,score,age\nGuéri,0.5,40\nDécès,1.25,51\nGuéri,-3,62\nDécès,,73\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def quoted(text):
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(csv.reader(io.StringIO(text)))
    return out.getvalue()


RESAVINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": CLEAN.replace("0.5", '"0,5"').replace("1.25", '"1,25"'),
    "separator line": "sep=;\n" + EUROPEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("51\n", "51\n\n  \n,,\n") + "\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": re.sub(r"(\d)\n", r"\1,\n", CLEAN),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": quoted(CLEAN + ",,\n"),
    "spaces before quotes": quoted(CLEAN).replace(",", ", "),
    "title": "Study 7, final\n\n" + CLEAN,
    "padded title": "Study 7,,\n,,\n" + CLEAN,
    "export details": "Exported by,Ann\nRows,4\n" + CLEAN,
    "two header rows": ",Markers,\n" + CLEAN,
    "totals": CLEAN + "Total,-1.25,226\n",
    "footnote": CLEAN + "\nSource: ward records\n",
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "na": CLEAN.replace(",,", ",NA,"),
    "decomposed accents": CLEAN.replace("é", "e\u0301", 2),
    "units": CLEAN.replace("age\n", "age\n,mg/L,(years)\n"),
    "section headings": CLEAN.replace("51\n", "51\nSecond ward\n"),
    "summaries": CLEAN + "Mean,-0.42,56.5\nMin,-3,40\nMax,1.25,73\n",
    "crlf with quotes and trailing separators": quoted(CLEAN).replace("\r", ",\r"),
    "aligned with spaces": " " + CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
}


def assert_clean(table):
    assert table.columns == ["état", "score", "age"]
    assert table.categories("état").to_list() == ["Guéri", "Décès", "Guéri", "Décès"]
    assert table.numbers("score").to_list() == [0.5, 1.25, -3, None]
    assert table.numbers("age").to_list() == [40, 51, 62, 73]


@pytest.mark.parametrize("name", RESAVINGS)
def test_resaved_file_gives_the_same_values(read, name):
    assert_clean(read(RESAVINGS[name], label="état"))


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("title", "Took row 3 as the header"),
        ("totals", "Dropped row 6 as totals: 'Total -1.25 226'"),
        ("footnote", "Dropped row 7 as notes: 'Source: ward records'"),
        ("cp1252", "--encoding"),
    ],
)
def test_what_was_skipped_or_guessed_is_noted(read, name, note):
    (found,) = read(RESAVINGS[name], label="état").notes
    assert note in found


def test_details_above_a_table_of_two_columns(read):
    assert read("Exported by,Ann\n\ny,s\n0,1\n1,2\n").columns == ["y", "s"]


def test_a_last_row_that_only_resembles_totals_is_data(read):
    table = read("grade,s\naverage,1\ngood,2\naverage,3\n")
    assert table.numbers("s").to_list() == [1, 2, 3]
    assert table.notes == []


@pytest.mark.parametrize("separator", [" ", "\t", ","])
@pytest.mark.parametrize("row_names", [True, False])
@pytest.mark.parametrize("quote", ['"', ""])
def test_write_table(read, separator, row_names, quote):
    note = r'"said \"no, 5\" "' if quote else "x"
    rows = [["y", "s", "note"], ["0", "0.5", note], ["1", "NA", note], ["1", "2", note]]
    rows[0] = [quote + name + quote for name in rows[0]]
    if row_names:
        rows[1:] = [[f"{quote}{i}{quote}", *row] for i, row in enumerate(rows[1:], 1)]
    table = read("".join(separator.join(row) + "\n" for row in rows), label="y")
    assert table.categories("y").to_list() == [0, 1, 1]
    assert table.numbers("s").to_list() == [0.5, None, 2]
    assert set(table.categories("note")) == {'said "no, 5"' if quote else "x"}


@pytest.mark.parametrize(
    "content",
    [
        '"","y","s"\n"1",0,0.5\n"2",1,2\n',
        '"";"y";"s"\n"1";0;0,5\n"2";1;2\n',
        '"y" "s"\n"1" 0 0,5\n"2" 1 2\n',
        "Ward 3, May\nAnn, Bo\ny;s\n0;0,5\n1;2,0\n",
        "y,s,remark\n0,0.5\n1,2\n\nNotes\n\x1a",
        '"y" "s" "t"\n"1" 0 0.5 \n"2" 1 2 \n',
        '"y"\t"s"\t"t"\n"1"\t0\t0.5\t\n"2"\t1\t2\t\n',
        '"id","y","s"\n"1","0","0.5",\n"2","1","2",\n',
        '"y" "t" "s"\n0  0.5\n1 7 2\n',
        '"id" "y" "s" "t"\n7 0 0.5 2020-01-01 10:00:00\n8 1 2 2020-01-01 11:00:00\n',
        "# y s t\n0.0e+00 5.0e-01 1.0e+00\n1.0e+00 2.0e+00 0.0e+00\n",
        pytest.param('t,y,s\n"' + "a b; c\n" * 30_000 + '",0,0.5\nx,1,2\n', id="long cell"),
        "label,y\n\ny,s\n0,0.5\n1,2\n",
        'y,s,t\n0,0.5,"one,\ntwo, three"\n1,2,"Great" he said\n',
        'y\ts\tt\n0\t0.5\t"never closed\n1\t2\tb\n',
    ],
)
def test_other_layouts(read, content):
    table = read(content, label="y")
    assert (table.categories("y").to_list(), table.numbers("s").to_list()) == ([0, 1], [0.5, 2])


@pytest.mark.parametrize(
    "between", ["no\tNA\tx", "no\t1e-3\tx", "no\tneg\tx", "no\t1\nno\t2\tx\nno\t3\tx"]
)
def test_stray_quotation_marks_swallow_no_kind_of_row(read, between):
    with pytest.raises(ValueError, match="mark in line 3 "):
        read(f'y\ts\tt\nno\t1\tx\nyes\t2\t"big\n{between}\nyes\t3\t5"\nno\t4\tx\n')


def test_a_cell_that_looks_like_rows_among_many_cells_of_several_lines(read):
    table = read("y,s,t\n" + '0,1,"one\ntwo"\n' * 10 + '1,2,"count\n1,2,3"\n')
    assert table.numbers("s").to_list() == [1] * 10 + [2]


def test_an_unclosed_quotation_mark_in_a_score(read):
    with pytest.raises(ValueError, match="Row 3 of column 's' holds '\"3'"):
        read('y,s\n1,2\n0,"3\n1,4\n').numbers("s")


class TestFoot:
    ROWS = "id,y,s\na,0,1\nb,1,4\nc,0,2\nd,1,3\n"

    @pytest.mark.parametrize("name", ["Max", "Total", "SD"])
    @pytest.mark.parametrize("score", [4, 7])
    def test_a_name_is_no_summary(self, read, name, score):
        table = read(f"{self.ROWS}{name},1,{score}\n", label="y")
        assert (table.numbers("s").to_list(), table.n_skipped) == ([1, 4, 2, 3, score], 0)
        assert "was used as data" in table.notes[0]

    @pytest.mark.parametrize(
        "foot",
        ["Total,2,10", "Mean,0.5,2.5", "Total,,10", ",2,10", "合計,2,10", "Min,0,1\nMax,1,4"],
    )
    def test_summaries_are_counted(self, read, foot):
        table = read(self.ROWS + foot, label="y")
        assert table.numbers("s").to_list() == [1, 4, 2, 3]
        assert table.n_skipped == len(foot.splitlines())

    @pytest.mark.parametrize(
        ("foot", "message"),
        [
            ("e,1,5\nMedian,1,3", "Row 7, 'Median 1 3', may sum up"),
            ("A total,1,5\nTotal,2,10", "Row 6 .* subtotal"),
        ],
    )
    def test_doubt_names_the_row(self, read, foot, message):
        with pytest.raises(ValueError, match=message):
            read(self.ROWS + foot, label="y")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(RESAVINGS["gzip"])))
    assert_clean(read_table("-"))


def test_a_stated_encoding(read):
    table = read("y,s\nда,1\n".encode("cp1251"), encoding="cp1251")  # noqa: RUF001
    assert table.categories("y").to_list() == ["да"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("y,s\n", {}, "no rows of data"),
        ("y\n1\n", {}, "has one column"),
        ("y,s,t\n1,2,3\n0,4\n1,5,6\n", {}, "Row 3 .* has 2 cells"),
        ("y,s\n1,2\n0,4,5\n1,6\n", {}, "Row 3 .* has 3 cells"),
        ("y,s\n1,0,5\n0,0,4\n1,0,6\n", {}, "Row 2 .* has 3 cells"),
        ("y,s\n1,2\n0,3,,5\n1,6\n", {}, "Row 3 .* has 4 cells"),
        ("y,s,t\n1,2\n0,3,4,5\n1,6,7\n", {}, "Row 2 .* has 2 cells"),
        ("id,y,s\n1,1,0,5\n2,0,0,4\n3,1,0,6\n", {}, "Row 2 .* has 4 cells"),
        ("y,s\n1,2\n0,3\n1", {}, "Row 4 .* cut short"),
        ('y,s,t\n1,2,a\n0,3,"b\n1,4,c"\n', {}, "mark in line 3 .* closed in line 4"),
        (RESAVINGS["gzip"][:-12], {}, "cut short"),
        (bytes(range(256)) * 4, {}, "not text"),
        (RESAVINGS["cp1252"], {"encoding": "utf-8"}, "--encoding is 'utf-8', which does not fit"),
        (CLEAN, {"encoding": "klingon"}, "--encoding is 'klingon'"),
        (CLEAN, {"sheet": "1"}, "--sheet does not apply"),
    ],
)
def test_faulty_file(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(ValueError, match="no file"):
        read_table(str(tmp_path / "absent.csv"))
    with pytest.raises(ValueError, match="is a folder"):
        read_table(str(tmp_path))


class TestLargeFile:
    """The rules hold for rows far below the head."""

    REPEATS = 90_000
    START = "y,site,s\n" + "0,1,0.1234567890123\n1,0,0.25\n0,1,0.3333333333333333\n" * REPEATS

    def test_values(self, read):
        table = read(self.START + "1,0,NA\n1,0,\n\n", name="data[1].csv")
        assert table.numbers("s")[-4:].to_list() == [0.25, 1 / 3, None, None]
        assert table.categories("y")[:2].to_list() == [0, 1]

    def test_late_stray_cell(self, read):
        with pytest.raises(ValueError, match=f"Row {3 * self.REPEATS + 2} .*'about 1'"):
            read(self.START + "1,0,about 1\n").numbers("s")

    def test_late_ids(self, read):
        sites = read(self.START + "1,7,1\n1,007,1\n").categories("site")
        assert sites[-2:].to_list() == ["7", "007"]

    def test_late_accent_in_cp1252(self, read):
        assert (
            read((self.START + "1,Zürich,1\n").encode("cp1252")).categories("site")[-1] == "Zürich"
        )

    def test_late_quotation_marks(self, read):
        sites = read(self.START + '1,5" nail,1\n1, "a, b",1\n').categories("site")
        assert sites[-2:].to_list() == ['5" nail', "a, b"]

    def test_late_short_row(self, read):
        with pytest.raises(ValueError, match="has 2 cells"):
            read(self.START + "1,0")


def test_a_small_file_loads_no_other_reader(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("y,s\n0,1\n1,2\n")
    code = (
        "import sys; from rocwise._files import read_table; read_table(sys.argv[1]).numbers('s');"
        "assert not {'fastexcel', 'pyarrow', 'pyreadstat'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)
