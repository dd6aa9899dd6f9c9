"""From the corners of a ranking that a rule chose to thresholds on the score's own scale."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Indices, Limits
from rocwise._inference.distributions import percentile_limits
from rocwise._lazy import lazy
from rocwise._ranking.points import midpoints
from rocwise._ranking.ranking import Ranking, Steps
from rocwise._study.score import Score, Threshold


class Neighbours(NamedTuple):
    """The scores on either side of some cut-offs. A score means nothing where there is none."""

    called: Array
    spared: Array
    any_called: Bools
    any_spared: Bools


@dataclass(frozen=True)
class Choice:
    """One model's corners: the ends of its steps by their number in a segment, or -1 for none."""

    score: Score
    ranking: Ranking
    steps: Steps
    #: For each segment, the corners that meet the rule equally well. The first is taken.
    rivals: list[Indices]

    @lazy
    def corners(self) -> Indices:
        """The chosen ones: (segments, 1). The other methods take any (segments, corners)."""
        return np.array([rivals[:1] for rivals in self.rivals])

    def _at(self, corners: Indices, of_steps: Array, at_origin: Any) -> Array:
        places = corners + self.steps.segments.starts[:, None]
        return np.where(corners < 0, at_origin, np.append(of_steps, 0).take(places, mode="clip"))

    def rates(self, corners: Indices) -> tuple[Floats, Floats]:
        """The study's true- and false-positive rates."""
        tp, fp, p, q, positives, negatives, _ = self.steps
        return (
            self._at(corners, tp + p, 0) / positives[:, None],
            self._at(corners, fp + q, 0) / negatives[:, None],
        )

    def neighbours(self, corners: Indices) -> Neighbours:
        ranking, values = self.ranking, _or_zero(self.score.values)
        sides = []
        for rows, runs, ends in (
            (ranking.positives, ranking.positive_runs, ranking.stairs.ends),
            (ranking.negatives, ranking.negative_runs, ranking.stairs.through),
        ):
            first = self._at(corners, ends, runs.starts[:, None])
            called, spared = values.take(_or_zero(rows).take([first - 1, first], mode="clip"))
            sides.append(
                Neighbours(called, spared, first > runs.starts[:, None], first < runs.ends[:, None])
            )
        a, b = sides
        outranks = np.less if self.score.lower_is_positive else np.greater
        last = a.any_called & (~b.any_called | outranks(b.called, a.called))
        following = a.any_spared & (~b.any_spared | outranks(a.spared, b.spared))
        called, spared = np.where(last, a.called, b.called), np.where(following, a.spared, b.spared)
        return Neighbours(called, spared, a.any_called | b.any_called, a.any_spared | b.any_spared)

    @property
    def _never(self) -> float:
        return -math.inf if self.score.lower_is_positive else math.inf

    def _gaps(self, corners: Indices) -> tuple[Floats, Floats]:
        """On the score's axis, the ends of the range of thresholds that make each corner."""
        near = self.neighbours(corners)
        called = np.where(near.any_called, self.score.on_axis(near.called), self._never)
        if self.score.categories:
            return called, called
        return called, np.where(near.any_spared, self.score.on_axis(near.spared), -self._never)

    def limits(self, resampled: Indices, lost: Bools, conf_level: float) -> Limits:
        """For each segment, percentiles of the thresholds that the resamples chose."""
        chosen = np.where(lost, np.nan, midpoints(*self._gaps(resampled)))
        lower, upper = percentile_limits(chosen, conf_level)
        if self.score.categories:
            return np.floor(lower), np.ceil(upper)
        # Any threshold between the two neighbours would do as well.
        least, most = np.sort(self._gaps(self.corners), axis=0)[..., 0]
        return np.where(lower == upper, least, lower), np.where(lower == upper, most, upper)

    def thresholds(self, corners: Indices) -> list[Threshold]:
        """Exact ones, as a flat list."""
        near = Neighbours(*(part.ravel() for part in self.neighbours(corners)))
        found = []
        for pair, any_called, any_spared in zip(np.transpose(near[:2]), *near[2:], strict=True):
            if any_called and (any_spared or self.score.categories):
                found.append(self.score.threshold_between(pair))
            else:
                found.append(self.score.threshold(-self._never if any_called else self._never))
        return found


def _or_zero(values: Array) -> Array:
    """Something to take from, where an outcome or a pair of models has no such rows."""
    return values if values.size else np.zeros(1, values.dtype)
