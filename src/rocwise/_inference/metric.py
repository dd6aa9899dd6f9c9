"""What a metric declares: a formula, and what kind of quantity it is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import fields
from enum import Enum
from typing import Any, Literal, Self

import numpy as np

from rocwise._arrays import Bounds, Floats
from rocwise._inference.resamples import Resamples
from rocwise._ranking.formulas import negative_factor
from rocwise._study.sizes import BOTH_CLASSES, Needs, Sizes
from rocwise._study.study import Study


class Kind(Enum):
    """A metric's limits follow from this, and from the study's design."""

    ROC = "the ROC AUC"
    AREA = "another area"
    PROPORTION = "a share of some cells of a 2x2 table"
    RATIO = "a likelihood ratio"
    TABLE = "a measure of a 2x2 table that sets misses against false alarms"
    LOSS = "a mean loss"
    MEANS = "another function of each class's means"
    COEFFICIENT = "the coefficient of a regression"
    FUNCTION = "anything else, which only the bootstrap can judge"

    def __init__(self, _: str) -> None:
        self.is_area = self.name in ("ROC", "AREA")
        self.at_cutoff = self.name in ("PROPORTION", "RATIO", "TABLE")
        self.of_means = self.at_cutoff or self.name in ("LOSS", "MEANS")
        self.is_proportion = self.name == "PROPORTION"


class Metric(ABC):
    """Subclasses are frozen dataclasses of their options. NumPy's warnings are off in here."""

    #: In `metrics` and in the tables' column `metric`.
    name: str
    #: For people.
    title: str
    #: Completes "We estimated ..." in the methods paragraph, with its source.
    definition: str
    kind: Kind
    #: None if it has a target, or no known direction.
    better: Literal["higher", "lower"] | None = "higher"
    bounds: Bounds = (0.0, 1.0)
    #: The classes that it cannot do without.
    needs: Needs = BOTH_CLASSES
    #: Whether the value changes with the balance of the classes.
    uses_prevalence = False
    #: The prevalence that it is restated for, in place of the study's.
    prevalence: float | None = None
    #: Whether its cut-off is chosen again in each resample, and not taken as it came out.
    rechosen: bool = False
    #: The kind of plot whose legend shows it.
    curve: str | None = None

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Each field takes the call's option of that name."""
        return cls(**{field.name: options[field.name] for field in fields(cls)})  # type: ignore[arg-type]

    @property
    def sign(self) -> int:
        """Turns a difference into a gain, if it has a direction."""
        return -1 if self.better == "lower" else 1

    @property
    def heading(self) -> str:
        """The title, with any prevalence that it is restated for."""
        return at_prevalence(self.title, self.prevalence if self.uses_prevalence else None)

    @abstractmethod
    def values(self, study: Study) -> Floats:
        """(segments, models). They may be anything where a segment lacks a class that it needs."""

    @abstractmethod
    def influence(self, study: Study, model: int, out: Floats) -> None:
        """Write the derivative of each row's segment's value by that row's weight into `out`."""

    @abstractmethod
    def replicates(self, family: Sequence[Self], study: Study, resamples: Resamples) -> Floats:
        """(metrics, segments, models, resamples), NaN where a resample gives no value."""

    def baseline(self, sizes: Sizes) -> Floats | float:
        """The value for scores that say nothing, if there is one."""
        return np.nan

    def facts(self) -> list[str]:
        """Sentences on the options that change what it means."""
        restated = f"{self.title} is restated for a prevalence of {self.prevalence or 0:g}."
        return [restated] if is_restated(self) else []

    def cautions(self, values: Floats, names: Sequence[str]) -> list[str]:
        """What the reader of each score's value must know."""
        return []


def has_influence(metric: Metric) -> bool:
    """Whether influence values give its standard error. If not, only the bootstrap does."""
    return not (metric.rechosen or metric.kind is Kind.FUNCTION)


def is_restated(metric: Metric) -> bool:
    return metric.uses_prevalence and metric.prevalence is not None


def follows_prevalence(metric: Metric) -> bool:
    return metric.uses_prevalence and metric.prevalence is None


def at_prevalence(title: str, prevalence: float | None) -> str:
    return f"{title} at {100 * prevalence:.6g}% prevalence" if prevalence else title


def row_factors(study: Study, prevalence: float | None, counts: Floats | float = 1.0) -> Floats:
    """What restating for a prevalence does to the weight of each row, drawn so many times."""
    if prevalence is None:
        return np.ones(1)
    weights, sums = study.weighted(np.ones(len(study))) * counts, study.segments.sums
    factors = negative_factor(
        sums(weights * study.labels), sums(weights * ~study.labels), prevalence
    )
    return np.where(study.labels, 1.0, study.segments.spread(factors))
