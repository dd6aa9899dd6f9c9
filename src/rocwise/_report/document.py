"""What a result has to say, in plain strings that each kind of output lays out in its own way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

#: Where a table that is cut short points to.
#: Follows limits that one of our additions moved.
MARK = "^"
FULL_TABLES = "The full tables are in the CSV, Excel or JSON output."


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: For each column, whether it holds numbers, which are set to the right.
    numeric: Sequence[bool]
    footnotes: Sequence[str] = ()

    def shortened(self, most_rows: int) -> "Table":
        if (rest := len(self.rows) - most_rows) <= 0:
            return self
        note = f"{rest:,} more rows are left out. {FULL_TABLES}"
        return replace(self, rows=self.rows[:most_rows], footnotes=[*self.footnotes, note])


@dataclass(frozen=True)
class Document:
    title: str
    #: The classes, the rows, the method and the seed.
    facts: Sequence[str]
    tables: Sequence[Table] = ()
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    #: A paragraph for a paper, if the result has one, and the works that it cites.
    methods: str = ""
    references: Sequence[str] = ()
    #: How many tables give the answer. In a report, the figures follow them.
    n_leading: int = 2

    def finished(self, most_rows: int) -> "Document":
        """Without empty tables, repeats, or characters that a renderer could not take."""

        def each(texts: Iterable[str]) -> list[str]:
            return list(map(printable, texts))

        tables = [
            Table(
                printable(own.caption),
                each(own.header),
                list(map(each, own.rows)),
                own.numeric,
                each(own.footnotes),
            )
            for own in (table.shortened(most_rows) for table in self.tables if table.rows)
        ]
        facts, warnings, notes = (
            each(dict.fromkeys(own)) for own in (self.facts, self.warnings, self.notes)
        )
        n_leading = sum(bool(table.rows) for table in self.tables[: self.n_leading])
        return Document(
            self.title,
            facts,
            tables,
            warnings,
            notes,
            printable(self.methods),
            self.references,
            n_leading,
        )


def table(
    caption: str,
    rows: Iterable[Mapping[str, str]],
    texts: Iterable[str] = (),
    footnotes: Iterable[str] = (),
) -> Table:
    """From rows by heading. `texts` names the columns of words. Empty columns are left out."""
    rows, words = list(rows), set(texts)
    headings = dict.fromkeys(heading for row in rows for heading in row)
    header = [heading for heading in headings if any(row.get(heading) for row in rows)]
    cells = [[row.get(heading, "") for heading in header] for row in rows]
    return Table(
        caption,
        header,
        cells,
        [heading not in words for heading in header],
        list(filter(None, footnotes)),
    )


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey, or that XML cannot hold."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in _HARMLESS else ascii(c)[1:-1] for c in text)


#: Spaces and joiners that ordinary writing uses.
_HARMLESS = "\u00a0\u202f\u3000\u200c\u200d"
