"""The tables of estimates, differences and tests, as people read them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from rocwise._inference.metric import Metric
from rocwise._intervals.recipe import WIDENED
from rocwise._options import Adjust
from rocwise._report.document import MARK, Table, table
from rocwise._report.numbers import count_text, level_text, number, p_text, with_span
from rocwise._results import wording
from rocwise._results.base import Row
from rocwise._study.score import Run

#: The columns that say what a row is of, with their headings.
KEYS = {"cutoff": "Cut-off", "group": "Group", "fold": "Fold", "outcome": "Outcome"}
#: What a null stands for in them.
_WHOLES = {"group": "Overall (pooled)", "outcome": "Macro average"}
_WORDS = [
    *KEYS.values(),
    "Model",
    "Metric",
    "Positive if",
    "Method",
    "Note",
    "Comparison",
    "Verdict",
    "Test",
]
_COUNTS = {"n_runs": "Runs", "n_positive": "Pos.", "n_negative": "Neg."}
_ADJUSTED = {"holm": "Holm p", "fdr": "FDR p"}
_INTERVAL_TITLES = {"wald": "Wald", "bca": "BCa", "delong": "DeLong"}
#: Columns of estimates with their limits that fit across a page.
ACROSS = 3

#: One model's rows in one segment, by metric or measure.
Line = Mapping[str, Row]


def interval_title(label: str) -> str:
    """The recipe's name, without what widened it."""
    name = label.partition(WIDENED)[0]
    return _INTERVAL_TITLES.get(name, name)


def mark(label: str | None) -> str:
    return MARK * (WIDENED in (label or ""))


def key_text(key: str, value: object) -> str:
    if value is None:
        return _WHOLES.get(key, "")
    text = str(value).removesuffix(".0") if key == "cutoff" else str(value)
    return repr(text) if text in _WHOLES.values() else text


def key_cells(row: Row, without: str = "") -> dict[str, str]:
    return {
        title: key_text(key, row[key])
        for key, title in KEYS.items()
        if key in row and key != without
    }


def model_text(row: Row) -> str:
    return str(Run(row["model"], row["run"], 0)) if row.get("run") is not None else row["model"]


def pair_text(row: Row) -> str:
    return " - ".join(str(row.get(f"model_{x}", row.get(f"group_{x}"))) for x in "ab")


def estimate_text(row: Row, percent: bool, fraction: bool = True) -> str:
    text = with_span(row["estimate"], row["lower"], row["upper"], percent=percent)
    text += mark(row.get("interval"))
    if fraction and row.get("denominator"):
        return f"{text}, {count_text(row['numerator'])}/{count_text(row['denominator'])}"
    return text


def intervals_footnote(labels: Iterable[tuple[str, str | None]]) -> str:
    """From titles and their limits' labels, as in "Intervals: exact for sensitivity and PPV"."""
    given = [(title, label) for title, label in labels if label]
    names: dict[str, dict[str, None]] = {}
    for title, label in given:
        names.setdefault(wording.in_a_sentence(title), {})[interval_title(label)] = None
    titled = [(title, " or ".join(sorted(own, key=len))) for title, own in names.items()]
    reasons = widened_for(label for _, label in given)
    ours = f" {MARK} Widened by rocwise for {reasons}." if reasons else ""
    return f"Intervals: {wording.for_each(titled)}.{ours}" if titled else ""


def widened_for(labels: Iterable[str | None]) -> str:
    each = ((label or "").partition(WIDENED)[2].split(" and ") for label in labels)
    reasons = sorted(set(filter(None, chain(*each))))
    return wording.joined(reasons) if reasons else ""


class _Entry(NamedTuple):
    """A line, with the cells that say what it is of, and its further cells."""

    line: Line
    head: dict[str, str]
    extra: dict[str, str]
    #: Of each metric's column.
    headings: Mapping[str, str]

    def cells(self, metrics: Iterable[Metric]) -> dict[str, str]:
        """A rule's measure is no fraction of fixed rows, so it is printed without one."""
        return {
            self.headings[own.name]: estimate_text(
                self.line[own.name], own.kind.is_proportion, not own.rechosen
            )
            for own in metrics
            if own.name in self.line
        }

    @property
    def note(self) -> dict[str, str]:
        """One on a metric that has limits names it, unless it holds for all."""
        notes = {name: row.get("note") for name, row in self.line.items()}
        partial = len(set(notes.values())) > 1
        texts = (
            f"{self.headings[name]}: {note}"
            if partial and self.line[name]["lower"] is not None
            else note
            for name, note in notes.items()
            if note
        )
        return {"Note": "; ".join(dict.fromkeys(texts))}


