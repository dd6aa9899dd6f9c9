"""Areas of precision over recall, at the study's prevalence or at a given one."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocwise._arrays import Floats
from rocwise._metrics.area import Area
from rocwise._metrics.influence import Slopes
from rocwise._ranking import formulas
from rocwise._ranking.ranking import Steps
from rocwise._study.sizes import Sizes


@dataclass(frozen=True)
class PrecisionArea(Area):
    curve = "pr"
    uses_prevalence = True
    prevalence: float | None = None

    @property
    def preparation(self) -> Callable[[Floats, Floats, Floats], None] | None:
        return self._give_factor if self.prevalence else None

    def _give_factor(self, positives: Floats, negatives: Floats, given: Floats) -> None:
        given[0] = formulas.negative_factor(positives, negatives, self.prevalence)

    def scale(self, positives: Any, negatives: Any) -> Any:
        return positives

    def baseline(self, sizes: Sizes) -> Floats | float:
        return self.prevalence or sizes.prevalence

    def terms(self, steps: Steps) -> Floats:
        return self._terms(*self._restated(steps))

    def slopes(self, steps: Steps, terms: Floats) -> Slopes:
        by = self._slopes(*self._restated(steps), terms)
        if self.prevalence is None:
            return by
        factor = formulas.negative_factor(*steps.totals(), self.prevalence)
        return Slopes(by.tp, by.fp * factor, by.p, by.q * factor)

    def _restated(self, steps: Steps) -> tuple[Floats, Floats, Floats, Floats]:
        if self.prevalence is None:
            return steps[:4]
        factor = formulas.negative_factor(*steps.totals(), self.prevalence)
        return steps.tp, steps.fp * factor, steps.p, steps.q * factor

    @abstractmethod
    def _terms(self, tp: Floats, fp: Floats, p: Floats, q: Floats) -> Floats: ...

    @abstractmethod
    def _slopes(self, tp: Floats, fp: Floats, p: Floats, q: Floats, terms: Floats) -> Slopes: ...

    def facts(self) -> list[str]:
        restated = f"Precision is restated for a prevalence of {self.prevalence or 0:g}."
        return [restated] if self.prevalence else []


class PrAuc(PrecisionArea):
    name = "pr_auc"
    title = "PR AUC"
    definition = (
        "the area under the non-linearly interpolated precision-recall curve (PR AUC; Davis and "
        "Goadrich 2006)"
    )
    term = formulas.INTEGRAL

    def _terms(self, tp: Floats, fp: Floats, p: Floats, q: Floats) -> Floats:
        return formulas.precision_integral(tp, fp, p, q, p / (p + q))

    def _slopes(self, tp: Floats, fp: Floats, p: Floats, q: Floats, terms: Floats) -> Slopes:
        # i0, i1 and i2 are p times the integrals of 1, u and u^2 over (called + u gain)^2, for u
        # from 0 to 1. Where nothing comes before a step, i0 and i1 apply to no row.
        called, gain = tp + fp, p + q
        start = np.where(called > 0, called, 1.0)
        growth = formulas.log_growth(start, gain)
        fresh = gain / (called + gain)
        share = p / gain
        i0 = share * fresh / start
        i1 = share * (growth - fresh) / gain
        i2 = share * (gain + called * (fresh - 2 * growth)) / gain**2
        return Slopes(
            fp * i0 + q * i1, -(tp * i0 + p * i1), terms / p + fp * i1 + q * i2, -(tp * i1 + p * i2)
        )


class AveragePrecision(PrecisionArea):
    """scikit-learn's sum of rectangles."""

    name = "average_precision"
    title = "Average precision"
    definition = "average precision"
    term = formulas.RECTANGLES
    sees_seams = True

    def _terms(self, tp: Floats, fp: Floats, p: Floats, q: Floats) -> Floats:
        return formulas.precision_rectangle(tp, fp, p, q)

    def _slopes(self, tp: Floats, fp: Floats, p: Floats, q: Floats, terms: Floats) -> Slopes:
        called = tp + p + fp + q
        by_negative = -terms / called
        by_positive = p / called + by_negative
        return Slopes(by_positive, by_negative, terms / p + by_positive, by_negative)
