"""A finished document as LaTeX for a manuscript's body. It needs only the package booktabs."""

import re
from dataclasses import replace

from rocwise._report.document import Document, Table
from rocwise._report.report import group_starts

#: A float cannot break across pages.
_ROWS_A_PAGE = 40
#: The letters that fit across a page at each size.
_SIZES = {"small": 72, "footnotesize": 84, "scriptsize": 96}
_SPECIAL = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {letter: "{" + letter + "}" for letter in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\textquotesingle{}\textquotesingle{}",
        "'": r"\textquotesingle{}",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "\N{MINUS SIGN}": "$-$",
    }
    | {
        letter: f"$\\{name}$"
        for letter, name in zip(
            "αβγδεκλμστ",
            ["alpha", "beta", "gamma", "delta", "epsilon", "kappa", "lambda", "mu", "sigma", "tau"],
            strict=True,
        )
    }
)


def escape(text: str) -> str:
    """Apostrophes within words stay typographic, and dashes do not fuse."""
    escaped = re.sub(r"-(?=-)", "-{}", text.translate(_SPECIAL))
    escaped = re.sub(r"(?<=\w)\\textquotesingle\{\}(?=\w)", "'", escaped)
    return escaped.replace(r"\textgreater{}=", r"$\geq$").replace(r"\textless{}=", r"$\leq$")


def render(document: Document) -> str:
    blocks = [r"% Needs \usepackage{booktabs}.", escape(" ".join(document.facts))]
    for table in document.tables:
        for start in range(0, len(table.rows), _ROWS_A_PAGE):
            caption = table.caption + (" (continued)" if start else "")
            blocks.append(
                _table(
                    replace(table, caption=caption, rows=table.rows[start : start + _ROWS_A_PAGE])
                )
            )
    blocks += (f"Note: {escape(text)}" for text in (*document.warnings, *document.notes))
    if document.methods:
        blocks.append(rf"\paragraph{{Methods}} {escape(document.methods)}")
        items = (rf"\item {escape(text)}" for text in document.references)
        blocks.append("\n".join([r"\begin{itemize}", *items, r"\end{itemize}"]))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    width = sum(max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True))
    size, starts = (
        next((name for name, most in _SIZES.items() if width <= most), "tiny"),
        group_starts(table),
    )
    body = []
    for place, row in enumerate(table.rows):
        cells = [
            re.sub(r"(?<![\w.])-(?=\d|inf)", "$-$", escape(cell)) if right else escape(cell)
            for cell, right in zip(row, table.numeric, strict=True)
        ]
        body += [r"\addlinespace", line(cells)] if place in starts else [line(cells)]
    footnotes = [rf"\par\smallskip {escape(' '.join(table.footnotes))}"] if table.footnotes else []
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            rf"\caption{{{escape(table.caption)}}}",
            rf"\centering\{size}\setlength{{\tabcolsep}}{{4pt}}",
            rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in table.numeric)}}}",
            r"\toprule",
            line(list(map(escape, table.header))),
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            *footnotes,
            r"\end{table}",
        ]
    )
