"""The common kind of metric: a number for each row, and arithmetic on its sums in each class.

One chain rule gives all such metrics their influence values, and one kernel their replicates.
"""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from rocwise._arrays import Array, Floats
from rocwise._inference.metric import Kind, Metric, is_restated
from rocwise._inference.resamples import Resamples
from rocwise._ranking.formulas import negative_factor
from rocwise._study.study import Study

#: The imaginary step that differentiates a formula, without the cancellation of a real one.
_STEP = 1e-40


class Sums(NamedTuple):
    """The weighted sum of the feature in each class, and each class's weight."""

    of_negatives: Any
    of_positives: Any
    negatives: Any
    positives: Any


@dataclass(frozen=True, kw_only=True)
class FunctionOfMeans(Metric):
    kind = Kind.MEANS
    prevalence: float | None = None

    @abstractmethod
    def feature(self, study: Study, model: int) -> Array:
        """Each row's number."""

    @abstractmethod
    def formula(self, sums: Sums) -> Any:
        """Plain arithmetic, which must work on complex numbers and not change with their scale."""

    @property
    def feature_key(self) -> Hashable:
        """Metrics with the same key have the same feature."""
        return self

    def of(self, sums: Sums) -> Any:
        if is_restated(self):
            factor = negative_factor(sums.positives, sums.negatives, self.prevalence)
            sums = sums._replace(
                of_negatives=sums.of_negatives * factor, negatives=sums.negatives * factor
            )
        return self.formula(sums)

    def sums(self, study: Study) -> Floats:
        """The `Sums`, along the first axis."""

        def add_up() -> Floats:
            sums = np.empty((4, len(study.counts), len(study.scores)))
            for model in range(len(study.scores)):
                sums[:2, :, model] = study.by_class(study.weighted(self.feature(study, model)))
            # Added up as the features are, so that a feature of 1 gives exactly the total.
            totals = study.counts.T if study.weights is None else study.by_class(study.weights)
            sums[2:] = totals[..., None]
            return sums

        return study.remember((Sums, self.feature_key), add_up)

    def values(self, study: Study) -> Floats:
        return self.of(Sums(*self.sums(study)))

    def gradient(self, sums: Floats) -> Floats:
        """The derivative by each of the `Sums`, which are along the first axis."""
        nudges = (1j * _STEP * np.eye(4)).reshape(4, 4, *[1] * (sums.ndim - 1))
        return self.of(Sums(*(sums[:, None] + nudges))).imag / _STEP

    def influence(self, study: Study, model: int, out: Floats) -> None:
        self.write_derivatives(self.gradient(self.sums(study)[..., model]), study, model, out)

    def write_derivatives(self, gradient: Floats, study: Study, model: int, out: Floats) -> None:
        out[:] = self.feature(study, model)
        study.classes.update(out, np.multiply, gradient[:2].T.ravel())
        study.classes.update(out, np.add, gradient[2:].T.ravel())

    def replicates(self, family: Sequence[Self], study: Study, resamples: Resamples) -> Floats:
        from rocwise._resampling.sums import FeatureSums

        distinct, n_models = {metric.feature_key: metric for metric in family}, len(study.scores)
        features = np.ones((1 + len(distinct) * n_models, len(study)))
        for place, out in enumerate(features[1:]):
            out[:] = list(distinct.values())[place // n_models].feature(study, place % n_models)
        units = np.arange(len(study)) if resamples.units is None else resamples.units
        found = resamples.run(FeatureSums(study.weighted(features), units, study.classes.ends))
        by_class = found.reshape(len(study.counts), 2, *found.shape[1:]).swapaxes(0, 1)
        sums = {
            key: Sums(*by_class[:, :, first : first + n_models], *by_class[:, :, :1])
            for key, first in zip(distinct, range(1, len(features), n_models), strict=True)
        }
        return np.array([metric.of(sums[metric.feature_key]) for metric in family])
