"""A finished document as LaTeX for a manuscript's body. It needs only the package booktabs."""

import re
from collections.abc import Sequence

from rocwise._report.document import Document, Table
from rocwise._report.report import group_starts

#: A float cannot break across pages.
_LINES_A_PAGE = 40
#: The letters that fit across a page at each size.
_SIZES = {"small": 72, "footnotesize": 80, "scriptsize": 92}
#: In a table that is too wide, cells wrap at the first of these widths that makes it fit.
_WRAPS = range(60, 13, -1)
_GREEK = "alpha beta gamma delta epsilon kappa lambda mu sigma tau"
#: LaTeX's default fonts lack these.
_IN_T1 = r"\k{a} \k{A} \k{e} \k{E} \dh \DH \th \TH \dj \DJ \guillemotleft \guillemotright"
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
        '"': r"\texttt{\char34}",
        "†": r"$^\dagger$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "\N{MINUS SIGN}": "$-$",
    }
    | {letter: f"$\\{name}$" for letter, name in zip("αβγδεκλμστ", _GREEK.split(), strict=True)}
    | {
        letter: rf"{{\fontencoding{{T1}}\selectfont{name}}}"
        for letter, name in zip("ąĄęĘðÐþÞđĐ«»", _IN_T1.split(), strict=True)
    }
)
#: pdfLaTeX stops at a letter that no package has set up, so it is given the letter's code.
_LETTER = (
    r"\providecommand{\rocwiseletter}[2]{\ifdefined\Umathcode#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else{[}U+#2{]}\fi\fi}"
)


def escape(text: str) -> str:
    """Quotes open and close, and neither they nor dashes fuse."""
    text = re.sub(r"(?<![^\s(])'(?=\S)", "`", text.translate(_SPECIAL))
    text = re.sub(r"([-'])(?=\1)", r"\1{}", text)
    text = re.sub(r"[^\0-\xff]", lambda c: rf"\rocwiseletter{{{c[0]}}}{{{ord(c[0]):04X}}}", text)
    return text.replace(r"\textgreater{}=", r"$\geq$").replace(r"\textless{}=", r"$\leq$")


def render(document: Document) -> str:
    blocks = [escape(" ".join(document.facts))]
    blocks += (own for table in document.tables for own in _floats(table))
    blocks += (f"Note: {escape(text)}" for text in (*document.warnings, *document.notes))
    if document.methods:
        items = "\n".join(rf"\item {escape(text)}" for text in document.references)
        blocks += [
            rf"\paragraph{{Methods}} {escape(document.methods)}",
            ""
            f"\\paragraph{{References}}\n\\begin{{itemize}}\\raggedright\n{items}\n\\end{{itemize}}",
        ]
    body = "\n\n".join(filter(None, blocks))
    definitions = [_LETTER] if r"\rocwiseletter" in body else []
    lines = [r"% Needs \usepackage{booktabs}.", *definitions, r"\begin{sloppypar}", body]
    return "\n".join([*lines, r"\end{sloppypar}", ""])


def _wrapped(cell: str, width: int) -> list[str]:
    """Counts go under their percentage, and limits in brackets stay on one line."""
    if len(cell) <= width:
        return [cell]
    if counted := re.fullmatch(r"(.*\)†?), ([\d,]+/[\d,]+)", cell):
        return [*_wrapped(counted[1], width), counted[2]]
    lines: list[str] = []
    for word in re.findall(r"\(\S+ to \S+\)†?|\S+", cell):
        if lines and len(lines[-1]) + len(word) < width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines or [""]


def _fitted(table: Table) -> tuple[list[list[list[str]]], str]:
    """The lines of each cell, from the header on, and the size at which they fit the page."""
    for wrap in _WRAPS:
        rows = [[_wrapped(cell, wrap) for cell in row] for row in (table.header, *table.rows)]
        columns = zip(*rows, strict=True)
        width = sum(2 + max(len(line) for cell in own for line in cell) for own in columns)
        if width <= _SIZES["footnotesize"]:
            break
    return rows, next((name for name, most in _SIZES.items() if width <= most), "tiny")


def _row(cells: Sequence[list[str]], aligns: str, of_numbers: bool = True) -> str:
    def cell(lines: list[str], align: str) -> str:
        text = r"\\".join(map(escape, lines))
        if of_numbers and align == "r":
            text = re.sub(r"(?<![\w.])-(?=\d|inf)", "$-$", text)
        if len(lines) == 1:
            return text
        return rf"\begin{{tabular}}[t]{{@{{}}{align}@{{}}}}{text}\end{{tabular}}"

    return " & ".join(map(cell, cells, aligns)) + r" \\"


def _floats(table: Table) -> list[str]:
    (header, *rows), size = _fitted(table)
    aligns, starts = "".join("r" if right else "l" for right in table.numeric), group_starts(table)
    body = [
        (r"\addlinespace " if place in starts else "") + _row(row, aligns)
        for place, row in enumerate(rows)
    ]
    step = max(1, _LINES_A_PAGE // max(len(cell) for row in rows for cell in row))
    footnotes = escape(" ".join(table.footnotes))
    return [
        "\n".join(
            [
                r"\begin{table}[htbp]",
                rf"\caption{{{escape(table.caption)}{' (continued)' if start else ''}}}\smallskip",
                rf"\centering\{size}\setlength{{\tabcolsep}}{{4pt}}",
                rf"\begin{{tabular}}{{{aligns}}}",
                r"\toprule",
                _row(header, aligns, of_numbers=False),
                r"\midrule",
                *body[start : start + step],
                r"\bottomrule",
                r"\end{tabular}",
                *([rf"\par\smallskip {footnotes}"] if footnotes else []),
                r"\end{table}",
            ]
        )
        for start in range(0, len(rows), step)
    ]
