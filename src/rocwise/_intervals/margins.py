"""Our allowance, at a margin, for rare failures that the sample may lack. See docs/methods.md.

A model that fails outright on a few cases often shows none of them, and its difference then has
almost no spread. If each failure costs at most c, a true loss of the margin takes margin / c of
them, whose count varies as Poisson's does. So the variance is taken as at least margin x c.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Limits, quietly
from rocwise._inference.distributions import p_values, t_value, z_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.metric import Kind
from rocwise._inference.runs import runs_of
from rocwise._intervals import unseen
from rocwise._intervals.choose import differences
from rocwise._intervals.pivots import Pivot
from rocwise._intervals.recipe import Addition, marked
from rocwise._intervals.tables import TANGO
from rocwise._lazy import lazy
from rocwise._metrics.cutoff_rules import Required
from rocwise._options import Alternative, Interval

_MARGIN = Addition(
    "the margin",
    "on the side of loss, to a variance of the margin times the most that one case can cost",
)


def unit_costs(found: Estimates) -> Floats:
    """The most that failing outright on one unit could cost each model."""
    metric: Any = found.metric
    sizes, mean = found.sizes, found.mean
    if found.apart:
        return np.hstack(list(map(unit_costs, found.apart)))
    if runs_of(found):  # A case may fail in all the runs that have it.
        of_all = mean.average(unit_costs(mean.terms) * mean.terms.counts.sum(axis=0))
        return of_all / np.maximum(found.counts.sum(axis=0), 1)
    if mean:  # It may fail in one outcome, or in all that it has.
        costs, mask = mean.by_cell(of_terms := unit_costs(mean.terms))
        in_one = costs.max(axis=1, where=mask, initial=0) / mask.sum(axis=1)
        return np.fmax(in_one, mean.average(of_terms * mean.terms.sizes.fewer) / sizes.fewer)
    shares = (sizes.heavy / sizes.classes.weight).T[..., None]
    if metric.kind.is_area:
        of_classes = -unseen.moves(found)[:2] * (
            (sizes.classes.weight / sizes.unseen).T[..., None] + 1
        )
    elif metric.kind.of_means:
        of_classes = unseen.switches(found) * getattr(metric, "worst", 1.0)
    else:
        of_classes = np.abs(found.values)
    costs = np.fmax.reduce(shares * of_classes)
    if metric.kind is Kind.FUNCTION:
        tried = metric.unit_costs(found.source.study)
        return np.where(np.isfinite(tried), tried, costs)
    if not (metric.rechosen and isinstance(metric.rule, Required)):
        return costs
    # If each of the k units that set the cut-off moves the measure by c, the standard error is at
    # least c sqrt(k level (1 - level)).
    place, level = [int(not metric.rule.of_fp)], metric.rule.level
    count = np.maximum(sizes.classes.effective[:, place] * level * (1 - level), 1)
    return np.fmax(
        costs, found.std_errors / np.sqrt(count) * (sizes.heavy / sizes.typical)[:, place]
    )


@dataclass(frozen=True)
class AtMargin:
    """Differences, with the limit and the tests on the side of loss held to that variance."""

    found: Estimates
    pairs: Pairs
    margin: float
    interval: Interval
    conf_level: float

    @property
    def gaps(self) -> Pivot:
        return differences(self.found, self.pairs, self.interval, self.conf_level)

    @property
    def used(self) -> Array:
        return marked(self.gaps.used, self._widened, _MARGIN) if self.margin else self.gaps.used

    @property
    def _sign(self) -> int:
        return self.found.metric.sign

    @lazy
    def _own_limits(self) -> Limits:
        return self.gaps.limits(self.conf_level)

    @property
    def _own_gains(self) -> Floats:
        """The least, by the differences' own limits."""
        return self._sign * self._own_limits[self._sign < 0]

    @lazy
    @quietly
    def _least_errors(self) -> Floats:
        found, (a, b) = self.found, self.pairs
        if not self.margin:
            return np.zeros((1, 1))
        if found.of_pair and a.size:  # On the rows that they are compared on.
            each = (unit_costs(own)[:, 1:] for own in map(found.of_pair, a, b))
            costs = found.remember((a.tobytes(), b.tobytes()), lambda: np.hstack(list(each)))
        else:
            costs = found.remember(unit_costs, lambda: unit_costs(found))[:, b]
        return np.sqrt(self.margin * np.fmax(costs, 0))

    @lazy
    @quietly
    def _floored_gains(self) -> Floats:
        least = self._sign * self.gaps.values - z_value(self.conf_level) * self._least_errors
        return np.maximum(least, -self.found.span)

    @lazy
    def _applies(self) -> Bools:
        # Tango's statistic has this variance already. And where a gain is shown and the margin is
        # cleared either way, the limit stays on the side of zero that the p-value says.
        better = (self._own_gains > 0) & (self._floored_gains > -self.margin)
        return (
            (self.interval != "published")
            & (self._least_errors > 0)
            & (self.gaps.used != TANGO)
            & ~better
        )

    @lazy
    def _widened(self) -> Bools:
        return self._applies & (self._floored_gains < self._own_gains)

    @lazy
    def decisive(self) -> Bools:
        """Where the differences' own limits would have cleared the margin, and these do not."""
        cleared = self._own_gains > -self.margin
        return self._widened & cleared & (self._floored_gains <= -self.margin)

    def limits(self) -> Limits:
        if not self.margin:
            return self._own_limits
        limit = self._sign * np.where(self._widened, self._floored_gains, self._own_gains)
        return (limit, self._own_limits[1]) if self._sign > 0 else (self._own_limits[0], limit)

    @quietly
    def p_values(self, alternative: Alternative, null: float) -> Floats:
        own = self.gaps.p_values(alternative, null)
        if alternative != ("greater" if self._sign > 0 else "less"):
            return own
        floored = p_values((self.gaps.values - null) / self._least_errors, alternative)
        return np.where(self._applies, np.maximum(own, floored), own)

    @quietly
    def growth_needed(self) -> Floats:
        """How many times as many cases would clear the margin, at the same difference."""
        room = self._sign * self.gaps.values + self.margin
        floored = (self.interval != "published") | (self.gaps.used == TANGO)
        reach = np.maximum(
            t_value(self.conf_level, self.gaps.df) * self.gaps.std_errors,
            z_value(self.conf_level) * self._least_errors * floored,
        )
        # Where only a small-sample correction stands in the way, go by the limit itself.
        reach = np.where(reach > room, reach, self._sign * self.gaps.values - self._own_gains)
        return np.where(room > 0, (reach / room) ** 2, np.nan)
