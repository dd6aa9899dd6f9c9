from typing import NamedTuple

import brute
import numpy as np
import polars as pl
import pytest

from rocwise._cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys):
    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def data(tmp_path, monkeypatch):
    """A table that is also in data.csv, in the working folder."""
    monkeypatch.chdir(tmp_path)
    y, scores = brute.make_data(1, 300, ties=False)
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "outcome": np.where(y, "Poor", "Good"),
            "new": scores["m1"],
            "old": scores["m2"],
            "patient": rng.integers(0, 60, 300),
            "w": rng.uniform(1, 3, 300),
            "site": rng.choice(["a", "b"], 300),
            "fold": np.arange(300) % 3,
        }
    )
    frame.write_csv("data.csv")
    return frame
