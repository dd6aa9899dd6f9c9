"""The result of `cutoffs`."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Literal

from rocwise._inference.metric import Metric
from rocwise._lazy import lazy
from rocwise._options import check_choice
from rocwise._report.document import Document, Table, count_text, level_text, table, with_span
from rocwise._results import wording, zones
from rocwise._results.analysis import Analysis, Series
from rocwise._results.base import CohortResult, Row
from rocwise._results.cutoff_table import MEASURES, Cuts
from rocwise._results.display import KEYS, key_cells
from rocwise._results.frames import frame
from rocwise._study.score import Score, Threshold

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from rocwise._report.plots.canvas import Picture

_MODELS_ACROSS = 3


@dataclass(frozen=True)
class Cut:
    """One model's cut-off in one segment."""

    threshold: Threshold
    score: Score
    #: By measure.
    rows: dict[str, Row]

    def condition(self, signs: tuple[str, str] = (">=", "<=")) -> str:
        """When a row is called positive, as in ">= 0.205"."""
        if "tp" not in self.rows:
            return self.rows["threshold"]["note"]
        called = self.rows["tp"]["estimate"] + self.rows["fp"]["estimate"]
        if math.isinf(self.threshold.number) and not called:
            return "never"
        return f"{signs[self.score.lower_is_positive]} {self.threshold.text}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Cutoffs(CohortResult):
    """Each model's cut-off, its 2x2 table and its measures of accuracy."""

    conf_level: float
    #: "exact" for a fixed threshold, else "bootstrap". The table gives each row's own.
    method: str
    #: The prevalence that predictive values are restated for, if any.
    prevalence: float | None
    #: None for a fixed threshold.
    seed: int | None
    boot_n: int | None
    #: Of the first cut-off, in the rows that chose it.
    _analysis: Analysis
    #: For each cut-off, and each outcome's whole and subgroups.
    _found: list[list[Cuts]]
    #: Whether the first breakdown is one subgroup, which chose the others' cut-offs.
    _derived: bool

    @property
    def _description(self) -> str:
        """Completes "Cut-offs were ..."."""
        return ", and ".join(dict.fromkeys(cuts[-1].rule.description for cuts in self._found))

    @lazy
    def estimates(self) -> "pl.DataFrame":
        """model, measure, estimate, lower, upper, method; `category` names an ordered cut-off."""
        found = frame([cuts.sheet for own in self._found for cuts in own], metrics_inside=True)
        study = self._analysis.study
        assert study is not None
        if found["category"].null_count() == found.height and not any(
            s.categories for s in study.scores
        ):
            found.drop_in_place("category")
        return found

    @lazy
    def zones(self) -> "pl.DataFrame | None":
        """With several cut-offs, each range between them: its rows, likelihood ratio and risk."""
        if len(self._found) < 2:
            return None
        return zones.zones_frame(self._found, self._analysis.plan, self.conf_level)

    def _cuts_of(self, series: Series) -> list[Cut]:
        """For each cut-off, in the rows that chose it."""
        found: dict[object, Cut] = {}
        for cut in self._cuts:
            row = cut.rows["threshold"]
            if cut.score.name == series.score.name and row.get("outcome") == series.study.outcome:
                found.setdefault(row.get("cutoff"), cut)
        return list(found.values())

    @lazy
    def _cuts(self) -> list[Cut]:
        """For each cut-off, segment and score."""
        blanks = (
            Cut(threshold, score, {})
            for cuts in chain.from_iterable(self._found)
            for of_segment in zip(*cuts.thresholds, strict=True)
            for threshold, score in zip(of_segment, cuts.study.scores, strict=True)
        )
        cuts = []
        for row in self.estimates.to_dicts():
            if row["measure"] == "threshold":
                cuts.append(next(blanks))
            cuts[-1].rows[row["measure"]] = row
        return cuts

    @lazy
    def _by_segment(self) -> list[list[Cut]]:
        segments: dict[object, list[Cut]] = {}
        for cut in self._cuts:
            segments.setdefault(tuple(map(cut.rows["threshold"].get, KEYS)), []).append(cut)
        return list(segments.values())

    def _tables(self) -> Mapping[str, list[Row]]:
        frames = {"estimates": self.estimates, "zones": self.zones}
        return {name: frame.to_dicts() for name, frame in frames.items() if frame is not None}

    def _facts(self) -> Row:
        settings = "conf_level", "method", "prevalence", "seed", "boot_n"
        facts = {name: getattr(self, name) for name in settings}
        return {**super()._facts(), **facts, "rule": self._description, "notes": self._notes()}

    def _shown(self) -> list[Table]:
        counts = [
            {
                **key_cells(cut.rows["threshold"]),
                "Model": cut.score.name,
                "Positive if": cut.condition(),
                **{
                    cell.upper(): count_text(cut.rows[cell]["estimate"])
                    for cell in ("tp", "fp", "fn", "tn")
                    if cell in cut.rows
                },
            }
            for cut in self._cuts
        ]
        caption = f"Cut-offs, {self._description}, with their 2x2 tables"
        firsts = range(0, len(self._analysis.rows("thresholds").names), _MODELS_ACROSS)
        return [
            table(caption, counts, [*KEYS.values(), "Model", "Positive if"]),
            *(self._accuracy(slice(first, first + _MODELS_ACROSS)) for first in firsts),
            *([] if self.zones is None else [zones.shown(self.zones.to_dicts(), self.conf_level)]),
        ]

    def _titles(self) -> dict[str, str]:
        """Of the measures that are shown, in their order."""
        own = {kind.name: kind.title for kind in MEASURES}
        titles = {"threshold": "Threshold", **own, "optimism": "Optimism of J"}
        for kind in "corrected", "interpolated":
            titles |= {f"{name}_{kind}": f"{title}, {kind}" for name, title in own.items()}
        return titles

    def _accuracy(self, models: slice) -> Table:
        """A row for each measure, and a column for each of a few models."""
        names, titles, rows = self._analysis.rows("thresholds").names, self._titles(), []
        for cuts in (own[models] for own in self._by_segment):
            for measure, title in titles.items():
                blank = dict.fromkeys(["estimate", "lower", "upper", "method"])
                lines = [cut.rows.get(measure, blank) for cut in cuts]
                if any(line["estimate"] is not None for line in lines):
                    kinds = dict.fromkeys(line["method"] for line in lines if line["method"])
                    head = [*key_cells(cuts[0].rows["threshold"]).values(), title]
                    cells = (
                        map(_threshold_cell, cuts) if measure == "threshold" else map(_cell, lines)
                    )
                    rows.append([*head, *cells, " or ".join(kinds)])
        head = [*key_cells(self._cuts[0].rows["threshold"]), "Measure"]
        numeric = [False] * len(head) + [True] * len(names[models]) + [False]
        caption = f"Accuracy at the cut-offs ({level_text(self.conf_level)} CI)"
        return Table(caption, [*head, *names[models], "Interval"], rows, numeric)

    def _notes(self) -> list[str]:
        notes = [fact for metric in self._analysis.plan.metrics for fact in Metric.facts(metric)]
        if self.boot_n:
            notes.append(
                "A cut-off that is chosen from the data looks better on them than it will in use. "
                "The corrected measures take off the bootstrap's estimate of that optimism, and "
                "the limits are widened for it."
            )
            if self.zones is not None:
                notes.append("The zones' limits take the cut-offs as given.")
        if any(name.endswith("_interpolated") for name in self._cuts[0].rows):
            notes.append(
                "The interpolated measure is the curve's at exactly the requirement, as in pROC. "
                "All the others are the threshold's."
            )
        if self._cohort.weighted:
            notes.append("The 2x2 tables count rows, without weights.")
        if any(
            row["estimate"] is None for cut in self._cuts for row in list(cut.rows.values())[1:]
        ):
            notes.append("An empty row or column of a 2x2 table leaves some measures undefined.")
        return notes

    def _how_found(self) -> list[str]:
        analysis = self._analysis
        within = (
            ", within each subgroup too"
            if "group" in self._found[0][0].keys and self.boot_n and not self._derived
            else ""
        )
        sentences = [
            f"Cut-offs were {self._description}{within}.",
            wording.of_intervals(analysis.overall, "score", self.conf_level),
        ]
        if self.boot_n:
            sentences.append(
                "Each cut-off was chosen again in each bootstrap resample "
                f"({analysis.plan.resampling}) to estimate the optimism of its sensitivity and "
                "specificity, and each interval was widened to include that of the table "
                "corrected for optimism."
            )
        return sentences

    @property
    def methods(self) -> str:
        """A paragraph for a paper, with the version and the seed."""
        return " ".join(wording.of_data(self._cohort) + self._how_found())

    def _document(self) -> Document:
        facts = self._cohort.sentences()
        if self.boot_n:
            facts.append(f"Bootstrap: {self._analysis.plan.resampling}.")
        return Document(
            "Cut-offs", facts, self._shown(), self.warnings, self._notes(), self.methods
        )

    def _pictures(self) -> Iterator["Picture"]:
        from rocwise._results import cutoff_pictures

        yield cutoff_pictures.on_roc(self, None)
        yield from cutoff_pictures.each_by_threshold(self)

    def plot(
        self,
        kind: Literal["roc", "thresholds"] = "roc",
        *,
        ax: "Axes | None" = None,
        model: str | None = None,
    ) -> "Axes":
        """Mark the cut-offs on the ROC curves, or on sensitivity and specificity by threshold.

        `model` chooses one model. "thresholds" shows the first by default.
        """
        from rocwise._results import cutoff_pictures

        check_choice("kind", kind, Literal["roc", "thresholds"])
        if kind == "roc":
            return cutoff_pictures.on_roc(self, model).show(ax)
        return cutoff_pictures.by_threshold(self._analysis, model, self).show(ax)


def _cell(row: Row) -> str:
    return with_span(row["estimate"], row["lower"], row["upper"])


def _threshold_cell(cut: Cut) -> str:
    row, text = cut.rows["threshold"], cut.threshold.text
    if row["estimate"] is None:
        return ""
    if row["lower"] is None or cut.threshold.named:
        return text
    digits = max(4, len(text.lstrip("-0.").partition("e")[0].replace(".", "")))
    return f"{text} ({row['lower']:.{digits}g} to {row['upper']:.{digits}g})"
