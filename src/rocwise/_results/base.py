"""What all results share: printing, and saving."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rocwise._output import text
from rocwise._output.summary import Summary
from rocwise._sample.cohort import Cohort
from rocwise._version import __version__

if TYPE_CHECKING:
    import polars as pl

Row = dict[str, Any]

_ROWS_PRINTED = 60
_TEXT = {"model", "model_a", "model_b", "metric", "method", "interval", "note", "test", "measure"}
_WHOLE = {"n_positive", "n_negative", "boot_id"}
_FLAGS = {"non_inferior", "superior"}


def frame(rows: Sequence[Row], columns: Sequence[str] = ()) -> "pl.DataFrame":
    """A table of rows with the same keys. `columns` names those of a table without rows."""
    import polars as pl

    def dtype(name: str) -> Any:
        if name in ("group", "fold"):  # as the user's own column
            return None
        if name in _TEXT or name == "category":
            return pl.String
        return pl.Int64 if name in _WHOLE else pl.Boolean if name in _FLAGS else pl.Float64

    schema = {name: dtype(name) for name in (rows[0] if rows else columns)}
    return pl.DataFrame(rows, schema, infer_schema_length=None, strict=False)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """Subclasses give `_summary` for people, and `_tables` and `_facts` for programs."""

    #: The texts of the warnings that the call gave.
    warnings: tuple[str, ...] = ()

    def _summary(self) -> Summary:
        raise NotImplementedError

    def _tables(self) -> Mapping[str, list[Row]]:
        raise NotImplementedError

    def _facts(self) -> Row:
        return {}

    def _record(self) -> Row:
        tail = {"warnings": self.warnings, "version": __version__}
        return {**self._tables(), **self._facts(), **tail}

    def __repr__(self) -> str:
        return text.render(self._summary(), _ROWS_PRINTED)

    def _repr_html_(self) -> str:
        from rocwise._output import html

        return html.fragment(self._summary(), _ROWS_PRINTED)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result to a file, whole or not at all.

        The extension sets the format: `.html` or `.docx` for a report, `.json` or `.csv` for the
        tables, and `.png`, `.svg` or `.pdf` for the figure.
        """
        from rocwise._output.save import save

        save(self, path)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CohortResult(Result):
    """A result that was found from rows."""

    _cohort: Cohort = field(repr=False)

    @property
    def positive(self) -> Any:
        """The label of the positive class."""
        return self._cohort.positive

    @property
    def n_positive(self) -> int:
        return self._cohort.n_positive

    @property
    def n_negative(self) -> int:
        return self._cohort.n_negative

    @property
    def n_dropped(self) -> int:
        """Rows left out. Printing the result gives their classes and the reasons."""
        return self._cohort.n_dropped

    def _facts(self) -> Row:
        cohort = self._cohort
        return {
            "positive": cohort.positive,
            "negative": cohort.negatives,
            "n_positive": cohort.n_positive,
            "n_negative": cohort.n_negative,
            "n_dropped": cohort.n_dropped,
            "dropped": [vars(dropped) for dropped in cohort.dropped],
            "n_clusters": cohort.n_clusters,
            "weighted": cohort.weighted,
            "lower_is_positive": cohort.lower_is_positive,
        } | ({"origin": cohort.origin} if cohort.origin else {})
