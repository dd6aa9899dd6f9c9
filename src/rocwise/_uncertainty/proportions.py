"""Limits for proportions and for their ratios. Counts may be effective ones, and so fractional."""

import math

from rocwise._options import ProportionMethod
from rocwise._uncertainty.distributions import critical_value
from rocwise._uncertainty.intervals import Limits


def divide(top: float, bottom: float) -> float:
    """As IEEE 754 does, without an exception."""
    return top / bottom if bottom else math.inf if top else math.nan


def proportion_limits(
    hits: float, total: float, method: ProportionMethod, conf_level: float
) -> Limits:
    misses, tail = total - hits, (1 - conf_level) / 2
    if method == "wilson":
        if not total:
            return math.nan, math.nan
        z = critical_value(conf_level)
        reach = hits + z * z / 2 + z * math.sqrt(hits * misses / total + z * z / 4)
        # The lower limit comes from the product of the two roots, which does not cancel.
        return hits * hits / (total * reach), reach / (total + z * z) if misses else 1.0
    if method == "jeffreys":
        shape = hits + 0.5, misses + 0.5
        return _beta_quantile(*shape, tail, upper=False), _beta_quantile(*shape, tail, upper=True)
    return (
        _beta_quantile(hits, misses + 1, tail, upper=False) if hits > 0 else 0.0,
        _beta_quantile(hits + 1, misses, tail, upper=True) if misses > 0 else 1.0,
    )


def ratio_limits(ratio: float, log_variance: float, conf_level: float) -> Limits:
    """Normal limits on the log scale. A zero cell leaves a limit undefined."""
    if math.isnan(ratio) or math.isnan(log_variance):
        return math.nan, math.nan
    centre = math.log(ratio) if ratio else -math.inf
    half_width = critical_value(conf_level) * math.sqrt(log_variance)
    upper = centre + half_width
    return math.exp(centre - half_width), math.inf if upper > 709 else math.exp(upper)


def _beta_quantile(a: float, b: float, tail: float, *, upper: bool) -> float:
    """SciPy's inverse is up to 3e-11 off in large tables, which one Newton step mends."""
    from scipy import special

    x = float((special.betainccinv if upper else special.betaincinv)(a, b, tail))
    if not 0 < x < 1:
        return x
    # betaincc is accurate in both tails, and betainc is not.
    if upper:
        excess = tail - special.betaincc(a, b, x)
    else:
        excess = (1 - special.betaincc(a, b, x) if tail > 1e-3 else special.betainc(a, b, x)) - tail
    log_density = (a - 1) * math.log(x) + (b - 1) * math.log1p(-x) - special.betaln(a, b)
    return float(x - excess * math.exp(-log_density))
