"""The measures that are a share of some rows, with exact limits and Tango's for pairs."""

from abc import abstractmethod
from typing import Any

import numpy as np

from rocwise._arrays import Bools, Floats, Limits
from rocwise._inference.distributions import t_value, z_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.pivots import PairedProportions, Pivot
from rocwise._inference.proportions import proportion_limits
from rocwise._metrics.confusion import Measure, widened_variances
from rocwise._metrics.means import Sums
from rocwise._metrics.table import Table, table_of
from rocwise._options import ProportionMethod
from rocwise._study.sizes import Sizes
from rocwise._study.study import Study


class Proportion(Measure):
    """Exact limits, which a design takes at its effective sample size (Korn and Graubard 1998)."""

    #: Whether the denominator does not depend on the scores.
    same_rows = False
    is_proportion = True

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

    def counted(self, estimates: Estimates) -> tuple[Floats, Floats] | None:
        sums = self.sums(estimates.source.study) if self.rechosen else estimates.details
        return None if self._restated else self.fraction(table_of(Sums(*sums)))

    def marks(self, study: Study) -> tuple[Bools, Bools]:
        among, hits = np.empty((2, len(study.scores), len(study)), bool)
        for model in range(len(study.scores)):
            called, labels = self.feature(study, model), study.labels
            cells = called & labels, called & ~labels, labels & ~called, ~(labels | called)
            hits[model], among[model] = self.fraction(Table(*cells))
        return among, hits

    def _rows_per_weight(self, estimates: Estimates, conf_level: float) -> Floats | float:
        """The effective rows that each unit of the denominator's weight is worth."""
        if self._binomial(estimates):
            return 1.0
        census, shares = estimates.source.support.census, estimates.values
        df = _df(estimates, self.same_rows)
        rows = shares * (1 - shares) / widened_variances(estimates, df, conf_level)
        rows = np.where(estimates.without_spread, census.effective, rows)
        total = self.fraction(table_of(Sums(*estimates.details)))[1]
        return (rows if self.rechosen else np.minimum(rows, census.rows)) / total

    def limits_at(
        self,
        sums: Sums,
        estimates: Estimates,
        conf_level: float,
        method: ProportionMethod | None = None,
    ) -> Limits:
        if self._restated:
            return super().limits_at(sums, estimates, conf_level)
        (hits, total), factor = (
            self.fraction(table_of(sums)),
            self._rows_per_weight(estimates, conf_level),
        )
        method = method or ("wilson" if self.rechosen else "exact")
        return proportion_limits(hits * factor, total * factor, method, conf_level)

    def limits_to_combine(self, estimates: Estimates, conf_level: float) -> Limits:
        if self.rechosen:
            return super().limits_to_combine(estimates, conf_level)
        return estimates.bounded(
            self.limits_at(Sums(*estimates.details), estimates, conf_level, "wilson")
        )

    @property
    def _paired(self) -> bool:
        """Whether all models' proportions are of the same rows."""
        return self.same_rows and not self._restated and not self.rechosen

    def differences(self, estimates: Estimates, pairs: Pairs, conf_level: float) -> Pivot:
        if not self._paired:
            return super().differences(estimates, pairs, conf_level)
        found, support, (a, b) = estimates.wald_differences(pairs), estimates.source.support, pairs
        census, discordant = (
            support.census,
            support.discordant[:, a, b] / support.census.weight[:, a],
        )
        count = census.rows[:, a]
        if not self._binomial(estimates):
            df = _df(estimates, self.same_rows)[:, :1]
            widening = t_value(conf_level, df) / z_value(conf_level)
            worth = (discordant - found.values**2) / (found.std_errors * widening) ** 2
            count = np.minimum(np.where(found.std_errors > 0, worth, census.effective[:, a]), count)
        normal = np.full((1, 1), np.inf)
        return PairedProportions(
            found.values,
            found.std_errors,
            normal,
            method="Tango",
            discordant=discordant,
            count=count,
        )

    def differences_sentence(self) -> str:
        if not self._paired:
            return super().differences_sentence()
        return "McNemar's test, with Tango's (1998) score interval"

    def table_interval(self, estimates: Estimates) -> str:
        if self._restated:
            return super().table_interval(estimates)
        if self.rechosen:
            return "Wilson"
        return "exact" if self._binomial(estimates) else "Korn-Graubard"

    def table_sentence(self, sizes: Sizes) -> str:
        if self._restated:
            return super().table_sentence(sizes)
        if self.rechosen:
            return "Wilson intervals at the sample size that the standard error implies"
        source = "" if sizes.plain else " (Korn and Graubard 1998)"
        return (
            f"Clopper and Pearson's (1934) exact intervals{self._at_effective_size(sizes)}{source}"
        )


def _df(estimates: Estimates, same_rows: bool) -> Floats:
    """Of a proportion: the clusters in its denominator, less one.

    A predictive value's denominator holds both classes, and a few clusters of one may decide it.
    """
    if not estimates.sizes.clustered:
        return estimates.sizes.df
    df = np.maximum(estimates.source.support.census.units - 1, 1)
    return df if same_rows else np.minimum(df, estimates.class_df)
