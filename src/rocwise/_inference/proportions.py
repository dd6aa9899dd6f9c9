"""Limits for proportions and for their ratios. Counts may be effective ones, and so fractional.

Callers silence NumPy's warnings.
"""

import numpy as np

from rocwise._arrays import Floats, Limits
from rocwise._inference.distributions import z_value
from rocwise._inference.intervals import wilson
from rocwise._options import ProportionMethod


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
