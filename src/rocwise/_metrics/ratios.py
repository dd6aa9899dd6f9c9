"""Likelihood ratios, and the predictive values whose limits can follow from them."""

from abc import abstractmethod
from typing import Any

import numpy as np

from rocwise._arrays import Floats, Limits
from rocwise._inference.estimates import Estimates
from rocwise._inference.proportions import koopman_limits, ratio_limits
from rocwise._metrics.confusion import Measure
from rocwise._metrics.means import Sums
from rocwise._metrics.shares import Proportion
from rocwise._metrics.table import Table, table_of
from rocwise._study.sizes import Sizes


class LikelihoodRatio(Measure):
    """With Koopman's score limits, which hold with an empty cell too."""

    bounds = 0.0, np.inf

    @staticmethod
    @abstractmethod
    def cells(t: Table) -> tuple[Any, Any]:
        """The positives and the negatives that have the result."""

    @classmethod
    def of_table(cls, t: Table) -> Any:
        a, b = cls.cells(t)
        return a * t.negatives / (b * t.positives)

    @classmethod
    def log_limits(cls, t: Table, conf_level: float) -> Limits:
        """epiR's (Simel, Samsa and Matchar 1991), which take a rate of 1 as certain."""
        a, b = cls.cells(t)
        variances = (t.positives - a) / (a * t.positives) + (t.negatives - b) / (b * t.negatives)
        return ratio_limits(cls.of_table(t), variances, conf_level)

    def limits_of_rates(self, rates: Floats, counts: Floats, conf_level: float) -> Limits:
        t = table_of(Sums(*(rates * counts)[:2], *counts[:2]))
        a, b = self.cells(t)
        lower, upper = koopman_limits(a, t.positives, b, t.negatives, conf_level)
        # Weights that differ by dozens of digits can leave no effective rows to go by.
        return np.fmax(lower, 0), np.fmin(upper, np.inf)

    def table_interval(self, estimates: Estimates) -> str:
        return "Koopman"

    def table_sentence(self, sizes: Sizes) -> str:
        return f"Koopman's (1984) score intervals{self._at_effective_size(sizes)}"

    def baseline(self, sizes: Sizes) -> float:
        return 1.0


class PredictiveValue(Proportion):
    """At another prevalence, its limits follow from a likelihood ratio's."""

    uses_prevalence = True
    ratio: type[LikelihoodRatio]

    @staticmethod
    @abstractmethod
    def of_odds(odds: Floats) -> Floats: ...

    def limits_of_rates(self, rates: Floats, counts: Floats, conf_level: float) -> Limits:
        assert self.prevalence is not None
        ratios = np.array(self.ratio(rule=self.rule).limits_of_rates(rates, counts, conf_level))
        ends = self.of_odds(ratios * self.prevalence / (1 - self.prevalence))
        return ends.min(axis=0), ends.max(axis=0)

    def table_interval(self, estimates: Estimates) -> str:
        return "Koopman" if self._restated else super().table_interval(estimates)

    def table_sentence(self, sizes: Sizes) -> str:
        if not self._restated:
            return super().table_sentence(sizes)
        of_ratios = self.ratio(rule=self.rule, rechosen=self.rechosen).table_sentence(sizes)
        return f"{of_ratios} of the likelihood ratios, carried over by Bayes' theorem"
