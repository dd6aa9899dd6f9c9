"""The recipes that go by the bootstrap's replicates."""

import numpy as np

from rocwise._arrays import Limits
from rocwise._inference.distributions import below, percentile_limits, t_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.moments import small_sample_factor
from rocwise._intervals.formulas import bca
from rocwise._intervals.normal import paired
from rocwise._intervals.pivots import Pivot, Resampled, pivot_from_limits
from rocwise._intervals.recipe import Recipe


def _percentile(found: Estimates, conf_level: float) -> Limits:
    assert found.replicates is not None
    return percentile_limits(found.replicates, conf_level)


def _bca(found: Estimates, conf_level: float) -> Limits:
    assert found.replicates is not None
    squares, cubes, _ = found.source.powers
    return bca(found.values, found.replicates, np.nan_to_num(cubes / squares**1.5), conf_level)


def _expanded_bca(found: Estimates, conf_level: float) -> Limits:
    """At the level whose z is sqrt(k / (k - 1)) t. The replicates give the skewness for free."""
    assert found.replicates is not None
    deviations, count = found.replicate_deviations, np.isfinite(found.replicates).sum(axis=-1)
    second, third = ((deviations**power).sum(axis=-1) / count for power in (2, 3))
    skewness = np.nan_to_num(third / second**1.5)
    reach = small_sample_factor(found.sizes.fewer) * t_value(conf_level, found.class_df[:, :1])
    levels = np.fmin(1 - 2 * below(-reach), 1 - 1e-12).ravel()
    lower, upper = np.stack(list(map(bca, found.values, found.replicates, skewness, levels)), 1)
    return lower, upper


def _counted(found: Estimates, pairs: Pairs, conf_level: float) -> Pivot:
    assert found.replicates is not None
    return Resampled(
        **vars(paired("normal", found, pairs)), replicates=found.replicates, pairs=pairs
    )


def _implied(found: Estimates, pairs: Pairs, conf_level: float) -> Pivot:
    gaps = _counted(found, pairs, conf_level)
    spreads = pivot_from_limits(gaps.values, gaps.limits(conf_level), conf_level).spreads
    return Pivot(gaps.values, gaps.std_errors, gaps.df, gaps.bounds, spreads)


PERCENTILE = Recipe("percentile", "bootstrap percentile intervals", ("Efron 1981",), _percentile)
BCA = Recipe("bca", "bias-corrected and accelerated bootstrap intervals", ("Efron 1987",), _bca)
EXPANDED_BCA = Recipe(
    "expanded BCa",
    "BCa bootstrap intervals, expanded for small samples",
    ("Efron 1987", "Hesterberg 2015"),
    _expanded_bca,
)
PERCENTILE_TEST = Recipe(
    "percentile", "the bootstrap percentiles of their differences", ("Efron 1981",), _counted
)
IMPLIED_TEST = Recipe(
    "percentile",
    "the bootstrap percentile intervals of their differences, and the tests that they imply",
    ("Efron 1981",),
    _implied,
)
