"""Regressions of the labels on the logit of the risks: an intercept, a slope and a curve."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, NoReturn, Self

import numpy as np

from rocwise._arrays import Floats, quietly
from rocwise._inference.metric import Kind, Metric, row_factors
from rocwise._inference.moments import adjust, centre, sandwich_df
from rocwise._inference.resamples import Resamples
from rocwise._messages import InputError, arg, listing
from rocwise._metrics import logistic
from rocwise._study.study import Study

#: Harrell's quantiles for the knots of a restricted cubic spline, and none for a straight line.
_KNOTS: tuple[list[float], ...] = [0.05, 0.35, 0.65, 0.95], [0.1, 0.5, 0.9], []
_CURVE_POINTS = 101
RISK_CURVES = "calibration", "decision"


def _logits(study: Study, model: int) -> tuple[Floats, Floats]:
    """Also gives the rows' weights. A right 0 or 1 has none, as it adds nothing to a likelihood."""
    score = study.scores[model]
    risks = score.probabilities("Calibration")
    certain = (risks == 0) | (risks == 1)
    if n_wrong := np.count_nonzero(certain & (risks != study.labels)):
        raise InputError(
            f"Calibration is fitted on the logit of the risks, and {score.name!r} gives "
            f"{n_wrong:,} of the rows a wrong risk of exactly 0 or 1, whose logit is infinite. "
            "Clip the scores, say to 0.001 and 0.999."
        )
    risks = np.where(certain, 0.5, risks)
    return np.log(risks) - np.log1p(-risks), study.weighted(1.0 - certain)


def of_risks(metric: Metric) -> bool:
    """Whether it judges the risks' own values, which restating a subgroup would make wrong."""
    return metric.curve in RISK_CURVES


def refuse_restated_groups(what: str) -> NoReturn:
    raise InputError(
        f"{arg.prevalence} would give every subgroup of {arg.by} the same risk, and so make right "
        f"risks look wrong in {what}. Leave out one of the two; or, if the classes were sampled at "
        f"different rates, give {arg.weights}."
    )


@dataclass(frozen=True)
class Calibration(Metric):
    """The last coefficient of a regression, with the sandwich variance."""

    kind = Kind.COEFFICIENT
    better = None
    bounds = -np.inf, np.inf
    uses_prevalence = True
    curve = "calibration"
    prevalence: float | None = None

    @abstractmethod
    def regression(self, logits: Floats, study: Study) -> tuple[Floats, Floats | float, Floats]:
        """The predictors, the offset, and each segment's scale and shift of the coefficient."""

    def _fitted(
        self, study: Study, model: int, counts: Floats | float = 1.0
    ) -> tuple[Floats, logistic.Fit, Floats]:
        logits, weights = _logits(study, model)
        predictors, offset, (scale, shift) = self.regression(logits, study)
        weights = weights * counts * row_factors(study, self.prevalence, counts)
        fit = logistic.fit(predictors, offset, study.labels, weights, study.segments)
        return (
            fit.coefficients[..., -1] * scale + shift,
            fit,
            predictors * study.segments.spread(scale),
        )

    def values(self, study: Study) -> Floats:
        return np.array(study.for_each_model(quietly(lambda m: self._fitted(study, m)[0]))).T

    def influence(self, study: Study, model: int, out: Floats) -> None:
        _, fit, predictors = self._fitted(study, model)
        out[:] = (study.segments.spread(fit.inverse[:, -1].T) * predictors).sum(axis=0)
        self.finish_derivatives(out, fit, study, model)

    def finish_derivatives(self, out: Floats, fit: logistic.Fit, study: Study, model: int) -> None:
        """From the inverse information times each row's predictors."""
        out *= fit.residuals * row_factors(study, self.prevalence) * (_logits(study, model)[1] > 0)
        if self.prevalence:  # A row's weight is then at the cost of the others of its class.
            means = study.classes.sums(study.weighted(out)) / study.sizes.classes.weight.ravel()
            study.classes.update(out, np.subtract, means)

    def replicates(self, family: Sequence[Self], study: Study, resamples: Resamples) -> Floats:
        return resamples.reweighted(study, partial(self._refitted, study))[None]

    @quietly
    def _refitted(self, study: Study, counts: Floats) -> Floats:
        by_model = [self._fitted(study, model, counts)[0] for model in range(len(study.scores))]
        return np.array(by_model).transpose(2, 0, 1)

    def cautions(self, values: Floats, names: Sequence[str]) -> list[str]:
        failed = [name for name, value in zip(names, values, strict=True) if np.isnan(value)]
        if not failed:
            return []
        return [
            f"The {self.title.lower()} of {listing(failed)} cannot be estimated: the risks "
            "separate the classes completely, or are all the same. It needs more rows."
        ]