def _counts(row: Row) -> dict[str, str]:
    return {title: count_text(row[name]) for name, title in _COUNTS.items() if name in row}


def _entries(
    lines: Sequence[Line],
    more: Sequence[Mapping[str, str]],
    without: str,
    metrics: Sequence[Metric],
) -> tuple[list[_Entry], str]:
    """With a footnote in place of the classes' counts, if all the models have the same."""
    firsts = [next(iter(line.values())) for line in lines]
    headings: dict[str, str] = {}
    for metric in metrics:  # A function may have the name of another column.
        taken = metric.heading in {*_WORDS, *_COUNTS.values(), "Rank", *headings.values()}
        headings[metric.name] = metric.heading + (f" (metric {metric.name})" if taken else "")
    entries = [
        _Entry(
            line,
            key_cells(row, without) | {"Model": model_text(row)},
            {**_counts(row), **own},
            headings,
        )
        for line, row, own in zip(lines, firsts, more, strict=True)
    ]
    (positives, negatives), *others = {(e.extra.get("Pos."), e.extra.get("Neg.")) for e in entries}
    if others or positives is None or len(entries[0].head) > 1:
        return entries, ""
    for entry in entries:
        del entry.extra["Pos."], entry.extra["Neg."]
    return entries, f"On {positives} positive and {negatives} negative rows."


def _turned(
    caption: str, entries: Sequence[_Entry], metrics: Sequence[Metric], footnotes: Sequence[str]
) -> Table:
    """A column for each model. Its further cells come just before the measures at a cut-off."""
    n_plain = next((place for place, own in enumerate(metrics) if own.kind.at_cutoff), len(metrics))
    columns = (
        own.cells(metrics[:n_plain]) | own.extra | own.cells(metrics[n_plain:]) | own.note
        for own in entries
    )
    upright = table(caption, columns, footnotes=footnotes)
    return replace(
        upright,
        header=["Measure", *(own.head["Model"] for own in entries)],
        rows=[list(row) for row in zip(upright.header, *upright.rows, strict=True)],
        numeric=[False, *[True] * len(entries)],
    )


