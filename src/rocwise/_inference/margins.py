"""Tests at a margin, which allow for rare failures that the sample may lack.

A model that fails outright on a few cases often shows none of them, and its difference then has
almost no spread. If each failure costs at most c, a true loss of the margin takes margin / c of
them, whose count varies as Poisson's does. So the variance is taken as at least margin x c.
"""

from dataclasses import dataclass

import numpy as np

from rocwise._arrays import Bools, Floats, Limits, quietly
from rocwise._inference.distributions import p_values, t_value, z_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.pivots import Pivot
from rocwise._lazy import lazy
from rocwise._options import Alternative


@dataclass(frozen=True)
class AtMargin:
    """Differences, with the limit and the tests on the side of loss held to that variance."""

    found: Estimates
    pairs: Pairs
    gaps: Pivot
    margin: float
    conf_level: float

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
        return np.sqrt(self.margin * np.fmax(self.found.costs_at_stake(self.pairs), 0))

    @lazy
    @quietly
    def _floored_gains(self) -> Floats:
        least = self._sign * self.gaps.values - z_value(self.conf_level) * self._least_errors
        return np.maximum(least, -self.found.metric.span)

    @lazy
    def _applies(self) -> Bools:
        # Tango's statistic has this variance already. And where a gain is shown and the margin is
        # cleared either way, the limit stays on the side of zero that the p-value says.
        by_tango = np.equal(np.array(self.gaps.method, object), "Tango") & self.found.sizes.plain
        better = (self._own_gains > 0) & (self._floored_gains > -self.margin)
        return (self._least_errors > 0) & ~(by_tango | better)

    @lazy
    def widened(self) -> Bools:
        return self._applies & (self._floored_gains < self._own_gains)

    @lazy
    def decisive(self) -> Bools:
        """Where the differences' own limits would have cleared the margin, and these do not."""
        cleared = self._own_gains > -self.margin
        return self.widened & cleared & (self._floored_gains <= -self.margin)

    def limits(self) -> Limits:
        limit = self._sign * np.where(self.widened, self._floored_gains, self._own_gains)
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
        errors = self.found.wald_differences(self.pairs).std_errors
        reach = np.maximum(
            t_value(self.conf_level, self.gaps.df) * errors,
            z_value(self.conf_level) * self._least_errors,
        )
        # Where only a small-sample correction stands in the way, go by the limit itself.
        reach = np.where(reach > room, reach, self._sign * self.gaps.values - self._own_gains)
        return np.where(room > 0, (reach / room) ** 2, np.nan)
