"""The formulas of limits, for arrays. Counts may be effective ones, and so fractional.

Callers silence NumPy's warnings.
"""

from collections.abc import Callable

import numpy as np

from rocwise._arrays import NOISE, Bools, Bounds, Floats, Limits
from rocwise._inference.distributions import below, quantiles, z_value
from rocwise._options import ProportionMethod


def wald(values: Floats, half_widths: Floats, bounds: Bounds) -> Limits:
    # No spread, times the infinite critical value of a level of 1, gives the bounds.
    return np.fmax(values - half_widths, bounds[0]), np.fmin(values + half_widths, bounds[1])


def transformed(values: Floats, half_widths: Floats, bounds: Bounds) -> Limits:
    """Wald limits on the logit scale or, where there is only a lower bound, on the log scale."""
    least, most = bounds
    if most == np.inf:
        factor = np.exp(half_widths / (values - least))
        return least + (values - least) / factor, least + (values - least) * factor
    span = most - least
    share = (values - least) / span
    shrink = np.exp(-np.minimum(700.0, half_widths / span / (share * (1 - share))))
    lower = share * shrink / (share * shrink + 1 - share)
    return least + span * lower, least + span * share / (share + (1 - share) * shrink)


def scale_of(bounds: Bounds) -> str:
    """That of `transformed`, if it is not the values' own."""
    least, most = np.isfinite(bounds)
    return "" if not least else "logit" if most else "log"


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


def proportion_limits(
    hits: Floats, total: Floats, method: ProportionMethod, conf_level: float
) -> Limits:
    misses, tail = total - hits, (1 - conf_level) / 2
    if method == "wilson":
        return wilson(hits / total, z_value(conf_level) ** 2 / total)
    if method == "jeffreys":
        shape = hits + 0.5, misses + 0.5
        return _beta_quantile(*shape, tail, upper=False), _beta_quantile(*shape, tail, upper=True)
    return (
        np.where(hits > 0, _beta_quantile(hits, misses + 1, tail, upper=False), 0.0),
        np.where(misses > 0, _beta_quantile(hits + 1, misses, tail, upper=True), 1.0),
    )


def ratio_limits(ratios: Floats, log_variances: Floats, conf_level: float) -> Limits:
    """Normal limits on the log scale. A zero cell leaves a limit undefined."""
    half_widths = z_value(conf_level) * np.sqrt(log_variances)
    return np.exp(np.log(ratios) - half_widths), np.exp(np.log(ratios) + half_widths)


def koopman_limits(x: Floats, m: Floats, y: Floats, n: Floats, conf_level: float) -> Limits:
    """Koopman's (1984) score limits for the ratio of x / m to y / n."""
    hits, totals = np.reshape(np.broadcast_arrays(x, y, m, n), (2, 2, *np.shape(x + y + m + n)))
    lower, inverse = _koopman_lower(hits, totals, hits[::-1], totals[::-1], z_value(conf_level))
    return lower, 1 / inverse


def _koopman_lower(x: Floats, m: Floats, y: Floats, n: Floats, z: float) -> Floats:
    """Under a smaller ratio, the likeliest shares are (x - s) / (m - s) and (y + s) / (n + s).

    The chi-square is then s^2 (a / (x - s) + b / (y + s)), with a = 1 - x / m and b = 1 - y / n.
    Setting it to z^2 gives a cubic in 1 / s, whose greatest root Newton's method nears from above.
    """
    a, b, square = 1 - x / m, 1 - y / n, z * z
    third, second, first = square * x * y, square * (x - y), square + a * y + b * x
    # Up to here, neither term of the chi-square passes half of z^2.
    root = np.maximum(
        (1 + np.sqrt(1 + 8 * a * x / square)) / (2 * x),
        4 * b / square / (1 + np.sqrt(1 + 8 * b * y / square)),
    )
    for _ in range(60):
        value = ((third * root + second) * root - first) * root + b - a
        step = value / ((3 * third * root + 2 * second) * root - first)
        if not (moving := step > 1e-14 * root).any():
            break
        root -= np.where(moving, step, 0.0)
    shift = 1 / root
    # From the chi-square itself, as (x - s) / (m - s) is 0 / 0 where x is m.
    share = 1 / (1 + m * (square * root * root - b / (y + shift)))
    return np.where(x > 0, share * (n + shift) / (y + shift), 0.0)


def _beta_quantile(a: Floats, b: Floats, tail: float, *, upper: bool) -> Floats:
    """SciPy's inverse is up to 3e-11 off in large tables, which one Newton step mends."""
    from scipy import special

    x = (special.betainccinv if upper else special.betaincinv)(a, b, tail)
    # betaincc is accurate in both tails, and betainc is not.
    if upper:
        excess = tail - special.betaincc(a, b, x)
    else:
        excess = (1 - special.betaincc(a, b, x) if tail > 1e-3 else special.betainc(a, b, x)) - tail
    log_density = (a - 1) * np.log(x) + (b - 1) * np.log1p(-x) - special.betaln(a, b)
    step = excess * np.exp(-log_density)
    return np.where(np.abs(step) < 1e-6 * np.minimum(x, 1 - x), x - step, x)
