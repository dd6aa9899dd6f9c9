"""Ways to make limits, for arrays of estimates. Callers silence NumPy's warnings."""

from collections.abc import Callable

import numpy as np

from rocwise._arrays import Bools, Floats, Limits
from rocwise._inference.distributions import below, quantiles, z_value

#: The least and the greatest value that something can take.
Bounds = tuple[float, float]
#: Spreads and differences below this are rounding errors.
NOISE = 1e-13


def either(condition: Bools, these: Limits, others: Limits) -> Limits:
    return np.where(condition, these[0], others[0]), np.where(condition, these[1], others[1])


def wald(values: Floats, half_widths: Floats, bounds: Bounds) -> Limits:
    # No spread, times the infinite critical value of a level of 1, gives the bounds.
    return np.fmax(values - half_widths, bounds[0]), np.fmin(values + half_widths, bounds[1])


def transformed(values: Floats, half_widths: Floats, bounds: Bounds) -> Limits:
    """Wald limits on the logit scale or, where there is only a lower bound, on the log scale."""
    least, most = bounds
    if least == -np.inf:
        return wald(values, half_widths, bounds)
    if most == np.inf:
        factor = np.exp(half_widths / (values - least))
        return least + (values - least) / factor, least + (values - least) * factor
    span = most - least
    share = (values - least) / span
    shrink = np.exp(-np.minimum(700.0, half_widths / span / (share * (1 - share))))
    lower = share * shrink / (share * shrink + 1 - share)
    return least + span * lower, least + span * share / (share + (1 - share) * shrink)


def scale_of(bounds: Bounds) -> str:
    """The name of the limits that `transformed` gives, with Student's t."""
    least, most = np.isfinite(bounds)
    return "t" if not least else "logit" if most else "log"


def wilson(shares: Floats, spread: Floats) -> Limits:
    """All true shares t for which (share - t)^2 is at most `spread` t (1 - t)."""
    reach = shares + spread / 2 + np.sqrt(spread * (shares * (1 - shares) + spread / 4))
    # The lower limit comes from the product of the two roots, which does not cancel.
    return shares * shares / reach, np.where(shares == 1, 1.0, reach / (1 + spread))


def boundary(holds: Callable[[Floats], Bools], inside: Floats, outside: Floats) -> Floats:
    """Where a condition that holds at `inside` stops holding on the way to `outside`."""
    for _ in range(48):
        middle = (inside + outside) / 2
        held = holds(middle)
        inside, outside = np.where(held, middle, inside), np.where(held, outside, middle)
    return inside


def bca(values: Floats, replicates: Floats, skewness: Floats, conf_level: float) -> Limits:
    """Efron's bias-corrected and accelerated limits. A replicate at the estimate counts half."""
    from scipy.special import ndtri

    gaps = replicates - values[..., None]
    count = (~np.isnan(gaps)).sum(axis=-1)
    under = ((gaps < -NOISE).sum(axis=-1) + (gaps <= NOISE).sum(axis=-1)) / 2
    bias, z = ndtri(np.clip(under, 0.5, count - 0.5) / count), z_value(conf_level)
    levels = (
        below(bias + shifted / np.maximum(1e-9, 1 - skewness / 6 * shifted))
        for shifted in (bias - z, bias + z)
    )
    lower, upper = quantiles(replicates, *levels)
    return lower, upper
