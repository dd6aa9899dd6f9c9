"""The result of `roc`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rocwise._arrays import Array, Floats
from rocwise._lazy import lazy
from rocwise._options import BandKind, Focus
from rocwise._proc.response import CASE, CONTROL, Response
from rocwise._ranking.points import Points, merge_classes
from rocwise._ranking.ranking import Steps, count_steps, staircase
from rocwise._ranking.sort import Keys
from rocwise._report.document import Document
from rocwise._report.numbers import number
from rocwise._report.report import REPORT_ROWS
from rocwise._results.base import CohortResult, Row
from rocwise._study.score import Score
from rocwise._study.study import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from rocwise._report.plots.canvas import Picture


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RocCurve(CohortResult):
    """A ROC curve as pROC builds it. Its points run from sensitivity 1 to specificity 1."""

    auc: float
    #: "<" if cases score higher, ">" if they score lower.
    direction: Literal["<", ">"]
    #: The controls' label, then the cases'.
    levels: tuple[Any, Any]
    _name: str
    _response: Response
    #: Whether it was given as controls and cases.
    _by_class: bool
    #: Every input row's score.
    _values: Array
    #: The sorted keys of the cases and of the controls, in ranges from the highest score down.
    _ranges: tuple[Sequence[Keys], Sequence[Keys]]

    @lazy
    def controls(self) -> Array:
        """The controls' scores, in input order."""
        return self._values.compress(self._response.rows(CONTROL))

    @lazy
    def cases(self) -> Array:
        """The cases' scores, in input order."""
        return self._values.compress(self._response.rows(CASE))

    @lazy
    def _keys(self) -> tuple[Keys, Keys]:
        """Of the cases and of the controls, the most positive first."""
        cases, controls = (np.concatenate(ranges) for ranges in self._ranges)
        return (cases, controls) if self.direction == "<" else (~cases[::-1], ~controls[::-1])

    @lazy
    def _points(self) -> Points:
        return merge_classes(*self._keys, self._values.dtype, self.direction == ">")

    @lazy
    def _steps(self) -> Steps:
        return count_steps(staircase(*self._keys), self.n_positive, self.n_negative)

    @lazy
    def _study(self) -> Study:
        rows = [np.flatnonzero(self._response.rows(status)) for status in (CONTROL, CASE)]
        score = Score(self._name, self._values.take(np.concatenate(rows)), self.direction == ">")
        return Study(np.array([[self.n_negative, self.n_positive]]), (score,))

    @lazy
    def thresholds(self) -> Floats:
        return self._points.thresholds(np.arange(self._points.scores.size, -1, -1))

    @lazy
    def sensitivities(self) -> Floats:
        return self._points.tp[::-1] / self.n_positive

    @lazy
    def specificities(self) -> Floats:
        return (self.n_negative - self._points.fp[::-1]) / self.n_negative

    def _tables(self) -> Mapping[str, list[Row]]:
        columns = self.thresholds, self.sensitivities, self.specificities
        names = "threshold", "sensitivity", "specificity"
        rows = np.column_stack(columns).tolist()
        return {"points": [dict(zip(names, row, strict=True)) for row in rows]}

    def flat(self) -> dict[str, float]:
        return {"auc/estimate": self.auc}

    def _facts(self) -> Row:
        return {**super()._facts(), "auc": self.auc, "direction": self.direction}

    def _document(self, most_rows: int = REPORT_ROWS) -> Document:
        meaning = "higher" if self.direction == "<" else "lower"
        facts = [
            *self._cohort.sentences(),
            f"Direction: controls {self.direction} cases, so {meaning} scores mean positive.",
            f"Area under the curve: {number(self.auc)}",
        ]
        return Document("ROC curve", facts, warnings=self.warnings)

    def _pictures(self) -> Iterator["Picture"]:
        from rocwise._proc import pictures

        yield pictures.of_curve(self)

    def plot(
        self,
        kind: Literal["roc", "pr", "thresholds"] = "roc",
        *,
        ax: "Axes | None" = None,
        band: BandKind | None = None,
        partial_auc: tuple[float, float] | None = None,
        focus: Focus = "specificity",
    ) -> "Axes":
        """Draw the curve, with a bootstrap band or a shaded partial area if asked for."""
        from rocwise._proc import pictures

        return pictures.of_curve(self, kind, band, partial_auc, focus).show(ax)
