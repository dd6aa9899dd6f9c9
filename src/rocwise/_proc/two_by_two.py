"""The result of `diagnostic_tests`."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from rocwise._metrics.measures import Accuracy, Npv, Ppv, Sensitivity, Specificity
from rocwise._metrics.table import Table as Counts
from rocwise._report.document import Document, Table, table
from rocwise._report.numbers import count_text, level_text, number, span, with_span
from rocwise._report.report import REPORT_ROWS
from rocwise._results.base import Result, Row
from rocwise._results.cutoff_sheet import MEASURES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from rocwise._report.plots.canvas import Picture

_EMPTY_CELL = "An empty cell leaves some values undefined. No correction is applied."
_RATIOS = "lr_pos", "lr_neg", "diagnostic_or"
_TITLES = {kind.name: kind.title for kind in MEASURES} | {
    "accuracy": "Accuracy",
    "diagnostic_or": "Diagnostic odds ratio",
    "prevalence": "Prevalence",
    "apparent_prevalence": "Apparent prevalence",
}


class Estimate(NamedTuple):
    estimate: float
    conf_int: tuple[float, float]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DiagnosticTests(Result):
    """The measures of a 2x2 table. Each has an `estimate` and a `conf_int`."""

    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    lr_pos: Estimate
    lr_neg: Estimate
    accuracy: Estimate
    diagnostic_or: Estimate
    prevalence: Estimate
    apparent_prevalence: Estimate
    ppv_at_prevalence: float | None
    npv_at_prevalence: float | None
    tp: int
    fp: int
    fn: int
    tn: int
    method: str
    conf_level: float
    _outside_prevalence: float | None

    def _tables(self) -> Mapping[str, list[Row]]:
        rows = []
        for name, value in vars(self).items():
            if isinstance(value, Estimate):
                (lower, upper), method = value.conf_int, "log" if name in _RATIOS else self.method
                limits = {"lower": lower, "upper": upper, "method": method}
                rows.append({"measure": name, "estimate": value.estimate, **limits})
            elif name.endswith("_at_prevalence") and value is not None:
                blank = dict.fromkeys(["lower", "upper", "method"])
                rows.append({"measure": name, "estimate": value, **blank})
        return {"estimates": rows}

    def _facts(self) -> Row:
        facts = {name: getattr(self, name) for name in (*Counts._fields, "method", "conf_level")}
        return facts | {"prevalence": self._outside_prevalence}

    def _title(self, measure: str) -> str:
        return _TITLES.get(measure) or (
            f"{measure[:3].upper()} at prevalence {self._outside_prevalence:g}"
        )

    def _document(self, most_rows: int = REPORT_ROWS) -> Document:
        tp, fp, fn, tn = self.tp, self.fp, self.fn, self.tn
        counts = {"Test +": (tp, fp), "Test -": (fn, tn), "Total": (tp + fn, fp + tn)}
        cells = [[name, *map(count_text, (*row, sum(row)))] for name, row in counts.items()]
        rows, total = self._tables()["estimates"], tp + fp + fn + tn
        fractions = {
            kind.name: kind.fraction(Counts(tp, fp, fn, tn))
            for kind in (Sensitivity, Specificity, Ppv, Npv, Accuracy)
        }
        fractions |= {"prevalence": (tp + fn, total), "apparent_prevalence": (tp + fp, total)}
        shown = (
            {
                "Measure": self._title(row["measure"]),
                "Estimate": number(row["estimate"]),
                f"{level_text(self.conf_level)} CI": span(row["lower"], row["upper"]),
                "n/N": _share(*fractions[row["measure"]]) if row["measure"] in fractions else "",
                "Method": row["method"] or "",
            }
            for row in rows
        )
        undefined = any(math.isnan(row[end] or 0) for row in rows for end in ("lower", "upper"))
        return Document(
            "Accuracy of a diagnostic test",
            [],
            [
                Table(
                    "2x2 table",
                    ["", "Disease +", "Disease -", "Total"],
                    cells,
                    [False, *[True] * 3],
                ),
                table("Measures", shown, ["Measure", "Method"]),
            ],
            notes=[_EMPTY_CELL] if undefined else [],
        )

    def _pictures(self) -> Iterator["Picture"]:
        from rocwise._proc import pictures

        rows = {row["measure"]: row for row in self._tables()["estimates"]}
        shown = ["sensitivity", "specificity", "ppv", "npv", "accuracy"]
        shown += [name for name in rows if name.endswith("_at_prevalence")]
        numbers = itemgetter("estimate", "lower", "upper")
        yield pictures.of_table(
            [(self._title(own), *numbers(rows[own])) for own in shown], self.conf_level
        )

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the proportions with their intervals."""
        return next(self._pictures()).show(ax)


def _share(hits: int, total: int) -> str:
    return f"{hits:,}/{total:,} ({with_span(hits / total, percent=True)})" if total else ""
