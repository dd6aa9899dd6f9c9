"""The measures of a 2x2 table. Each is written once, for estimates, resamples and plain counts."""

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Limits
from rocwise._inference.distributions import t_value, z_value
from rocwise._inference.estimates import Estimates
from rocwise._inference.intervals import either, wilson
from rocwise._inference.proportions import proportion_limits, ratio_limits
from rocwise._metrics.cutoff_rules import Rule
from rocwise._metrics.means import FunctionOfMeans, Sums
from rocwise._study.sizes import Sizes
from rocwise._study.study import Study


class Table(NamedTuple):
    tp: Any
    fp: Any
    fn: Any
    tn: Any

    @property
    def positives(self) -> Any:
        return self.tp + self.fn

    @property
    def negatives(self) -> Any:
        return self.fp + self.tn

    @property
    def total(self) -> Any:
        return self.positives + self.negatives

    def at_prevalence(self, prevalence: float) -> "Table":
        return table_of(sums_of(self.fp / self.negatives, self.tp / self.positives, prevalence))


def table_of(sums: Sums) -> Table:
    fp, tp, negatives, positives = sums
    return Table(tp, fp, positives - tp, negatives - fp)


def rates_of(sums: Sums) -> Floats:
    """The three proportions that make up a table: FP rate, TP rate and prevalence."""
    fp, tp, negatives, positives = sums
    return np.array([fp / negatives, tp / positives, positives / (positives + negatives)]).clip(
        0, 1
    )


def sums_of(*rates: Any) -> Sums:
    fpr, tpr, prevalence = rates
    return Sums(fpr * (1 - prevalence), tpr * prevalence, 1 - prevalence, prevalence)


@dataclass(frozen=True, kw_only=True)
class Measure(FunctionOfMeans):
    """By default, limits combine Wilson's for the table's three rates, as Newcombe (1998) did."""

    rule: Rule

    @classmethod
    @abstractmethod
    def of_table(cls, t: Table) -> Any: ...

    @property
    def feature_key(self) -> Hashable:
        return self.rule

    def feature(self, study: Study, model: int) -> Array:
        return self.rule.called(study, model)

    def formula(self, sums: Sums) -> Any:
        return self.of_table(table_of(sums))

    def limits(self, estimates: Estimates, conf_level: float) -> Limits:
        return self.limits_at(Sums(*estimates.details), estimates, conf_level)

    def limits_at(self, sums: Sums, estimates: Estimates, conf_level: float) -> Limits:
        """For any table of the same study, such as the observed one less its optimism."""
        counts = self._effective_counts(estimates, conf_level)
        return self.limits_of_rates(rates_of(sums), counts, conf_level)

    def _effective_counts(self, estimates: Estimates, conf_level: float) -> Floats:
        """The independent rows behind each rate that would make this measure as sure as it is."""
        sizes = estimates.sizes
        negatives, positives = sizes.classes.effective.T[..., None]
        counts = np.array([negatives, positives, positives + negatives])
        if sizes.plain:
            return counts
        rates = rates_of(Sums(*estimates.details))
        by = Sums(*self.gradient(np.array(sums_of(*rates))))
        of_prevalence = by.positives - by.negatives + by.of_positives * rates[1]
        of_prevalence -= by.of_negatives * rates[0]
        slopes = np.array(
            [by.of_negatives * (1 - rates[2]), by.of_positives * rates[2], of_prevalence]
        )
        binomial = (slopes**2 * rates * (1 - rates) / counts).sum(axis=0)
        factor = binomial / _widened_variances(estimates, estimates.class_df, conf_level)
        return counts * np.where((factor > 0) & (factor < np.inf), factor, 1.0)

    def limits_of_rates(self, rates: Floats, counts: Floats, conf_level: float) -> Limits:
        value, ends = (
            self.of(sums_of(*rates)),
            np.array(wilson(rates, z_value(conf_level) ** 2 / counts)),
        )
        changes = np.array(
            [self.of(sums_of(*rates[:i], ends[:, i], *rates[i + 1 :])) - value for i in range(3)]
        )
        falls, rises = np.fmin(changes, 0).min(axis=1), np.fmax(changes, 0).max(axis=1)
        return value - np.linalg.norm(falls, axis=0), value + np.linalg.norm(rises, axis=0)

    def interval(self, estimates: Estimates) -> str | Array:
        return "Newcombe"

    def interval_sentence(self, sizes: Sizes) -> str:
        return f"Newcombe's (1998) combinations of Wilson intervals{_at_effective_size(sizes)}"

    def facts(self) -> list[str]:
        if not (self.prevalence and self.uses_prevalence):
            return []
        return [f"{self.title} is restated for a prevalence of {self.prevalence:g}."]


