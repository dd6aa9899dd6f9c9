"""One statistic for each quantity, from which its limits and every p-value come."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any

import numpy as np

from rocwise._arrays import NOISE, Bounds, Floats, Indices, Limits, quietly
from rocwise._inference.distributions import (
    p_values,
    percentile_limits,
    resampled_p_values,
    t_value,
    z_value,
)
from rocwise._inference.estimates import Pairs
from rocwise._intervals.formulas import boundary, wald
from rocwise._intervals.recipe import Addition, marked, moved
from rocwise._options import Alternative

NORMAL = np.full((1, 1), np.inf)


@dataclass(frozen=True)
class Pivot:
    """The distance from a true value, over its standard error."""

    values: Floats
    std_errors: Floats
    df: Floats
    bounds: Bounds = (-np.inf, np.inf)
    #: If they differ from the standard errors, the spreads below and above the estimates.
    spreads: Limits | None = None
    #: The recipe of each.
    used: Any = None
    #: Further columns of its table.
    extras: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def below(self) -> Floats:
        return self.spreads[0] if self.spreads else self.std_errors

    @property
    def above(self) -> Floats:
        return self.spreads[1] if self.spreads else self.std_errors

    @property
    def towards_zero(self) -> Floats:
        """The spreads that the test of no difference takes."""
        return np.where(self.values > 0, self.below, self.above)

    def take(self, places: Indices, axis: int) -> "Pivot":
        values, std_errors, below, above = (
            part.take(places, axis)
            for part in (self.values, self.std_errors, self.below, self.above)
        )
        return replace(self, values=values, std_errors=std_errors, spreads=(below, above))

    def widened(self, spreads: Any, addition: Addition, conf_level: float) -> "Pivot":
        """With at least these spreads below and above."""
        if not ((spreads[0] > self.below) | (spreads[1] > self.above)).any():
            return self
        wider = replace(
            self, spreads=(np.fmax(self.below, spreads[0]), np.fmax(self.above, spreads[1]))
        )
        changed = moved(self.limits(conf_level), wider.limits(conf_level))
        return replace(wider, used=marked(self.used, changed, addition))

    def statistic(self, null: Floats | float = 0.0) -> Floats:
        """No distance gives 0, also when there is no spread."""
        gaps = self.values - null
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(gaps == 0, 0.0, gaps / np.where(gaps > 0, self.below, self.above))

    def p_values(self, alternative: Alternative = "two-sided", null: Any = 0.0) -> Floats:
        return p_values(self.statistic(null), alternative, self.df)

    def limits(self, conf_level: float) -> Limits:
        t = t_value(conf_level, self.df)
        with np.errstate(invalid="ignore"):
            down, up = t * self.below, t * self.above
            return wald(self.values, down, self.bounds)[0], wald(self.values, up, self.bounds)[1]


@dataclass(frozen=True, kw_only=True)
class PairedProportions(Pivot):
    """Tango's (1998) score statistic, which at no difference is McNemar's."""

    #: The share of the pairs that disagree, and the number of all pairs.
    discordant: Floats
    count: Floats

    @quietly
    def statistic(self, null: Floats | float = 0.0) -> Floats:
        gaps, only_b = self.values - null, np.maximum(self.discordant - self.values, 0) / 2
        # The share that favours b, as it is most likely if the true difference is the null.
        linear = (2 - self.values) * null - self.discordant
        root = np.sqrt(np.maximum(linear * linear + 8 * only_b * null * (1 - null), 0))
        variances = np.maximum((root - linear) / 2 + null * (1 - null), 0) / self.count
        return np.where(gaps == 0, 0.0, gaps / np.sqrt(variances))

    def limits(self, conf_level: float) -> Limits:
        z, ends = z_value(conf_level), np.array([-1.0, 1.0])[:, None, None]
        lower, upper = boundary(lambda null: np.abs(self.statistic(null)) <= z, self.values, ends)
        return lower, upper


@dataclass(frozen=True, kw_only=True)
class Resampled(Pivot):
    """Percentile limits of the differences, and p-values that count those on the far side."""

    replicates: Floats
    pairs: Pairs

    def _of_gaps(self, work: Callable[[Floats], Any]) -> Floats:
        """As many pairs at a time as there are models, so that memory does not grow with them."""
        (a, b), step, found = self.pairs, self.replicates.shape[1], []
        for some in (slice(start, start + step) for start in range(0, max(a.size, 1), step)):
            gaps = self.replicates[:, a[some]] - self.replicates[:, b[some]]
            # Without spread, the replicates differ from the estimate only by rounding errors.
            still = (self.std_errors[:, some, None] == 0) & np.isfinite(gaps)
            found.append(work(np.where(still, self.values[:, some, None], gaps)))
        return np.concatenate(found, axis=-1)

    @quietly
    def p_values(self, alternative: Alternative = "two-sided", null: Any = 0.0) -> Floats:
        return self._of_gaps(lambda gaps: resampled_p_values(gaps - null, alternative))

    @quietly
    def limits(self, conf_level: float) -> Limits:
        lower, upper = self._of_gaps(lambda gaps: percentile_limits(gaps, conf_level))
        return lower, upper


@dataclass(frozen=True, kw_only=True)
class OfRuns(Pivot):
    """The test of no difference stays the published one, unless it would contradict the limits."""

    conf_level: float

    @property
    def towards_zero(self) -> Floats:
        return self.std_errors

    def p_values(self, alternative: Alternative = "two-sided", null: Any = 0.0) -> Floats:
        own, size = super().p_values(alternative, null), 1 - self.conf_level
        if alternative != "two-sided":
            return own
        published = Pivot(self.values, self.std_errors, self.df).p_values(alternative, null)
        return np.where((published < size) & (own >= size), own, published)


@dataclass(frozen=True, kw_only=True)
class _Joined(Pivot):
    parts: Sequence[Pivot]
    order: Indices | None

    @property
    def towards_zero(self) -> Floats:
        return _side_by_side([part.towards_zero for part in self.parts], self.order)

    def p_values(self, alternative: Alternative = "two-sided", null: Any = 0.0) -> Floats:
        return _side_by_side([part.p_values(alternative, null) for part in self.parts], self.order)

    def limits(self, conf_level: float) -> Limits:
        lower, upper = zip(*(part.limits(conf_level) for part in self.parts), strict=True)
        return _side_by_side(lower, self.order), _side_by_side(upper, self.order)


def _side_by_side(parts: Sequence[Any], order: Indices | None) -> Any:
    return np.hstack(parts) if order is None else np.take_along_axis(np.hstack(parts), order, 1)


def join(parts: Sequence[Pivot], order: Indices | None = None) -> Pivot:
    """Side by side, each with its own kind of statistic. `order` picks each segment's columns."""

    def joined(pick: Callable[[Pivot], Any]) -> Any:
        return _side_by_side([np.broadcast_to(pick(own), own.values.shape) for own in parts], order)

    def extra(name: str) -> Floats:
        return joined(lambda own: own.extras.get(name, np.nan))

    names = "values", "std_errors", "df", "below", "above", "used"
    values, errors, df, below, above, used = (joined(attrgetter(name)) for name in names)
    extras = {name: extra(name) for name in dict.fromkeys(n for own in parts for n in own.extras)}
    whole = Pivot(values, errors, df, spreads=(below, above), used=used, extras=extras)
    return _Joined(**vars(whole), parts=parts, order=order)


def pivot_from_limits(values: Floats, limits: Limits, conf_level: float) -> Pivot:
    """With the spreads that these limits imply."""
    z = z_value(conf_level)
    below, above = (values - limits[0]) / z, (limits[1] - values) / z
    return Pivot(values, (below + above) / 2, NORMAL, spreads=(below, above))


def mover(a: Pivot, b: Pivot, correlations: Floats | float) -> Limits:
    """The spreads of a less b, from each one's on the side that counts (Zou and Donner 2008)."""
    down, up = (
        np.sqrt(np.maximum(x * x + y * y - 2 * correlations * x * y, 0))
        for x, y in ((a.below, b.above), (a.above, b.below))
    )
    return down, up


def denoised(values: Floats, std_errors: Floats) -> tuple[Floats, Floats]:
    """One rounding error over another would make a test statistic of any size."""
    still = std_errors < NOISE
    return np.where(still & (np.abs(values) < NOISE), 0.0, values), np.where(still, 0.0, std_errors)
