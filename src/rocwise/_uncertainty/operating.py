"""The measures of a test at one cut-off, with limits for when the cut-off was fixed beforehand."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Bools, Floats
from rocwise._options import ProportionMethod
from rocwise._sample.sample import Sample
from rocwise._uncertainty.design import by_unit, effective_units, size_of, small_sample_factor
from rocwise._uncertainty.distributions import critical_value
from rocwise._uncertainty.proportions import divide, proportion_limits, ratio_limits


class Estimate(NamedTuple):
    estimate: float
    conf_int: tuple[float, float]


def measures(tpr: Any, fpr: Any, prevalence: Any) -> dict[str, Any]:
    """For numbers or arrays. Each measure moves one way as the test gets better."""
    tpr, fpr = np.asarray(tpr, np.float64), np.asarray(fpr, np.float64)
    with np.errstate(all="ignore"):
        found, cleared = tpr * prevalence, (1 - fpr) * (1 - prevalence)
        return {
            "sensitivity": tpr,
            "specificity": 1 - fpr,
            "ppv": found / (found + fpr * (1 - prevalence)),
            "npv": cleared / (cleared + (1 - tpr) * prevalence),
            "lr_pos": tpr / fpr,
            "lr_neg": (1 - tpr) / (1 - fpr),
            "youden_j": tpr - fpr,
        }


def of_table(
    counts: Mapping[str, int], method: ProportionMethod, conf_level: float
) -> dict[str, Estimate]:
    """From a 2x2 table of independent rows."""
    tp, fp, fn, tn = counts["tp"], counts["fp"], counts["fn"], counts["tn"]
    positives, negatives = tp + fn, fp + tn
    total = positives + negatives

    def share(hits: float, of: float) -> Estimate:
        return Estimate(divide(hits, of), proportion_limits(hits, of, method, conf_level))

    def likelihood_ratio(a: float, b: float) -> Estimate:
        ratio = divide(a * negatives, b * positives)
        variance = divide(positives - a, a * positives) + divide(negatives - b, b * negatives)
        return Estimate(ratio, ratio_limits(ratio, variance, conf_level))

    odds = divide(tp * tn, fp * fn)
    woolf = sum(divide(1, cell) for cell in (tp, fp, fn, tn))
    return {
        "sensitivity": share(tp, positives),
        "specificity": share(tn, negatives),
        "ppv": share(tp, tp + fp),
        "npv": share(tn, tn + fn),
        "lr_pos": likelihood_ratio(tp, fp),
        "lr_neg": likelihood_ratio(fn, tn),
        "accuracy": share(tp + tn, total),
        "diagnostic_or": Estimate(odds, ratio_limits(odds, woolf, conf_level)),
        "prevalence": share(positives, total),
        "apparent_prevalence": share(tp + fp, total),
    }


class DesignedTable:
    """The same for clustered or weighted rows, by linearisation.

    A proportion gets exact limits at its effective sample size (Korn and Graubard 1998).
    """

    def __init__(self, sample: Sample, called: Bools, conf_level: float) -> None:
        self._sample, self._called, self._conf_level = sample, called, conf_level
        self._weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        self._positive = np.arange(len(sample)) >= sample.n_negative
        size = size_of(sample)
        widening = critical_value(conf_level, size.df) / critical_value(conf_level)
        self._inflation = (widening * small_sample_factor(size.n_units)) ** 2

    def estimates(self) -> dict[str, Estimate]:
        called, positive = self._called, self._positive
        return {
            "sensitivity": self._share(called, positive),
            "specificity": self._share(~called, ~positive),
            "ppv": self._share(positive, called),
            "npv": self._share(~positive, ~called),
            "lr_pos": self._likelihood_ratio(called),
            "lr_neg": self._likelihood_ratio(~called),
        }

    def _linearised(self, hits: Bools, among: Bools) -> tuple[float, Floats]:
        weights = self._weights * among
        share = float((weights * hits).sum() / weights.sum())
        return share, weights * (hits - share) / weights.sum()

    def _variance(self, parts: Floats) -> float:
        return float(np.square(by_unit(parts[None], self._sample.clusters)).sum()) * self._inflation

    def _share(self, hits: Bools, among: Bools) -> Estimate:
        if not among.any():
            return Estimate(math.nan, (math.nan, math.nan))
        share, parts = self._linearised(hits, among)
        variance = self._variance(parts)
        if variance > 1e-20:
            effective = min(share * (1 - share) / variance, float(among.sum()))
        else:
            effective = effective_units(self._sample, among)
        limits = proportion_limits(share * effective, effective, "exact", self._conf_level)
        return Estimate(share, limits)

    def _likelihood_ratio(self, hits: Bools) -> Estimate:
        top, of_top = self._linearised(hits, self._positive)
        bottom, of_bottom = self._linearised(hits, ~self._positive)
        variance = self._variance(of_top / top - of_bottom / bottom) if top and bottom else math.inf
        ratio = divide(top, bottom)
        return Estimate(ratio, ratio_limits(ratio, variance, self._conf_level))


def at_prevalence(found: dict[str, Estimate], prevalence: float) -> dict[str, Estimate]:
    """Predictive values elsewhere. Their limits are the likelihood ratios' (Mercaldo 2007)."""

    def cleared(ratio: float) -> float:
        return (1 - prevalence) / (1 - prevalence + ratio * prevalence)

    def confirmed(ratio: float) -> float:
        return prevalence / (prevalence + divide(1 - prevalence, ratio))

    (pos, (pos_low, pos_high)), (neg, (neg_low, neg_high)) = found["lr_pos"], found["lr_neg"]
    restated = {
        "ppv": Estimate(confirmed(pos), (confirmed(pos_low), confirmed(pos_high))),
        "npv": Estimate(cleared(neg), (cleared(neg_high), cleared(neg_low))),
    }
    # An empty cell leaves a ratio without limits. The two proportions still have theirs.
    outer = measures(
        found["sensitivity"].conf_int, 1 - np.array(found["specificity"].conf_int), prevalence
    )
    for name, (estimate, (lower, upper)) in restated.items():
        if not lower < upper:
            restated[name] = Estimate(estimate, (float(outer[name][0]), float(outer[name][1])))
    return restated