class CalibrationIntercept(Calibration):
    name, title = "calibration_intercept", "Calibration intercept"
    definition = "the calibration intercept (with the slope fixed at 1)"

    def regression(self, logits: Floats, study: Study) -> tuple[Floats, Floats | float, Floats]:
        means = study.segments.sums(logits) / study.segments.lengths
        offset = logits - study.segments.spread(means)
        return np.ones((1, len(study))), offset, np.array([np.ones_like(means), -means])


class CalibrationSlope(Calibration):
    name, title, definition = "calibration_slope", "Calibration slope", "the calibration slope"

    def regression(self, logits: Floats, study: Study) -> tuple[Floats, Floats | float, Floats]:
        runs = study.segments
        centred = logits - runs.spread(runs.sums(logits) / runs.lengths)
        scale = (runs.sums(centred * centred) / runs.lengths) ** -0.5
        # Equal risks leave only rounding errors, which must not pass for a predictor.
        standard = centred * runs.spread(np.where(scale < 1e12, scale, 0.0))
        return (
            np.array([np.ones(len(study)), standard]),
            0.0,
            np.array([scale, np.zeros_like(scale)]),
        )


class CalibrationCurve(NamedTuple):
    predicted: Floats
    #: Of the observed risk.
    logits: Floats
    std_errors: Floats
    df: Floats


@quietly
def calibration_curve(
    study: Study, model: int, prevalence: float | None, stratified: bool
) -> CalibrationCurve:
    """A restricted cubic spline of the logit, with fewer knots where the rows cannot bear four."""
    from scipy.special import expit

    metric, (logits, weights) = CalibrationSlope(prevalence), _logits(study, model)
    used = logits[weights > 0]
    for shares in _KNOTS if used.size else ():
        knots = np.quantile(used, shares)
        basis = _spline(logits, knots)
        means, spreads = basis.mean(axis=1, keepdims=True), basis.std(axis=1, keepdims=True)
        predictors = np.vstack([np.ones(len(study)), (basis - means) / spreads])
        fit = logistic.fit(
            predictors, 0.0, study.labels, weights * row_factors(study, prevalence), study.segments
        )
        if not np.isnan(fit.coefficients).any():
            break
    else:
        raise InputError(
            f"No calibration curve can be fitted for {study.names[model]!r}: its risks separate "
            "the classes completely, or are all the same. It needs more rows."
        )
    influence = fit.inverse[0] @ predictors
    for line in influence:
        metric.finish_derivatives(line, fit, study, model)
    influence = study.weighted(influence)
    if stratified:
        centre(influence, study, study.sizes, study.classes.sums(influence))
    adjust(influence, study, study.sizes, stratified)
    deviations = study.by_unit(influence)

    # Evenly spaced risks, and evenly spaced logits for the detail near 0 and 1.
    low, high = used.min(), used.max()
    risks = np.union1d(
        np.linspace(expit(low), expit(high), _CURVE_POINTS),
        expit(np.linspace(low, high, _CURVE_POINTS)),
    )
    at = np.vstack(
        [np.ones(risks.size), (_spline(np.log(risks / (1 - risks)), knots) - means) / spreads]
    )
    fitted, (variances, fourths) = fit.coefficients[0] @ at, _sums_of_powers(deviations, at)
    df = sandwich_df(variances, fourths, study.sizes.n_units.ravel())
    return CalibrationCurve(risks, fitted, np.sqrt(variances), df)


def _sums_of_powers(deviations: Floats, at: Floats) -> tuple[Floats, Floats]:
    """Of the second and fourth powers of `at.T @ deviations`, which is too large to form."""
    first, second = np.triu_indices(len(at))
    products = deviations[first] * deviations[second]
    factors = at[first] * at[second] * np.where(first == second, 1, 2)[:, None]
    return products.sum(axis=1) @ factors, ((products @ products.T @ factors) * factors).sum(axis=0)


def _spline(x: Floats, knots: Floats) -> Floats:
    """The predictors of a cubic spline that is straight beyond its outer knots."""
    if not knots.size:
        return x[None]
    cubes = np.maximum(x - knots[:, None], 0) ** 3
    shares = ((knots[-1] - knots[:-2]) / (knots[-1] - knots[-2]))[:, None]
    return np.vstack([x, cubes[:-2] - shares * cubes[-2] + (shares - 1) * cubes[-1]])
