"""The summary, and one document as Markdown, LaTeX, a workbook and JSON."""

import html
import io
import json
import posixpath
import re
import time
import zipfile

import numpy as np
import polars as pl
import pytest
from markdown_it import MarkdownIt

import rocwise as rw
from rocwise._report import latex, markdown
from rocwise._report.document import Document, Table
from rocwise._report.numbers import with_span

HOSTILE = [
    *("a|b", "*a* _b_ ~~c~~", "`a`", "[a](b) ![c](d)", "<b>a</b> <!-- b", "&amp; a\\", "$a$"),
    *("<http://a.example>", ":smile:", r"\input{a} 100% ^~", "@team #1", "模型"),
]


def cells_in(text):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    return [html.unescape(cell) for cell in re.findall(r"<t[dh](?: [^>]*)?>([^<]*)</t", page)]


def test_the_summary_has_a_row_for_each_model(studies):
    result = studies["biomarkers"]
    assert result.summary["model"].to_list() == ["old", "new", "grade"]
    for name in "estimate", "lower", "upper":
        column = f"roc_auc_{name}".removesuffix("_estimate")
        assert result.summary[column].equals(result.estimates.filter(metric="roc_auc")[name])
    assert result.summary.select("threshold", "positive_if").row(2) == (1.5, ">= 2")
    captions = [table.caption for table in result._finished().tables]
    assert captions[:2] == ["Summary (95% CI)", "Paired differences (95% CI)"]


def test_a_printed_threshold_gives_its_own_table(data):
    y, scores = data[0], data[1]["m1"] + np.random.default_rng(0).normal(size=120)
    result = rw.cutoffs(y, scores, seed=1)
    printed = re.search(r">= (\S+) +(\d+) +(\d+)", repr(result))
    called = scores >= float(printed[1])
    assert len(printed[1]) <= 8
    assert [int(printed[2]), int(printed[3])] == [called[y == 1].sum(), called[y == 0].sum()]


@pytest.mark.parametrize(
    ("numbers", "percent", "text"),
    [
        ((0.8123, 0.75, 0.8614), False, "0.812 (0.750 to 0.861)"),
        ((0.8123, 0.75, 0.8614), True, "81.2% (75.0 to 86.1)"),
        ((-4.1e-5, -9e-5, 1e-5), False, "-0.00004 (-0.00009 to 0.00001)"),
        ((np.nan, np.nan, np.inf), False, "undefined"),
    ],
)
def test_cells(numbers, percent, text):
    assert with_span(*numbers, percent=percent) == text


def test_digits(comparison):
    area = comparison.estimates["estimate"][0]
    assert f"{area:.5f} (" in comparison.to_markdown(digits=5)
    assert f"{area:.2f} (" in comparison.to_latex(digits=2)
    assert f"{area:.3f} (" in repr(comparison)
    with pytest.raises(ValueError, match="`digits` is 0"):
        comparison.to_markdown(digits=0)


def test_every_number_in_a_table_is_in_the_json(studies):
    for result in studies.values():
        record = json.loads(result._rendered(".json"))
        rows = [row for own in record.values() if isinstance(own, list) for row in own]
        values = [value for row in rows if isinstance(row, dict) for value in row.values()]
        numbers = np.array([value for value in values if isinstance(value, int | float)], float)
        numbers = np.append(numbers, 100 * numbers)
        conditions = {value[3:] for value in values if str(value).startswith(">= ")}
        for table in result._document().tables:
            cells = (c for row in table.rows for c, n in zip(row, table.numeric, strict=True) if n)
            for text in set(re.findall(r"(?<![<\d.])-?\d[\d.]*", " ".join(cells))) - conditions:
                rounding = 0.50001 * 10.0 ** -len(text.partition(".")[2])
                assert (np.abs(numbers - float(text)) <= rounding).any(), (table.caption, text)


