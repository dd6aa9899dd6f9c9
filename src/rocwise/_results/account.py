"""What a comparison says to people: the summary and the differences first, and then the details."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rocwise._arrays import Bools
from rocwise._lazy import lazy
from rocwise._report.document import FULL_TABLES, Document, Table
from rocwise._results import excerpts, wording
from rocwise._results.compared import Compared
from rocwise._results.display import Display, Line
from rocwise._results.explanation import Explanation
from rocwise._results.references import cited_in
from rocwise._results.summary import with_cutoffs

if TYPE_CHECKING:
    import polars as pl

#: With more models, only the best and the worst are listed.
_MOST_MODELS, _WORST = 30, 5
#: With more rows of differences, only the best model's from its nearest rivals are.
_MOST_PAIRS, _RIVALS = 30, 10
_MOST_GROUP_PAIRS = 12


@dataclass(frozen=True)
class Account:
    result: Compared
    most_rows: int

    @lazy
    def _display(self) -> Display:
        result, metrics = self.result, self.result._analysis.plan.metrics
        named = {metric.name for metric in metrics}
        at_cutoffs = result.cutoffs._analysis.plan.metrics if result.cutoffs else ()
        others = [metric for metric in at_cutoffs if metric.name not in named]
        delong = wording.by_delong(result._analysis, result.interval)
        return Display([*metrics, *others], result.conf_level, result._contrasts.adjust, delong)

    @property
    def _n_metrics(self) -> int:
        return len(self.result._analysis.overall)

    def document(self) -> Document:
        result, analysis = self.result, self.result._analysis
        leading = [*self._summary(), *self._differences(in_groups=False)]
        details = [
            *self._estimates("Outcomes", result.estimates, self._of_outcomes, "group"),
            *self._estimates("Subgroups", result.estimates, excerpts.in_groups(result.estimates)),
            *self._differences(in_groups=True),
            *self._between_groups(),
            *self._runs_and_folds(),
            self._display.tests(
                *excerpts.surest(result.tests, np.ones(result.tests.height, bool), self.most_rows)
            ),
            *(result.cutoffs._shown(self.most_rows, in_groups=False) if result.cutoffs else []),
        ]
        facts = result._cohort.sentences() + (
            [f"Bootstrap: {analysis.plan.resampling}."] if result.boot_n else []
        )
        title = "Comparison of models" if len(analysis.names) > 1 else "Accuracy of one model"
        notes, methods = Explanation(result).notes() + self._too_many, Explanation(result).methods()
        return Document(
            title,
            facts,
            leading + details,
            result.warnings,
            notes,
            methods,
            cited_in(methods),
            len(leading),
        )

    def _runs_and_folds(self) -> list[Table]:
        runs, folds, tables = self.result.runs, self.result.folds, []
        if runs is not None:
            tables += self._estimates("Runs", runs, ~excerpts.in_groups(runs), "group")
        if folds is not None:
            tables += self._estimates("Folds", folds, np.ones(folds.height, bool))
        return tables

    @property
    def _pooled(self) -> str:
        return ", pooled over the subgroups" if self.result._analysis.by_group else ""

    @property
    def _of_outcomes(self) -> Bools:
        estimates = self.result.estimates
        n_overall = len(self.result._analysis.names) * self._n_metrics
        return ~excerpts.in_groups(estimates) & (np.arange(estimates.height) >= n_overall)

    @lazy
    def _ranks(self) -> dict[str, tuple[int, bool | None]]:
        """By the first metric, from the best on. Empty if there is little to rank."""
        names = self.result._analysis.names
        n_pairs = len(names) ** 2 // 2 if self.result._analysis.gapped else len(names)
        if len(names) < 3 or not self.result._is_quick(n_pairs):
            return {}
        rows = (self.result.ranking.row(place, named=True) for place in range(len(names)))
        return {row["model"]: (row["rank"], row["tied_for_best"]) for row in rows if row["rank"]}

    @lazy
    def _n_tied(self) -> int:
        return sum(bool(tied) for _, tied in self._ranks.values())

    def _rank_cell(self, model: str) -> dict[str, str]:
        if not self._ranks:
            return {}
        rank, tied = self._ranks.get(model, ("", None))
        return {"Rank": f"{rank}*" if tied and self._n_tied > 1 else f"{rank} "}

    def _summary(self) -> list[Table]:
        result, names, footnotes = self.result, self.result._analysis.names, []
        first, models = result._analysis.overall[0], np.arange(len(names))
        if len(names) > _MOST_MODELS:
            models = np.argsort(-first.metric.sign * first.values[0], kind="stable")
            models = np.delete(models, slice(_MOST_MODELS - 2 * _WORST, -_WORST))
            footnotes.append(
                f"The {len(names) - models.size:,} models between the first and the last are left "
                f"out. {FULL_TABLES}"
            )
        lines: list[Line] = excerpts.lines_at(
            result.estimates, models * self._n_metrics, self._n_metrics
        )
        lines, cuts = with_cutoffs(lines, result._cutoff_table, result._analysis.plan.metrics)
        more = [
            self._rank_cell(names[model]) | ({"Positive if": cut.condition()} if cut else {})
            for model, cut in zip(models.tolist(), cuts, strict=True)
        ]
        if self._ranks:
            starred = f" * Tied for best ({self._n_tied:,} in all)." if self._n_tied > 1 else ""
            footnotes.insert(0, f"Ranks are by {first.metric.heading}.{starred}")
        plain = [
            {
                name: {key: own for key, own in row.items() if key not in ("group", "outcome")}
                for name, row in line.items()
            }
            for line in lines
        ]
        macro = ": macro average" if result._cohort.n_outcomes else ""
        return self._display.estimates(f"Summary{macro}{self._pooled}", plain, more, footnotes)

    def _estimates(
        self, caption: str, frame: "pl.DataFrame", among: Bools, without: str = ""
    ) -> list[Table]:
        lines, footnotes = excerpts.extremes(frame, among, self._n_metrics, self.most_rows)
        return self._display.estimates(caption, lines, footnotes=footnotes, without=without)

    @lazy
    def _too_many(self) -> list[str]:
        """A note, if the differences would take long to find."""
        if self.result._shows_differences:
            return []
        n_pairs = self.result._contrasts.pairs.a.size
        return [f"The differences of {n_pairs:,} pairs of models are left out. {FULL_TABLES}"]

    def _differences(self, in_groups: bool) -> list[Table]:
        if self._too_many:
            return []
        frame, footnotes = self.result.differences, []
        among = excerpts.in_groups(frame) == in_groups
        all_pairs = self.result._contrasts.pairs.a.size >= len(self.result._analysis.names)
        if not in_groups and among.sum() > _MOST_PAIRS and all_pairs and self._ranks:
            best = next(iter(self._ranks))
            a, b, rivals = (
                frame["model_a"].to_numpy(),
                frame["model_b"].to_numpy(),
                list(self._ranks)[1 : _RIVALS + 1],
            )
            among &= ((a == best) & np.isin(b, rivals)) | ((b == best) & np.isin(a, rivals))
            footnotes = [
                f"Only {best!r} is shown, against the next {len(rivals)}. Adjustment is over all "
                f"pairs. {FULL_TABLES}"
            ]
        rows, left_out = excerpts.surest(frame, among, self.most_rows)
        caption = (
            "Paired differences in subgroups" if in_groups else f"Paired differences{self._pooled}"
        )
        return [
            self._display.differences(
                caption, rows, footnotes + left_out, "" if in_groups else "group"
            )
        ]

    def _between_groups(self) -> list[Table]:
        if not self.result._shows_groups:
            return []
        frame = self.result.group_differences
        assert frame is not None
        rows, footnotes = excerpts.surest(frame, np.ones(frame.height, bool), _MOST_GROUP_PAIRS)
        return [self._display.differences("Differences between subgroups", rows, footnotes)]
