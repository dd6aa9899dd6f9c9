"""The result of `cutoffs`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from rocwise._metrics.best import Criterion
from rocwise._output.summary import Summary, Table, count_text, level_text, number, span, table
from rocwise._results import methods
from rocwise._results.area_tables import group_text
from rocwise._results.base import CohortResult, Row, frame
from rocwise._results.source import Source

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

MEASURE_TITLES = {
    "threshold": "Threshold",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "lr_pos": "LR+",
    "lr_neg": "LR-",
    "youden_j": "Youden's J",
    "optimism": "Optimism of J",
    "youden_j_corrected": "J, corrected",
    "sensitivity_at_threshold": "Sensitivity at the threshold",
    "specificity_at_threshold": "Specificity at the threshold",
    "accuracy": "Accuracy",
    "diagnostic_or": "Diagnostic odds ratio",
    "prevalence": "Prevalence",
    "apparent_prevalence": "Apparent prevalence",
}
COUNTS = "tp", "fp", "fn", "tn"
_MODELS_ACROSS = 3


@dataclass(frozen=True)
class Rule:
    """How the cut-off is set."""

    kind: Literal["threshold", "best", "sensitivity", "specificity"]
    #: The threshold or thresholds, or the required proportion.
    value: Any = None
    criterion: Criterion | None = None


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
    _rule: Rule
    #: For each group and model, its rows by measure.
    _blocks: list[dict[str, Row]]
    _source: Source

    @cached_property
    def estimates(self) -> "pl.DataFrame":
        """model, measure, estimate, lower, upper, method; `category` names an ordered cut-off."""
        return frame(self._tables()["estimates"])

    def _tables(self) -> Mapping[str, list[Row]]:
        return {"estimates": [row for block in self._blocks for row in block.values()]}

    def _facts(self) -> Row:
        settings = "conf_level", "method", "prevalence", "seed", "boot_n"
        facts = {name: getattr(self, name) for name in settings}
        return {**super()._facts(), **facts, "rule": self._rule_text(), "notes": self._notes()}

    def _rule_text(self) -> str:
        kind, value, criterion = self._rule.kind, self._rule.value, self._rule.criterion
        if criterion is None:
            return "fixed beforehand" if kind == "threshold" else f"chosen for {kind} {value:g}"
        aim = "lie closest to the top-left corner" if criterion.topleft else "maximise Youden's J"
        weight = float(criterion.ratio)
        return f"chosen to {aim}" + (
            f", with a weight of {weight:.4g} on specificity" * (weight != 1)
        )

    def _condition(self, block: dict[str, Row]) -> str:
        """When a row is called positive, as in ">= 0.205"."""
        row = block["threshold"]
        if row["estimate"] is None:
            return row.get("note") or ""
        if math.isinf(row["estimate"]) and not block["tp"]["estimate"] + block["fp"]["estimate"]:
            return "never"
        sign = "<=" if row["model"] in self._cohort.lower_is_positive else ">="
        return f"{sign} {row.get('category') or _threshold_text(row['estimate'])}"

    def _shown(self) -> list[Table]:
        counts = [
            {
                "Group": group_text(block["threshold"]),
                "Model": block["threshold"]["model"],
                "Positive if": self._condition(block),
            }
            | {
                name.upper(): count_text(block[name]["estimate"])
                for name in COUNTS
                if name in block
            }
            for block in self._blocks
        ]
        caption = f"Cut-offs, {self._rule_text()}, with their 2x2 tables"
        firsts = range(0, len(self._source.names), _MODELS_ACROSS)
        return [
            table(caption, counts, ["Group", "Model", "Positive if"]),
            *(self._accuracy(slice(first, first + _MODELS_ACROSS)) for first in firsts),
        ]

    def _accuracy(self, models: slice) -> Table:
        """A row for each measure, and a column for each of a few models."""
        names, rows = self._source.names, []
        for start in range(0, len(self._blocks), len(names)):
            blocks = self._blocks[start : start + len(names)][models]
            for measure in MEASURE_TITLES:
                lines = [block[measure] for block in blocks if measure in block]
                if lines and lines[0]["estimate"] is not None:
                    kinds = " or ".join(dict.fromkeys(filter(None, (r["method"] for r in lines))))
                    title = [group_text(lines[0])] * ("group" in lines[0]) + [
                        MEASURE_TITLES[measure]
                    ]
                    rows.append([*title, *map(_cell, lines), kinds])
        start_of_header = ["Group"] * ("group" in self._blocks[0]["threshold"]) + ["Measure"]
        numeric = [False] * len(start_of_header) + [True] * len(names[models]) + [False]
        caption = f"Accuracy at the cut-offs ({level_text(self.conf_level)} CI)"
        return Table(caption, [*start_of_header, *names[models], "Method"], rows, numeric)

    def _notes(self) -> list[str]:
        notes = []
        if self.method == "bootstrap":
            notes.append(
                "A cut-off that is chosen from the data looks better on them than it will in use. "
                "The optimism and the corrected J estimate by how much, and are approximate."
            )
        if self._rule.kind in ("sensitivity", "specificity"):
            notes.append(
                f"Measures are interpolated along the curve to exactly that {self._rule.kind}. The "
                "threshold, its counts and the measures 'at the threshold' are those of the best "
                "real cut-off that meets it."
            )
        if self.prevalence:
            notes.append(f"PPV and NPV are restated for a prevalence of {self.prevalence:g}.")
        if self._cohort.weighted:
            notes.append("The 2x2 tables count rows, without weights.")
        values = [row[end] for row in self._tables()["estimates"] for end in ("lower", "upper")]
        if any(value is not None and math.isnan(value) for value in values):
            notes.append("An empty cell of a 2x2 table leaves some values undefined.")
        return notes

    def _how_chosen(self) -> list[str]:
        within = ", within each subgroup too" * ("group" in self._blocks[0]["threshold"])
        start = f"Cut-offs were {self._rule_text()}{within}"
        if self.method == "bootstrap":
            return [
                f"{start}, and chosen again in each bootstrap resample "
                f"({methods.resamples(self._source.how)}) for percentile intervals and an estimate "
                "of optimism."
            ]
        designed = self._cohort.n_clusters or self._cohort.weighted
        return [
            f"{start}. Proportions have Clopper-Pearson intervals"
            f"{' at their effective sample size' if designed else ''}, and likelihood ratios have "
            "intervals on the log scale."
        ]

    @property
    def methods(self) -> str:
        """A paragraph for a paper, with the version and the seed."""
        return " ".join(methods.of_data(self._cohort) + self._how_chosen())

    def _summary(self) -> Summary:
        facts = self._cohort.sentences()
        if self.boot_n:
            facts.append(f"Bootstrap: {methods.resamples(self._source.how)}.")
        return Summary("Cut-offs", facts, self._shown(), [*self.warnings, *self._notes()])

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
        from rocwise._output import plots

        return plots.cutoffs(self, kind, ax=ax, model=model)


def _cell(row: Row) -> str:
    estimate, limits = number(row["estimate"], 3), span(row["lower"], row["upper"], 3)
    if row.get("category"):
        return row["category"]
    if row["measure"] == "threshold":
        estimate, limits = (
            f"{row['estimate']:.6g}",
            limits and f"{row['lower']:.4g} to {row['upper']:.4g}",
        )
    return f"{estimate} ({limits})" if limits else estimate


def _threshold_text(threshold: float) -> str:
    """Enough digits that the printed threshold makes the same 2x2 table."""
    return repr(float(threshold)).removesuffix(".0")
