"""One statistic for each quantity, from which its limits and every p-value come."""

from dataclasses import dataclass

import numpy as np

from rocwise._arrays import Floats, Limits
from rocwise._inference.distributions import p_values, t_value, z_value
from rocwise._inference.intervals import NOISE, Bounds, wald
from rocwise._options import Alternative


@dataclass(frozen=True)
class Pivot:
    """The distance from a true value, over a spread that may differ on the estimate's sides."""

    values: Floats
    below: Floats
    above: Floats
    df: Floats
    bounds: Bounds = (-np.inf, np.inf)

    @property
    def std_errors(self) -> Floats:
        return (self.below + self.above) / 2

    def statistic(self, null: Floats | float = 0.0) -> Floats:
        """No distance gives 0, also when there is no spread."""
        gaps = self.values - null
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(gaps == 0, 0.0, gaps / np.where(gaps > 0, self.below, self.above))

    def p_values(
        self, alternative: Alternative = "two-sided", null: Floats | float = 0.0
    ) -> Floats:
        return p_values(self.statistic(null), alternative, self.df)

    def limits(self, conf_level: float) -> Limits:
        t = t_value(conf_level, self.df)
        with np.errstate(invalid="ignore"):
            down, up = t * self.below, t * self.above
            return wald(self.values, down, self.bounds)[0], wald(self.values, up, self.bounds)[1]


def pivot_from_limits(values: Floats, limits: Limits, conf_level: float) -> Pivot:
    """The spreads that these limits imply, as in the MOVER method of Zou and Donner (2008)."""
    z, df = z_value(conf_level), np.full((1, 1), np.inf)
    return Pivot(values, (values - limits[0]) / z, (limits[1] - values) / z, df)


def denoised(values: Floats, std_errors: Floats) -> tuple[Floats, Floats]:
    """One rounding error over another would make a test statistic of any size."""
    still = std_errors < NOISE
    return np.where(still & (np.abs(values) < NOISE), 0.0, values), np.where(still, 0.0, std_errors)
