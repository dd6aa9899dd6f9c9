"""Means of each row's probability, or of its loss."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from rocwise._arrays import Array, Floats, Limits, quietly
from rocwise._inference.distributions import t_value, z_value
from rocwise._inference.estimates import Estimates
from rocwise._messages import listing
from rocwise._metrics.means import FunctionOfMeans, Sums
from rocwise._metrics.skewed import Skewed
from rocwise._options import Interval
from rocwise._study.sizes import Sizes
from rocwise._study.study import Study


class MeanLoss(FunctionOfMeans):
    better = "lower"
    needs = False, False
    uses_prevalence = True
    restates_groups = False
    curve = "calibration"
    #: The loss of a row on which a model fails outright.
    worst: ClassVar[float]

    def formula(self, sums: Sums) -> Any:
        return (sums.of_negatives + sums.of_positives) / (sums.negatives + sums.positives)

    def unit_costs(self, estimates: Estimates) -> Floats:
        shares = self.gradient(estimates.details)[:2] * estimates.sizes.heavy.T[..., None]
        return self.worst * np.nan_to_num(shares).max(axis=0)

    @staticmethod
    @abstractmethod
    def if_wrong(losses: Floats) -> Floats:
        """The loss of a row that has this loss, had its label been the other."""

    def limits(self, estimates: Estimates, conf_level: float) -> Limits:
        """Fay and Feuer's (1997), whose upper limit allows for one more event.

        Here that is a typical row turning out wrong, which a good model's sample often lacks.
        """
        means, tail = estimates.values, (1 - conf_level) / 2
        widening = t_value(conf_level, estimates.class_df) / z_value(conf_level)
        variances = (estimates.std_errors * widening) ** 2
        units = estimates.sizes.classes.effective.sum(axis=1, keepdims=True)
        event = np.maximum(self.if_wrong(means) - means, 0) / units
        upper = _gamma_quantile(means + event, variances + event**2, 1 - tail)
        return _gamma_quantile(means, variances, tail), np.where(event == np.inf, event, upper)

    def interval(self, estimates: Estimates) -> str:
        return "gamma"

    def interval_sentence(self, sizes: Sizes) -> str:
        return (
            "gamma intervals (after Fay and Feuer 1997), whose upper limit allows for one more "
            "wrong prediction"
        )


def _gamma_quantile(means: Floats, variances: Floats, level: float) -> Floats:
    from scipy.special import gammaincinv

    scales = variances / means
    return np.where(variances == 0, means, gammaincinv(means / scales, level) * scales)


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


class LogLoss(Skewed, MeanLoss):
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

    def cautions(self, estimates: Estimates, names: Sequence[str], interval: Interval) -> list[str]:
        wrong = [
            name for name, loss in zip(names, estimates.values[0], strict=True) if loss == np.inf
        ]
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
    restates_groups = False
    curve = "calibration"

    def feature(self, study: Study, model: int) -> Array:
        return study.scores[model].probabilities("The O:E ratio")

    def formula(self, sums: Sums) -> Any:
        return sums.positives / (sums.of_negatives + sums.of_positives)
