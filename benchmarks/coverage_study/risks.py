"""Populations of predicted risks, and the true value of each metric in them."""

from functools import cache

import numpy as np
from scipy import special
from simulation import Model

from coverage_study.populations import SETS

_GRID = np.linspace(-6, 6, 12_001)
_MASS = np.exp(-(_GRID**2) / 2) / np.exp(-(_GRID**2) / 2).sum()
_LABELS = np.repeat([0.0, 1.0], _GRID.size)
#: What is added to the calibrated logits, and their factor: right, too extreme, and too high.
DISTORTIONS = (0.0, 1.0), (0.0, 1.6), (0.8, 0.7)


def _rows(model, prevalence):
    """The whole population's scores, and their weights."""
    scores = np.concatenate([model.negative(_GRID), model.positive(_GRID)])
    return scores, np.concatenate([_MASS * (1 - prevalence), _MASS * prevalence])


def _regress(predictors, offset, weights):
    """The population's logistic regression."""
    coefficients = np.zeros(len(predictors))
    for _ in range(100):
        fitted = special.expit(coefficients @ predictors + offset)
        information = (predictors * weights * fitted * (1 - fitted)) @ predictors.T
        step = np.linalg.solve(information, predictors @ (weights * (_LABELS - fitted)))
        coefficients += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            return coefficients
    raise RuntimeError("The population's regression did not converge.")


def as_risks(model, prevalence, shift=0.0, factor=1.0):
    """A logistic regression on the score, distorted, and kept from rounding to 0 or 1."""
    scores, weights = _rows(model, prevalence)
    mean = weights @ scores
    spread = np.sqrt(weights @ (scores - mean) ** 2)
    a, b = _regress(np.array([np.ones(scores.size), (scores - mean) / spread]), 0.0, weights)
    b = max(b, 0.1)  # Even a useless model gives risks that differ.
    centre = special.logit(prevalence)

    def risk(score):
        logit = centre + shift + factor * (a + b * (score - mean) / spread - centre)
        return special.expit(logit.clip(-30, 30))

    return Model(lambda z: risk(model.negative(z)), lambda z: risk(model.positive(z)))


@cache
def risk_models(population_set, name, prevalence):
    """A population's model and its rival. They take the distortions in turn."""
    populations = SETS[population_set]()
    population, place = populations[name], list(populations).index(name)
    return [
        as_risks(model, prevalence, *DISTORTIONS[turn % len(DISTORTIONS)])
        for model, turn in ((population.model, place), (population.rival, place + place // 3))
    ]


def of_probabilities(model, prevalence):
    risks, weights = _rows(model, prevalence)
    logits, ones = special.logit(risks), np.ones(risks.size)
    return {
        "brier": weights @ (risks - _LABELS) ** 2,
        "log_loss": -weights @ np.log(np.where(_LABELS, risks, 1 - risks)),
        "oe_ratio": prevalence / (weights @ risks),
        "calibration_intercept": _regress(ones[None], logits, weights)[0],
        "calibration_slope": _regress(np.array([ones, logits]), 0.0, weights)[1],
        "discrimination_slope": _MASS @ (model.positive(_GRID) - model.negative(_GRID)),
    }


def rates_at(model, prevalence, threshold=None, sensitivity=None, specificity=None, flagged=None):
    """The false- and true-positive rates at a threshold, or at the one that meets a requirement."""
    if threshold is not None:
        return model.rates(threshold)
    _, fpr, tpr = model.corners
    if sensitivity:
        place = np.searchsorted(fpr, fpr[np.searchsorted(tpr, sensitivity)], "right") - 1
    elif specificity:
        place = np.searchsorted(tpr, tpr[np.searchsorted(fpr, 1 - specificity, "right") - 1])
    else:
        place = np.searchsorted(fpr + prevalence * (tpr - fpr), flagged, "right") - 1
    return fpr[place], tpr[place]


def at_cutoff(model, prevalence, **rule):
    fpr, tpr = rates_at(model, prevalence, **rule)
    tp, fn = tpr * prevalence, (1 - tpr) * prevalence
    fp, tn = fpr * (1 - prevalence), (1 - fpr) * (1 - prevalence)
    with np.errstate(divide="ignore", invalid="ignore"):
        truths = {
            "sensitivity": tpr,
            "specificity": 1 - fpr,
            "ppv": tp / (tp + fp),
            "npv": tn / (tn + fn),
            "accuracy": tp + tn,
            "balanced_accuracy": (1 + tpr - fpr) / 2,
            "youden_j": tpr - fpr,
            "f1": 2 * tp / (2 * tp + fp + fn),
            "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
            "lr_pos": tpr / fpr,
            "lr_neg": (1 - tpr) / (1 - fpr),
        }
    if risk := rule.get("threshold"):
        truths["net_benefit"] = tp - fp * risk / (1 - risk)
    # A requirement settles its own measure.
    return {name: truth for name, truth in truths.items() if name not in rule}
