"""What all results share: printing, and saving."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocwise._report import text
from rocwise._report.document import Document
from rocwise._study.cohort import Cohort
from rocwise._version import __version__

if TYPE_CHECKING:
    from rocwise._report.plots.canvas import Picture

Row = dict[str, Any]

_ROWS_PRINTED = 60


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    #: The texts of the warnings that the call gave.
    warnings: tuple[str, ...] = ()

    @abstractmethod
    def _document(self) -> Document:
        """What it says to people."""

    @abstractmethod
    def _pictures(self) -> Iterator["Picture"]:
        """Those of its report, each made when it is reached. The first is its figure."""

    @abstractmethod
    def _tables(self) -> Mapping[str, list[Row]]:
        """Its numbers, for programs."""

    def _facts(self) -> Row:
        return {}

    def _record(self) -> Row:
        tail = {"warnings": self.warnings, "version": __version__}
        return {**self._tables(), **self._facts(), **tail}

    def __repr__(self) -> str:
        return text.render(self._document(), _ROWS_PRINTED)

    def _repr_html_(self) -> str:
        from rocwise._report import html

        return html.fragment(self._document(), _ROWS_PRINTED)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result to a file, whole or not at all.

        The extension sets the format: `.html` or `.docx` for a report, `.json` or `.csv` for the
        tables, and `.png`, `.svg` or `.pdf` for the figure.
        """
        from rocwise._report.save import check_destination, write_whole

        target = check_destination(path)
        write_whole(target, self._rendered(Path(path).suffix.lower()))

    def _rendered(self, extension: str) -> bytes:
        from rocwise._report import data, report

        if extension == ".json":
            return data.to_json(self._record()).encode()
        if extension == ".csv":
            # Without the byte-order mark, Excel reads the file in the machine's legacy encoding.
            return data.to_csv(self._tables()).encode("utf-8-sig")
        if extension == ".html":
            from rocwise._report import html

            return html.page(
                report.build(self._document(), self._pictures(), html.IMAGE_KIND)
            ).encode()
        if extension == ".docx":
            from rocwise._report import word

            return word.document(report.build(self._document(), self._pictures(), word.IMAGE_KIND))
        from rocwise._report.plots.canvas import render

        return render(next(self._pictures()), extension[1:]).data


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
            "n_ungrouped": cohort.n_ungrouped,
            "n_clusters": cohort.n_clusters,
            "weighted": cohort.weighted,
            "lower_is_positive": cohort.lower_is_positive,
        } | ({"origin": cohort.origin} if cohort.origin else {})
