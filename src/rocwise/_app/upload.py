"""The user's file, which is on disk only while it is being read, and what the page shows of it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import fastexcel
import polars as pl

from rocwise._app.choices import Choices
from rocwise._files import Table, read_table
from rocwise._files.cells import NumberStyle, as_text, to_numbers, whole_numbers
from rocwise._messages import InputError
from rocwise._study.labels import loosely, plain_positive

MOST_MEGABYTES = 50
MOST_BYTES = MOST_MEGABYTES * 10**6

_PREVIEW_ROWS, _EXAMPLES = 5, 3
_MOST_CLASSES = 12


@dataclass(frozen=True)
class Upload:
    given_name: str
    data: bytes

    @property
    def name(self) -> str:
        """Without any folder."""
        name = Path(self.given_name).name
        return name if name.strip(".") else "data"

    @contextmanager
    def on_disk(self) -> Iterator[str]:
        with TemporaryDirectory(prefix="rocwise-") as folder:
            path = Path(folder, self.name)
            path.write_bytes(self.data)
            try:
                yield str(path)
            except InputError as error:
                raise InputError(str(error).replace(repr(str(path)), repr(self.name))) from None

    def sheets(self) -> list[str]:
        try:
            return fastexcel.read_excel(self.data).sheet_names
        except fastexcel.FastExcelError:
            return []


def read(path: str, choices: Choices) -> Table:
    """As the command does, for which the outcome's name marks the header and the totals."""
    label, sheet, encoding = map(choices.one, ("label", "sheet", "encoding"))
    table = read_table(path, label or "", sheet=sheet, encoding=encoding)
    table.missing_codes = choices.options.get("missing_codes", ())
    table.spells_missing &= "keep_na" not in choices.options
    return table


def preview(table: Table) -> dict[str, Any]:
    cells = [_as_text(table.load(at)) for at in range(len(table.columns))]
    return {
        "n_rows": cells[0].len(),
        "columns": table.columns,
        "rows": list(zip(*(own[:_PREVIEW_ROWS].fill_null("") for own in cells), strict=True)),
        "examples": [_examples(own, table.style) for own in cells],
    }


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested() or cells.dtype == pl.Binary:
        return pl.repeat("…", cells.len(), eager=True)
    return as_text(whole_numbers(cells.alias("")))


def _examples(cells: pl.Series, style: NumberStyle) -> str:
    """The range of a column of numbers, in which a code such as 999 shows, or its first values."""
    distinct = cells.drop_nulls().unique(maintain_order=True)
    numbers = to_numbers(distinct, style)[0].cast(pl.Float64).drop_nulls().drop_nans().sort()
    if numbers.len() > max(_EXAMPLES, distinct.len() / 2):
        ends = numbers[0], numbers[-1]
        return " to ".join(f"{x:.2g}" if abs(x) < 1 else f"{round(x, 2):.10g}" for x in ends)
    return " · ".join(distinct[:_EXAMPLES])


def classes(table: Table, label: str) -> dict[str, Any]:
    """The outcome's values with their counts, and the one that the library takes as positive."""
    spellings = table.categories(label, "label").drop_nulls().alias("value").value_counts()
    values: dict[Any, Any] = {}
    counts: Counter[Any] = Counter()
    for value, count in spellings.sort("count", "value", descending=True).rows():
        counts[values.setdefault(loosely(value), value)] += count
    found = sorted(counts)
    if not 2 <= len(found) <= _MOST_CLASSES:
        raise InputError(
            f"--label is {label!r}, which has {len(found):,} different "
            f"{'value' if len(found) == 1 else 'values'}. Choose the column that says who has the "
            "disease and who has not."
        )
    plain = plain_positive(*found) if len(found) == 2 else None
    return {
        "classes": [(str(value), counts[value]) for value in found],
        "positive": "" if plain is None else str(plain),
    }
