"""A seed gives the replicates that it gave in version 0.1.0, whatever the design."""

import numpy as np
import pytest

import rocwise as rw

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")

ROWS = np.arange(60)
Y = (ROWS * 7 % 5 < 2).astype(int)
SCORES = ROWS * 37 % 23 + 6 * Y
SITE = np.where(ROWS * 11 % 7 < 3, "north", "south")
WEIGHTS = 1 + ROWS * 5 % 9 / 4
DESIGNS = {
    "subgroups": {"by": SITE},
    "folds": {"fold": ROWS % 3},
    "mixed clusters": {"cluster": ROWS // 3},
    "pure clusters": {"cluster": ROWS // 6 * 2 + Y},
    "weights": {"weights": WEIGHTS},
    "everything": {"by": SITE, "fold": ROWS % 2, "cluster": ROWS // 3, "weights": WEIGHTS},
}
#: The ROC and PR areas overall, and then in each subgroup.
LAST_REPLICATES = {
    "subgroups": [
        0.3975694444,
        0.4793201628,
        0.7679738562,
        0.7123502993,
        0.449122807,
        0.5306472494,
    ],
    "folds": [0.4498996374, 0.4631126816],
    "mixed clusters": [0.4675925926, 0.5233391909],
    "pure clusters": [0.5013888889, 0.5030617989],
    "weights": [0.3866259146, 0.4628001449],
    "everything": [
        0.4608278698,
        0.473017763,
        0.5448422847,
        0.3946871452,
        0.4420145588,
        0.3991544753,
    ],
}
STANDARD_ERRORS = {
    "subgroups": [
        0.0820787706,
        0.0837156039,
        0.1173399825,
        0.1396634206,
        0.1009811063,
        0.0997490125,
    ],
    "folds": [0.0833849509, 0.0831753959, 0.1479872128, 0.1614034202, 0.1481010628],
    "mixed clusters": [0.0730877059, 0.0809416764],
    "pure clusters": [0.0478100504, 0.0993968636],
    "weights": [0.0816009644, 0.0861472694],
}
OPTIMISM = {
    "subgroups": [0.0600036372, 0.0706693544, 0.0173435239],
    "mixed clusters": [0.0215002586],
    "pure clusters": [0.0421738934],
    "weights": [0.0610018419],
}


@pytest.mark.parametrize("design", DESIGNS)
def test_replicates_of_areas(design):
    found = rw.auc_boot(Y, SCORES, boot_n=70, seed=11, **DESIGNS[design]).replicates
    assert found.filter(boot_id=70)["estimate"].to_list() == pytest.approx(
        LAST_REPLICATES[design], abs=1e-9
    )


@pytest.mark.parametrize("design", STANDARD_ERRORS)
def test_unstratified_standard_errors(design):
    found = rw.compare(Y, SCORES, method="bootstrap", boot_n=70, seed=11, **DESIGNS[design])
    errors = found.estimates["std_error"].to_list()
    if found.folds is not None:
        errors += found.folds.filter(metric="pr_auc")["std_error"].to_list()
    assert errors == pytest.approx(STANDARD_ERRORS[design], abs=1e-9)


@pytest.mark.parametrize("design", OPTIMISM)
def test_optimism_of_the_best_cut_off(design):
    found = rw.cutoffs(Y, SCORES, boot_n=70, seed=11, **DESIGNS[design]).estimates
    assert found.filter(measure="optimism")["estimate"].to_list() == pytest.approx(
        OPTIMISM[design], abs=1e-9
    )
