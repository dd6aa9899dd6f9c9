"""Areas of precision over recall, at the study's prevalence or at a given one."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocwise._arrays import Floats
from rocwise._inference.estimates import Estimates
from rocwise._inference.hypotheses import Verdict
from rocwise._inference.resamples import Resampling
from rocwise._messages import InputError, arg, listing
from rocwise._metrics.area import Area
from rocwise._metrics.influence import Slopes
from rocwise._options import Interval
from rocwise._ranking import formulas
from rocwise._ranking.ranking import Steps
from rocwise._study.sizes import Sizes
from rocwise._study.study import Study

_POSITIVES_A_FOLD = 25


@dataclass(frozen=True)
class PrecisionArea(Area):
    curve = "pr"
    uses_prevalence = True
    prevalence: float | None = None

    @property
    def preparation(self) -> Callable[[Floats, Floats, Floats], None] | None:
        return self._give_factor if self.prevalence else None

    @property
    def compares_groups(self) -> bool:
        return self.prevalence is not None

    def _give_factor(self, positives: Floats, negatives: Floats, given: Floats) -> None:
        given[0] = self.negative_factor(positives, negatives)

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
        factor = self.negative_factor(*steps.totals())
        return Slopes(by.tp, by.fp * factor, by.p, by.q * factor)

    def _restated(self, steps: Steps) -> tuple[Floats, Floats, Floats, Floats]:
        if self.prevalence is None:
            return steps[:4]
        factor = self.negative_factor(*steps.totals())
        return steps.tp, steps.fp * factor, steps.p, steps.q * factor

    @abstractmethod
    def _terms(self, tp: Floats, fp: Floats, p: Floats, q: Floats) -> Floats: ...

    @abstractmethod
    def _slopes(self, tp: Floats, fp: Floats, p: Floats, q: Floats, terms: Floats) -> Slopes: ...

    def moves(self, estimates: Estimates) -> Floats:
        """The squared move of a negative on top counts with the chance that a unit is negative."""
        moves = super().moves(estimates)
        moves[0] *= np.sqrt(1 - self.baseline(estimates.sizes))
        return moves

    def against_chance(
        self, estimates: Estimates, study: Study, resampling: Resampling
    ) -> list[Verdict]:
        if not study.sizes.plain:
            raise InputError(
                f"{arg.against_chance} tests a precision-recall area by permuting the labels, "
                f"which is not valid with {arg.cluster} or {arg.weights}. Set {arg.metrics} to "
                "'roc_auc' for this test."
            )
        return super().against_chance(estimates, study, resampling)

    def facts(self) -> list[str]:
        if self.prevalence is None:
            return []
        return [f"Precision is restated for a prevalence of {self.prevalence:g}."]

    def cautions(self, estimates: Estimates, names: Sequence[str], interval: Interval) -> list[str]:
        sizes, texts = estimates.sizes, []
        if sizes.classes.rows[0, 1] < _POSITIVES_A_FOLD * estimates.n_folds:
            texts.append(
                f"The folds have under {_POSITIVES_A_FOLD} positives each. Precision-recall areas "
                "of so few are too high, and so is their mean, by more than its interval shows. "
                "Use fewer folds."
            )
        of_negative, of_positive = sizes.classes.weight[0] / sizes.classes.rows[0]
        of_negative *= self.negative_factor(sizes.positives.item(), sizes.negatives.item())
        if interval == "score" and of_negative > 2 * of_positive:
            # Of one row, and not of a whole cluster.
            falls = (
                -self.moves(estimates)[:, 0].min(axis=0)
                * sizes.classes.units[0, 0]
                / sizes.classes.rows[0, 0]
            )
            shaky = np.flatnonzero(falls > 1.5 * estimates.std_errors[0]).tolist()
            if shaky:
                texts.append(
                    f"The {self.name} of {listing(names[model] for model in shaky)} rests on a few "
                    "top-ranked negatives that each stand for many, and is probably too high. The "
                    "lower limit allows for that. More negatives would settle it."
                )
        return texts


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
