"""The macro average: the plain mean of several outcomes' estimates, which share their cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Indices, Limits, quietly
from rocwise._inference import hypotheses, intervals
from rocwise._inference.distributions import t_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.estimation import FromRows, influence_on_mean
from rocwise._inference.hypotheses import Verdict
from rocwise._inference.pivots import Pivot
from rocwise._inference.resamples import Resampling
from rocwise._lazy import lazy
from rocwise._messages import listing
from rocwise._options import Interval
from rocwise._study.sizes import BOTH_CLASSES
from rocwise._study.study import Study

_WIDENED = "widened as far as their terms' own limits combine to (MOVER; Zou, Huang and Zhang 2009)"


@dataclass(frozen=True, eq=False, kw_only=True)
class Mean(Estimates):
    """Of some parts. Its default limits are Student's, on the metric's logit or log scale.

    They also hold what the parts' own limits combine to, because a part with few rows of a class,
    or near a bound, is too lopsided for its standard error to describe.
    """

    parts: Estimates

    def mean(self, of_parts: Floats) -> Floats:
        raise NotImplementedError

    @property
    def fraction(self) -> None:
        return None

    @property
    def baseline(self) -> Floats:
        return self.mean(np.broadcast_to(self.parts.baseline, self.parts.values.shape))

    def _reaches(self, of_parts: Floats, parts_errors: Floats, std_errors: Floats) -> Floats:
        """The MOVER method for a mean (Zou, Huang and Zhang 2009): (2, segments, columns).

        The parts' reaches shrink as averaging shrinks the standard error, where there is one.
        """
        shrink = np.fmin(std_errors / np.sqrt(self.mean(parts_errors**2)), 1)
        squares = np.array([self.mean(own**2) for own in of_parts])
        return np.where(std_errors > 0, shrink, 1) * np.sqrt(squares)

    @property
    def _least_errors(self) -> Floats:
        """The standard errors, or those that the cases alone give if they are greater."""
        return self.std_errors

    def _default_limits(self, conf_level: float) -> Limits:
        values, parts = self.values, self.parts
        half_widths = t_value(conf_level, self.class_df) * self.std_errors
        student = intervals.transformed(values, half_widths, self.metric.bounds)
        lower, upper = intervals.either(self.without_spread, (values, values), student)
        reaches = np.array(parts.limits("score", conf_level)) - parts.values
        down, up = self._reaches(reaches, parts.std_errors, self._least_errors)
        return np.fmin(lower, values - down), np.fmax(upper, values + up)

    @property
    def interval(self) -> Array:
        both = f"{intervals.scale_of(self.metric.bounds)} and MOVER"
        return np.where(self.without_spread, "MOVER", both).astype(object)

    @property
    def interval_sentence(self) -> str:
        return self.parts.interval_sentence

    def against_chance(self, resampling: Resampling) -> list[Verdict]:
        return hypotheses.against_baseline(self)


@quietly
def macro_average(study: Study, parts: Estimates, stratified: bool) -> "Macro":
    """`parts` are the estimates of `study.by_outcome`.

    An outcome that has no value because it lacks a class is left out.
    """
    lacking = ~parts.sizes.holds(1, BOTH_CLASSES)[:, 0] & np.isnan(parts.values).all(axis=1)
    counted = ~lacking.reshape(len(study.counts), -1)
    counted |= ~counted.any(axis=1, keepdims=True)
    if (replicates := parts.replicates) is not None:
        # An outcome that lost a class stays at its estimate.
        kept = np.where(np.isnan(replicates), parts.values[..., None], replicates)
        replicates = _mean(kept, counted)
    return Macro(
        parts.metric,
        study.sizes,
        _mean(parts.values, counted),
        [None] * len(study.counts),
        _FromOutcomes(study, parts.metric, stratified, parts, counted),
        replicates,
        parts.n_folds,
        parts=parts,
        counted=counted,
    )


def _by_outcome(of_parts: Array, counted: Bools) -> tuple[Array, Bools]:
    """From (parts, ...) to (segments, outcomes, ...), with a mask of those that count."""
    mask = counted.reshape(*counted.shape, *[1] * (of_parts.ndim - 1))
    return of_parts.reshape(*counted.shape, *of_parts.shape[1:]), mask


def _mean(of_parts: Floats, counted: Bools) -> Floats:
    values, mask = _by_outcome(of_parts, counted)
    return values.mean(axis=1, where=mask)


@dataclass(frozen=True, eq=False)
class _FromOutcomes(FromRows):
    parts: Estimates
    counted: Bools

    @property
    def influence(self) -> Floats:
        cells = self.parts.source
        return influence_on_mean(cells.influence, cells.study, self.study, self.counted)


@dataclass(frozen=True, eq=False, kw_only=True)
class Macro(Mean):
    #: The outcomes that each mean is over: (segments, outcomes).
    counted: Bools
    averaged_over = "outcomes"

    def mean(self, of_parts: Floats) -> Floats:
        return _mean(of_parts, self.counted)

    @lazy
    def make_up(self) -> Indices:
        return np.unique(self.counted, axis=0, return_inverse=True)[1].ravel()

    @lazy
    def usable(self) -> Bools:
        return np.equal(self._obstacles, np.array(None)) & ~np.isnan(self.values)

    @property
    def _outcomes(self) -> Array:
        assert self.source.study.outcomes is not None
        return np.array(self.source.study.outcomes.levels, object)

    @lazy
    def _obstacles(self) -> Array:
        """A model's first outcome that has no interval leaves its mean without one."""
        of_parts = np.broadcast_to(self.parts.notes, self.parts.values.shape)
        of_parts, mask = _by_outcome(of_parts, self.counted)
        notes, outcomes = np.broadcast_to(super().notes, self.values.shape).copy(), self._outcomes
        for segment, outcome, model in np.argwhere(of_parts.astype(bool) & mask):
            own = f"{of_parts[segment, outcome, model]} in outcome {outcomes[outcome]!r}"
            notes[segment, model] = notes[segment, model] or own
        return notes

    @lazy
    def notes(self) -> Array:
        notes = self._obstacles.copy()
        for segment in np.flatnonzero(~self.counted.all(axis=1)):
            left_out = f"without {listing(self._outcomes[~self.counted[segment]])}"
            notes[segment] = [own or f"{left_out}, for lack of a class" for own in notes[segment]]
        return notes

    @property
    def counts(self) -> Floats:
        counts = self.parts.counts
        return counts.reshape(2, len(self.values), -1, counts.shape[-1]).sum(axis=2)

    @property
    @quietly
    def unit_costs(self) -> Floats:
        """A unit may fail in one outcome, or in all that it has."""
        costs, mask = _by_outcome(self.parts.unit_costs, self.counted)
        in_one = costs.max(axis=1, where=mask, initial=0) / mask.sum(axis=1)
        in_all = self.mean(self.parts.unit_costs * self.parts.sizes.fewer) / self.sizes.fewer
        return np.fmax(in_one, in_all)

    @property
    def df(self) -> Floats:
        return self.sizes.df + (np.inf if self.source.study.only_linked else 0)

    @lazy
    @quietly
    def class_df(self) -> Floats:
        """Satterthwaite's, so that a rare outcome which carries the variance counts as rare."""
        variances, count = self.parts.std_errors**2, self.counted.sum(axis=1, keepdims=True)
        df = count * self.mean(variances) ** 2 / self.mean(variances**2 / self.parts.class_df)
        return np.fmin(df, self.sizes.df)

    def wald_differences(self, pairs: Pairs) -> Pivot:
        return replace(super().wald_differences(pairs), df=self.df)

    @property
    def differences_sentence(self) -> str:
        each = self.parts.differences_sentence
        return f"a t test of the macro averages, {_WIDENED}, and, for each outcome, {each}"

    def _default_differences(self, pairs: Pairs, conf_level: float) -> Pivot:
        df = np.minimum(*(self.class_df[:, models] for models in pairs))
        found, each = (
            self.wald_differences(pairs),
            self.parts.differences(pairs, "score", conf_level),
        )
        reaches = self._reaches(
            np.array(each.limits(conf_level)) - each.values,
            self.parts.wald_differences(pairs).std_errors,
            found.std_errors,
        )
        down, up = np.fmax(reaches / t_value(conf_level, df), found.std_errors)
        return replace(found, df=df, spreads=(down, up), method="t and MOVER")

    def cautions(self, names: Sequence[str], interval: Interval) -> list[str]:
        if not self.unbounded[0].any() and (reason := next(filter(None, self._obstacles[0]), None)):
            return [f"The macro average has no interval: {reason}. Leave that outcome out."]
        texts = self.metric.cautions(self, names, "wald")
        if (left_out := self._outcomes[~self.counted[0]]).size:
            texts.append(
                f"The macro average of {self.metric.title} leaves out {listing(left_out)}, for "
                f"lack of a class. It is the mean of {listing(self._outcomes[self.counted[0]])}."
            )
        return texts
