"""How a cut-off is set: beforehand, or from the data of each segment."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Indices
from rocwise._inference.resamples import Resamples
from rocwise._messages import InputError, arg, listing
from rocwise._metrics.choice import Choice
from rocwise._ranking.best import Criterion, best_points
from rocwise._ranking.formulas import SLACK, negative_factor
from rocwise._ranking.points import with_every_score
from rocwise._ranking.ranking import Ranking
from rocwise._study.score import Threshold
from rocwise._study.study import Study

if TYPE_CHECKING:
    from rocwise._resampling.engine import Statistic
    from rocwise._resampling.statistics import Corners
    from rocwise._resampling.sweep import Walk

_FEW_TO_SPARE = 3


class Rule(ABC):
    """Which rows are called positive."""

    @property
    def aim(self) -> str:
        """Completes the title of a measure of the rule, as in "Specificity at 90% sensitivity"."""
        return ""

    @abstractmethod
    def called(self, study: Study, model: int) -> Bools: ...

    def share_called(self) -> float:
        """By scores that say nothing, if the rule settles that."""
        return np.nan


class Cutoff(Rule):
    @property
    @abstractmethod
    def description(self) -> str:
        """Completes "Cut-offs were ..."."""

    @abstractmethod
    def thresholds(self, study: Study, model: int) -> list[Threshold]:
        """For each segment."""

    def cautions(self, study: Study) -> list[str]:
        return []


@dataclass(frozen=True)
class Zone(Rule):
    """The rows that exactly so many of some cut-offs call positive."""

    cutoffs: tuple[Cutoff, ...]
    count: int

    def called(self, study: Study, model: int) -> Bools:
        def count_calls() -> Any:
            return sum(cutoff.called(study, model).astype(np.int16) for cutoff in self.cutoffs)

        return study.remember((self.cutoffs, model), count_calls) == self.count


@dataclass(frozen=True, eq=False)
class Fixed(Cutoff):
    #: A threshold, or one for each name of a model or of a run's score.
    given: Any
    origin: str = "given"

    @property
    def description(self) -> str:
        return self.origin

    def _threshold(self, study: Study, model: int) -> Any:
        if not isinstance(self.given, Mapping):
            return self.given
        whole, score = study.root, study.scores[model]
        if set(self.given) not in (set(whole.models), set(whole.names)):
            raise InputError(
                f"{arg.threshold} names {listing(self.given)}. Give one for each of "
                f"{listing(whole.models)}."
            )
        return self.given[score.name if score.name in self.given else score.model]

    def called(self, study: Study, model: int) -> Bools:
        score = study.scores[model]
        return score.calls(score.values, self._threshold(study, model))

    def thresholds(self, study: Study, model: int) -> list[Threshold]:
        return [study.scores[model].threshold(self._threshold(study, model))] * len(study.counts)

    def cautions(self, study: Study) -> list[str]:
        return study.root.remember(self, lambda: self._beyond_scores(study.root))

    def _beyond_scores(self, study: Study) -> list[str]:
        beyond = []
        for part in study.apart:
            for place, score in enumerate(part.scores if len(part) else ()):
                threshold = score.threshold(given := self._threshold(part, place))
                values = score.values
                if score.filled and (known := np.isfinite(values)).any():
                    values = values[known]
                ends = np.array([values.min(), values.max()])
                (least, most), called = score.on_axis(ends), score.calls(ends, given)
                inside = least <= threshold.number <= most or called[0] != called[1]
                if not inside and math.isfinite(threshold.number):
                    span = "" if score.categories else f" ({least:.4g} to {most:.4g})"
                    beyond.append(
                        f"The threshold {threshold.text} lies outside all the scores of "
                        f"{score.name!r}{span}, so it calls {'every' if called[0] else 'no'} row "
                        "positive. Check that it is on their scale."
                    )
        more = f" So it is for {len(beyond) - 1:,} more of the scores." if beyond[1:] else ""
        return [first + more for first in beyond[:1]]


@dataclass(frozen=True, eq=False)
class Transferred(Cutoff):
    """The thresholds that another cut-off chose in one subgroup, or in all rows."""

    source: Cutoff
    group: Any
    #: By outcome, if there are several, and by the score's name.
    chosen: Mapping[tuple[Any, str], Threshold]

    @property
    def description(self) -> str:
        return f"{self.source.description} in the subgroup {self.group!r}, and fixed in the others"

    def called(self, study: Study, model: int) -> Bools:
        score, each = (
            study.scores[model],
            zip(study.segments.slices, self.thresholds(study, model), strict=True),
        )
        return np.concatenate(
            [score.calls(score.values[run], threshold.exact) for run, threshold in each]
        )

    def thresholds(self, study: Study, model: int) -> list[Threshold]:
        outcomes = [study.outcome] * len(study.counts)
        if study.outcomes:  # Each segment holds one.
            codes = np.append(study.outcomes.codes, 0).take(study.segments.starts)
            outcomes = [study.outcomes.levels[code] for code in codes]
        return [self.chosen[outcome, study.names[model]] for outcome in outcomes]


class Chosen(Cutoff):
    @abstractmethod
    def pick(self, tp: Array, fp: Array, positives: Any, negatives: Any) -> Indices:
        """The places of the best of a segment's corners, which start with the origin."""

    @abstractmethod
    def statistic(self, walks: list["Walk"]) -> "Statistic":
        """Picks a corner in each resample."""

    def candidates(self, study: Study, model: int) -> Ranking:
        """A ranking with a step for each corner that could be picked."""
        return study.rankings[model].seamless

    def choices(self, study: Study) -> list[Choice]:
        return study.remember(
            self, lambda: [self._choose(study, m) for m in range(len(study.scores))]
        )

    def _choose(self, study: Study, model: int) -> Choice:
        ranking = self.candidates(study, model)
        steps, rivals = ranking.steps(study.weights), []
        exact = np.int64 if study.weights is None else np.float64
        tp, fp, positives, negatives = (
            part.astype(exact) for part in (steps.tp + steps.p, steps.fp + steps.q, *steps[4:6])
        )
        for run, m, n in zip(
            steps.segments.slices, positives.tolist(), negatives.tolist(), strict=True
        ):
            ends = (np.concatenate(([0], counts[run])) for counts in (tp, fp))
            rivals.append(
                self.pick(next(ends), next(ends), m, n) - 1 if m and n else np.array([-1])
            )
        return Choice(study.scores[model], ranking, steps, rivals)

    def called(self, study: Study, model: int) -> Bools:
        choice = self.choices(study)[model]
        near, spread = choice.neighbours(choice.corners), study.segments.spread
        reaches = np.less_equal if choice.score.lower_is_positive else np.greater_equal
        return reaches(choice.score.values, spread(near.called[:, 0])) & spread(
            near.any_called[:, 0]
        )

    def thresholds(self, study: Study, model: int) -> list[Threshold]:
        choice = self.choices(study)[model]
        return choice.thresholds(choice.corners)

    def resampled(self, study: Study, resamples: Resamples, observed: bool = False) -> "Corners":
        """Each resample's own choice, or else the data's: (segments, models, resamples)."""
        from rocwise._resampling.statistics import corners, unresampled

        rankings = [choice.ranking for choice in self.choices(study)]
        statistic = self.statistic(resamples.walks(study, rankings))
        if observed:
            return corners(unresampled(statistic, resamples.draws.n_units)[:, :, 0])
        units = resamples.units is None or hash(resamples.units.tobytes())
        key = self, resamples.resampling[:3], resamples.draws.n_units, units
        return study.remember(key, lambda: corners(resamples.run(statistic)[:, :, 0]))


