"""The tables of estimates, differences and tests, as people read them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rocwise._inference.metric import Metric
from rocwise._options import Adjust
from rocwise._report.document import Table, count_text, level_text, number, p_text, span, table
from rocwise._results.base import Row
from rocwise._study.score import Run

_WORDS = [
    "Group",
    "Fold",
    "Outcome",
    "Best",
    "Model",
    "Metric",
    "Interval",
    "Method",
    "Note",
    "Comparison",
    "Verdict",
    "Test",
]
_ADJUSTED = {"holm": "Holm p", "fdr": "FDR p"}
_INTERVAL_TITLES = {"wald": "Wald", "bca": "BCa"}


def interval_title(interval: str) -> str:
    return _INTERVAL_TITLES.get(interval, interval)


#: The columns that say what a row is of, with their headings.
KEYS = {"cutoff": "Cut-off", "group": "Group", "fold": "Fold", "outcome": "Outcome"}
#: What a null stands for in them.
_WHOLES = {"group": "Overall (pooled)", "outcome": "Macro average"}


def key_text(key: str, value: object) -> str:
    if value is None:
        return _WHOLES.get(key, "")
    text = str(value).removesuffix(".0") if key == "cutoff" else str(value)
    return repr(text) if text in _WHOLES.values() else text


def key_cells(row: Row) -> dict[str, str]:
    return {title: key_text(key, row[key]) for key, title in KEYS.items() if key in row}


def model_text(row: Row) -> str:
    return str(Run(row["model"], row["run"], 0)) if row.get("run") is not None else row["model"]


def overall_and_groups(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The overall rows without their empty group, and the subgroups' rows."""
    overall = [row for row in rows if row.get("group") is None]
    plain = [{key: value for key, value in row.items() if key != "group"} for row in overall]
    return plain, [row for row in rows if row.get("group") is not None]


@dataclass(frozen=True)
class Display:
    metrics: Sequence[Metric]
    conf_level: float
    adjust: Adjust = "holm"

    def _table(self, caption: str, rows: Sequence[Row], cells: Iterable[dict[str, str]]) -> Table:
        """Each line opens with its segment, and names its metric."""
        titles = {metric.name: metric.title for metric in self.metrics}
        lines = (
            key_cells(row) | own | {"Metric": titles[row["metric"]]}
            for row, own in zip(rows, cells, strict=True)
        )
        return table(caption, lines, _WORDS)

    def _limits(self, row: Row) -> dict[str, str]:
        return {f"{level_text(self.conf_level)} CI": span(row["lower"], row["upper"])}

    def estimates(self, caption: str, rows: Sequence[Row], *, counts: bool = False) -> Table:
        cells = (
            {
                "Model": model_text(row),
                "Metric": "",
                "Runs": count_text(row["n_runs"]) if "n_runs" in row else "",
                "Estimate": number(row["estimate"]),
                **self._limits(row),
                "Baseline": number(row.get("baseline")),
                "Pos.": count_text(row["n_positive"]) if counts else "",
                "Neg.": count_text(row["n_negative"]) if counts else "",
                "Interval": interval_title(row.get("interval") or ""),
                "Note": row.get("note") or "",
            }
            for row in rows
        )
        return self._table(caption, rows, cells)

    def differences(self, caption: str, rows: Sequence[Row]) -> Table:
        cells = (
            {
                "Metric": "",
                "Model": row.get("model", ""),
                "Comparison": " - ".join(
                    str(row.get(f"model_{side}", row.get(f"group_{side}"))) for side in "ab"
                ),
                "Difference": number(row["difference"]),
                **self._limits(row),
                "p": p_text(row["p_value"]),
                _ADJUSTED[self.adjust]: p_text(row.get("p_adjusted")),
                "Verdict": _verdict(row),
            }
            for row in rows
        )
        return self._table(caption, rows, cells)

    def ranking(self, rows: Sequence[Row]) -> Table:
        rows = [row for row in rows if row["rank"] is not None]
        cells = (
            {
                "Metric": "",
                "Rank": str(row["rank"]),
                "Model": row["model"],
                "Estimate": number(row["estimate"]),
                "Best": "tied for best" if row["tied_for_best"] else "",
            }
            for row in rows
        )
        return self._table("Ranking", rows, cells)

    def tests(self, rows: Sequence[Row]) -> Table:
        several = any(row["p_adjusted"] != row["p_value"] for row in rows)
        cells = (
            {
                "Test": row["test"],
                "Metric": "",
                "Model": row["model"] or "",
                "Statistic": number(row["statistic"], 3),
                "df": "" if row["df"] is None else f"{row['df']:.4g}",
                "p": p_text(row["p_value"]),
                _ADJUSTED[self.adjust]: p_text(row["p_adjusted"]) if several else "",
                "Method": row["method"],
            }
            for row in rows
        )
        return self._table("Tests", rows, cells)


def _verdict(row: Row) -> str:
    if row.get("non_inferior") is None:
        return ""
    if row["superior"] or row["inferior"]:
        return "superior" if row["superior"] else "inferior"
    return "non-inferior" if row["non_inferior"] else "not shown non-inferior"
