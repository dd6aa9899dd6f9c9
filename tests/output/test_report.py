"""What the page and the Word document say."""

import html
import io
import re

import docx
import numpy as np
import pytest
from chromium import opened

import rocwise as rw
from rocwise._report import report, word
from rocwise._report.document import Document, Table


@pytest.fixture(scope="module")
def folder(oddly_named, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    oddly_named.save(folder / "report.html")
    oddly_named.save(folder / "report.docx")
    return folder


def test_the_page_has_what_a_reviewer_asks_for(folder, oddly_named):
    page = html.unescape((folder / "report.html").read_text("utf-8"))
    for words in (
        "Positive class: '<i>ill</i>'",
        "199 rows used; dropped: 1 row",
        oddly_named.methods.replace("\x07\n", "\\x07\\n"),
        f"rocwise {rw.__version__}",
        "Paired differences",
        "Subgroups",
        "Figure 1. ROC curves.",
    ):
        assert words in page
    assert page.count(oddly_named.warnings[0]) == 1
    assert "ut-off" not in page


def test_word_says_what_the_page_says(folder):
    page, paper = (folder / "report.html").read_text("utf-8"), docx.Document(folder / "report.docx")

    def within(tags):
        return [html.unescape(t) for t in re.findall(rf"<(?:{tags})(?: [^>]*)?>([^<]*)<", page)]

    rows = [row for table in paper.tables for row in table.rows]
    assert [cell.text for row in rows for cell in row.cells] == within("td|th")
    paragraphs = [paragraph.text for paragraph in paper.paragraphs if paragraph.text]
    assert paragraphs == within("h1|h2|p|li|caption|figcaption|footer")
    assert len(paper.inline_shapes) == page.count("<img") == 3
    assert all(table.rows[0]._tr.xpath("w:trPr/w:tblHeader") for table in paper.tables)
    room = paper.sections[0].page_width - 2 * paper.sections[0].left_margin
    assert all(sum(c.width for c in table.columns) < room * 1.002 for table in paper.tables)


def built_from(result):
    return report.build(result._document(), result._pictures(), "svg")


def test_cut_offs_that_were_asked_for_are_the_only_ones(data):
    result = rw.compare(data[0], data[1]["m1"], metrics="roc_auc", threshold=0.5, boot_n=64)
    built = built_from(result)
    assert built.document.methods == result.methods
    assert "Cut-offs were given" in built.document.methods
    assert ">≥ 0.5<" in result._rendered(".html").decode()
    assert "at each threshold" in built.figures[1].caption


def test_folds_have_no_cut_off_band_or_difference_plot(data):
    built = built_from(rw.compare(*data, metrics="roc_auc", fold=np.arange(120) % 3))
    assert "Cut-off" not in built.document.methods
    assert [figure.caption for figure in built.figures] == [
        "Figure 1. ROC curves. Thin lines are the folds, and thick lines their means."
    ]


def test_a_million_rows_make_a_small_report(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.random(1_000_000) < 0.02
    result = rw.compare(y, [rng.normal(y * gap) for gap in (1, 1.2, 1.5)], method="influence")
    result.save(tmp_path / "report.html", band="pointwise")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert len(page) < 1_000_000
    assert "from 128 bootstrap resamples" in page


def test_a_long_table_in_word():
    rows = [[f"group {i}", "<&>"] for i in range(5000)]
    table = Table("Table 1. Long", ["Group", "Value"], rows, [False, True])
    written = word.document(report.Report(Document("Title", []), [table], [], []))
    (read,) = docx.Document(io.BytesIO(written)).tables
    assert [cell.text for cell in read.rows[5000].cells] == rows[-1]


def test_the_notebook_view_is_escaped_and_cut_short(oddly_named):
    fragment = oddly_named._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in fragment
    assert not re.search("<b>|<i>|<script|\x07", fragment)
    y = np.resize([0, 1], 400)
    many = rw.auc_delong(y, np.arange(400) + 2.5 * y, by=np.arange(400) // 4)
    fragment = many._repr_html_()
    assert fragment.count("<tr") == 1 + 20
    assert "and 81 more rows are left out" in fragment


@pytest.fixture
def browser():
    with opened() as found:
        yield found


def test_the_page_in_a_browser(folder, browser, odd_names):
    def each(selector, value):
        script = f"return [...document.querySelectorAll('{selector}')].map(e => {value})"
        return browser.execute_script(script)

    for width in (1280, 360):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get((folder / "report.html").as_uri())
        assert each("html", "e.scrollWidth <= e.clientWidth") == [True]
        assert each("img", "e.naturalWidth > 0 && e.width > 250 && e.alt > ''") == [True] * 3
    assert {*odd_names[:-2], "模型", "<script>组</script>"} < set(each("td", "e.innerText"))
    assert each("script, b, i", "e.tagName") == []
    assert set(each("[src], [href]", "(e.src || e.href).slice(0, 5)")) == {"data:"}
    assert browser.get_log("browser") == []
