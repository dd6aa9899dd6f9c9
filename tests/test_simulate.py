"""Simulated test sets."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import rocwise as rw


def test_each_test_set_has_its_positives_then_its_negatives():
    sim = rw.create_sim_samples(2, 2, 3, "perf")
    assert sim.to_dict(as_series=False) == {
        "dataset": [1] * 5 + [2] * 5,
        "label": [1, 1, 0, 0, 0] * 2,
        "perf": [1.0, 1.0, 0.0, 0.0, 0.0] * 2,
    }


@pytest.mark.parametrize(
    ("arguments", "models"),
    [
        ((), ["random"]),
        (("all",), ["random", "poor_er", "good_er", "excel", "perf"]),
        ((["good_er", "poor_er"],), ["good_er", "poor_er"]),
        ((("random", "excel", "random"),), ["random", "excel", "random_2"]),
    ],
)
def test_one_column_a_model_in_the_order_given(arguments, models):
    assert rw.create_sim_samples(1, 3, 3, *arguments).columns == ["dataset", "label", *models]


# These distributions fit 400,000 draws a class from precrec 0.14.5.
@pytest.mark.parametrize(
    ("kind", "positives", "negatives", "area"),
    [
        ("random", stats.norm(0), stats.norm(0), 0.5),
        ("poor_er", stats.beta(4, 1), stats.beta(1, 1), 0.8),
        ("good_er", stats.beta(1, 1), stats.beta(1, 4), 0.8),
        ("excel", stats.norm(3), stats.norm(0), 0.983),
    ],
)
def test_scores_follow_precrecs_distributions(kind, positives, negatives, area):
    sim = rw.create_sim_samples(4, 3000, 5000, kind, seed=1)
    for label, distribution in [(1, positives), (0, negatives)]:
        assert stats.kstest(sim.filter(label=label)[kind], distribution.cdf).pvalue > 0.001
    # Three standard errors of the least certain area.
    assert roc_auc_score(sim["label"], sim[kind]) == pytest.approx(area, abs=0.01)


def test_test_sets_and_repeated_kinds_are_drawn_afresh():
    scores = rw.create_sim_samples(3, 5, 5, ["random", "random"], seed=1).drop("dataset", "label")
    assert np.unique(scores.to_numpy()).size == 60


@pytest.mark.parametrize("seed", [0, -1, 2**64 - 1])
def test_a_seed_fixes_the_scores(seed):
    first = rw.create_sim_samples(1, 5, 5, seed=seed)
    assert first.equals(rw.create_sim_samples(1, 5, 5, seed=seed))
    assert not first.equals(rw.create_sim_samples(1, 5, 5, seed=7))


def test_without_a_seed_the_scores_vary():
    assert not rw.create_sim_samples(1, 5, 5).equals(rw.create_sim_samples(1, 5, 5))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((0, 5, 5), ValueError, "`n_repeat` is 0"),
        ((1, -5, 5), ValueError, "`n_positive` is -5"),
        ((1, 5, 2.5), TypeError, "`n_negative` is 2.5"),
        ((10**6, 10**6, 10**6), ValueError, "2,000,000,000,000 rows"),
        ((1, 5, 5, "good"), ValueError, "`kinds` is 'good'.*'good_er'.*'all'"),
        ((1, 5, 5, ["perf", "good"]), ValueError, "`kinds` is 'good'"),
        ((1, 5, 5, []), ValueError, "`kinds` is empty"),
        ((1, 5, 5, 3), TypeError, "`kinds` is 3"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        rw.create_sim_samples(*arguments)
