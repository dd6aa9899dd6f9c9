"""What limits may need of the rows. Each is computed only if it is asked for."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Floats, quietly
from rocwise._inference.metric import follows_prevalence
from rocwise._inference.moments import Moments, Support, adjust, centre, moments_of, support_of
from rocwise._inference.resamples import Resampling
from rocwise._lazy import lazy
from rocwise._study.study import Study


class Summed(NamedTuple):
    """What stands for `FromRows` where the rows are elsewhere."""

    moments: Moments
    sums: Floats | None = None
    support: Support | None = None
    extended: Floats | None = None


@dataclass(frozen=True, eq=False)
class FromRows:
    study: Study
    metric: Any
    resampling: Resampling
    #: If the estimates are combined, what gives their influence values from their parts'.
    parts: Any = None

    @property
    def influence(self) -> Floats:
        """Adjusted for the design: (models, rows). It is not kept."""
        if self.parts:
            return self.parts.influence()
        study, metric, stratified = self.study, self.metric, self.resampling.stratified
        influence = np.empty((len(study.scores), len(study)))

        @quietly
        def fill(model: int) -> None:
            own = influence[model]
            metric.influence(study, model, own)
            if study.weights is not None:
                own *= study.weights
            if stratified and follows_prevalence(metric):  # Otherwise each class's sum is zero.
                centre(own, study, study.sizes, study.classes.sums(own))
            adjust(own, study, study.sizes, metric.kind.is_area or stratified)

        study.for_each_model(fill)
        if len(study.counts) > 1:
            np.nan_to_num(influence, copy=False, posinf=0.0, neginf=0.0)
        return influence

    @lazy
    @quietly
    def moments(self) -> Moments:
        return moments_of(self.influence, self.study)

    @lazy
    @quietly
    def powers(self) -> Floats:
        """The sums of the units' deviations to the powers 2, 3 and 4."""
        deviations = self.study.by_unit(self.influence)
        squares = deviations * deviations
        each = squares, squares * deviations, squares * squares
        return np.array([self.study.units.sums(own).T for own in each])

    @lazy
    def sums(self) -> Floats:
        """Of a function of means."""
        return self.of_cells(self.metric.sums)

    @lazy
    def extended(self) -> Floats:
        """An area's values with one more unit, or a loss's if all its rows were wrong."""
        return self.of_cells(self.metric.extended)

    @quietly
    def of_cells(self, find: Any) -> Floats:
        """What `find` gives for the study, or its mean over the folds."""
        if not self.parts:
            return find(self.study)
        return np.array([self.parts.average(own) for own in find(self.parts.terms.source.study)])

    @lazy
    def support(self) -> Support:
        """Of a proportion."""
        among, hits = self.metric.marks(self.study)
        return support_of(among, hits, self.study)
