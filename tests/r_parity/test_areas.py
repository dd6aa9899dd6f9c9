"""The areas and covariances of several models against pROC, PRROC and precrec."""

from r_parity.support import close_to, complete_rows, for_each_case, quietly

import rocwise as rw

# Against 40-digit arithmetic, PRROC's own areas are up to 2e-13 off here, however small they are.
PRROC_ERROR = 1e-12
# precrec joins 1,000 points of recall by straight lines, where the curve is not straight.
PRECREC_GRID_ERROR = 4e-5


@for_each_case("areas")
def test_delong_areas_and_covariance(case):
    result = quietly(rw.auc_delong, "labels", ["a", "b"], data=complete_rows(case["sample"]))
    expected = case["expected"]
    assert result.observed["estimate"].to_list() == close_to(expected["roc_auc"])
    # A covariance is a sum of terms of both signs, each as large as those of the variances.
    error = 1e-15 * max(expected["cov"])
    assert result.cov.ravel().tolist() == close_to(expected["cov"], absolute=error)


@for_each_case("areas")
def test_observed_areas_of_the_bootstrap(case):
    data = complete_rows(case["sample"])
    observed = quietly(rw.auc_boot, "labels", ["a", "b"], data=data, boot_n=2, seed=1).observed
    roc_auc, pr_auc = (
        observed.filter(metric=metric)["estimate"].to_list() for metric in ("roc_auc", "pr_auc")
    )
    expected = case["expected"]
    assert roc_auc == close_to(expected["roc_auc"])
    assert pr_auc == close_to(expected["prroc"], absolute=PRROC_ERROR)
    assert pr_auc == close_to(expected["precrec"], absolute=PRECREC_GRID_ERROR)
