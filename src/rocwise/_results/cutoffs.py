"""The result of `cutoffs`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, product
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rocwise._inference.metric import Metric
from rocwise._lazy import lazy
from rocwise._options import check_choice
from rocwise._report.document import FULL_TABLES, Document, Table, table
from rocwise._report.numbers import count_text, level_text
from rocwise._report.report import REPORT_ROWS
from rocwise._results import wording, zones
from rocwise._results.analysis import Analysis
from rocwise._results.base import CohortResult, Row, refuse_figure_options
from rocwise._results.cutoff_table import Cut, CutoffTable
from rocwise._results.display import (
    ACROSS,
    KEYS,
    Display,
    estimate_text,
    intervals_footnote,
    key_cells,
)
from rocwise._results.references import cited_in
from rocwise._results.summary import AT_A_CUTOFF, summary_frame

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from rocwise._report.plots.canvas import Picture

#: The cut-offs that stand for too many.
_EXCERPT = 12
_ACCURACY = "Accuracy at the cut-offs"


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
    _table: CutoffTable

    @property
    def estimates(self) -> "pl.DataFrame":
        """model, measure, estimate, lower, upper, method; `category` names an ordered cut-off."""
        return self._table.estimates

    @property
    def _analysis(self) -> Analysis:
        return self._table.analysis

    @lazy
    def zones(self) -> "pl.DataFrame | None":
        """With several cut-offs, each range between them: its rows, likelihood ratio and risk."""
        if len(self._table.found) < 2:
            return None
        return zones.zones_frame(self._table.found)

    @lazy
    def summary(self) -> "pl.DataFrame":
        """A row for each cut-off: its threshold, and each measure with its limits."""
        cuts = [cut for cut in self._table.cuts if "tp" in cut.rows]
        lines = [cut.line for cut in cuts]
        return summary_frame(lines, cuts, list(KEYS))

    def _all_tables(self) -> Mapping[str, list[Row]]:
        return {"summary": self.summary.to_dicts(), **self._tables()}

    def _tables(self) -> Mapping[str, list[Row]]:
        frames = {"estimates": self.estimates, "zones": self.zones}
        return {name: frame.to_dicts() for name, frame in frames.items() if frame is not None}

    def _facts(self) -> Row:
        settings = "conf_level", "method", "prevalence", "seed", "boot_n"
        facts = {name: getattr(self, name) for name in settings}
        return {
            **super()._facts(),
            **facts,
            "rule": self._table.description,
            "notes": self._notes(),
        }

    def _shown(self, most_rows: int, in_groups: bool = True) -> list[Table]:
        """Unless `in_groups`, subgroups show only their 2x2 tables."""
        n_cuts = sum(
            len(own.study.counts) * len(own.study.scores)
            for own in chain.from_iterable(self._table.found)
        )
        cuts = list(islice(self._table.each_cut(), most_rows if n_cuts <= most_rows else _EXCERPT))
        rest = (
            [f"{n_cuts - len(cuts):,} more cut-offs are left out. {FULL_TABLES}"]
            if n_cuts > len(cuts)
            else []
        )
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
            for cut in cuts
        ]
        tables = [
            table(
                f"Cut-offs, {self._table.description}, with their 2x2 tables",
                counts,
                [*KEYS.values(), "Model", "Positive if"],
                rest,
            )
        ]
        measured = [
            cut
            for cut in cuts
            if "tp" in cut.rows
            and (in_groups or self._table.derived or cut.rows["threshold"].get("group") is None)
        ]
        if len(self._analysis.rows("thresholds").scores) <= ACROSS:
            tables.append(self._accuracy(measured, rest))
        else:
            lines = [
                {
                    name: {key: own for key, own in row.items() if not key.startswith("n_")}
                    for name, row in cut.line.items()
                    if name in AT_A_CUTOFF
                }
                for cut in measured
            ]
            tables += Display(self._analysis.plan.metrics, self.conf_level).estimates(
                _ACCURACY, lines, footnotes=rest
            )
        if self.zones is not None:
            rows = self.zones.head(most_rows + 1).to_dicts()
            tables.append(zones.shown(rows, self.conf_level, self.prevalence))
        return tables

    def _accuracy(self, cuts: list[Cut], footnotes: list[str]) -> Table:
        """A row for each measure in each segment, and a column for each of a few scores."""
        kinds = {
            own.name: (replace(own, rechosen=False).heading, own.kind.is_proportion)
            for own in self._table.found[0][0].measures
        }
        titles = {"threshold": ("Threshold", False), **kinds, "optimism": ("Optimism of J", False)}
        for how in "corrected", "interpolated":
            titles |= {
                f"{name}_{how}": (f"{title}, {how}", percent)
                for name, (title, percent) in kinds.items()
            }
        of_rule = {own.name for own in self._analysis.plan.metrics if own.rechosen}
        names, methods = self._analysis.rows("thresholds").names, []
        cells: dict[tuple[str, ...], dict[str, str]] = {}
        for cut, (measure, (title, percent)) in product(cuts, titles.items()):
            if row := cut.rows.get(measure):
                text = (
                    cut.with_limits
                    if measure == "threshold"
                    else estimate_text(
                        row | {"interval": row["method"]}, percent, measure not in of_rule
                    )
                )
                cells.setdefault((*key_cells(row).values(), title), {})[cut.score.name] = text
                if measure != "optimism" and not measure.endswith("corrected"):
                    methods.append((title, row["method"]))
        head = [*key_cells(cuts[0].rows["threshold"]), "Measure"] if cuts else []
        return Table(
            f"{_ACCURACY} ({level_text(self.conf_level)} CI)",
            [*head, *names],
            [[*keys, *(own.get(name, "") for name in names)] for keys, own in cells.items()],
            [False] * len(head) + [True] * len(names),
            list(filter(None, [intervals_footnote(methods), *footnotes])),
        )

    def _notes(self) -> list[str]:
        notes = [fact for metric in self._analysis.plan.metrics for fact in Metric.facts(metric)]
        notes += wording.on_design(self._analysis)
        if self.boot_n:
            limits = "the limits are widened for it."
            if self._analysis.plan.interval == "published":
                limits = (
                    "the limits do not allow for it. Percentile limits are those of the rule, as "
                    "in pROC, and do not say how the printed threshold will do."
                )
            notes.append(
                "A cut-off that is chosen from the data looks better on them than it will in use. "
                "The corrected measures take off the bootstrap's estimate of that optimism, and "
                f"{limits}"
            )
            if self.zones is not None:
                notes.append("The zones' limits take the cut-offs as given.")
        if any(name.endswith("_interpolated") for name in next(self._table.each_cut()).rows):
            notes.append(
                "The interpolated measure is the curve's at exactly the requirement, as in pROC. "
                "All the other estimates are the threshold's."
            )
        if self._cohort.weighted:
            notes.append("The 2x2 tables count rows, without weights.")
        if any(
            np.isnan(own.values[own.sizes.holds(1, own.metric.needs)[:, 0]]).any()
            for cuts in chain.from_iterable(self._table.found)
            for own in cuts.estimates
        ):
            notes.append("An empty row or column of a 2x2 table leaves some measures undefined.")
        return notes

    def _how_found(self, said: Sequence[str] = ()) -> list[str]:
        """Sentences for a methods paragraph, which may have `said` some of it."""
        analysis, rule = self._analysis, f"Cut-offs were {self._table.description}"
        sentences = [] if any(own.startswith(rule) for own in said) else [f"{rule}."]
        if "group" in self._table.found[0][0].keys and self.boot_n and not self._table.derived:
            sentences.append("Each subgroup had its own cut-offs.")
        each = [
            (own.interval, found) for own in chain(*self._table.found) for found in own.estimates
        ]
        used = [
            own
            for interval, found in each
            for own in wording.used_for(found, interval, self.conf_level)
        ]
        for cuts in zip(*self._table.found, strict=True) if self._table.found[1:] else ():
            for name, found in (own for _, each in zones.measure(cuts) for own in each.items()):
                title = f"the zones' {'risks' if name == 'risk' else 'likelihood ratios'}"
                recipes = wording.used_for(found, cuts[0].interval, self.conf_level)
                used += [(title, recipe) for _, recipe in recipes]
        level = level_text(self.conf_level)
        sentences += wording.of_recipes(
            f"At the cut-offs, the {level} confidence intervals are", used
        )
        if self.boot_n:
            sentences.append(
                "Each cut-off was chosen again in each bootstrap resample "
                f"({analysis.plan.resampling}) to estimate the optimism of its sensitivity and "
                "specificity."
            )
        return sentences

    @property
    def methods(self) -> str:
        """A paragraph for a paper, with the version and the seed."""
        return wording.paragraph(self._cohort, self._how_found())

    @property
    def references(self) -> list[str]:
        """rocwise, and the works that `methods` cites."""
        return cited_in(self.methods)

    def _document(self, most_rows: int = REPORT_ROWS) -> Document:
        facts = self._cohort.sentences()
        if self.boot_n:
            facts.append(f"Bootstrap: {self._analysis.plan.resampling}.")
        return Document(
            "Cut-offs",
            facts,
            self._shown(most_rows),
            self.warnings,
            self._notes(),
            self.methods,
            self.references,
        )

    def _pictures(self) -> Iterator["Picture"]:
        return self._chosen_pictures()

    def _chosen_pictures(
        self, kind: Any = None, model: str | None = None, models: Any = None, **others: Any
    ) -> Iterator["Picture"]:
        from rocwise._results import cutoff_pictures

        refuse_figure_options(others)
        analysis = self._analysis.view(models, False)
        if kind is not None:
            check_choice("kind", kind, Literal["roc", "thresholds"])
        draw = cutoff_pictures.by_threshold if kind == "thresholds" else cutoff_pictures.on_roc
        yield draw(analysis, model, self._table).noting(cutoff_pictures.too_many(analysis))
        if kind is None:
            yield from cutoff_pictures.each_by_threshold(analysis, self._table)

    def plot(
        self,
        kind: Literal["roc", "thresholds"] = "roc",
        *,
        ax: "Axes | None" = None,
        model: str | None = None,
        colors: Any = None,
        title: str | None = None,
    ) -> "Axes":
        """Mark the cut-offs on the ROC curves, or on sensitivity and specificity by threshold.

        `model` chooses one model. "thresholds" shows the first by default.
        """
        return next(self._chosen_pictures(kind=kind, model=model)).dressed(title, colors).show(ax)
