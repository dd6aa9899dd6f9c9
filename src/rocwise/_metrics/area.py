"""What all areas share: each is a sum over the steps of a staircase."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from rocwise._arrays import Floats, Runs, quietly
from rocwise._inference.metric import Kind, Metric, follows_prevalence
from rocwise._inference.resamples import Resamples
from rocwise._metrics.influence import Slopes, shifts, tally, write_derivatives
from rocwise._options import Focus
from rocwise._ranking.ranking import Ranking, Steps
from rocwise._study.sizes import Sizes
from rocwise._study.study import Study

if TYPE_CHECKING:
    from rocwise._resampling.sweep import Walk

#: Where one more unit can fall: (is a positive on top, a negative on top, a positive last, a
#: negative last). The first two places lower an area, and the others raise it.
_EXTRA_UNITS = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0]])
_FEW_STEPS = 4000


class ExtraUnits(NamedTuple):
    """Sums of weights, for each of `_EXTRA_UNITS` and each segment."""

    positives_on_top: Floats
    negatives_on_top: Floats
    positives: Floats
    negatives: Floats
    positives_last: Floats


def extra_units(sizes: Sizes) -> ExtraUnits:
    weights = sizes.unseen.T[[1, 0, 1, 0]]
    tp, fp, last_tp, last_fp = _EXTRA_UNITS.T[..., None] * weights[:, None]
    negatives, positives = sizes.classes.weight.T
    return ExtraUnits(tp, fp, positives + tp + last_tp, negatives + fp + last_fp, last_tp)


class Area(Metric):
    kind = Kind.AREA
    #: Whether it tells steps apart that lie on one straight line.
    sees_seams = False

    @property
    def region(self) -> tuple[Focus, float, float] | None:
        """The part of its curve that it is about, if not the whole."""
        return None

    @property
    @abstractmethod
    def term(self) -> int:
        """Which of the `formulas` the sweep adds up."""

    @property
    def preparation(self) -> Callable[[Floats, Floats, Floats], None] | None:
        """From a resample's positives and negatives, fills in what its term is given."""
        return None

    @abstractmethod
    def terms(self, steps: Steps) -> Floats:
        """What each step adds to the sum."""

    @abstractmethod
    def slopes(self, steps: Steps, terms: Floats) -> Slopes:
        """Derivatives of the terms, with the class totals held still."""

    @abstractmethod
    def scale(self, positives: Any, negatives: Any) -> Any:
        """What the sum is divided by."""

    def value(self, total: Any, positives: Any, negatives: Any) -> Any:
        """The area, from the sum of the terms."""
        least, most = self.bounds
        areas = np.asarray(total / self.scale(positives, negatives))
        areas += least
        return areas.clip(least, most, out=areas)

    @quietly
    def of(self, steps: Steps) -> Floats:
        """Each segment's area."""
        return self.value(steps.segments.sums(self.terms(steps)), steps.positives, steps.negatives)

    def values(self, study: Study) -> Floats:
        return study.remember(self, lambda: self._for_each_model(study, self.of))

    def _for_each_model(self, study: Study, work: Callable[[Steps], Floats]) -> Floats:
        rankings = study.rankings
        found = study.for_each_model(lambda m: work(self._seen(rankings[m]).steps(study.weights)))
        return np.array(found).transpose(*range(1, found[0].ndim + 1), 0)

    def _seen(self, ranking: Ranking) -> Ranking:
        return ranking if self.sees_seams else ranking.seamless

    def influence(self, study: Study, model: int, out: Floats) -> None:
        ranking = self._seen(study.rankings[model])
        steps = ranking.steps(study.weights)
        # A segment without negatives has no area, but must not spoil the others' running sums.
        steps = steps._replace(negatives=np.where(steps.negatives, steps.negatives, 1.0))
        terms, totals = self.terms(steps), (steps.positives, steps.negatives)
        slopes = self.slopes(steps, terms)
        of_later_segments = [
            by[steps.segments.ends] for by in write_derivatives(ranking, slopes, out)
        ]
        shift = shifts(tally(steps, terms, slopes), *totals, follows_prevalence(self))
        study.classes.update(out, np.add, (shift - of_later_segments).T.ravel())
        study.segments.update(out, np.multiply, 1 / self.scale(*totals))

    def replicates(self, family: Sequence[Self], study: Study, resamples: Resamples) -> Floats:
        seams = any(area.sees_seams for area in family)
        walks = resamples.walks(study, [own if seams else own.seamless for own in study.rankings])
        return resampled_areas(family, walks, resamples)

    def extended(self, study: Study) -> Floats:
        """The area with one more unit in each of four places."""
        extra = extra_units(study.sizes)
        sums = self._for_each_model(study, quietly(lambda steps: self.extended_sums(steps, extra)))
        return self.extended_values(sums, extra)

    def extended_sums(self, steps: Steps, extra: ExtraUnits) -> Floats:
        """The sums of the steps' own terms, given each extra unit: (4, segments)."""
        spread = steps.segments.spread
        # All four at once take fewer calls, and one at a time stay in the cache.
        places: list[Any] = [slice(4)] if steps.tp.size < _FEW_STEPS else [[0], [1], [2], [3]]
        sums = []
        for place in places:
            tp, fp, positives, negatives, _ = (part[place] for part in extra)
            moved = Steps(
                steps.tp + spread(tp),
                steps.fp + spread(fp),
                steps.p,
                steps.q,
                positives,
                negatives,
                steps.segments,
            )
            sums.append(steps.segments.sums(self.terms(moved)))
        return np.concatenate(sums)

    def extended_values(self, sums: Floats, extra: ExtraUnits) -> Floats:
        """From sums: (4, segments, models). An extra positive adds a step of its own."""
        on_top, _, positives, negatives, last = extra
        tp, fp, p = (positives - last) * (last > 0), negatives * (last > 0), on_top + last
        own = Steps(tp, fp, p, 0 * p, positives, negatives, Runs(np.ones(p.shape[1], int)))
        totals = sums + np.where(p > 0, self.terms(own), 0.0)[..., None]
        return self.value(totals, positives[..., None], negatives[..., None])


def resampled_areas(areas: Sequence[Area], walks: Sequence["Walk"], resamples: Resamples) -> Floats:
    """(areas, segments, walks, resamples), NaN where a resample lacks a class."""
    from rocwise._resampling.statistics import AreaSums

    preparations = [area.preparation for area in areas if area.preparation]
    sums = resamples.run(AreaSums(walks, [area.term for area in areas], preparations))
    *totals, positives, negatives = sums.transpose(2, 1, 0, 3)
    positives = np.where(positives * negatives > 0, positives, np.nan)
    pairs = zip(areas, totals, strict=True)
    values = [area.value(total, positives, negatives) for area, total in pairs]
    return np.array(values) if values[1:] else values[0][None]
