"""One file's columns, each read for its role."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from rocwise._cli.console import tell
from rocwise._cli.options import File
from rocwise._cli.score_choice import score_columns
from rocwise._cli.scores import Score, read_grades, read_score
from rocwise._files import read_table
from rocwise._messages import InputError, listing
from rocwise._study.labels import loosely

# What an analysis in memory needs at its peak.
_BYTES_PER_CELL = 60
_BYTES_PER_ROW = 100


class Source:
    """`roles` are the typed names of each role's columns. One of `several` files may lack some."""

    def __init__(
        self, path: str, file: File, roles: Mapping[str, Sequence[str]], several: bool
    ) -> None:
        self.path, self._several = path, several
        header = roles["id" if several else "labels"][0]
        self.table = table = read_table(
            path, header, sheet=file.sheet, encoding=file.encoding, decimal=file.decimal
        )
        table.missing_codes = file.missing_codes or ()
        if any(re.search(r"\d,-?\d", code) for code in table.missing_codes):
            raise InputError("Separate --missing-codes with spaces, and write decimals as in 9.9.")
        table.spells_missing &= not file.keep_na
        #: For each role, from the typed names to the file's own.
        self.roles = {role: self.find(names) for role, names in roles.items()}
        self.scores: dict[str, Score] = {}

    def find(self, typed: Sequence[str]) -> dict[str, str]:
        held = set(map(loosely, self.table.columns))
        return {
            name: self.table.find(name)
            for name in typed
            if not self._several or loosely(name) in held
        }

    def read(self, role: str, name: str) -> Any:
        if role == "counts":
            return self.table.counts(name)
        if role == "weights":
            return self.table.numbers(name)
        return self.table.categories(name, {"labels": "label", "by": "group"}.get(role, "id"))  # type: ignore[arg-type]

    def read_scores(self, typed: Sequence[str], levels: list[str] | None) -> bool:
        """Fill `scores`, and say whether any holds the words of `levels`."""
        self._check_memory(len(typed) + len(self.roles) if typed else len(self.table.columns))
        graded = False
        for key, name in self.score_names(typed).items():
            grades = read_grades(self.table, name, levels) if levels else None
            self.scores[key if self._several else name] = (
                read_score(self.table, name) if grades is None else Score(grades)
            )
            graded |= grades is not None
        return graded

    def likely_scores(self, numeric: list[str] | None = None) -> tuple[list[str], dict[str, str]]:
        """Also the other unused columns, each with the reason why it is none."""
        used = [name for names in self.roles.values() for name in names.values()]
        return score_columns(self.table, used, numeric)

    def score_names(
        self, typed: Sequence[str] | None, numeric: list[str] | None = None
    ) -> dict[str, str]:
        if typed:
            names = self.find(typed)
            if both := set(self.roles["labels"].values()) & set(names.values()):
                raise InputError(
                    f"{listing(both)} is both the label and a score. Name another column."
                )
            return names
        taken, left_out = self.likely_scores(numeric)
        passed = "; ".join(f"{name!r} ({reason})" for name, reason in left_out.items())
        passed = passed and f" Left out: {passed}."
        if not taken and not self._several:
            raise InputError(f"No column looks like scores.{passed} Name them with --scores.")
        if taken:
            where = f" in {self.path!r}" if self._several else ""
            tell([f"Took {listing(taken, 40)}{where} as scores; --scores chooses others.{passed}"])
        return {name: name for name in taken}

    def _check_memory(self, n_columns: int) -> None:
        """Refuse Parquet data whose row count shows that the analysis would run out of memory."""
        n_rows, memory = self.table.n_unloaded, _memory()
        needed = n_rows * (n_columns * _BYTES_PER_CELL + _BYTES_PER_ROW)
        if needed > memory:
            raise InputError(
                f"{self.path!r} has {n_rows:,} rows, which need about {needed / 2**30:,.1f} GiB "
                f"of memory, and there are {memory / 2**30:,.1f} GiB. Pass --scheduler local to "
                "work through them in parts."
            )


def _memory() -> float:
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
