"""The metrics: each is a sum over steps, with the derivatives of that sum."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rocwise._arrays import Floats
from rocwise._metrics import formulas
from rocwise._options import Focus, MetricName
from rocwise._ranking.ranking import Steps

#: Limits are proportions times a total, so they can miss a whole count by a rounding error.
SLACK = 1 + 1e-12


class Slopes(NamedTuple):
    """Derivatives of each step's term by the step's `tp`, `fp`, `p` and `q`."""

    tp: Floats
    fp: Floats
    p: Floats
    q: Floats


class Metric(ABC):
    """An area. The class totals may be numbers, or arrays with one for each resample."""

    name: ClassVar[MetricName]

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest value."""
        return 0.0, 1.0

    @property
    def span(self) -> float:
        least, most = self.bounds
        return most - least

    @abstractmethod
    def terms(self, steps: Steps) -> Floats:
        """What each step adds to the sum."""

    @abstractmethod
    def slopes(self, steps: Steps, terms: Floats) -> Slopes:
        """Derivatives of the terms, with the class totals held still."""

    @abstractmethod
    def scale(self, positives: Any, negatives: Any) -> Any:
        """What the sum is divided by."""

    @abstractmethod
    def baseline(self, positives: float, negatives: float) -> float:
        """The value for scores that say nothing."""

    @property
    def follows_prevalence(self) -> bool:
        """Whether the value changes with the balance of the classes."""
        return False

    def unseen_weight(self, positives: float, negatives: float, rows: tuple[int, int]) -> float:
        """The weight of a top-ranked negative that limits should allow for without seeing it.

        `rows` counts the positives and the negatives.
        """
        return 0.0

    def value(self, total: Any, positives: Any, negatives: Any) -> Any:
        """The area, from the sum of the terms."""
        least, most = self.bounds
        return formulas.clip(least + total / self.scale(positives, negatives), least, most)

    def of(self, steps: Steps) -> float:
        return float(self.value(self.terms(steps).sum(), steps.positives, steps.negatives))


@dataclass(frozen=True)
class RocAuc(Metric):
    """One less the share of pairs lost. Counting losses keeps a perfect score at exactly 1."""

    name = "roc_auc"

    def terms(self, steps: Steps) -> Floats:
        return formulas.lost_pairs(steps.fp, steps.p, steps.q)

    def slopes(self, steps: Steps, terms: Floats) -> Slopes:
        return Slopes(np.zeros_like(terms), steps.p, steps.fp + steps.q / 2, steps.p / 2)

    def scale(self, positives: Any, negatives: Any) -> Any:
        return -positives * negatives

    def value(self, total: Any, positives: Any, negatives: Any) -> Any:
        pairs = positives * negatives
        return np.maximum(pairs - total, 0.0) / pairs

    def baseline(self, positives: float, negatives: float) -> float:
        return 0.5


@dataclass(frozen=True)
class PartialAuc(Metric):
    """The ROC area where `focus` lies from `low` to `high`.

    `correct` is McClish's rescaling: 0.5 on the diagonal, and 1 at best.
    """

    name = "partial_auc"
    low: float
    high: float
    focus: Focus
    correct: bool

    @property
    def _chance(self) -> float:
        return (self.high - self.low) * (2 - self.low - self.high) / 2

    @property
    def _unit(self) -> float:
        """The area that is worth 1."""
        return (self.high - self.low) * (self.high + self.low) if self.correct else 1.0

    @property
    def bounds(self) -> tuple[float, float]:
        if self.correct:
            return 0.5 - self._chance / self._unit, 1.0
        return 0.0, self.high - self.low

    def limits(self, positives: Any, negatives: Any) -> tuple[Any, Any]:
        """The range in false positives or, for a focus on sensitivity, in true positives."""
        if self.focus == "specificity":
            return (1 - self.high) * negatives, (1 - self.low) * negatives
        return self.low * positives, self.high * positives

    def terms(self, steps: Steps) -> Floats:
        tp, fp, p, q, positives, negatives = steps
        if self.focus == "specificity":
            return formulas.area_between_fp(fp, p, q, *self.limits(positives, negatives))
        return formulas.area_between_tp(
            tp, negatives - fp, p, q, *self.limits(positives, negatives)
        )

    def of(self, steps: Steps) -> float:
        """Steps that start past the range add nothing."""
        tp, fp, p, q, positives, negatives = steps
        starts = fp if self.focus == "specificity" else tp
        stop = starts.searchsorted(self.limits(positives, negatives)[1], "right")
        return super().of(Steps(tp[:stop], fp[:stop], p[:stop], q[:stop], positives, negatives))

    def slopes(self, steps: Steps, terms: Floats) -> Slopes:
        tp, fp, p, q, positives, negatives = steps
        low, high = (limit * SLACK for limit in self.limits(positives, negatives))
        start, gain = (fp, q) if self.focus == "specificity" else (tp, p)
        first, last = formulas.reached(start, gain, low), formulas.reached(start, gain, high)
        inside, moment = last - first, (last**2 - first**2) / 2
        if self.focus == "specificity":
            return Slopes(np.zeros_like(terms), -p * inside, terms / p, -p * moment)
        leaving = (negatives - fp - q) * ((low < tp + p) & (tp + p <= high))
        entering = (negatives - fp) * ((low < tp) & (tp <= high))
        return Slopes(
            leaving - entering + q * inside, -p * inside, leaving + q * moment, -p * moment
        )

    def scale(self, positives: Any, negatives: Any) -> Any:
        return positives * negatives * self._unit

    def baseline(self, positives: float, negatives: float) -> float:
        return 0.5 if self.correct else self._chance