@dataclass(frozen=True)
class Best(Chosen):
    criterion: Criterion

    @property
    def description(self) -> str:
        topleft, weight = self.criterion.topleft, float(self.criterion.ratio)
        aim = "lie closest to the top-left corner" if topleft else "maximise Youden's J"
        weighted = "" if weight == 1 else f", with a weight of {weight:.4g} on specificity"
        return f"chosen to {aim}{weighted}"

    def pick(self, tp: Array, fp: Array, positives: Any, negatives: Any) -> Indices:
        return best_points(tp, fp, positives, negatives, self.criterion)

    def statistic(self, walks: list["Walk"]) -> "Statistic":
        from rocwise._resampling.statistics import BestCorners

        return BestCorners(walks, float(self.criterion.ratio), self.criterion.topleft)

    def cautions(self, study: Study) -> list[str]:
        return [
            f"{choice.rivals[0].size:,} cut-offs of {choice.score.name!r} are equally good: "
            f"{', '.join(rival.text for rival in choice.thresholds(choice.rivals[0][None, :6]))}"
            f"{' and more' if choice.rivals[0].size > 6 else ''}. The first, which is the most "
            "specific, is reported."
            for choice in self.choices(study)
            if choice.rivals[0].size > 1
        ]


@dataclass(frozen=True)
class Required(Chosen):
    """The cut-off that meets a sensitivity or a specificity, and is best at the other.

    Of those that are equally good at the other, it is the best at the required one.
    """

    measure: Literal["sensitivity", "specificity"]
    level: float

    @property
    def description(self) -> str:
        return f"chosen for {self.measure} {self.level:g}"

    @property
    def aim(self) -> str:
        return f" at {100 * self.level:.6g}% {self.measure}"

    @property
    def of_fp(self) -> bool:
        return self.measure == "specificity"

    def candidates(self, study: Study, model: int) -> Ranking:
        return super().candidates(study, model) if self.of_fp else study.rankings[model]

    def pick(self, tp: Array, fp: Array, positives: Any, negatives: Any) -> Indices:
        if self.of_fp:
            return fp.searchsorted([(1 - self.level) * negatives * SLACK], "right") - 1
        return fp.searchsorted(fp[self._first_to_reach(tp, positives)], "right") - 1

    def _first_to_reach(self, tp: Array, positives: Any) -> Indices:
        return np.minimum(tp.searchsorted([self.level * positives / SLACK]), tp.size - 1)

    def statistic(self, walks: list["Walk"]) -> "Statistic":
        from rocwise._resampling.statistics import Crossings

        return Crossings(walks, np.array([self.share_called()]), (self.of_fp, not self.of_fp))

    def share_called(self) -> float:
        return 1 - self.level if self.of_fp else self.level

    def rows_to_spare(self, study: Study) -> Floats:
        """How many rows of its class the requirement leaves to be missed, in each segment."""
        return (1 - self.level) * study.counts[:, 0 if self.of_fp else 1] + 1e-9

    def cautions(self, study: Study) -> list[str]:
        if (spare := self.rows_to_spare(study)[0]) >= _FEW_TO_SPARE:
            return []
        return [
            f"A {self.measure} of {self.level:g} lets only {round(spare, 6):.2g} of these rows be "
            "missed, so the most extreme few set the cut-off. It may well fall short on new data."
        ]


