"""The recipes that go by a standard error: an estimate or a difference, plus or minus so many."""

from dataclasses import replace
from functools import cache, partial
from typing import Literal

import numpy as np

from rocwise._arrays import Floats, Limits, quietly
from rocwise._inference.distributions import t_value, z_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.moments import Covariances, Moments, sandwich_df, small_sample_factor
from rocwise._inference.runs import runs_of
from rocwise._inference.source import Summed
from rocwise._intervals import formulas
from rocwise._intervals.pivots import NORMAL, Pivot, denoised
from rocwise._intervals.recipe import Recipe, bounded

#: Where the degrees of freedom come from.
Df = Literal["normal", "clusters", "classes", "sandwich", "runs"]
_SOURCES: dict[Df, tuple[str, tuple[str, ...]]] = {
    "normal": ("", ()),
    "clusters": (", on one degree of freedom fewer than the clusters", ()),
    "classes": (", on Satterthwaite's degrees of freedom", ("Satterthwaite 1946",)),
    "sandwich": (", on the degrees of freedom of the sandwich variance", ("Pan and Wall 2002",)),
    "runs": (", with cases and runs both random", ("Obuchowski and Rockette 1995", "Hillis 2007")),
}
RUNS = "Obuchowski-Rockette"
_DELONG, _CLUSTERED = ("DeLong, DeLong and Clarke-Pearson 1988",), ("Obuchowski 1997",)


def _df(found: Estimates, source: Df) -> Floats:
    if source == "sandwich":
        squares, _, fourths = found.source.powers
        return np.fmin(sandwich_df(squares, fourths, found.sizes.n_units), found.class_df)
    return NORMAL if source == "normal" else found.class_df if source == "classes" else found.df


def _student(scale: str, source: Df, found: Estimates, conf_level: float) -> Limits:
    half_widths = t_value(conf_level, _df(found, source)) * found.std_errors
    if not scale:
        return bounded(found, formulas.wald(found.values, half_widths, found.metric.bounds))
    limits = formulas.transformed(found.values, half_widths, found.metric.bounds)
    lower, upper = np.where(found.without_spread, found.values, limits)
    return bounded(found, (lower, upper))


@quietly
def paired(source: Df, found: Estimates, pairs: Pairs, conf_level: float = 0.0) -> Pivot:
    a, b = pairs
    if runs := runs_of(found):
        variances, df, _ = runs.of_differences(pairs)
    else:
        variances = found.covariances.of_differences[:, a, b] if a.size else found.values[:, a]
        df = np.broadcast_to(_df(found, source), found.values.shape)
        df = np.minimum(df[:, a], df[:, b])
    gaps = found.values[:, a] - found.values[:, b]
    values, errors = denoised(gaps, np.sqrt(np.maximum(variances, 0.0)))
    errors[np.isnan(found.std_errors[:, a] + found.std_errors[:, b])] = np.nan
    return Pivot(values, errors, df, (-found.span, found.span))


@cache
def student(scale: str, source: Df) -> tuple[Recipe, Recipe]:
    """For estimates, on a scale or on their own; and for differences."""
    (df, citations), on = _SOURCES[source], f" on the {scale} scale" if scale else ""
    name, kind, test = "t", "Student t", "a paired t test"
    if source == "normal":
        name, kind, test = "wald", "Wald", "a Wald test"
    elif source == "runs":
        name, kind, test = RUNS, RUNS, f"the {RUNS} test"
    scaled = f"{RUNS} ({scale})" if source == "runs" else scale
    limits = partial(_student, scale, source)
    return (
        Recipe(scaled if scale else name, f"{kind} intervals{on}{df}", citations, limits),
        Recipe(name, test + df, citations, partial(paired, source)),
    )


_WALD, _WALD_TEST = (recipe.make for recipe in student("", "normal"))
DELONG = Recipe("DeLong", "DeLong intervals", _DELONG, _WALD)
DELONG_TEST = Recipe("DeLong", "DeLong's test", _DELONG, _WALD_TEST)
OBUCHOWSKI = Recipe("Obuchowski", "Obuchowski's intervals", _CLUSTERED, _WALD)
OBUCHOWSKI_TEST = Recipe("Obuchowski", "Obuchowski's test", _CLUSTERED, _WALD_TEST)


def with_obuchowskis_variance(found: Estimates) -> Estimates:
    """Each class's own term grows by g / (g - 1) for its g clusters, and not by that of all."""
    moments, sizes = found.source.moments, found.sizes
    factors = small_sample_factor(sizes.classes.units) / small_sample_factor(sizes.n_units)
    total = moments.covariances
    for own, excess in zip(moments.of_classes, factors.T[..., None, None] ** 2 - 1, strict=True):
        total += Covariances(excess * own.matrix, excess * own.of_differences)
    return replace(found, source=Summed(Moments(total, moments.by_class)))


def _score(found: Estimates, conf_level: float) -> Limits:
    """All t for which (A - t)^2 is at most the squared half-width times t (1 - t) / (A (1 - A))."""
    areas, half_widths = found.values, t_value(conf_level, found.class_df) * found.std_errors
    return bounded(found, formulas.wilson(areas, half_widths**2 / (areas * (1 - areas))))


def _newcombe(found: Estimates, conf_level: float) -> Limits:
    """From Hanley and McNeil's model of the variance, made symmetric."""
    areas, (n, m) = found.values, found.sizes.classes.effective.T[..., None]

    def holds(true: Floats) -> np.ndarray:
        shared = ((m + n) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        variance = true * (1 - true) * (1 + shared) / (m * n)
        return (true - areas) ** 2 <= z_value(conf_level) ** 2 * variance

    lower, upper = formulas.boundary(holds, areas, np.array([0.0, 1.0])[:, None, None])
    return bounded(found, (lower, upper))


SCORE = Recipe(
    "score",
    "score intervals with the observed variance, on Brunner and Munzel's degrees of freedom",
    ("Schüürhuis, Konietschke and Brunner 2025", "Brunner and Munzel 2000"),
    _score,
)
NEWCOMBE = Recipe(
    "Newcombe",
    "Newcombe's score intervals, where an estimate had no spread",
    ("Newcombe 2006",),
    _newcombe,
)
