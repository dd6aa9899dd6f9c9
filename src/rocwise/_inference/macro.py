"""The macro average: the plain mean of several outcomes' estimates, which share their cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Limits, quietly
from rocwise._inference import hypotheses, intervals
from rocwise._inference.distributions import t_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.estimation import FromRows, influence_on_mean
from rocwise._inference.hypotheses import Verdict
from rocwise._inference.pivots import Pivot
from rocwise._inference.resamples import Resampling
from rocwise._lazy import lazy
from rocwise._options import Interval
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
    def baseline(self) -> Floats:
        return self.mean(np.broadcast_to(self.parts.baseline, self.parts.values.shape))

    def _reaches(self, of_parts: Floats, parts_errors: Floats, std_errors: Floats) -> Floats:
        """The MOVER method for a mean (Zou, Huang and Zhang 2009): (2, segments, columns).

        The parts' reaches shrink as averaging shrinks the standard error, where there is one.
        """
        shrink = np.fmin(std_errors / np.sqrt(self.mean(parts_errors**2)), 1)
        squares = np.array([self.mean(own**2) for own in of_parts])
        return np.where(std_errors > 0, shrink, 1) * np.sqrt(squares)

    def _default_limits(self, conf_level: float) -> Limits:
        values, parts = self.values, self.parts
        half_widths = t_value(conf_level, self.class_df) * self.std_errors
        student = intervals.transformed(values, half_widths, self.metric.bounds)
        lower, upper = intervals.either(self.without_spread, (values, values), student)
        reaches = np.array(parts.limits("score", conf_level)) - parts.values
        down, up = self._reaches(reaches, parts.std_errors, self.std_errors)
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
    """`parts` are the estimates of `study.by_outcome`."""
    assert study.outcomes is not None
    outcomes, replicates = study.outcomes.levels, parts.replicates
    shape = len(study.counts), len(outcomes), -1
    if replicates is not None:  # An outcome that lost a class stays at its estimate.
        kept = np.where(np.isnan(replicates), parts.values[..., None], replicates)
        replicates = kept.reshape(*shape[:2], *kept.shape[1:]).mean(axis=1)
    reasons: list[str | None] = [None] * len(study.counts)
    source = _FromOutcomes(study, parts.metric, stratified, parts)
    values = parts.values.reshape(*shape[:2], parts.values.shape[1]).mean(axis=1)
    return Macro(
        parts.metric, study.sizes, values, reasons, source, replicates, parts.n_folds, parts=parts
    )


@dataclass(frozen=True, eq=False)
class _FromOutcomes(FromRows):
    parts: Estimates

    @property
    def influence(self) -> Floats:
        return influence_on_mean(self.parts.source.influence, self.parts.source.study, self.study)


@dataclass(frozen=True, eq=False, kw_only=True)
class Macro(Mean):
    def mean(self, of_parts: Floats) -> Floats:
        return of_parts.reshape(len(self.values), -1, of_parts.shape[1]).mean(axis=1)

    @lazy
    def usable(self) -> Bools:
        return np.equal(self.notes, np.array(None)) & ~np.isnan(self.values)

    @lazy
    def notes(self) -> Array:
        """A model's first outcome that has no interval leaves its mean without one."""
        outcomes = self.source.study.outcomes
        assert outcomes is not None
        of_parts = np.broadcast_to(self.parts.notes, self.parts.values.shape)
        notes = np.broadcast_to(super().notes, self.values.shape).copy()
        for cell, model in zip(*of_parts.nonzero(), strict=True):
            segment, outcome = divmod(cell, len(outcomes.levels))
            own = f"{of_parts[cell, model]} in outcome {outcomes.levels[outcome]!r}"
            notes[segment, model] = notes[segment, model] or own
        return notes

    @property
    def counts(self) -> Floats:
        counts = self.parts.counts
        return counts.reshape(2, len(self.values), -1, counts.shape[-1]).sum(axis=2)

    @property
    def df(self) -> Floats:
        return self.sizes.df + (np.inf if self.source.study.only_linked else 0)

    @lazy
    @quietly
    def class_df(self) -> Floats:
        """Satterthwaite's, so that a rare outcome which carries the variance counts as rare."""
        variances, count = self.parts.std_errors**2, len(self.parts.values) / len(self.values)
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
        if reason := next(filter(None, self.notes[0]), None):
            return [f"The macro average has no interval: {reason}. Leave that outcome out."]
        return self.metric.cautions(self, names, "wald")
