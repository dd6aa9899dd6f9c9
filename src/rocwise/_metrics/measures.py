"""The measures at a cut-off."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from rocwise._arrays import Floats
from rocwise._messages import InputError, arg
from rocwise._metrics.confusion import LikelihoodRatio, Measure, Proportion
from rocwise._metrics.means import Sums
from rocwise._metrics.table import Table, table_of
from rocwise._study.sizes import Sizes
from rocwise._study.study import Study


class Sensitivity(Proportion):
    name, title, definition = "sensitivity", "Sensitivity", "sensitivity"
    needs = False, True

    @staticmethod
    def fraction(t: Table) -> tuple[Any, Any]:
        return t.tp, t.positives

    def baseline(self, sizes: Sizes) -> float:
        return self.rule.share_called()


class Specificity(Proportion):
    name, title, definition = "specificity", "Specificity", "specificity"
    needs = True, False

    @staticmethod
    def fraction(t: Table) -> tuple[Any, Any]:
        return t.tn, t.negatives

    def baseline(self, sizes: Sizes) -> float:
        return 1 - self.rule.share_called()


class Accuracy(Proportion):
    name, title, definition = "accuracy", "Accuracy", "accuracy"
    needs = False, False
    uses_prevalence = True

    @staticmethod
    def fraction(t: Table) -> tuple[Any, Any]:
        return t.tp + t.tn, t.total


class PositiveRatio(LikelihoodRatio):
    name, title, definition = "lr_pos", "LR+", "the positive likelihood ratio (LR+)"

    @staticmethod
    def cells(t: Table) -> tuple[Any, Any]:
        return t.tp, t.fp


class NegativeRatio(LikelihoodRatio):
    name, title, definition = "lr_neg", "LR-", "the negative likelihood ratio (LR-)"
    better = "lower"

    @staticmethod
    def cells(t: Table) -> tuple[Any, Any]:
        return t.fn, t.tn


class Ppv(Proportion):
    name, title, definition = "ppv", "PPV", "the positive predictive value (PPV)"
    uses_prevalence = True
    ratio = PositiveRatio

    @staticmethod
    def fraction(t: Table) -> tuple[Any, Any]:
        return t.tp, t.tp + t.fp

    @staticmethod
    def of_odds(odds: Floats) -> Floats:
        return 1 / (1 + 1 / odds)


class Npv(Proportion):
    name, title, definition = "npv", "NPV", "the negative predictive value (NPV)"
    uses_prevalence = True
    ratio = NegativeRatio

    @staticmethod
    def fraction(t: Table) -> tuple[Any, Any]:
        return t.tn, t.tn + t.fn

    @staticmethod
    def of_odds(odds: Floats) -> Floats:
        return 1 / (1 + odds)


class YoudenJ(Measure):
    name, title, definition = "youden_j", "Youden's J", "Youden's J (Youden 1950)"
    bounds = -1.0, 1.0

    @classmethod
    def of_table(cls, t: Table) -> Any:
        return t.tp / t.positives - t.fp / t.negatives


class BalancedAccuracy(Measure):
    name, title, definition = "balanced_accuracy", "Balanced accuracy", "balanced accuracy"

    @classmethod
    def of_table(cls, t: Table) -> Any:
        return (1 + YoudenJ.of_table(t)) / 2


class F1(Measure):
    name, title, definition = "f1", "F1", "the F1 score"
    uses_prevalence = True

    @classmethod
    def of_table(cls, t: Table) -> Any:
        return 2 * t.tp / (2 * t.tp + t.fp + t.fn)


class Mcc(Measure):
    name, title, definition = "mcc", "MCC", "the Matthews correlation coefficient (MCC)"
    bounds = -1.0, 1.0
    uses_prevalence = True

    @classmethod
    def of_table(cls, t: Table) -> Any:
        """As in scikit-learn, it is 0 if all rows are called alike."""
        margins = t.positives * t.negatives * (t.tp + t.fp) * (t.fn + t.tn)
        return (t.tp * t.tn - t.fp * t.fn) / np.sqrt(np.where(np.real(margins) <= 0, 1, margins))


@dataclass(frozen=True, kw_only=True)
class NetBenefit(Measure):
    """True positives, less false ones at the odds of the threshold, for each row."""

    name, title = "net_benefit", "Net benefit"
    definition = "net benefit (Vickers and Elkin 2006)"
    bounds = -np.inf, 1.0
    uses_prevalence = True
    curve = "decision"
    #: The risk at which treating is as good as not treating.
    risk: float = 0.5

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        given = getattr(options["cutoffs"].get(None), "given", None)
        first, *others = given.values() if isinstance(given, Mapping) else [given]
        if not isinstance(first, Real) or not 0 < float(first) < 1 or set(others) - {first}:
            raise InputError(
                f"The metric {cls.name!r} needs one {arg.threshold} above 0 and below 1 for all "
                "models: the risk from which one would treat."
            )
        return replace(super().from_options(options), risk=float(first))

    def formula(self, sums: Sums) -> Any:
        t = table_of(sums)
        return (t.tp - t.fp * self.risk / (1 - self.risk)) / t.total

    def values(self, study: Study) -> Floats:
        study.remember(NetBenefit, lambda: [s.probabilities(self.title).size for s in study.scores])
        return super().values(study)
