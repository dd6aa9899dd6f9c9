"""Logistic regressions, for all segments and many sets of weights at once."""

from typing import NamedTuple

import numpy as np

from rocwise._arrays import Bools, Floats, Runs, quietly

#: A fit that has a maximum converges in half as many. Without one, it never does.
_ITERATIONS = 50
#: On predictors of unit spread. Longer steps are reached by doubling, and halved if they overshoot.
_SAFE_STEP = 4.0


class Fit(NamedTuple):
    #: (..., segments, predictors). NaN where the likelihood has no maximum, as with separation.
    coefficients: Floats
    #: The inverse of the information: (..., segments, predictors, predictors).
    inverse: Floats
    #: Each row's label less its fitted probability: (..., rows).
    residuals: Floats


@quietly
def fit(
    predictors: Floats, offset: Floats | float, labels: Bools, weights: Floats, segments: Runs
) -> Fit:
    """By Newton's method. `predictors` is (predictors, rows), and `weights` is (..., rows)."""
    signs, count = np.where(labels, 1.0, -1.0), len(predictors)
    coefficients = np.zeros((*weights.shape[:-1], len(segments), count))
    information = np.empty((*coefficients.shape, count))
    taken, ceiling = np.zeros_like(coefficients), np.array(np.inf)
    for _ in range(_ITERATIONS):
        terms = (segments.spread(coefficients[..., i]) * x for i, x in enumerate(predictors))
        # The probability of the other label keeps its digits, however small it is.
        missed = 1 / (1 + np.exp(signs * sum(terms, offset)))
        residuals, variances = signs * missed, weights * missed * (1 - missed)
        for i, j in zip(*np.triu_indices(count), strict=True):
            sums = segments.sums(variances * (predictors[i] * predictors[j]))
            information[..., i, j] = information[..., j, i] = sums
        scale = information.diagonal(axis1=-2, axis2=-1).prod(axis=-1)
        regular = (np.linalg.det(information) > 1e-12 * scale)[..., None]
        inverse = np.linalg.inv(np.where(regular[..., None], information, np.eye(count)))
        gradient = np.stack([segments.sums(weights * residuals * x) for x in predictors], axis=-1)
        step = np.where(regular, (inverse @ gradient[..., None])[..., 0], 0.0)
        length = np.abs(step).max(axis=-1, keepdims=True)
        last = np.abs(taken).max(axis=-1, keepdims=True)
        overshot = ((gradient * taken).sum(axis=-1, keepdims=True) < 0) & (last > _SAFE_STEP)
        ceiling = np.where(overshot, last / 2, ceiling)
        longest = np.maximum(np.minimum(2 * last, ceiling), _SAFE_STEP)
        taken = step * np.minimum(1, longest / length)
        coefficients += taken
        if (converged := length < 1e-10).all():
            break
    return Fit(np.where(regular & converged, coefficients, np.nan), inverse, residuals)
