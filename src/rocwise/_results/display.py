"""The tables of estimates, differences and tests, as people read them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from rocwise._inference.metric import Metric
from rocwise._options import Adjust
from rocwise._report.document import Table, table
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
_ADJUSTED = {"holm": "Holm p", "fdr": "FDR p"}
_INTERVAL_TITLES = {"wald": "Wald", "bca": "BCa", "delong": "DeLong"}
#: Columns of estimates with their limits that fit across a page.
ACROSS = 3

#: One model's rows in one segment, by metric or measure.
Line = Mapping[str, Row]


def interval_title(interval: str) -> str:
    name, comma, rest = interval.partition(",")
    return _INTERVAL_TITLES.get(name, name) + comma + rest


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


def estimate_text(row: Row, percent: bool) -> str:
    text = with_span(row["estimate"], row["lower"], row["upper"], percent=percent)
    if row.get("denominator"):
        return f"{text}, {count_text(row['numerator'])}/{count_text(row['denominator'])}"
    return text


def footnote(label: str, phrases: Iterable[tuple[str, str | None]]) -> str:
    """From titles and what holds of each, as in "Intervals: exact for Sensitivity and PPV"."""
    kinds: dict[str, dict[str, None]] = {}
    for title, phrase in phrases:
        if phrase:
            kinds.setdefault(title, {})[phrase] = None
    titled = [(wording.in_a_sentence(title), " or ".join(own)) for title, own in kinds.items()]
    return f"{label}: {wording.for_each(titled)}." if titled else ""


@dataclass(frozen=True)
class Display:
    #: Those that lines can hold, in the order to show.
    metrics: Sequence[Metric]
    conf_level: float
    adjust: Adjust = "holm"

    def _metric(self, row: Row) -> Metric:
        return next(metric for metric in self.metrics if metric.name == row["metric"])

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
        firsts = [next(iter(line.values())) for line in lines]
        heads = [key_cells(row, without) | {"Model": model_text(row)} for row in firsts]
        counts = [self._counts(row) for row in firsts]
        constant = all(own == counts[0] for own in counts) and len(heads[0]) == 1
        extras = [
            ({} if constant else own) | dict(added)
            for own, added in zip(counts, more or [{}] * len(lines), strict=True)
        ]
        notes = [
            {
                "Note": "; ".join(
                    dict.fromkeys(filter(None, (row.get("note") for row in line.values())))
                )
            }
            for line in lines
        ]

        def cells(line: Line, metrics: Sequence[Metric]) -> dict[str, str]:
            return {
                m.title: estimate_text(line[m.name], m.is_proportion)
                for m in metrics
                if m.name in line
            }

        def remarks(metrics: Sequence[Metric]) -> list[str]:
            return [
                *(self._sizes(firsts[0]) if constant else []),
                *self._footnotes(lines, metrics),
                *footnotes,
            ]

        caption = f"{caption} ({self._level})"
        n_plain = next((place for place, own in enumerate(shown) if own.uses_cutoff), len(shown))
        if len(shown) > 2 and len(lines) <= ACROSS and len(heads[0]) == 1:
            columns = [
                cells(line, shown[:n_plain]) | extra | cells(line, shown[n_plain:]) | note
                for extra, line, note in zip(extras, lines, notes, strict=True)
            ]
            upright = table(caption, columns, footnotes=remarks(shown))
            turned = [
                [heading, *own] for heading, *own in zip(upright.header, *upright.rows, strict=True)
            ]
            header = ["Measure", *(head["Model"] for head in heads)]
            return [
                replace(upright, header=header, rows=turned, numeric=[False, *[True] * len(lines)])
            ]
        across = ACROSS - (len(heads[0]) > 1 or any(metric.is_proportion for metric in shown))
        tables = []
        for start in range(0, len(shown), across):
            some, each = (
                shown[start : start + across],
                zip(heads, extras, lines, notes, strict=True),
            )
            rows = [
                head | ({} if start else extra) | cells(line, some) | ({} if start else note)
                for head, extra, line, note in each
            ]
            tables.append(
                table(caption + (", continued" if start else ""), rows, _WORDS, remarks(some))
            )
        return tables

    @staticmethod
    def _counts(row: Row) -> dict[str, str]:
        names = {"n_runs": "Runs", "n_positive": "Pos.", "n_negative": "Neg."}
        return {title: count_text(row[name]) for name, title in names.items() if name in row}

    @staticmethod
    def _sizes(row: Row) -> list[str]:
        if "n_positive" not in row:
            return []
        runs = f", and {row['n_runs']:,} runs of each model" if "n_runs" in row else ""
        return [f"On {row['n_positive']:,} positive and {row['n_negative']:,} negative rows{runs}."]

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
        chance = [
            f"{with_span(value, percent=metric.is_proportion)} for "
            f"{wording.in_a_sentence(metric.title)}"
            for metric, (value, *others) in baselines.items()
            if value is not None and not others
        ]
        return [
            footnote(
                "Intervals",
                ((metric.title, interval_title(row.get("interval") or "")) for metric, row in rows),
            ),
            f"Chance gives {wording.joined(chance)}." if chance else "",
        ]

    def differences(
        self, caption: str, rows: Sequence[Row], footnotes: Sequence[str] = (), without: str = ""
    ) -> Table:
        several = any(row.get("p_adjusted", row["p_value"]) != row["p_value"] for row in rows)
        cells = (
            {
                **key_cells(row, without),
                "Metric": self._metric(row).title,
                "Model": row.get("model", ""),
                "Comparison": " - ".join(
                    str(row.get(f"model_{x}", row.get(f"group_{x}"))) for x in "ab"
                ),
                **self._counts(row),
                "Difference": with_span(
                    row["difference"],
                    row["lower"],
                    row["upper"],
                    percent=self._metric(row).is_proportion,
                ),
                "p": p_text(row["p_value"]),
                _ADJUSTED[self.adjust]: p_text(row["p_adjusted"]) if several else "",
                "Verdict": _verdict(row),
            }
            for row in rows
        )
        remarks = [
            "Percentages differ by points."
            if any(self._metric(row).is_proportion for row in rows)
            else "",
            footnote(
                "Intervals",
                (
                    (self._metric(row).title, interval_title(row.get("interval") or ""))
                    for row in rows
                ),
            ),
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
                "Metric": self._metric(row).title,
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


def _verdict(row: Row) -> str:
    if row.get("non_inferior") is None:
        return ""
    by = f" by over {row['margin']:g}" if row["margin"] else ""
    if row["superior"] or row["inferior"]:
        return f"superior{by}" if row["superior"] else f"inferior{by}"
    return "non-inferior" if row["non_inferior"] else "not shown non-inferior"
