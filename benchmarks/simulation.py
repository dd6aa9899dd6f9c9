"""Simulated studies whose truth is known.

A score is a rising function of a standard normal variable, one function for each class. So every
population, real data too, goes with every design, and models and clusters correlate through that
variable.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

_GRID = np.linspace(-8, 8, 200_001)
_UNDERSAMPLING = 5


@dataclass(frozen=True)
class Model:
    """Each class's score, as a function of a standard normal variable."""

    negative: Callable
    positive: Callable

    def scores(self, latent, labels):
        return np.where(labels, self.positive(latent), self.negative(latent))

    def then(self, function):
        """The same model, with its scores graded or clipped."""
        return Model(lambda z: function(self.negative(z)), lambda z: function(self.positive(z)))

    @cached_property
    def corners(self):
        """The true ROC curve: falling thresholds, and their false- and true-positive rates."""
        mass = np.exp(-(_GRID**2) / 2)
        scores = np.concatenate([self.negative(_GRID), self.positive(_GRID)])
        levels, steps = np.unique(-scores, return_inverse=True)
        sums = (np.bincount(step, mass, levels.size).cumsum() for step in np.split(steps, 2))
        return np.append(np.inf, -levels), *(np.append(0, total / total[-1]) for total in sums)

    def rates(self, thresholds):
        """The true false- and true-positive rates of calling scores at or above each positive."""
        levels, fpr, tpr = self.corners
        places = np.searchsorted(-levels, -thresholds, "right") - 1
        return fpr[places], tpr[places]

    def best_threshold(self):
        levels, fpr, tpr = self.corners
        return float(levels[np.argmax(tpr - fpr)])

    def roc_auc(self):
        _, fpr, tpr = self.corners
        return float(np.diff(fpr) @ _middles(tpr))

    def pr_auc(self, prevalence):
        """On a fine grid, which also runs along the steps that ties make."""
        _, fpr, tpr = self.corners
        fine = np.linspace(0, 2, 400_001)
        fpr, tpr = (np.interp(fine, fpr + tpr, rate) for rate in (fpr, tpr))
        true, false = _middles(tpr) * prevalence, _middles(fpr) * (1 - prevalence)
        return float(np.diff(tpr) @ (true / (true + false)))


def _middles(values):
    return (values[1:] + values[:-1]) / 2


@dataclass(frozen=True)
class Population:
    """A model, and a worse rival whose latent variable correlates with its own."""

    model: Model
    rival: Model
    correlation: float = 0.5


@dataclass(frozen=True)
class Design:
    name: str
    positives: int
    negatives: int
    #: Whether the class counts are fixed, and not only expected.
    fixed: bool = False
    clusters: int = 0
    #: Whether all of a cluster's rows have one label, as a patient's do.
    pure: bool = False
    #: Whether the clusters' sizes run from about 1 row to twice the mean.
    uneven: bool = False
    #: The share of the latent variance that a cluster's rows of one class have in common.
    shared: float = 0.5
    #: "lognormal" weights that ignore the label, or negatives "undersampled" to a fifth.
    weights: str = ""
    #: The prevalence that precision is restated for.
    restated: float | None = None

    @property
    def size(self):
        return self.positives + self.negatives

    @property
    def negative_weight(self):
        return _UNDERSAMPLING if self.weights == "undersampled" else 1

    @property
    def prevalence(self):
        """In the population."""
        negatives = self.negatives * self.negative_weight
        return self.restated or self.positives / (self.positives + negatives)

    @property
    def units(self):
        """Each row's cluster, or its own number."""
        rows = np.arange(self.size)
        if self.uneven:
            return (np.sqrt(rows / self.size) * self.clusters).astype(int)
        return rows % (self.clusters or self.size)


class Samples(NamedTuple):
    """Data sets of one design. Labels and weights are (data sets, rows)."""

    design: Design
    labels: np.ndarray
    weights: np.ndarray
    #: (models, data sets, rows).
    scores: np.ndarray

    def part(self, start, stop):
        some = slice(start, stop)
        return Samples(self.design, self.labels[some], self.weights[some], self.scores[:, some])


def draw(rng, design, models, correlation, count):
    labels = np.array([_draw_labels(rng, design) for _ in range(count)])

    def noise(width):
        common, own = rng.normal(size=(count, width)), rng.normal(size=(len(models), count, width))
        return correlation**0.5 * common + (1 - correlation) ** 0.5 * own

    latent = noise(design.size)
    if design.clusters:
        places = (2 * design.units + labels)[None]
        of_clusters = np.take_along_axis(noise(2 * design.clusters), places, axis=2)
        latent = (1 - design.shared) ** 0.5 * latent + design.shared**0.5 * of_clusters
    weights = np.where(labels, 1.0, design.negative_weight)
    if design.weights == "lognormal":
        weights = rng.lognormal(0, 0.7, labels.shape)
    scores = [model.scores(z, labels) for model, z in zip(models, latent, strict=True)]
    return Samples(design, labels, weights, np.array(scores))


def _draw_labels(rng, design):
    """Each class has at least two units, which an interval needs."""
    units = design.units
    if design.fixed:
        return units < (units.max() + 1) * design.positives // design.size
    while True:
        chances = rng.random(design.size)
        labels = (chances[units] if design.pure else chances) < design.positives / design.size
        if all(rows.any() and np.ptp(units[rows]) for rows in (labels, ~labels)):
            return labels