class JustMet(Required):
    """The cut-off that passes the requirement by the least, even if a better one is free."""

    def candidates(self, study: Study, model: int) -> Ranking:
        return _every_corner(study, model) if self.of_fp else super().candidates(study, model)

    def pick(self, tp: Array, fp: Array, positives: Any, negatives: Any) -> Indices:
        if self.of_fp:
            return super().pick(tp, fp, positives, negatives)
        return self._first_to_reach(tp, positives)


def _every_corner(study: Study, model: int) -> Ranking:
    score = study.scores[model]
    return with_every_score(study.rankings[model], score.values, score.lower_is_positive)


@dataclass(frozen=True)
class Flagged(Chosen):
    """The cut-off that calls the most rows positive, without calling more than a share of them."""

    share: float
    #: That of the rows that it is a share of, if they are not the study's.
    prevalence: float | None = None

    @property
    def description(self) -> str:
        at = f" at a prevalence of {self.prevalence:g}" if self.prevalence else ""
        return f"chosen to flag at most {100 * self.share:.6g}% of the rows{at}"

    @property
    def aim(self) -> str:
        return f" with {100 * self.share:.6g}% flagged"

    def share_called(self) -> float:
        return self.share

    def candidates(self, study: Study, model: int) -> Ranking:
        return _every_corner(study, model)

    def pick(self, tp: Array, fp: Array, positives: Any, negatives: Any) -> Indices:
        factor = negative_factor(positives, negatives, self.prevalence)
        most = self.share * (positives + negatives * factor) * SLACK
        return (tp + fp * factor).searchsorted([most], "right") - 1

    def statistic(self, walks: list["Walk"]) -> "Statistic":
        from rocwise._resampling.statistics import Crossings

        return Crossings(walks, np.array([self.share]), (True, True), self.prevalence)

    def cautions(self, study: Study) -> list[str]:
        if not (none := [c.score.name for c in self.choices(study) if c.corners[0, 0] < 0]):
            return []
        return [
            f"No threshold of {listing(none)} flags as few as {100 * self.share:.6g}% of the rows, "
            f"as more than that share the top score. So it flags none: raise {arg.flagged}."
        ]