@dataclass(frozen=True)
class Display:
    #: Those that lines can hold, in the order to show.
    metrics: Sequence[Metric]
    conf_level: float
    adjust: Adjust = "holm"
    #: The metrics whose Wald limits are DeLong's.
    delong: Sequence[str] = ()

    def _metric(self, row: Row) -> Metric:
        return next(metric for metric in self.metrics if metric.name == row["metric"])

    def _intervals(self, rows: Iterable[tuple[Metric, Row]]) -> str:
        def label(metric: Metric, own: str | None) -> str | None:
            return own and own.replace("wald", "delong" if metric.name in self.delong else "wald")

        return intervals_footnote((own.title, label(own, row.get("interval"))) for own, row in rows)

    @property
    def _level(self) -> str:
        return f"{level_text(self.conf_level)} CI"

    def estimates(
        self,
        caption: str,
        lines: Sequence[Line],
        more: Sequence[Mapping[str, str]] = (),
        footnotes: Sequence[str] = (),
        without: str = "",
    ) -> list[Table]:
        """A row for each line, or a column if that is narrower. `more` has cells for each line."""
        if not lines:
            return []
        shown = [metric for metric in self.metrics if any(metric.name in line for line in lines)]
        entries, sizes = _entries(lines, more or [{}] * len(lines), without, shown)
        caption, keyed = f"{caption} ({self._level})", len(entries[0].head) > 1

        def remarks(metrics: Sequence[Metric]) -> list[str]:
            return [sizes, *self._footnotes(lines, metrics), *footnotes]

        if len(shown) > 2 and len(lines) <= ACROSS and not keyed:
            return [_turned(caption, entries, shown, remarks(shown))]
        across = ACROSS - (keyed or any(metric.kind.is_proportion for metric in shown))
        first, *later = (shown[start : start + across] for start in range(0, len(shown), across))
        rows = (own.head | own.extra | own.cells(first) | own.note for own in entries)
        tables = [table(caption, rows, _WORDS, remarks(first))]
        for some in later:
            rows = (own.head | own.cells(some) for own in entries)
            tables.append(table(f"{caption}, continued", rows, _WORDS, remarks(some)))
        return tables

    def _footnotes(self, lines: Sequence[Line], metrics: Sequence[Metric]) -> list[str]:
        rows = [
            (metric, line[metric.name])
            for metric in metrics
            for line in lines
            if metric.name in line
        ]
        baselines = {
            metric: {row.get("baseline") for own, row in rows if own is metric}
            for metric in metrics
        }
        by_name: dict[str, list[str]] = {}
        for metric, (value, *others) in baselines.items():
            if value is not None and not others:
                text = with_span(value, percent=metric.kind.is_proportion)
                own = by_name.setdefault(baseline_name(metric, value), [])
                own.append(f"{text} for {wording.in_a_sentence(metric.title)}")
        given = (f"{name} gives {wording.joined(texts)}." for name, texts in by_name.items())
        return [self._intervals(rows), " ".join(given)]

    def differences(
        self, caption: str, rows: Sequence[Row], footnotes: Sequence[str] = (), without: str = ""
    ) -> Table:
        several = any(row.get("p_adjusted", row["p_value"]) != row["p_value"] for row in rows)
        cells = (
            {
                **key_cells(row, without),
                "Metric": self._metric(row).heading,
                "Model": row.get("model", ""),
                "Comparison": pair_text(row),
                **_counts(row),
                "Difference": with_span(
                    row["difference"],
                    row["lower"],
                    row["upper"],
                    percent=self._metric(row).kind.is_proportion,
                )
                + mark(row.get("interval")),
                "p": p_text(row["p_value"]),
                _ADJUSTED[self.adjust]: p_text(row["p_adjusted"]) if several else "",
                "Discordant": _discordant(row),
                "Exact p": p_text(row.get("p_exact")),
                "Verdict": verdict_text(row),
            }
            for row in rows
        )
        remarks = [
            "Differences of percentages are in percentage points."
            if any(self._metric(row).kind.is_proportion for row in rows)
            else "",
            self._intervals((self._metric(row), row) for row in rows),
            "Discordant rows are those that only the first, or only the second, has right. For "
            "them, p is the asymptotic McNemar test's, and the exact p the binomial test's."
            if any(map(_discordant, rows))
            else "",
        ]
        tested = any(row["lower"] is not None for row in rows)
        return table(
            f"{caption} ({self._level})" if tested else caption,
            cells,
            _WORDS,
            [*remarks, *footnotes],
        )

    def tests(self, rows: Sequence[Row], footnotes: Sequence[str] = ()) -> Table:
        done = [row for row in rows if row["p_value"] is not None]
        several = any(row["p_adjusted"] != row["p_value"] for row in done)
        cells = (
            {
                "Test": row["test"],
                "Metric": self._metric(row).heading,
                "Outcome": key_cells(row).get("Outcome", ""),
                "Model": row["model"] or "",
                "Statistic": number(row["statistic"], 2),
                "df": "" if row["df"] is None else f"{row['df']:.4g}",
                "p": p_text(row["p_value"]),
                _ADJUSTED[self.adjust]: p_text(row["p_adjusted"]) if several else "",
                "Method": row["method"],
            }
            for row in done or rows
        )
        left_out = (
            f"{row['test'].capitalize()}, {self._metric(row).title}: {row['method']}."
            for row in rows
            if done and row["p_value"] is None
        )
        return table("Tests", cells, _WORDS, [*dict.fromkeys(left_out), *footnotes])


def baseline_name(metric: Metric, value: float) -> str:
    if metric.curve == "decision":
        return "Treating all" if value > 0 else "Treating none"
    return "Chance"


def _discordant(row: Row) -> str:
    return "" if row.get("only_a") is None else f"{row['only_a']:,} : {row['only_b']:,}"


def verdict_text(row: Row) -> str:
    if row.get("non_inferior") is None:
        return ""
    by = f" by over {row['margin']:g}" if row["margin"] else ""
    if row["superior"] or row["inferior"]:
        return f"superior{by}" if row["superior"] else f"inferior{by}"
    return "non-inferior" if row["non_inferior"] else "not shown non-inferior"
