"""The result of `roc`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rocwise._arrays import Array, Floats
from rocwise._options import Focus
from rocwise._output.summary import Summary, number
from rocwise._ranking.points import Points, merge_classes
from rocwise._ranking.ranking import Steps, count_steps, staircase
from rocwise._ranking.sort import Keys
from rocwise._results.base import CohortResult, Row
from rocwise._sample.sample import Sample, Score
from rocwise._sample.two_classes import CASE, CONTROL, Response

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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

    @cached_property
    def controls(self) -> Array:
        """The controls' scores, in input order."""
        return self._values.compress(self._response.rows(CONTROL))

    @cached_property
    def cases(self) -> Array:
        """The cases' scores, in input order."""
        return self._values.compress(self._response.rows(CASE))

    @cached_property
    def _keys(self) -> tuple[Keys, Keys]:
        """Of the cases and of the controls, the most positive first."""
        cases, controls = (np.concatenate(ranges) for ranges in self._ranges)
        return (cases, controls) if self.direction == "<" else (~cases[::-1], ~controls[::-1])

    @cached_property
    def _points(self) -> Points:
        return merge_classes(*self._keys, self._values.dtype, self.direction == ">")

    @cached_property
    def _steps(self) -> Steps:
        return count_steps(staircase(*self._keys), self.n_positive, self.n_negative)

    @cached_property
    def _sample(self) -> Sample:
        rows = [np.flatnonzero(self._response.rows(status)) for status in (CONTROL, CASE)]
        score = Score(self._name, self._values.take(np.concatenate(rows)), self.direction == ">")
        return Sample(self.n_negative, self.n_positive, (score,))

    @cached_property
    def thresholds(self) -> Floats:
        return self._points.thresholds(np.arange(self._points.scores.size, -1, -1))

    @cached_property
    def sensitivities(self) -> Floats:
        return self._points.tp[::-1] / self.n_positive

    @cached_property
    def specificities(self) -> Floats:
        return (self.n_negative - self._points.fp[::-1]) / self.n_negative

    def _tables(self) -> Mapping[str, list[Row]]:
        columns = self.thresholds, self.sensitivities, self.specificities
        names = "threshold", "sensitivity", "specificity"
        rows = np.column_stack(columns).tolist()
        return {"points": [dict(zip(names, row, strict=True)) for row in rows]}

    def _facts(self) -> Row:
        return {**super()._facts(), "auc": self.auc, "direction": self.direction}

    def _summary(self) -> Summary:
        meaning = "higher" if self.direction == "<" else "lower"
        facts = [
            *self._cohort.sentences(),
            f"Direction: controls {self.direction} cases, so {meaning} scores mean positive.",
            f"Area under the curve: {number(self.auc)}",
        ]
        return Summary("ROC curve", facts, notes=self.warnings)

    def plot(
        self,
        kind: Literal["roc", "pr", "thresholds"] = "roc",
        *,
        ax: "Axes | None" = None,
        band: Literal["pointwise", "simultaneous"] | None = None,
        partial_auc: tuple[float, float] | None = None,
        focus: Focus = "specificity",
    ) -> "Axes":
        """Draw the curve, with a bootstrap band or a shaded partial area if asked for."""
        from rocwise._output import plots

        return plots.curve(self, kind, ax=ax, band=band, partial_auc=partial_auc, focus=focus)
