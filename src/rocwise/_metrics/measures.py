"""The measures at a cut-off."""

from typing import Any

from rocwise._arrays import Floats
from rocwise._metrics.confusion import LikelihoodRatio, Measure, PredictiveValue, Proportion, Table
from rocwise._study.sizes import Sizes


class Sensitivity(Proportion):
    name, title, definition = "sensitivity", "Sensitivity", "sensitivity"
    needs = False, True

    @staticmethod
    def fraction(t: Table) -> tuple[Any, Any]:
        return t.tp, t.positives


class Specificity(Proportion):
    name, title, definition = "specificity", "Specificity", "specificity"
    needs = True, False

    @staticmethod
    def fraction(t: Table) -> tuple[Any, Any]:
        return t.tn, t.negatives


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


class Ppv(PredictiveValue):
    name, title, definition = "ppv", "PPV", "the positive predictive value (PPV)"
    ratio = PositiveRatio

    @staticmethod
    def fraction(t: Table) -> tuple[Any, Any]:
        return t.tp, t.tp + t.fp

    @staticmethod
    def of_odds(odds: Floats) -> Floats:
        return 1 / (1 + 1 / odds)

    def baseline(self, sizes: Sizes) -> Floats | float:
        return self.prevalence or sizes.prevalence


class Npv(PredictiveValue):
    name, title, definition = "npv", "NPV", "the negative predictive value (NPV)"
    ratio = NegativeRatio

    @staticmethod
    def fraction(t: Table) -> tuple[Any, Any]:
        return t.tn, t.tn + t.fn

    @staticmethod
    def of_odds(odds: Floats) -> Floats:
        return 1 / (1 + odds)

    def baseline(self, sizes: Sizes) -> Floats | float:
        return 1 - (self.prevalence or sizes.prevalence)


class YoudenJ(Measure):
    name, title, definition = "youden_j", "Youden's J", "Youden's J"
    bounds = -1.0, 1.0

    @classmethod
    def of_table(cls, t: Table) -> Any:
        return t.tp / t.positives - t.fp / t.negatives

    def baseline(self, sizes: Sizes) -> float:
        return 0.0