def test_markdown_holds_each_cell(studies):
    for result in studies.values():
        rows = (row for table in result._finished().tables for row in (table.header, *table.rows))
        assert cells_in(result.to_markdown()) == [cell.strip() for row in rows for cell in row]


def test_names_stay_text_in_markdown():
    table = Table("*a*", ["Model"], [[name] for name in HOSTILE], [False])
    cells = cells_in(markdown.render(Document("Title", [], [table])))[1:]
    assert [cell.replace("\u200b", "") for cell in cells] == HOSTILE
    assert "@team" not in cells[-2]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        (r"\input{a} 5% $&#_", r"\textbackslash{}input\{a\} 5\% \$\&\#\_"),
        ("[a]* -- b'' >= 1", r"{[}a{]}{*} -{}- b'{}' $\geq$ 1"),
        ("'Poor' and Holm's", "`Poor' and Holm's"),
        ("é模", r"é\rocwiseletter{模}{6A21}"),
    ],
)
def test_names_stay_text_in_latex(text, escaped):
    assert latex.escape(text) == escaped


def test_latex_is_balanced_and_legible(studies, oddly_named):
    for result in *studies.values(), oddly_named:
        text = re.sub(r"\\[{}]", "", result.to_latex())
        assert text.count("{") == text.count("}")
        assert text.count(r"\toprule") == text.count(r"\end{table}") > 1
        assert (r"\providecommand" in text) == (result is oddly_named)
        assert r"\tiny" not in text


def test_a_workbook_has_each_table_unrounded_and_no_formula(oddly_named):
    book = oddly_named._rendered(".xlsx")
    sheets = pl.read_excel(io.BytesIO(book), sheet_id=0)
    assert {"summary", "estimates", "differences", "about"} <= set(sheets)
    assert np.allclose(sheets["estimates"]["lower"], oddly_named.estimates["lower"], 1e-14, 0)
    assert "=1+1" in sheets["summary"]["model"]
    with zipfile.ZipFile(io.BytesIO(book)) as parts:
        assert not any(b"<f>" in parts.read(name) for name in parts.namelist())


def test_flat(comparison):
    flat = comparison.flat()
    assert flat["roc_auc/m1/lower"] == comparison.estimates["lower"][0]
    assert flat["roc_auc/m1 - m2/p_value"] == comparison.differences["p_value"][0]
    assert np.isfinite(list(flat.values())).all()


def test_hundreds_of_models_show_the_extremes():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    scores = rng.normal(size=(400, 500)) + np.outer(y, np.linspace(0.5, 2, 500))
    result = rw.compare(y, scores, metrics="roc_auc")
    start = time.process_time()
    text = repr(result)
    assert time.process_time() - start < 1
    ranked = result.ranking["model"].to_list()
    assert re.findall(r"^m\d+", text, re.M) == ranked[:20] + ranked[-5:]
    assert "475 models between the first and the last are left out" in " ".join(text.split())
    page = result._rendered(".html").decode()
    assert len(page) < 5_000_000
    assert "The figure of all 124,750 differences is left out." in page


@pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")
def test_flat_keys_are_valid_and_distinct():
    rng, y = np.random.default_rng(0), np.arange(240) % 2
    names = ["RF(n=60)", "RF[n=60]", "a", "a/x", "..", "é" * 300, "plain-1.5"]
    groups = np.array(["<65", ">65", "x", "/"])[np.arange(240) // 60]
    scores = {name: rng.normal(size=240) + y for name in names}
    result = rw.compare(y, scores, by=groups, metrics="roc_auc")
    flat = result.flat()
    assert all(
        re.fullmatch(r"[/\w.\- ]{1,250}", key) and posixpath.normpath(key) == key for key in flat
    )
    estimates = sorted(value for key, value in flat.items() if key.endswith("/estimate"))
    assert estimates == sorted(result.estimates["estimate"])
    assert "roc_auc/plain-1.5/lt65/lower" in flat
