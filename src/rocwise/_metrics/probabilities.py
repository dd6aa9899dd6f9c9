"""Means of each row's probability, or of its loss."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rocwise._arrays import Array, Floats, quietly
from rocwise._inference.metric import Kind
from rocwise._messages import listing
from rocwise._metrics.means import FunctionOfMeans, Sums
from rocwise._study.sizes import Sizes
from rocwise._study.study import Study


class MeanLoss(FunctionOfMeans):
    kind = Kind.LOSS
    better = "lower"
    needs = False, False
    uses_prevalence = True
    curve = "calibration"
    #: The loss of a row on which a model fails outright.
    worst: ClassVar[float]

    def formula(self, sums: Sums) -> Any:
        return (sums.of_negatives + sums.of_positives) / (sums.negatives + sums.positives)

    @property
    def all_wrong(self) -> "IfWrong":
        return IfWrong(loss=self, prevalence=self.prevalence)

    def extended(self, study: Study) -> Floats:
        return self.all_wrong.values(study)[None]

    @staticmethod
    @abstractmethod
    def if_wrong(losses: Floats) -> Floats:
        """The loss of a row that has this loss, had its label been the other."""


@dataclass(frozen=True, kw_only=True)
class IfWrong(FunctionOfMeans):
    """The mean loss had every label been the other, each at most that of failing outright."""

    loss: MeanLoss
    uses_prevalence = True

    def feature(self, study: Study, model: int) -> Array:
        return np.minimum(self.loss.if_wrong(self.loss.feature(study, model)), self.loss.worst)

    def formula(self, sums: Sums) -> Any:
        return self.loss.formula(sums)


class Brier(MeanLoss):
    name, title, definition = "brier", "Brier score", "the Brier score (Brier 1950)"
    worst = 1.0

    def feature(self, study: Study, model: int) -> Array:
        return np.square(study.scores[model].probabilities("The Brier score") - study.labels)

    @staticmethod
    def if_wrong(losses: Floats) -> Floats:
        return (1 - np.sqrt(losses)) ** 2

    def baseline(self, sizes: Sizes) -> Floats | float:
        prevalence = self.prevalence or sizes.prevalence
        return prevalence * (1 - prevalence)


class LogLoss(MeanLoss):
    name, title, definition = "log_loss", "Log loss", "the mean log loss"
    bounds = 0.0, np.inf
    #: The loss has no bound. This is that of giving the truth one chance in a million.
    worst = math.log(1e6)

    def feature(self, study: Study, model: int) -> Array:
        risks = study.scores[model].probabilities("The log loss")
        losses = np.log1p(-risks, out=np.empty_like(risks), where=~study.labels)
        return -np.log(risks, out=losses, where=study.labels)

    @staticmethod
    def if_wrong(losses: Floats) -> Floats:
        return -np.log(-np.expm1(-losses))

    @quietly
    def baseline(self, sizes: Sizes) -> Floats | float:
        prevalence = self.prevalence or sizes.prevalence
        return np.nan_to_num(
            -prevalence * np.log(prevalence) - (1 - prevalence) * np.log1p(-prevalence)
        )

    def cautions(self, values: Floats, names: Sequence[str]) -> list[str]:
        wrong = [name for name, loss in zip(names, values, strict=True) if loss == np.inf]
        if not wrong:
            return []
        return [
            f"The log loss of {listing(wrong)} is infinite, and has no interval: some row has a "
            "probability of exactly 0 or 1 that is wrong. Nothing was clipped. Clip the scores "
            "yourself, or use the Brier score."
        ]


class ObservedOverExpected(FunctionOfMeans):
    name, title = "oe_ratio", "O:E ratio"
    definition = "the ratio of observed to expected events (O:E)"
    better = None
    bounds = 0.0, np.inf
    needs = False, True
    uses_prevalence = True
    curve = "calibration"

    def feature(self, study: Study, model: int) -> Array:
        return study.scores[model].probabilities("The O:E ratio")

    def formula(self, sums: Sums) -> Any:
        return sums.positives / (sums.of_negatives + sums.of_positives)