@dataclass(frozen=True)
class PrecisionMetric(Metric):
    """An area of precision over recall, at the sample's prevalence or at the given one."""

    prevalence: float | None = None

    @property
    def follows_prevalence(self) -> bool:
        return self.prevalence is None

    def scale(self, positives: Any, negatives: Any) -> Any:
        return positives

    def baseline(self, positives: float, negatives: float) -> float:
        return self.prevalence or positives / (positives + negatives)

    def unseen_weight(self, positives: float, negatives: float, rows: tuple[int, int]) -> float:
        # Where one negative stands for many, the precision of 1 above the first of them is luck
        # that no resample can undo. Half a negative up there shows how much rests on it.
        factor = negative_factor(self.prevalence, positives, negatives) if self.prevalence else 1.0
        return max(0.0, negatives / rows[1] - 2 * positives / rows[0] / factor) / 2

    def terms(self, steps: Steps) -> Floats:
        tp, fp, p, q, _ = self._restated(steps)
        return self._terms(tp, fp, p, q)

    def slopes(self, steps: Steps, terms: Floats) -> Slopes:
        tp, fp, p, q, factor = self._restated(steps)
        by = self._slopes(tp, fp, p, q, terms)
        return by if factor == 1 else Slopes(by.tp, by.fp * factor, by.p, by.q * factor)

    def _restated(self, steps: Steps) -> tuple[Floats, Floats, Floats, Floats, float]:
        if self.prevalence is None:
            return steps.tp, steps.fp, steps.p, steps.q, 1.0
        factor = negative_factor(self.prevalence, steps.positives, steps.negatives)
        return steps.tp, steps.fp * factor, steps.p, steps.q * factor, factor

    @abstractmethod
    def _terms(self, tp: Floats, fp: Floats, p: Floats, q: Floats) -> Floats: ...

    @abstractmethod
    def _slopes(self, tp: Floats, fp: Floats, p: Floats, q: Floats, terms: Floats) -> Slopes: ...


@dataclass(frozen=True)
class PrAuc(PrecisionMetric):
    """The exact area under the non-linearly interpolated curve (Davis and Goadrich 2006)."""

    name = "pr_auc"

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


@dataclass(frozen=True)
class AveragePrecision(PrecisionMetric):
    """scikit-learn's sum of rectangles."""

    name = "average_precision"

    def _terms(self, tp: Floats, fp: Floats, p: Floats, q: Floats) -> Floats:
        return formulas.precision_rectangle(tp, fp, p, q)

    def _slopes(self, tp: Floats, fp: Floats, p: Floats, q: Floats, terms: Floats) -> Slopes:
        called = tp + p + fp + q
        by_negative = -terms / called
        by_positive = p / called + by_negative
        return Slopes(by_positive, by_negative, terms / p + by_positive, by_negative)


def negative_factor(prevalence: float, positives: Any, negatives: Any) -> Any:
    """The weight of a negative that gives the sample this prevalence."""
    return positives * (1 - prevalence) / (negatives * prevalence)
