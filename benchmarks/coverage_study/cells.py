"""A cell is one population in one design. The study measures cells in worker processes."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from simulation import Design, draw
from workers import pool

from coverage_study.populations import SETS

#: Data sets that are drawn, and analysed, together.
BATCH = 250


@dataclass(frozen=True)
class Cell:
    population_set: str
    name: str
    design: Design
    data_sets: int

    def __str__(self):
        return f"{self.name}; {self.design.name}"

    @property
    def population(self):
        return SETS[self.population_set]()[self.name]

    def rng(self):
        """Its stream depends on its names alone, so other cells can come and go."""
        return np.random.default_rng(zlib.crc32(str(self).encode()))

    def batches(self, models, correlation=0.0):
        """Seeds for the bootstrap, and samples. Fewer data sets are the first of more."""
        rng = self.rng()
        for start in range(0, self.data_sets, BATCH):
            seed, samples = rng.integers(2**31), draw(rng, self.design, models, correlation, BATCH)
            yield int(seed), samples.part(0, self.data_sets - start)


@dataclass(frozen=True)
class Study:
    population_set: str
    data_sets: int
    processes: int | None
    #: Another checkout of rocwise, to set beside this one.
    against: Path | None

    def cells(self, designs, names=None):
        return [
            Cell(self.population_set, name, design, self.data_sets)
            for design in designs
            for name in names or SETS[self.population_set]()
        ]

    def measure(self, function, cells, checkout=None):
        """Each cell's figures, with the installed rocwise or with that of a checkout."""
        with pool(checkout, self.processes) as workers:
            return dict(zip(cells, workers.map(function, cells), strict=True))
