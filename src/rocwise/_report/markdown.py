"""A finished document as GitHub's Markdown."""

import re

from rocwise._report.document import Document, Table
from rocwise._report.text import aligned

#: What could start markup, a link or an emoji. An underscore within a word cannot.
_ACTIVE = re.compile(
    r"[\\`*\[\]|~$]|<(?![\d=\s])|&(?=[\w#]+;)|(?<![^\W_])_|_(?![^\W_])|:(?=[a-z/+-])|(?<=www)\.",
    re.I,
)
#: GitHub links @name and #1 after it has undone escapes, but not across a zero-width space.
_MENTION = re.compile(r"@(?=\w)|#(?=\d)")


def escape(text: str) -> str:
    return _MENTION.sub(r"\g<0>&#8203;", _ACTIVE.sub(r"\\\g<0>", text))


def render(document: Document) -> str:
    blocks = [f"## {escape(document.title)}", escape(" ".join(document.facts))]
    blocks += (f"> **Warning:** {escape(text)}" for text in document.warnings)
    blocks += map(_table, document.tables)
    blocks += (f"Note: {escape(text)}" for text in document.notes)
    if document.methods:
        listed = "\n".join(f"- {escape(text)}" for text in document.references)
        blocks += ["### Methods", escape(document.methods), "### References", listed]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(table: Table) -> str:
    header, *rows = aligned(
        [list(map(escape, row)) for row in (table.header, *table.rows)], table.numeric
    )
    rule = [
        ":".rjust(max(len(cell), 3), "-") if right else "-" * max(len(cell), 3)
        for cell, right in zip(header, table.numeric, strict=True)
    ]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    return "\n\n".join(
        filter(None, [f"**{escape(table.caption)}**", lines, escape(" ".join(table.footnotes))])
    )
