"""Generated files give the cells that were written, or a message. FUZZ_EXAMPLES makes it longer."""

import csv
import io
import os
from contextlib import suppress
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rocwise._cli.score_choice import score_columns
from rocwise._cli.scores import read_score
from rocwise._files import Table
from rocwise._messages import InputError

fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 60)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
WORDS = st.text("abé \"',;\t|\n#<5-", max_size=6)
SCORES = st.none() | st.integers(-999, 999) | st.floats(-1e3, 1e3).map(lambda x: round(x, 2))


@fuzz
@given(
    rows=st.lists(st.tuples(st.sampled_from("01"), SCORES, WORDS), min_size=2, max_size=12),
    order=st.permutations(range(3)),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from([[], [["Study 7, final"]], [["Rows", "4"], []]]),
    foot=st.sampled_from([[], [[]], [[], ["Source: ward records"]]]),
    trailing=st.sampled_from([[], [""]]),
    blank=st.integers(0, 30),
)
def test_any_saving_gives_the_cells(
    read, rows, order, separator, mark, quoting, newline, encoding, title, foot, trailing, blank
):
    cells = [(y, "" if s is None else str(s).replace(".", mark), word) for y, s, word in rows]
    lines = [[row[i] for i in order] + trailing for row in [("y", "s", "word"), *cells]]
    lines.insert(blank, [])
    out = io.StringIO()
    csv.writer(out, delimiter=separator, quoting=quoting).writerows(title + lines + foot)
    table = read(out.getvalue().replace("\r\n", newline).encode(encoding), label="y")
    assert table.categories("y").to_list() == [int(y) for y, _, _ in rows]
    assert table.numbers("s").to_list() == [s for _, s, _ in rows]
    assert [cell or "" for cell in table.cells("word")] == [word for _, _, word in rows]
    assert table.n_skipped == (len(foot) == 2)


PIECES = [*'01,,,;\t "\n\n\r\\', "0.5", "NA", "<2", "Total", "a b", "y", "pos", "neg", "\0", "é"]


@fuzz
@given(
    header=st.sampled_from(["", "y,s\n", "y;s;t\n0;1;2\n", '"y" "s"\n', "y,s\n0,1\n1,2\n"]),
    pieces=st.lists(st.sampled_from(PIECES), max_size=30),
)
def test_any_text_gives_columns_or_a_message(read, header, pieces):
    with suppress(InputError):
        table = read(header + "".join(pieces), label="y")
        score_columns(table, [])
        assert table.categories("y", "label").len() == table.row_numbers.len() > 0
        assert read_score(table, "s").values.len() == table.row_numbers.len()


def table_of(cells):
    return Table(["x"], lambda _: pl.Series(cells, dtype=pl.String))


NUMBERS = st.from_regex(
    r"-?[01](\.(0|9{18}[0-9]|10{18}[0-9]|10?))?(e-?(1|400|401))?", fullmatch=True
)


@fuzz
@given(st.lists(NUMBERS, min_size=2, max_size=6))
def test_numbers_keep_their_order_or_are_refused(cells):
    exact = [Decimal(cell) for cell in cells]
    if len(set(map(float, exact))) < len(set(exact)):
        with pytest.raises(InputError, match="cannot keep apart"):
            table_of(cells).numbers("x")
    else:
        assert table_of(cells).numbers("x").to_list() == [float(cell) for cell in cells]


@fuzz
@given(st.lists(NUMBERS | st.text("01.,e+%", min_size=2, max_size=5), min_size=1, max_size=6))
def test_ids_that_differ_stay_apart(cells):
    ids = table_of(cells).categories("x", "id").to_list()
    assert None not in ids
    assert len(set(ids)) == len(set(cells))
