"""The tables of a comparison."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise._arrays import Array
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.metric import Kind
from rocwise._inference.runs import of_each_run, runs_of
from rocwise._intervals.choose import limits
from rocwise._intervals.hypotheses import adjusted
from rocwise._intervals.margins import AtMargin
from rocwise._intervals.normal import RUNS
from rocwise._intervals.recipe import labels
from rocwise._lazy import lazy
from rocwise._options import Interval
from rocwise._results import excerpts, slices, tables
from rocwise._results.analysis import Analysis, Breakdown
from rocwise._results.base import CohortResult, Row
from rocwise._results.cutoff_sheet import score_columns
from rocwise._results.cutoff_table import CutoffTable
from rocwise._results.cutoffs import Cutoffs
from rocwise._results.frames import Block, frame_of
from rocwise._results.global_tests import COLUMNS, equality_tests, with_adjusted
from rocwise._results.ranking import ranking_frame
from rocwise._results.summary import summary_frame, with_cutoffs
from rocwise._results.tables import Contrasts

if TYPE_CHECKING:
    import polars as pl

#: Rows of one table in a file. A worksheet holds little more.
_MOST_SAVED = 1_000_000
#: The rows of differences that can be found in a moment.
_QUICK = 50_000
#: How many of those one pair costs, if its models have runs, or different rows.
_OF_RUNS, _OF_OWN_ROWS = 20, 100


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Compared(CohortResult):
    conf_level: float
    #: As asked for: "auto", "influence" or "bootstrap". The tables give each row's own.
    method: str
    interval: Interval
    seed: int
    #: None if nothing was resampled.
    boot_n: int | None
    #: The cut-offs, if they were asked for.
    cutoffs: Cutoffs | None
    _analysis: Analysis
    _contrasts: Contrasts
    _chance_tests: list[Row]

    @lazy
    def summary(self) -> "pl.DataFrame":
        """A row for each model: its rows, each metric with its limits, and any one cut-off."""
        n_models, n_metrics = len(self._analysis.names), len(self._analysis.overall)
        lines = excerpts.lines_at(self.estimates, np.arange(n_models) * n_metrics, n_metrics)
        return summary_frame(*with_cutoffs(lines, self._cutoff_table, self._analysis.plan.metrics))

    @lazy
    def estimates(self) -> "pl.DataFrame":
        """A row for each model and metric. The pooled `group` and macro `outcome` are null."""
        return self._estimates_of(self._analysis.breakdowns, self._analysis.names)

    @lazy
    def differences(self) -> "pl.DataFrame":
        """A row for each metric and pair of models: `model_a` minus `model_b`."""
        analysis, pairs = self._analysis, self._contrasts.pairs
        return tables.differences_frame(analysis.breakdowns, analysis.names, pairs, self._tested)

    @lazy
    def group_differences(self) -> "pl.DataFrame | None":
        """With `by`, a row for each metric, model and pair of groups: `group_a` minus `group_b`."""
        if not self._analysis.by_group:
            return None
        return slices.group_differences(
            self._analysis, self.interval, self.conf_level, self._contrasts.adjust
        )

    @lazy
    def ranking(self) -> "pl.DataFrame":
        """For each metric, the models from the best on. The truly best is among `tied_for_best`."""
        return ranking_frame(self._analysis, self.interval, self.conf_level)

    @lazy
    def tests(self) -> "pl.DataFrame":
        """That all models are equal, that the subgroups are, and each model against chance."""
        rows = equality_tests(self._analysis, self.interval, self.conf_level) + self._chance_tests
        rows = with_adjusted(rows, self._contrasts.adjust)
        names = (name for name in COLUMNS if name != "outcome" or self._cohort.n_outcomes)
        return frame_of({name: [row[name] for row in rows] for name in names})

    @lazy
    def folds(self) -> "pl.DataFrame | None":
        """With `fold`, each fold's own estimates. `estimates` holds their means."""
        folds = self._analysis.folds
        return self._estimates_of(folds, self._analysis.names) if folds else None

    @lazy
    def runs(self) -> "pl.DataFrame | None":
        """With runs, each one's own estimates. `estimates` holds their means."""
        study = self._analysis.study
        if not (study and study.has_runs):
            return None
        each = [
            Breakdown(keys, [of_each_run(found) for found in own])
            for keys, own in self._analysis.breakdowns
        ]
        columns = score_columns(study)
        return self._estimates_of(each, columns["model"].tolist(), {"run": columns["run"]})

    def _estimates_of(
        self, breakdowns: list[Breakdown], names: list[str], keys: Block | None = None
    ) -> "pl.DataFrame":
        noted = self._analysis.grouped and "fold" not in breakdowns[0].keys
        return tables.estimates_frame(
            breakdowns,
            names,
            lambda found: {**self._estimated(found), **tables.note_column(found, noted)},
            keys,
        )

    def _estimated(self, found: Estimates) -> Block:
        (negatives, positives), runs = found.counts, runs_of(found)
        several = runs.n_runs > 1 if runs else False
        used = limits(found, self.interval, self.conf_level).used
        columns = {
            **tables.interval_columns(found, self.interval, self.conf_level),
            "baseline": found.baseline,
            "n_positive": positives,
            "n_negative": negatives,
            "method": found.masked(_method(found, several), None),
            "interval": found.masked(labels(used), None),
        }
        columns |= tables.fraction_columns(found)
        if runs:
            df = found.masked(np.where(found.df < np.inf, found.df, np.nan))
            columns |= {"n_runs": runs.n_runs, "df": df}
        return columns

    def _at_margin(self, found: Estimates, pairs: Pairs) -> AtMargin:
        margin = self._contrasts.margins.get(found.metric.name, 0.0)
        return AtMargin(found, pairs, margin, self.interval, self.conf_level)

    def _tested(self, found: Estimates) -> Block:
        pairs, margin = self._contrasts.pairs, self._contrasts.margins.get(found.metric.name)
        held = self._at_margin(found, pairs)
        gaps, (a, b) = held.gaps, pairs
        tested = tables.difference_columns(gaps, held.limits(), gaps.p_values())
        done, runs = ~np.isnan(tested["p_value"]), runs_of(found)
        several = np.maximum(runs.n_runs[:, a], runs.n_runs[:, b]) > 1 if runs else False
        return {
            **tested,
            "p_adjusted": adjusted(tested["p_value"], self._contrasts.adjust),
            "method": np.where(done, _method(found, several), np.array(None)),
            "df": np.where(done & (gaps.df < np.inf), gaps.df, np.nan),
            "interval": np.where(done, labels(held.used), np.array(None)),
            **{
                name: np.where(done | name.startswith("n_"), own, np.nan)
                for name, own in gaps.extras.items()
            },
            **tables.margin_columns(found.metric, tested, held.p_values, margin),
        }

    @property
    def _cutoff_table(self) -> CutoffTable | None:
        return self.cutoffs._table if self.cutoffs else None

    def _is_quick(self, n_pairs: int, n_segments: int = 1) -> bool:
        """Whether so many pairs' differences are found in a moment."""
        analysis = self._analysis
        each = _OF_RUNS if runs_of(analysis.overall[0]) else _OF_OWN_ROWS if analysis.gapped else 1
        cost = max(each * min(n_segments, len(analysis.breakdowns)), n_segments)
        return n_pairs * len(analysis.overall) * cost <= _QUICK

    @property
    def _shows_differences(self) -> bool:
        n_segments = sum(len(own.estimates[0].values) for own in self._analysis.breakdowns)
        return self._is_quick(self._contrasts.pairs.a.size, n_segments)

    @property
    def _shows_groups(self) -> bool:
        return 0 < slices.count_rows(self._analysis) <= slices.MOST_SAVED

    def _tables(self) -> Mapping[str, list[Row]]:
        count = tables.count_differences(self._analysis.breakdowns, self._contrasts.pairs)
        tables.check_rows("differences to save", count, _MOST_SAVED)
        frames = {
            "estimates": self.estimates,
            "differences": self.differences,
            "tests": self.tests,
            "folds": self.folds,
            "runs": self.runs,
            "group_differences": self.group_differences
            if slices.count_rows(self._analysis) <= slices.MOST_SAVED
            else None,
            "ranking": self.ranking if len(self._analysis.names) > 2 else None,
            "cutoffs": self.cutoffs.estimates if self.cutoffs else None,
            "zones": self.cutoffs.zones if self.cutoffs else None,
        }
        return {name: frame.to_dicts() for name, frame in frames.items() if frame is not None}

    def _all_tables(self) -> Mapping[str, list[Row]]:
        of_cutoffs = {"cutoff_summary": self.cutoffs.summary.to_dicts()} if self.cutoffs else {}
        return {"summary": self.summary.to_dicts(), **self._tables(), **of_cutoffs}


def _method(found: Estimates, several_runs: Any) -> Array:
    """Where the standard errors came from."""
    own = "delong" if found.metric.kind is Kind.ROC else "influence"
    own = own if of_each_run(found).replicates is None else "bootstrap"
    return np.where(several_runs, RUNS, np.array(own, object))
