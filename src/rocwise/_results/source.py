"""What a result keeps in order to draw its curves later."""

from dataclasses import dataclass
from functools import cached_property

from rocwise._metrics.trace import Trace, join, trace
from rocwise._sample.sample import Sample
from rocwise._uncertainty.ranked import Ranked, Resampling, folds_of


@dataclass(frozen=True)
class Source:
    """The sample or, where that stayed on a cluster, only its thinned curves."""

    names: list[str]
    #: The sample's, or the one that the user gave.
    prevalence: float
    how: Resampling
    sample: Sample | None = None
    stored: list[Trace] | None = None

    @cached_property
    def ranked(self) -> Ranked | None:
        """For bands. None where there is no sample, or no single curve because of folds."""
        if self.sample is None or self.sample.folds:
            return None
        return Ranked(self.sample, self.how.threads)

    @cached_property
    def traces(self) -> list[list[Trace]]:
        """For each model its curve, or each fold's."""
        if self.sample is None:
            return [[stored] for stored in self.stored or []]
        folds = (Ranked(part, self.how.threads) for _, _, part in folds_of(self.sample))
        by_part = [
            [join([trace(r.steps(p.sample.weights), self.prevalence)]) for r in p.rankings]
            for p in ([self.ranked] if self.ranked else folds)
        ]
        return [list(model) for model in zip(*by_part, strict=True)]


def source_of(sample: Sample, how: Resampling, prevalence: float | None = None) -> Source:
    positives, negatives = sample.totals()
    own = positives / (positives + negatives)
    return Source(sample.names, prevalence or own, how._replace(client=None), sample)
