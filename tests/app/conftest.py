import numpy as np
import polars as pl
import pytest
from app.page import Page, running, write_messy_workbook
from chromium import opened


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture(scope="session")
def address(scratch):
    with running(scratch) as found:
        yield found


@pytest.fixture(scope="module")
def browser():
    with opened() as found:
        yield found


@pytest.fixture
def page(browser, address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield Page(browser, address, tmp_path)
    assert browser.get_log("browser") == []


@pytest.fixture
def workbook(tmp_path):
    return write_messy_workbook(tmp_path / "ward 3.xlsx")


@pytest.fixture
def study(tmp_path):
    """Two risks, two yes/no tests and two readers by two methods, with two rows a patient."""
    rng = np.random.default_rng(3)
    ill = np.repeat(rng.random(60) < 0.4, 2)
    signs = rng.normal(1.5 * ill - 1, 1, (8, ill.size))
    columns = {
        "ill": np.where(ill, "yes", "no"),
        "patient": np.arange(ill.size) // 2,
        "site": np.resize(["north", "north", "south", "south"], ill.size),
    }
    columns |= zip(["old", "new"], (1 / (1 + np.exp(-signs[:2]))).round(3), strict=True)
    columns |= zip(["swab", "pcr"], np.where(signs[2:4] > 0, "pos", "neg"), strict=True)
    columns |= zip(["a1", "a2", "b1", "b2"], (-signs[4:]).round(), strict=True)
    pl.DataFrame(columns).write_csv(tmp_path / "study.csv")
    return tmp_path / "study.csv"
