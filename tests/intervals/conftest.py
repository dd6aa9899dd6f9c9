import warnings

import numpy as np
import pytest

import rocwise as rw

pytest.register_assert_rewrite("intervals.by_hand")


@pytest.fixture(autouse=True)
def _awkward_data_are_meant():
    with np.errstate(divide="ignore", invalid="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore", rw.RocwiseWarning)
        yield
