"""What a metric declares. Inference, tables, verdicts and plots ask it nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Limits
from rocwise._inference import hypotheses, intervals
from rocwise._inference.distributions import t_value
from rocwise._inference.hypotheses import Verdict
from rocwise._inference.pivots import Pivot
from rocwise._inference.resamples import Resamples, Resampling
from rocwise._options import Focus, Interval
from rocwise._ranking.formulas import negative_factor
from rocwise._study.sizes import BOTH_CLASSES, Needs, Sizes
from rocwise._study.study import Study

if TYPE_CHECKING:
    from rocwise._inference.estimates import Estimates, Pairs


def at_prevalence(title: str, prevalence: float | None) -> str:
    return f"{title} at {100 * prevalence:.6g}% prevalence" if prevalence else title


class Metric(ABC):
    """Subclasses are frozen dataclasses of their options. NumPy's warnings are off in here."""

    #: In `metrics` and in the tables' column `metric`.
    name: str
    #: For people.
    title: str
    #: Completes "We estimated ..." in the methods paragraph, with its source.
    definition: str
    #: None if it has a target, or no known direction.
    better: Literal["higher", "lower"] | None = "higher"
    bounds: intervals.Bounds = (0.0, 1.0)
    #: The classes that it cannot do without.
    needs: Needs = BOTH_CLASSES
    #: Whether the value changes with the balance of the classes.
    uses_prevalence = False
    #: Whether it keeps its meaning when each subgroup is restated for one prevalence.
    restates_groups = True
    uses_cutoff = False
    #: At a cut-off, whether it sets misses against false alarms, so that neither can hide in it.
    weighs_errors = False
    #: Whether it is shown as a percentage.
    is_proportion = False
    #: The prevalence that it is restated for, in place of the study's.
    prevalence: float | None = None
    #: Whether each class is a sample of its own, with its own correction of the variance.
    two_sample = False
    #: What standard errors from influence values are called in tables, and in a sentence.
    influence_names = "influence", "influence values"
    #: The kind of plot whose legend shows it.
    curve: str | None = None

    @property
    def sums_over(self) -> Literal["steps", "rows"] | None:
        """What it is made of sums over, if anything. Only such metrics work on Dask."""
        return None

    @property
    def has_influence(self) -> bool:
        """Whether influence values give its standard error. If not, only the bootstrap does."""
        return True

    @property
    def resampled_by_default(self) -> bool:
        return not self.has_influence

    @property
    def compares_groups(self) -> bool:
        """Whether it is worth testing that it is the same in groups of different prevalence."""
        return True

    @property
    def sign(self) -> int:
        """Turns a difference into a gain, if it has a direction."""
        return -1 if self.better == "lower" else 1

    @property
    def span(self) -> float:
        return self.bounds[1] - self.bounds[0]

    @property
    def region(self) -> tuple[Focus, float, float] | None:
        """The part of its curve that it is about, if not the whole."""
        return None

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Each field takes the call's option of that name."""
        return cls(**{field.name: options[field.name] for field in fields(cls)})  # type: ignore[arg-type]

    @property
    def follows_prevalence(self) -> bool:
        return self.uses_prevalence and self.prevalence is None

    @property
    def heading(self) -> str:
        """The title, with any prevalence that it is restated for."""
        return at_prevalence(self.title, self.prevalence if self.uses_prevalence else None)

    def negative_factor(self, positives: Any, negatives: Any) -> Any:
        """The weight of a negative that gives these totals the metric's `prevalence`."""
        return negative_factor(positives, negatives, self.prevalence)

    def row_factors(self, study: Study, counts: Floats | float = 1.0) -> Floats:
        """What restating for the prevalence does to the weight of each row, drawn so many times."""
        if self.prevalence is None:
            return np.ones(1)
        weights = study.weighted(np.ones(len(study))) * counts
        negatives, positives = (
            study.segments.sums(weights * own) for own in (~study.labels, study.labels)
        )
        return np.where(
            study.labels, 1.0, study.segments.spread(self.negative_factor(positives, negatives))
        )

    @abstractmethod
    def values(self, study: Study) -> Floats:
        """(segments, models). They may be anything where a segment lacks a class that it needs."""

    @abstractmethod
    def influence(self, study: Study, model: int, out: Floats) -> None:
        """Write the derivative of each row's segment's value by that row's weight into `out`."""

    @property
    def family(self) -> Hashable:
        """Metrics of one family are resampled together."""
        return self

    @abstractmethod
    def replicates(self, family: Sequence[Self], study: Study, resamples: Resamples) -> Floats:
        """(metrics, segments, models, resamples), NaN where a resample gives no value."""

    def baseline(self, sizes: Sizes) -> Floats | float:
        """The value for scores that say nothing, if there is one."""
        return np.nan

    def details(self, study: Study) -> Floats:
        """What the default limits need beyond moments: (details, segments, models)."""
        return np.empty((0, len(study.counts), len(study.scores)))

    def marks(self, study: Study) -> tuple[Bools, Bools] | None:
        """If it is a proportion, the rows of its denominator and numerator: (models, rows)."""
        return None

    def counted(self, estimates: "Estimates") -> tuple[Floats, Floats] | None:
        """The numerator and the denominator, if it is a plain fraction of rows."""
        return None

    def limits(self, estimates: "Estimates", conf_level: float) -> Limits:
        """The default limits, which should hold in small samples."""
        half_widths = t_value(conf_level, estimates.class_df) * estimates.std_errors
        return intervals.transformed(estimates.values, half_widths, self.bounds)

    def interval(self, estimates: "Estimates") -> str | Array:
        """The name of the default limits, or of each estimate's."""
        return intervals.scale_of(self.bounds)

    def interval_sentence(self, sizes: Sizes) -> str:
        """Completes "The confidence intervals are ..."."""
        scale = intervals.scale_of(self.bounds)
        return "Student t intervals" + ("" if scale == "t" else f" on the {scale} scale")

    def differences(self, estimates: "Estimates", pairs: "Pairs", conf_level: float) -> Pivot:
        """The default statistic for paired differences."""
        df = np.minimum(*(estimates.class_df[:, models] for models in pairs))
        return replace(estimates.wald_differences(pairs), df=df)

    def unit_costs(self, estimates: "Estimates") -> Floats:
        """The most that failing outright on one unit could cost each model. A margin needs it.

        Unless the metric knows better, that is the unit's share of its class, times the range.
        """
        sizes = estimates.sizes
        shares = np.fmax.reduce(sizes.heavy / sizes.classes.weight, axis=1, keepdims=True)
        return shares * (self.span if self.span < np.inf else np.abs(estimates.values))

    def differences_sentence(self) -> str:
        """Completes "Models were compared by ..."."""
        return "a t test of the paired difference"

    def against_chance(
        self, estimates: "Estimates", study: Study, resampling: Resampling
    ) -> list[Verdict]:
        """For each model."""
        return hypotheses.against_baseline(estimates)

    def facts(self) -> list[str]:
        """Sentences on the options that change what it means."""
        if not (self.prevalence and self.uses_prevalence):
            return []
        return [f"{self.title} is restated for a prevalence of {self.prevalence:g}."]

    def cautions(
        self, estimates: "Estimates", names: Sequence[str], interval: Interval
    ) -> list[str]:
        """What the reader of the whole study's estimates must know."""
        return []
