"""The area under the ROC curve, and under a part of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rocwise._arrays import Bounds, Floats, Limits
from rocwise._inference.metric import Kind
from rocwise._messages import InputError, arg
from rocwise._metrics.area import Area
from rocwise._metrics.influence import Slopes
from rocwise._options import Focus, check_choice, check_flag, check_fraction, check_pair
from rocwise._ranking import formulas
from rocwise._ranking.ranking import Steps
from rocwise._study.sizes import Sizes
from rocwise._study.study import Study

#: Rows of each class whose area, if it is clearly above one half, spares a sort of all rows.
_GLIMPSE, _CLEARLY_ABOVE = 1000, 0.58


@dataclass(frozen=True)
class RocAuc(Area):
    """One less the share of pairs lost. Counting losses keeps a perfect score at exactly 1."""

    name = "roc_auc"
    title = "ROC AUC"
    definition = "the area under the ROC curve (ROC AUC; ties count one half)"
    kind = Kind.ROC
    curve = "roc"
    term = formulas.LOST

    def terms(self, steps: Steps) -> Floats:
        return formulas.lost_pairs(steps.fp, steps.p, steps.q)

    def slopes(self, steps: Steps, terms: Floats) -> Slopes:
        return Slopes(np.zeros_like(terms), steps.p, steps.fp + steps.q / 2, steps.p / 2)

    def scale(self, positives: Any, negatives: Any) -> Any:
        return -positives * negatives

    def value(self, total: Any, positives: Any, negatives: Any) -> Any:
        pairs = positives * negatives
        return np.maximum(pairs - total, 0.0) / pairs

    def baseline(self, sizes: Sizes) -> float:
        return 0.5


def rough_areas(study: Study) -> Floats:
    """Each model's ROC AUC, exact unless it is clearly above one half."""
    if (
        not study.is_ranked
        and study.weights is None
        and not (study.folds or study.outcomes)
        and len(study) > 4 * _GLIMPSE
    ):
        rows = [
            np.arange(run.start, run.stop, 1 + (run.stop - run.start) // _GLIMPSE)
            for run in study.classes.slices
        ]
        scores = (replace(s, values=s.values.take(np.concatenate(rows))) for s in study.scores)
        areas = RocAuc().values(Study(np.array([[rows[0].size, rows[1].size]]), tuple(scores)))[0]
        if min(map(len, rows)) > _GLIMPSE / 2 and areas.min() > _CLEARLY_ABOVE:
            return areas
    cells = study.by_outcome or study
    cells = cells.by_fold or cells
    areas = RocAuc().values(cells)[cells.counts.all(axis=1)]
    return areas.sum(axis=0) / len(areas)


@dataclass(frozen=True)
class PartialAuc(Area):
    """The ROC area where `focus` lies from `low` to `high`.

    `correct` is McClish's rescaling: 0.5 on the diagonal, and 1 at best.
    """

    name = "partial_auc"
    title = "Partial ROC AUC"
    definition = "the partial ROC AUC"
    curve = "roc"
    low: float
    high: float
    focus: Focus
    correct: bool

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        partial = choose_partial(options["partial_auc"], options["focus"], options["correct"])
        if not isinstance(partial, cls):
            raise InputError(
                f"The metric {cls.name!r} needs its range. Give {arg.partial_auc} too."
            )
        return partial

    @property
    def _chance(self) -> float:
        return (self.high - self.low) * (2 - self.low - self.high) / 2

    @property
    def _whole(self) -> float:
        """The area that is worth 1."""
        return (self.high - self.low) * (self.high + self.low) if self.correct else 1.0

    @property
    def bounds(self) -> Bounds:  # type: ignore[override]
        if self.correct:
            return 0.5 - self._chance / self._whole, 1.0
        return 0.0, self.high - self.low

    @property
    def region(self) -> tuple[Focus, float, float]:
        return self.focus, self.low, self.high

    @property
    def term(self) -> int:
        return formulas.BETWEEN_FP if self.focus == "specificity" else formulas.BETWEEN_TP

    @property
    def preparation(self) -> Callable[[Floats, Floats, Floats], None]:
        return self._give_range

    def _give_range(self, positives: Floats, negatives: Floats, given: Floats) -> None:
        given[1:] = *self._range(positives, negatives), negatives

    def _range(self, positives: Floats, negatives: Floats) -> Limits:
        """In false positives or, for a focus on sensitivity, in true positives."""
        if self.focus == "specificity":
            return (1 - self.high) * negatives, (1 - self.low) * negatives
        return self.low * positives, self.high * positives

    def terms(self, steps: Steps) -> Floats:
        (tp, fp, p, q), (positives, negatives) = steps[:4], steps.totals()
        low, high = self._range(positives, negatives)
        if self.focus == "specificity":
            return formulas.area_between_fp(fp, p, q, low, high)
        return formulas.area_between_tp(tp, negatives - fp, p, q, low, high)

    def of(self, steps: Steps) -> Floats:
        if len(steps.segments) == 1:  # Steps that start past the range add nothing.
            starts = steps.fp if self.focus == "specificity" else steps.tp
            (end,) = self._range(steps.positives, steps.negatives)[1]
            steps = steps.part(slice(starts.searchsorted(end, "right")))
        return super().of(steps)

    def slopes(self, steps: Steps, terms: Floats) -> Slopes:
        (tp, fp, p, q), (positives, negatives) = steps[:4], steps.totals()
        low, high = (end * formulas.SLACK for end in self._range(positives, negatives))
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
        return positives * negatives * self._whole

    def baseline(self, sizes: Sizes) -> float:
        return 0.5 if self.correct else self._chance

    def facts(self) -> list[str]:
        scale = ", with McClish's correction (McClish 1989)" if self.correct else ""
        return [f"The partial area covers {self.focus} from {self.low:g} to {self.high:g}{scale}."]


def choose_partial(partial_auc: Any, focus: Focus, correct: bool) -> PartialAuc | None:
    check_choice("focus", focus, Focus)
    check_flag("correct", correct)
    if partial_auc is None:
        if correct or focus != "specificity":
            raise InputError(
                f"{arg.focus} and {arg.correct} apply to a partial area. Give {arg.partial_auc}."
            )
        return None
    limits = check_pair("partial_auc", partial_auc, f"the range of {focus}, such as (0.9, 1)")
    low, high = sorted(check_fraction("partial_auc", limit, closed=True) for limit in limits)
    if low == high:
        raise InputError(f"{arg.partial_auc} is {partial_auc!r}. Pass two different limits.")
    return PartialAuc(low, high, focus, correct)
