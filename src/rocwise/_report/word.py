"""A report as a Word document."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Inches, Mm, Pt, RGBColor

from rocwise._report import word_tables
from rocwise._report.document import Table
from rocwise._report.report import Figure, Report

IMAGE_KIND = "png"

_PAGE, _MARGIN = (Mm(210), Mm(297)), Mm(20)
_TEXT_WIDTH = Mm(170)
#: Leaves room on the page for a caption.
_TALLEST = Inches(8.8)


def document(report: Report) -> bytes:
    paper = _blank(report)
    paper.add_paragraph(report.document.title, "Title")
    for fact in report.document.facts:
        paper.add_paragraph(fact)
    _add_list(paper, "Warnings", report.document.warnings)
    paper.add_heading("Results")
    _add_tables(paper, report.leading_tables)
    for figure in report.figures:
        _add_figure(paper, figure)
    _add_tables(paper, report.further_tables)
    _add_list(paper, "Notes", report.document.notes)
    if report.document.methods:
        paper.add_heading("Methods")
        paper.add_paragraph(report.document.methods)
    _add_list(paper, "References", report.document.references)
    paper.add_paragraph(report.colophon).paragraph_format.space_before = Pt(12)
    file = io.BytesIO()
    paper.save(file)
    return file.getvalue()


def _blank(report: Report) -> Document:
    """The look is in named styles, so that pasted text takes on its manuscript's."""
    paper = docx.Document()
    properties = paper.core_properties
    properties.title, properties.author, properties.comments = (
        report.document.title,
        "",
        report.colophon,
    )
    properties.created = properties.modified = datetime.now(UTC)
    (section,) = paper.sections
    section.page_width, section.page_height = _PAGE
    section.left_margin = section.right_margin = _MARGIN
    section.top_margin = section.bottom_margin = _MARGIN

    for name in (word_tables.TEXT_STYLE, word_tables.NUMBER_STYLE):
        paper.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = paper.styles["Normal"]
        _restyle(paper.styles[name], word_tables.FONT_SIZE, 1.5, 1.5)
    paper.styles[word_tables.NUMBER_STYLE].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    _restyle(paper.styles["Normal"], 10, 0, 4)
    _restyle(paper.styles["Title"], 18, 0, 8, bold=True)
    _restyle(paper.styles["Heading 1"], 13, 16, 4, bold=True)
    _restyle(paper.styles["Caption"], 9, 14, 4)
    return paper


def _restyle(style: Any, size: float, before: float, after: float, bold: bool = False) -> None:
    # The template's theme fonts would override a named one, and its title has a blue rule.
    for element in style.element.xpath("w:rPr/w:rFonts | w:pPr/w:pBdr"):
        element.getparent().remove(element)
    font, spacing = style.font, style.paragraph_format
    font.name, font.size, font.bold, font.color.rgb = "Arial", Pt(size), bold, RGBColor(0, 0, 0)
    spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.05


def _add_list(paper: Document, heading: str, texts: Sequence[str]) -> None:
    if texts:
        paper.add_heading(heading)
    for text in texts:
        paper.add_paragraph(text, "List Bullet")


def _add_caption(paper: Document, caption: str) -> Any:
    number, stop, rest = caption.partition(".")
    paragraph = paper.add_paragraph(style="Caption")
    paragraph.add_run(number + stop).bold = True
    paragraph.add_run(rest)
    return paragraph


def _add_tables(paper: Document, tables: Sequence[Table]) -> None:
    for table in tables:
        caption = _add_caption(paper, table.caption)
        caption.paragraph_format.keep_with_next = True
        caption._p.addnext(word_tables.element(table, _TEXT_WIDTH.pt))
        if table.footnotes:
            paper.add_paragraph(" ".join(table.footnotes), word_tables.TEXT_STYLE)


def _add_figure(paper: Document, figure: Figure) -> None:
    # Under full size, so that the lettering matches the tables' and figures share pages.
    scale = min(0.85, _TEXT_WIDTH.inches / figure.width, _TALLEST.inches / figure.height)
    paragraph = paper.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    paragraph.paragraph_format.space_before = Pt(14)
    picture = paragraph.add_run().add_picture(
        io.BytesIO(figure.image), Inches(scale * figure.width)
    )
    picture._inline.docPr.set("descr", figure.caption)
    _add_caption(paper, figure.caption).paragraph_format.space_before = Pt(0)
