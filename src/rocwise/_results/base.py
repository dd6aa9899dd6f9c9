"""What all results share: printing, and saving."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from rocwise._messages import InputError, arg
from rocwise._report import data, latex, markdown, text
from rocwise._report.document import Document
from rocwise._report.numbers import rounding
from rocwise._report.report import REPORT_ROWS, SCREEN_ROWS, build, with_signs
from rocwise._report.save import ILLUSTRATED, IMAGES, check_destination, write_whole
from rocwise._study.cohort import Cohort
from rocwise._version import __version__

if TYPE_CHECKING:
    from rocwise._report.plots.canvas import Picture

Row = dict[str, Any]


def refuse_figure_options(names: Iterable[str], what: str = "this result") -> None:
    for name in names:
        raise InputError(f"{arg(name)} does not apply to {what}. Leave it out.")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    #: The texts of the warnings that the call gave.
    warnings: tuple[str, ...] = ()

    @abstractmethod
    def _document(self, most_rows: int = REPORT_ROWS) -> Document:
        """What it says to people. It may pick which rows of a longer table to show."""

    @abstractmethod
    def _pictures(self) -> Iterator["Picture"]:
        """Those of its report, each made when it is reached. The first is its figure."""

    def _chosen_pictures(self, **options: Any) -> Iterator["Picture"]:
        """With options of `plot`, for a result that takes them."""
        refuse_figure_options(options)
        return self._pictures()

    @abstractmethod
    def _tables(self) -> Mapping[str, list[Row]]:
        """Its numbers, for programs."""

    def _facts(self) -> Row:
        return {}

    def _all_tables(self) -> Mapping[str, list[Row]]:
        """With any that repeat the others' numbers."""
        return self._tables()

    def _record(self) -> Row:
        tail = {"warnings": self.warnings, "version": __version__}
        return {**self._all_tables(), **self._facts(), **tail}

    def _finished(self, most_rows: int = SCREEN_ROWS) -> Document:
        return self._document(most_rows).finished(most_rows)

    def __repr__(self) -> str:
        return text.render(self._finished())

    def _repr_html_(self) -> str:
        from rocwise._report import html

        return html.fragment(self._finished())

    def to_markdown(self, *, digits: int | None = None) -> str:
        """For a pull request or a job summary. `digits` is the number of decimals."""
        with rounding(digits):
            return markdown.render(self._finished())

    def to_latex(self, *, digits: int | None = None) -> str:
        """For a manuscript that uses the package booktabs. `digits` is the number of decimals."""
        with rounding(digits):
            return latex.render(with_signs(self._finished(REPORT_ROWS)))

    def flat(self) -> dict[str, float]:
        """The finite numbers by names such as "roc_auc/new/lower", for an experiment tracker."""
        return data.flat(self._tables())

    def save(
        self, path: str | os.PathLike[str], *, digits: int | None = None, **figure: Any
    ) -> None:
        """Write the result to a file, whole or not at all.

        The extension sets the format: `.html`, `.docx`, `.md` or `.tex` for a report, with `digits`
        decimals; `.xlsx`, `.json` or `.csv` for the tables, unrounded; and `.png`, `.svg`, `.pdf`
        or `.tiff` for the figure. Options of `plot` choose the figure, or shape a report's.
        """
        target = check_destination(path)
        write_whole(target, self._rendered(Path(path).suffix.lower(), digits, **figure))

    def _rendered(self, extension: str, digits: int | None = None, **figure: Any) -> bytes:
        if extension in ILLUSTRATED:
            with rounding(digits):
                return self._illustrated(extension, **figure)
        refuse_figure_options(figure, f"a {extension} file, which has no figure")
        if extension == ".md":
            return self.to_markdown(digits=digits).encode()
        if extension == ".tex":
            return self.to_latex(digits=digits).encode()
        if extension == ".json":
            return data.to_json(self._record()).encode()
        if extension == ".csv":
            # Without the byte-order mark, Excel reads the file in the machine's legacy encoding.
            return data.to_csv(self._tables()).encode("utf-8-sig")
        from rocwise._report import excel

        return excel.workbook(self._all_tables(), self._finished())

    def _illustrated(
        self, extension: str, title: Any = None, colors: Any = None, **options: Any
    ) -> bytes:
        """A figure, or a report with figures. The title is the first one's."""
        from rocwise._report.plots.canvas import render

        chosen = self._chosen_pictures(**options)
        first = next(chosen).dressed(title, colors)
        if extension in IMAGES:
            return render(first, extension[1:]).data
        pictures = [first, *(own.dressed(None, colors) for own in chosen)]
        document = with_signs(self._document())
        if extension == ".html":
            from rocwise._report import html

            return html.page(build(document, pictures, html.IMAGE_KIND)).encode()
        from rocwise._report import word

        return word.document(build(document, pictures, word.IMAGE_KIND))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CohortResult(Result):
    """A result that was found from rows."""

    _cohort: Cohort = field(repr=False)

    def _with_cohort(self, cohort: Cohort) -> Self:
        """A copy, which keeps the tables that were found already."""
        copied = copy(self)
        vars(copied)["_cohort"] = cohort
        return copied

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
            "assumptions": cohort.assumptions,
        } | ({"origin": cohort.origin} if cohort.origin else {})
