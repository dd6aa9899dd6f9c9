"""The populations that the study draws from.

The forms of the default limits were chosen while looking at populations like `tuning`. Try any new
form on those. `reporting` was fixed afterwards, and is only for the published figures: once a form
has been chosen to suit it, it is a tuning set, and a new one is needed.
"""

from functools import cache

import numpy as np
from scipy import special
from simulation import Model, Population
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier


def normal(auc, spread=1.0):
    """`spread` is the positives' standard deviation, where the negatives' is 1."""
    shift = np.hypot(1, spread) * special.ndtri(auc)
    return Model(lambda z: z, lambda z: shift + spread * z)


def exponential(auc):
    return Model(lambda z: -special.log_ndtr(-z), lambda z: -special.log_ndtr(-z) * auc / (1 - auc))


def graded(auc, cuts=(-0.5, 0.3, 1.0, 1.8)):
    """The AUC is that before grading."""
    return normal(auc).then(lambda score: np.digitize(score, cuts).astype(float))


def limited(auc, floor):
    """An assay with a detection limit. The AUC is that without it."""
    return normal(auc).then(lambda score: np.maximum(score, floor))


def mixture(shift, missed=0.0, mimics=0.0):
    """A share of positives is `missed` (scored as negatives), and of negatives `mimics` them."""
    scores = np.linspace(-9, shift + 9, 20_001)

    def quantiles(high):
        below = (1 - high) * special.ndtr(scores) + high * special.ndtr(scores - shift)
        latent = special.ndtri(below.clip(1e-300, 1 - 1e-16))
        return lambda z: np.interp(z, latent, scores)

    return Model(quantiles(mimics), quantiles(1 - missed))


def observed(labels, scores):
    """Real data as a population: rows are drawn with replacement."""

    def quantiles(values):
        return lambda z: values.take((special.ndtr(z) * values.size).astype(int), mode="clip")

    return Model(quantiles(np.sort(scores[~labels])), quantiles(np.sort(scores[labels])))


def columns(labels, scores, rival, correlation):
    return Population(observed(labels, scores), observed(labels, rival), correlation)


def out_of_fold(labels, features, rival, correlation):
    """A logistic regression's cross-validated predictions, and those of a rival classifier."""
    logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    predictions = (
        cross_val_predict(classifier, features, labels, method="predict_proba")[:, 1]
        for classifier in (logistic, rival)
    )
    return columns(labels, *predictions, correlation)


@cache
def tuning():
    cancer, diabetes = datasets.load_breast_cancer(), datasets.load_diabetes()
    return {
        "normal 0.55": Population(normal(0.55), normal(0.50), 0.9),
        "normal 0.85": Population(normal(0.85), normal(0.78)),
        "normal 0.95": Population(normal(0.95), normal(0.88)),
        "normal 0.99": Population(normal(0.99), normal(0.96)),
        "exponential 0.95": Population(exponential(0.95), exponential(0.88)),
        "narrow positives 0.7": Population(normal(0.7, 0.5), normal(0.63, 0.5), 0.8),
        "wide positives 0.85": Population(normal(0.85, 2), normal(0.78, 2), 0.8),
        "five grades 0.85": Population(graded(0.85), graded(0.78)),
        "detection limit 0.85": Population(limited(0.85, 1), limited(0.78, 1)),
        "5% of positives missed": Population(mixture(4, missed=0.05), mixture(3, missed=0.1)),
        "5% of negatives mimic": Population(mixture(3, mimics=0.05), mixture(2.5, mimics=0.1)),
        "cancer: worst concavity": Population(
            observed(cancer.target == 0, cancer.data[:, 26]), normal(0.8)
        ),
        "diabetes: BMI": columns(diabetes.target > 200, *diabetes.data.T[[2, 3]], 0.3),
    }


@cache
def reporting():
    cancer, diabetes = datasets.load_breast_cancer(), datasets.load_diabetes()
    wine, digits = datasets.load_wine(), datasets.load_digits()
    malignant, worsened = cancer.target == 0, diabetes.target > 140
    tree, cuts = DecisionTreeClassifier(max_depth=2, random_state=0), (0, 0.6, 1.2, 1.7, 2.4)
    return {
        "cancer: smoothness": columns(malignant, *cancer.data.T[[4, 19]], 0.4),
        "cancer: concavity": columns(malignant, *cancer.data.T[[6, 5]], 0.8),
        "cancer: worst perimeter": columns(malignant, *cancer.data.T[[22, 2]], 0.9),
        "diabetes: triglycerides": columns(
            worsened, diabetes.data[:, 8], -diabetes.data[:, 6], 0.3
        ),
        "wine: proline": columns(wine.target == 1, *-wine.data.T[[12, 2]], 0.2),
        "diabetes: out of fold": out_of_fold(worsened, diabetes.data, tree, 0.7),
        "odd digits: out of fold": out_of_fold(
            digits.target % 2 == 1, digits.data, GaussianNB(var_smoothing=0.01), 0.6
        ),
        "30% of positives missed": Population(mixture(2.2, 0.3), mixture(2.2, 0.45), 0.7),
        "10% of negatives mimic": Population(mixture(2.5, mimics=0.1), mixture(2, mimics=0.15)),
        "detection limit 0.75": Population(limited(0.75, 0.5), limited(0.67, 0.5)),
        "six grades 0.9": Population(graded(0.9, cuts), graded(0.84, cuts), 0.6),
        "weak 0.6": Population(normal(0.6, 1.3), normal(0.53, 1.3), 0.7),
        "near perfect 0.99": Population(normal(0.99, 1.4), normal(0.97, 1.4), 0.6),
    }


SETS = {"reporting": reporting, "tuning": tuning}