def _widened_variances(estimates: Estimates, df: Floats, conf_level: float) -> Floats:
    """With these, normal limits reach as far as Student's."""
    return (estimates.std_errors * t_value(conf_level, df) / z_value(conf_level)) ** 2


def _at_effective_size(sizes: Sizes) -> str:
    return "" if sizes.plain else " at the effective sample size"


class Proportion(Measure):
    """Exact limits, which a design takes at its effective sample size (Korn and Graubard 1998)."""

    @staticmethod
    @abstractmethod
    def fraction(t: Table) -> tuple[Any, Any]: ...

    @classmethod
    def of_table(cls, t: Table) -> Any:
        hits, total = cls.fraction(t)
        return hits / total

    @property
    def _restated(self) -> bool:
        """It is then no proportion of the study's rows."""
        return bool(self.prevalence and self.uses_prevalence)

    def support(self, study: Study) -> Bools:
        """The denominator's rows."""
        among, labels = np.empty((len(study.scores), len(study)), bool), study.labels
        for model, out in enumerate(among):
            called = self.feature(study, model)
            cells = called & labels, called & ~labels, labels & ~called, ~(labels | called)
            out[:] = self.fraction(Table(*cells))[1]
        return among

    def limits_at(self, sums: Sums, estimates: Estimates, conf_level: float) -> Limits:
        if self._restated:
            return super().limits_at(sums, estimates, conf_level)
        hits, total = self.fraction(table_of(sums))
        if not estimates.sizes.plain:
            support, shares = estimates.moments.support, estimates.values
            assert support is not None
            df = (
                np.maximum(support.units - 1, 1)
                if estimates.sizes.clustered
                else estimates.sizes.df
            )
            rows = shares * (1 - shares) / _widened_variances(estimates, df, conf_level)
            rows = np.where(estimates.without_spread, support.effective, rows)
            factor = np.minimum(rows, support.rows) / support.weight
            hits, total = hits * factor, total * factor
        return proportion_limits(hits, total, "exact", conf_level)

    def interval(self, estimates: Estimates) -> str | Array:
        if self._restated:
            return super().interval(estimates)
        return "exact" if estimates.sizes.plain else "Korn-Graubard"

    def interval_sentence(self, sizes: Sizes) -> str:
        if self._restated:
            return super().interval_sentence(sizes)
        source = "" if sizes.plain else " (Korn and Graubard 1998)"
        return f"Clopper-Pearson intervals{_at_effective_size(sizes)}{source}"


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
        a, b = cls.cells(t)
        return (a * b <= 0) | (a + b >= t.total)

    def limits_of_rates(self, rates: Floats, counts: Floats, conf_level: float) -> Limits:
        t = table_of(Sums(*(rates * counts)[:2], *counts[:2]))
        limits = self.log_limits(t, conf_level)
        if (empty := self._lacks_spread(t)).any():
            a, b = self.cells(t)
            top = proportion_limits(a, t.positives, "exact", conf_level)
            bottom = proportion_limits(b, t.negatives, "exact", conf_level)
            limits = either(empty, (top[0] / bottom[1], top[1] / bottom[0]), limits)
        return limits

    def interval(self, estimates: Estimates) -> Array:
        return np.where(self._lacks_spread(table_of(Sums(*estimates.details))), "exact", "log")

    def interval_sentence(self, sizes: Sizes) -> str:
        return "intervals on the log scale (Simel, Samsa and Matchar 1991)"

    def baseline(self, sizes: Sizes) -> float:
        return 1.0


class PredictiveValue(Proportion):
    """At another prevalence, its limits are a likelihood ratio's (Mercaldo, Lau and Zhou 2007)."""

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

    def interval(self, estimates: Estimates) -> str | Array:
        if not self._restated:
            return super().interval(estimates)
        return np.where(self.ratio(rule=self.rule).interval(estimates) == "log", "logit", "exact")

    def interval_sentence(self, sizes: Sizes) -> str:
        if self._restated:
            return "intervals on the logit scale (Mercaldo, Lau and Zhou 2007)"
        return super().interval_sentence(sizes)
