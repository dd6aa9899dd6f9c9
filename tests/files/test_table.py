"""Finding columns, and what their cells mean."""

import math

import pytest

from rocwise._cli.score_choice import score_columns


@pytest.fixture
def column(read):
    """A table whose column "x" holds the given cells."""

    def table(cells, separator="\t", **options):
        rows = [f"{i}{separator}{cell}\n" for i, cell in enumerate(cells)]
        return read(f"i{separator}x\n" + "".join(rows), **options)

    return table


def test_find(read):
    table = read("Outcome , Risk  Score,a,A,b,b\n0,1,2,3,4,5\n")
    assert table.find(" outcome") == "Outcome"
    assert table.find("risk score") == "Risk  Score"
    assert table.numbers("A").to_list() == [3]
    with pytest.raises(ValueError, match="'b' is ambiguous"):
        table.find("b")
    with pytest.raises(ValueError, match=r"no column 'c'\. The file's columns are 'Outcome', "):
        table.find("c")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1e-300", " 2 ", "+.5", "-Inf"], [1e-300, 2, 0.5, -math.inf]),
        (["1", "", "NA", "n/a", "NaN", "#N/A", ".", "None", "-"], [1, *[None] * 8]),
        (["TRUE", "false", ""], [True, False, None]),
        (["12.5%", "7%"], [0.125, 0.07]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "987"], [1.234, 987]),
        (["1,234.5", "0.5", "1,000,000"], [1234.5, 0.5, 1e6]),
        (["1.234,5", "1\u00a0000,5"], [1234.5, 1000.5]),
        (["0", "0.0", "1e-320", "5.000000000000000000e-01", "0.5"], [0, 0, 1e-320, 0.5, 0.5]),
        ([2**53, 2**53 + 1, "NA"], [2**53, 2**53 + 1, None]),
        ([2**64 - 1, 2**64 - 2], [2**64 - 1, 2**64 - 2]),
    ],
)
def test_numbers(column, cells, values):
    assert column(cells).numbers("x").to_list() == values


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "about 5", "2"], "not a number"),
        (["1", "#DIV/0!", "2"], "spreadsheet error"),
        (["1", "x", "2"], "repeats the header"),
        (["1", "5%", "2"], "not a number"),
        (["true", "2", "false"], "not a number"),
        (["987", "1,234", "2"], "ambiguous"),
        (["0.5", "1,234", "0.7"], "ambiguous"),
        (["0,5", "1.234", "0,7"], "ambiguous"),
        ([2**53, 2**53 + 1, 0.5], "cannot keep apart"),
        (["1e-400", "1e-401", "2"], "cannot keep apart"),
        (["1e400", "1e401", "2"], "cannot keep apart"),
        (["1", "0.999999999999999999", "2"], "cannot keep apart"),
    ],
)
def test_stray_cell_is_named(column, cells, message):
    with pytest.raises(ValueError, match=f"Row 3 of column 'x' holds '{cells[1]}', .*{message}"):
        column(cells).numbers("x")


def test_rows_are_numbered_as_in_the_file(read):
    with pytest.raises(ValueError, match="Row 6 "):
        read("Title\n\ny,s\n0,1\n\n1,high\n0,2\n").numbers("s")


def test_a_point_among_semicolons_may_mark_thousands(column):
    cells = ["987", "1.234"]
    with pytest.raises(ValueError, match=r"Row 3 .*--decimal"):
        column(cells, ";").numbers("x")
    assert column(cells, ";", decimal="point").numbers("x").to_list() == [987, 1.234]
    assert column(cells, ";", decimal="comma").numbers("x").to_list() == [987, 1234]


def test_other_columns_settle_the_decimal_mark(read):
    assert read("a;b\n0,5;1,234\n").numbers("b").to_list() == [1.234]


def test_a_stated_decimal_mark(column):
    assert column(["1,234.5", "1 000"], decimal="point").numbers("x").to_list() == [1234.5, 1000]
    with pytest.raises(ValueError, match="not a number with --decimal comma"):
        column(["0.5"], decimal="comma").numbers("x")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0", "1.0", " 1", "NA", ""], [0, 1, 1, None, None]),
        (["0.", "-0.0", "+1", "1", "1.000000e+00"], [0, 0, 1, 1, 1]),
        (["0.5", "2"], [0.5, 2.0]),
        (["TRUE", "true", "False"], [True, True, False]),
        (["7", "007"], ["7", "007"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        ([2**53, 2**53 + 1], [2**53, 2**53 + 1]),
        ([" Good ", "good", "NA", ""], ["Good", "good", None, None]),
        (["None", "Mild"], ["None", "Mild"]),
        (["+", "-"], ["+", "-"]),
        (["None", "1"], ["None", "1"]),
        (["NA", "EU"], [None, "EU"]),
        (["", ""], [None, None]),
    ],
)
def test_labels(column, cells, values):
    found = column(cells).categories("x", "label").to_list()
    assert [(type(value), value) for value in found] == [(type(value), value) for value in values]


@pytest.mark.parametrize("cells", [["1", "1.0"], ["3.9", "3.10"], ["007", "8"], ["1e2", "100"]])
@pytest.mark.parametrize("role", ["group", "id"])
def test_groups_and_ids_keep_their_spelling(column, cells, role):
    assert column(cells).categories("x", role).to_list() == cells


def test_words_taken_as_missing_categories_are_noted(column):
    table = column(["a", "NA", "b"])
    table.categories("x")
    assert table.notes == [
        "Read as missing in column 'x': 1 of 'NA'. If these are names, pass --keep-na."
    ]


def test_spreadsheet_error_among_categories(column):
    with pytest.raises(ValueError, match="Row 3 of column 'x' holds '#REF!'"):
        column(["a", "#REF!"]).categories("x")


def test_score_columns(read):
    rows = [
        f"{i},{7 * i},{i + 1},{i % 2},0.{i},{'<0.05' if i == 3 else i},ward {i},NA,2024-01-{i + 10}"
        for i in range(12)
    ]
    table = read("\n".join([",PatientID,n,y,lipid,crp,ward,blank,seen", *rows]))
    assert score_columns(table, ["Y"]) == (
        ["lipid", "crp"],
        {
            "(column 1)": "has no name",
            "PatientID": "named like an id",
            "n": "looks like a row number",
            "ward": "text",
            "blank": "empty",
            "seen": "text",
        },
    )
