"""The tables of estimates, differences and tests, as people read them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rocwise._inference.metric import Metric
from rocwise._report.document import Table, count_text, level_text, number, p_text, span, table
from rocwise._results.base import Row

_WORDS = [
    "Group",
    "Fold",
    "Model",
    "Metric",
    "Interval",
    "Method",
    "Note",
    "Comparison",
    "Verdict",
    "Test",
]
_INTERVAL_TITLES = {"wald": "Wald", "bca": "BCa"}


def interval_title(interval: str) -> str:
    return _INTERVAL_TITLES.get(interval, interval)


def group_text(row: Row, key: str = "group") -> str:
    name = row.get(key, "")
    return "Overall" if name is None else repr(name) if name == "Overall" else str(name)


def overall_and_groups(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The overall rows without their empty group, and the subgroups' rows."""
    overall = [row for row in rows if row.get("group") is None]
    plain = [{key: value for key, value in row.items() if key != "group"} for row in overall]
    return plain, [row for row in rows if row.get("group") is not None]


@dataclass(frozen=True)
class Display:
    metrics: Sequence[Metric]
    conf_level: float

    def _table(self, caption: str, rows: Sequence[Row], cells: Iterable[dict[str, str]]) -> Table:
        """Each line opens with its segment, and names its metric."""
        titles = {metric.name: metric.title for metric in self.metrics}
        lines = (
            {"Group": group_text(row), "Fold": group_text(row, "fold")}
            | own
            | {"Metric": titles[row["metric"]]}
            for row, own in zip(rows, cells, strict=True)
        )
        return table(caption, lines, _WORDS)

    def _limits(self, row: Row) -> dict[str, str]:
        return {f"{level_text(self.conf_level)} CI": span(row["lower"], row["upper"])}

    def estimates(self, caption: str, rows: Sequence[Row], *, counts: bool = False) -> Table:
        cells = (
            {
                "Model": row["model"],
                "Metric": "",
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
                "Comparison": f"{row['model_a']} - {row['model_b']}",
                "Difference": number(row["difference"]),
                **self._limits(row),
                "p": p_text(row["p_value"]),
                "Holm p": p_text(row.get("p_adjusted")),
                "Verdict": _verdict(row),
            }
            for row in rows
        )
        return self._table(caption, rows, cells)

    def tests(self, rows: Sequence[Row]) -> Table:
        cells = (
            {
                "Test": row["test"],
                "Metric": "",
                "Model": row["model"] or "",
                "Statistic": number(row["statistic"], 3),
                "df": "" if row["df"] is None else f"{row['df']:.4g}",
                "p": p_text(row["p_value"]),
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
