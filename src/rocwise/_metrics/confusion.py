"""The measures of a 2x2 table. Each is written once, for estimates, resamples and plain counts."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rocwise._arrays import Array, Bools, Floats, quietly
from rocwise._inference.metric import Kind, Metric
from rocwise._inference.resamples import Resamples
from rocwise._messages import InputError, arg
from rocwise._metrics.cutoff_rules import Best, Chosen, Cutoff, Required, Rule
from rocwise._metrics.means import FunctionOfMeans, Sums
from rocwise._metrics.table import Table, sums_of, table_of
from rocwise._study.sizes import BOTH_CLASSES, Sizes
from rocwise._study.study import Study


@dataclass(frozen=True, kw_only=True)
class Measure(FunctionOfMeans):
    kind = Kind.TABLE
    rule: Rule
    rechosen: bool = False

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        rules = list(options["cutoffs"].values())
        if len(rules) != 1 or isinstance(rules[0], Best):
            raise InputError(
                f"The metric {cls.name!r} needs one cut-off. Give one {arg.threshold}, or one of "
                f"{arg.sensitivity}, {arg.specificity} and {arg.flagged}."
            )
        return cls(rule=rules[0], prevalence=options["prevalence"]).of_the_rule()

    def of_the_rule(self) -> Self:
        """The measure of the way to choose a cut-off, and not of the threshold that it gave."""
        return replace(self, rechosen=isinstance(self.rule, Chosen) and not is_required(self))

    @classmethod
    def of_table(cls, t: Table) -> Any:
        """A measure that has options of its own defines `formula` instead."""
        raise NotImplementedError

    @property
    def heading(self) -> str:
        return super().heading + (self.rule.aim if self.rechosen else "")

    @property
    def feature_key(self) -> Hashable:
        return self.rule

    def feature(self, study: Study, model: int) -> Array:
        return self.rule.called(study, model)

    def formula(self, sums: Sums) -> Any:
        return self.of_table(table_of(sums))

    def values(self, study: Study) -> Floats:
        values = super().values(study)
        if isinstance(self.rule, Chosen):  # The choice needs both classes.
            return np.where(study.sizes.holds(1, BOTH_CLASSES), values, np.nan)
        return values

    def replicates(self, family: Sequence[Self], study: Study, resamples: Resamples) -> Floats:
        if not (self.rechosen and isinstance(self.rule, Chosen)):
            return super().replicates(family, study, resamples)
        found = self.rule.resampled(study, resamples)
        sums = sums_of(found.corner_fpr, found.corner_tpr, found.prevalence)
        return np.array([measure.of(sums) for measure in family])

    @quietly
    def baseline(self, sizes: Sizes) -> Floats | float:
        """Where the rule does not settle the share that is called, the best of all and none."""
        shares = [0.0, 1.0] if np.isnan(share := self.rule.share_called()) else [share]
        return np.fmax.reduce([self.of(sums_of(x, x, sizes.prevalence)) for x in np.array(shares)])

    def facts(self) -> list[str]:
        if not isinstance(self.rule, Cutoff):
            return super().facts()
        again = ", for each model and again in each resample" if self.rechosen else ""
        of_cutoffs = [] if is_required(self) else [f"Cut-offs were {self.rule.description}{again}."]
        return of_cutoffs + super().facts()


def is_required(metric: Metric) -> bool:
    """Whether it is the rate that its cut-off was chosen to meet."""
    rule = getattr(metric, "rule", None)
    return isinstance(rule, Required) and rule.measure == metric.name


class Proportion(Measure):
    kind = Kind.PROPORTION
    #: For a predictive value, the likelihood ratio that gives it at any prevalence. The other
    #: proportions are of rows that do not depend on the scores.
    ratio: "type[LikelihoodRatio] | None" = None

    @staticmethod
    @abstractmethod
    def fraction(t: Table) -> tuple[Any, Any]: ...

    @classmethod
    def of_table(cls, t: Table) -> Any:
        hits, total = cls.fraction(t)
        return hits / total

    def marks(self, study: Study) -> tuple[Bools, Bools]:
        """The rows of its denominator, and of its numerator: (models, rows)."""
        among, hits = np.empty((2, len(study.scores), len(study)), bool)
        for model in range(len(study.scores)):
            called, labels = self.feature(study, model), study.labels
            cells = called & labels, called & ~labels, labels & ~called, ~(labels | called)
            hits[model], among[model] = self.fraction(Table(*cells))
        return among, hits


class LikelihoodRatio(Measure):
    kind = Kind.RATIO
    bounds = 0.0, np.inf

    @staticmethod
    @abstractmethod
    def cells(t: Table) -> tuple[Any, Any]:
        """The positives and the negatives that have the result."""

    @classmethod
    def of_table(cls, t: Table) -> Any:
        a, b = cls.cells(t)
        return a * t.negatives / (b * t.positives)

    def baseline(self, sizes: Sizes) -> float:
        return 1.0
