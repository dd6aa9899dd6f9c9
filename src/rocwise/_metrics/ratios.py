"""Likelihood ratios, and the predictive values whose limits can follow from them."""

from abc import abstractmethod
from typing import Any

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Limits, quietly
from rocwise._inference.estimates import Estimates
from rocwise._inference.intervals import either
from rocwise._inference.proportions import proportion_limits, ratio_limits
from rocwise._metrics.confusion import Measure
from rocwise._metrics.means import Sums
from rocwise._metrics.shares import Proportion
from rocwise._metrics.table import Table, rates_of, table_of
from rocwise._options import ProportionMethod
from rocwise._study.sizes import Sizes


class LikelihoodRatio(Measure):
    """Limits on the log scale or, with an empty cell, from the two rates' exact limits."""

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
        a, b = cls.cells(t)
        variances = (t.positives - a) / (a * t.positives) + (t.negatives - b) / (b * t.negatives)
        return ratio_limits(cls.of_table(t), variances, conf_level)

    @classmethod
    def _lacks_spread(cls, t: Table) -> Bools:
        """Whether a cell of its variance holds less than one effective row."""
        a, b = cls.cells(t)
        return np.minimum(np.minimum(a, b), t.total - a - b) < 1 - 1e-9

    @staticmethod
    def _effective_table(rates: Floats, counts: Floats) -> Table:
        return table_of(Sums(*(rates * counts)[:2], *counts[:2]))

    def limits_of_rates(self, rates: Floats, counts: Floats, conf_level: float) -> Limits:
        t = self._effective_table(rates, counts)
        limits = self.log_limits(t, conf_level)
        if (empty := self._lacks_spread(t)).any():
            a, b = self.cells(t)
            top = proportion_limits(a, t.positives, "exact", conf_level)
            bottom = proportion_limits(b, t.negatives, "exact", conf_level)
            limits = either(empty, (top[0] / bottom[1], top[1] / bottom[0]), limits)
        # Weights that differ by dozens of digits can leave no effective rows to go by.
        return np.fmax(limits[0], 0), np.fmin(limits[1], np.inf)

    @quietly
    def table_interval(self, estimates: Estimates) -> Array:
        rates, counts = rates_of(Sums(*estimates.details)), self._effective_counts(estimates, 0.95)
        return np.where(self._lacks_spread(self._effective_table(rates, counts)), "exact", "log")

    def table_sentence(self, sizes: Sizes) -> str:
        size = self._at_effective_size(sizes)
        return f"intervals on the log scale (Simel, Samsa and Matchar 1991){size}"

    def baseline(self, sizes: Sizes) -> float:
        return 1.0


class PredictiveValue(Proportion):
    """At another prevalence, its limits are a likelihood ratio's (Mercaldo, Lau and Zhou 2007)."""

    uses_prevalence = True
    ratio: type[LikelihoodRatio]

    @staticmethod
    @abstractmethod
    def of_odds(odds: Floats) -> Floats: ...

    def limits_at(
        self,
        sums: Sums,
        estimates: Estimates,
        conf_level: float,
        method: ProportionMethod | None = None,
    ) -> Limits:
        """In a design, each class has its own effective size, which Newcombe's limits allow for."""
        limits = super().limits_at(sums, estimates, conf_level, method)
        if self._restated or estimates.sizes.plain:
            return limits
        counts = self._effective_counts(estimates, conf_level)
        lower, upper = super().limits_of_rates(rates_of(sums), counts, conf_level)
        return np.fmin(limits[0], lower), np.fmax(limits[1], upper)

    def limits_of_rates(self, rates: Floats, counts: Floats, conf_level: float) -> Limits:
        assert self.prevalence is not None
        ratios = np.array(self.ratio(rule=self.rule).limits_of_rates(rates, counts, conf_level))
        ends = self.of_odds(ratios * self.prevalence / (1 - self.prevalence))
        return ends.min(axis=0), ends.max(axis=0)

    def table_interval(self, estimates: Estimates) -> str | Array:
        if not self._restated:
            name = super().table_interval(estimates)
            return name if estimates.sizes.plain else f"{name} and Newcombe"
        of_ratio = self.ratio(rule=self.rule).table_interval(estimates)
        return np.where(of_ratio == "log", "logit", "exact")

    def table_sentence(self, sizes: Sizes) -> str:
        if self._restated:
            return "intervals on the logit scale (Mercaldo, Lau and Zhou 2007)"
        sentence = super().table_sentence(sizes)
        return sentence if sizes.plain else f"{sentence}, widened to hold Newcombe's (1998)"
