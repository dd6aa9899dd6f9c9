"""All the cut-offs of a study: as one data frame, and one by one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from rocwise._lazy import lazy
from rocwise._results.analysis import Analysis, Series
from rocwise._results.base import Row
from rocwise._results.cutoff_sheet import MEASURES, Cuts
from rocwise._results.display import Line
from rocwise._results.frames import frame
from rocwise._study.score import Score, Threshold

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Cut:
    """One model's cut-off in one segment."""

    threshold: Threshold
    score: Score
    #: By measure.
    rows: dict[str, Row]

    @property
    def line(self) -> Line:
        """Its measures, with the columns that a metric's estimates have."""
        tp, fp, fn, tn = (self.rows[cell]["estimate"] for cell in ("tp", "fp", "fn", "tn"))
        sizes = {"n_positive": int(tp + fn), "n_negative": int(fp + tn)}
        return {
            kind.name: row | sizes | {"interval": row["method"]}
            for kind in MEASURES
            if (row := self.rows.get(kind.name))
        }

    def condition(self, signs: tuple[str, str] = (">=", "<=")) -> str:
        """When a row is called positive, as in ">= 0.205"."""
        if "tp" not in self.rows:
            return self.rows["threshold"]["note"]
        called = self.rows["tp"]["estimate"] + self.rows["fp"]["estimate"]
        if math.isinf(self.threshold.number) and not called:
            return "never"
        return f"{signs[self.score.lower_is_positive]} {self.threshold.text}"

    @property
    def with_limits(self) -> str:
        """The threshold and its limits, in the score's own values."""
        row, text, score = self.rows["threshold"], self.threshold.text, self.score
        if row["estimate"] is None or row["lower"] is None or self.threshold.named:
            return "" if row["estimate"] is None else text
        # Turned so that higher scores are positive.
        sign = -1 if score.lower_is_positive else 1
        shown, (lower, upper) = (
            sign * float(text),
            sorted(sign * row[end] for end in ("lower", "upper")),
        )
        if shown - sign * row["estimate"] == 0.5 and shown.is_integer():  # As in "2 or more".
            lower, upper = np.floor(lower) + 1, np.ceil(upper)
        least = (sign * score.on_axis(np.array([score.values.min(), score.values.max()]))).min()
        ends = min(max(lower, least), shown), max(upper, shown)
        digits = max(4, len(text.lstrip("-0.").partition("e")[0].replace(".", "")))
        lower, upper = sorted(sign * end + 0.0 for end in ends)
        return f"{text} ({lower:.{digits}g} to {upper:.{digits}g})"


@dataclass(frozen=True, eq=False)
class CutoffTable:
    #: The rows that chose the cut-offs.
    analysis: Analysis
    #: For each cut-off, and each outcome's whole and subgroups.
    found: list[list[Cuts]]
    #: Whether the first breakdown is one subgroup, which chose the others' cut-offs.
    derived: bool
    conf_level: float

    @property
    def description(self) -> str:
        """Completes "Cut-offs were ..."."""
        return ", and ".join(dict.fromkeys(cuts[-1].rule.description for cuts in self.found))

    @lazy
    def estimates(self) -> "pl.DataFrame":
        found = frame([cuts.sheet for own in self.found for cuts in own], metrics_inside=True)
        study = self.analysis.study
        assert study is not None
        if found["category"].null_count() == found.height and not any(
            s.categories for s in study.scores
        ):
            found.drop_in_place("category")
        return found

    def cuts_of(self, series: Series) -> list[Cut]:
        """For each cut-off, in the rows that chose it."""
        found: dict[object, Cut] = {}
        for cut in self.cuts:
            row = cut.rows["threshold"]
            if cut.score.name == series.score.name and row.get("outcome") == series.study.outcome:
                found.setdefault(row.get("cutoff"), cut)
        return list(found.values())

    @lazy
    def cuts(self) -> list[Cut]:
        return list(self.each_cut())

    def each_cut(self) -> Iterator[Cut]:
        """For each cut-off, segment and score."""
        blanks = (
            Cut(threshold, score, {})
            for cuts in chain.from_iterable(self.found)
            for of_segment in zip(*cuts.thresholds, strict=True)
            for threshold, score in zip(of_segment, cuts.study.scores, strict=True)
        )
        cut = None
        for row in self.estimates.iter_rows(named=True):
            if row["measure"] == "threshold":
                yield from [cut] if cut else []
                cut = next(blanks)
            assert cut is not None
            cut.rows[row["measure"]] = row
        yield from [cut] if cut else []

    @lazy
    def of_models(self) -> dict[str, Cut]:
        """Empty unless each model has one cut-off, which is for all the rows."""
        if len(self.found) > 1 or self.derived or not self.analysis.is_plain:
            return {}
        overall = (cut for cut in self.each_cut() if cut.rows["threshold"].get("group") is None)
        return {cut.score.name: cut for cut in islice(overall, len(self.analysis.names))}
