"""Studies whose rows were sampled by score, by class, or more than once."""

import numpy as np
import pytest
from scipy.special import ndtr

import rocwise as rw

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")
RNG = np.random.default_rng(0)
Y = np.arange(200) % 2
RISKS = ndtr(RNG.normal(size=200) + 2 * Y - 1)


def test_limits_allow_for_heavy_positives_that_the_sample_lacks():
    """Labels are sampled at 100%, 20% and 1% by band of score."""
    rng, rows = np.random.default_rng(1), []
    for number in range(200):
        y = rng.random(30_000) < 0.02
        scores = rng.normal(size=y.size) + 2.5 * y
        chance = np.select([scores > 2.3, scores > 1.1], [1, 0.2], 0.01)
        kept = rng.random(y.size) < chance
        rows.append([y[kept], scores[kept], 1 / chance[kept], np.full(kept.sum(), number)])
    y, scores, weights, number = np.hstack(rows)
    truths = {"roc_auc": ndtr(2.5 / 2**0.5), "sensitivity": ndtr(1)}
    result = rw.compare(y, scores, weights=weights, by=number, metrics=truths, threshold=1.5)
    for metric, truth in truths.items():
        found = result.estimates.drop_nulls("group").filter(metric=metric)
        assert ((found["lower"] < truth) & (found["upper"] > truth)).mean() >= 0.91
    assert "heavily weighted rows are positives" in " ".join(str(result).split())


def test_weights_that_follow_the_class_leave_the_limits_of_an_auc_alone():
    plain, weighted = (
        rw.compare(Y, RISKS, metrics="roc_auc", weights=own)
        .estimates.select("lower", "upper")
        .row(0)
        for own in (None, np.where(Y, 1, 100))
    )
    assert weighted == pytest.approx(plain)


def test_calibration_is_never_restated_within_groups():
    y, risks = np.r_[np.arange(100) < 10, np.arange(100) < 60], np.repeat([0.1, 0.6], 100)
    result = rw.compare(y, risks, metrics=["oe_ratio", "brier"], by=risks)
    assert result.estimates.filter(metric="oe_ratio")["estimate"].to_list() == pytest.approx(
        [1] * 3
    )
    assert "Restate" not in str(result)
    for metric in "oe_ratio", "calibration_intercept", "calibration_slope", "brier", "log_loss":
        with pytest.raises(ValueError, match="give every subgroup of `by` the same risk"):
            rw.compare(y, risks, metrics=metric, by=risks, prevalence=0.2)
    restated = rw.compare(Y, RISKS, metrics="pr_auc", by=np.arange(200) // 100, prevalence=0.2)
    with pytest.raises(ValueError, match="the same risk"):
        restated.curves("calibration", by_group=True)


def test_repeated_folds_need_the_cases():
    data = {"y": np.tile(Y, 3), "s": np.tile(RISKS, 3), "case": np.tile(np.arange(200), 3)}
    data |= {"repeat": np.arange(3).repeat(200), "fold": data["case"] // 50}
    options = {"data": data, "metrics": "roc_auc"}
    with pytest.raises(ValueError, match="Give `id`"):
        rw.compare("y", "s", fold=["repeat", "fold"], **options)
    known = rw.compare("y", "s", fold=["repeat", "fold"], id="case", **options)
    assert "hold 200 different cases" in str(known)
    assert (
        "taken to hold 600 different cases" in rw.compare("y", "s", fold="fold", **options).methods
    )


def test_a_case_control_study_says_nothing_that_needs_a_prevalence():
    found = rw.cutoffs(Y, RISKS, threshold=[0.3, 0.7], case_control=True)
    assert not {"ppv", "npv"} & set(found.estimates["measure"])
    assert "risk" not in found.zones.columns
    compared = rw.compare(Y, RISKS, cutoffs=True, case_control=True, boot_n=64)
    assert compared.estimates["metric"].to_list() == ["roc_auc"]
    assert "PPV" not in str(found) + str(compared)
    for kind in "pr", "calibration", "decision":
        for ask in compared.curves, compared.plot:
            with pytest.raises(ValueError, match="Give the `prevalence`"):
                ask(kind)
    for options in {"metrics": "ppv", "threshold": 0.5}, {"metrics": "brier"}, {"flagged": 0.1}:
        with pytest.raises(ValueError, match="Give the `prevalence`"):
            rw.compare(Y, RISKS, case_control=True, **options)


def test_restated_measures_say_so_in_their_titles():
    options = {"case_control": True, "prevalence": 0.05}
    found = rw.cutoffs(Y, RISKS, threshold=[0.3, 0.7], **options)
    compared = rw.compare(Y, [RISKS, RISKS**2], metrics=["ppv", "npv"], threshold=0.5, **options)
    for result in found, compared:
        cells = [
            x for own in result._document().tables for row in (own.header, *own.rows) for x in row
        ]
        titles = {cell for cell in cells if cell.startswith(("PPV", "NPV", "Risk"))}
        assert len(titles) >= 2
        assert all(title.endswith(" at 5% prevalence") for title in titles)
