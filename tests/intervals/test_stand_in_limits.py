"""Which recipe serves where the usual one cannot, and the digits of the formulas."""

from dataclasses import replace

import brute
import numpy as np
import polars as pl
import pytest
from intervals.by_hand import DESIGNS, close, risks
from intervals.test_means_limits import outcomes_of
from scipy import special, stats

from rocwise._intervals import formulas

PLAIN = DESIGNS["plain"]
USUAL, PERFECT = risks(PLAIN.y, 1)[0], 0.2 + 0.6 * PLAIN.y


def limits(name, scores, sample=PLAIN, **options):
    return sample.compare(name, scores, **options).estimates["lower", "upper", "interval"].rows()


@pytest.mark.parametrize(
    ("name", "interval"), [("sensitivity", "wald"), ("f1", "published"), ("roc_auc", "logit")]
)
def test_the_default_stands_in_for_limits_of_no_width(name, interval):
    perfect, usual = limits(name, [PERFECT, USUAL], interval=interval)
    own = PLAIN.estimate(name, PERFECT)
    assert perfect == (*map(close, own.limits), own.label)
    assert usual[2] == ("logit" if interval == "logit" else "wald")


def test_but_not_for_walds_limits_of_an_area():
    assert limits("roc_auc", PERFECT, interval="wald") == [(1, 1, "wald")]


def test_a_mean_without_spread_has_its_terms_limits():
    (found,) = limits("sensitivity", None, runs={"a": [PERFECT] * 2}, interval="wald")
    assert found == (close(0.025 ** (1 / 24)), 1, "MOVER")


def test_the_required_measure_allows_for_the_choice_unless_it_is_the_published_one():
    def of(interval, scores=USUAL, **options):
        options |= {"method": "auto", "sensitivity": 0.8, "interval": interval}
        return limits("sensitivity", scores, **options)[0]

    assert of("wald") == of("auto")
    assert "choice" in of("auto")[2]
    assert of("published")[2] == "exact"
    assert of("wald", None, runs={"a": risks(PLAIN.y, 2)})[2] == "Obuchowski-Rockette"


def test_what_is_published_for_means_and_at_another_prevalence():
    each, scores, _ = outcomes_of(PLAIN)
    macro = {"y": np.transpose([own.y for own in each]), "interval": "published"}
    for name in "roc_auc", "ppv":
        table = PLAIN.compare(name, {"a": scores.T}, **macro).estimates
        assert table.filter(pl.col("outcome").is_null())["interval"].item() == "wald"
    assert limits("roc_auc", USUAL, fold=np.arange(60) % 2, interval="published")[0][2] == "wald"
    restated = replace(DESIGNS["weighted"], prevalence=0.1)
    for name, recipe in ("accuracy", "wald"), ("ppv", "logit"):
        assert limits(name, USUAL, restated, interval="published")[0][2] == recipe


@pytest.mark.parametrize("level", [0.1, 0.95, 0.99999])
def test_koopmans_limits_at_the_edges(level):
    counts = [(x, 12, y, 300) for x in (0, 0.3, 5, 12) for y in (0, 0.2, 40, 300) if x or y]
    found = np.transpose(formulas.koopman_limits(*np.transpose(counts), level))
    assert found == pytest.approx(np.array([brute.koopman(*own, level) for own in counts]), 1e-6)


@pytest.mark.parametrize("level", [0.95, 1 - 1e-9])
def test_a_beta_quantile_that_is_slightly_off_is_mended(level, monkeypatch):
    hits, tail = np.array([0.0, 3, 17, 38, 40]), (1 - level) / 2
    lower, upper = stats.beta.ppf(tail, hits, 41 - hits), stats.beta.isf(tail, hits + 1, 40 - hits)
    for name in "betaincinv", "betainccinv":
        inverse = getattr(special, name)
        monkeypatch.setattr(special, name, lambda *given, f=inverse: f(*given) ** (1 + 1e-8))
    found = formulas.proportion_limits(hits, 40, "exact", level)
    assert found[0] == pytest.approx(np.nan_to_num(lower), rel=1e-12, abs=0)
    assert found[1] == pytest.approx(np.nan_to_num(upper, nan=1), rel=1e-12, abs=0)


def test_koopmans_limits_stand_in_for_those_of_an_infinite_ratio():
    assert limits("lr_pos", USUAL * PLAIN.y, interval="wald") == limits("lr_pos", USUAL * PLAIN.y)


def test_a_model_without_an_estimate_has_no_difference_on_fewer_rows():
    def picky(labels, scores):
        return scores.mean() if scores.max() < 2 else np.nan

    scores = [np.r_[5, USUAL[1:]], np.r_[np.nan, PERFECT[1:]]]
    result = PLAIN.compare(picky, scores, method="auto", missing="pairwise")
    assert result.differences["difference", "lower"].row(0) == (None, None)
