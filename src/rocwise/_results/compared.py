"""The tables of a comparison, with its notes and its methods paragraph."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise._arrays import Array
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.metric import Kind
from rocwise._inference.runs import of_each_run, runs_of
from rocwise._intervals.choose import limits, obstacle_to_tests
from rocwise._intervals.groups import Groups
from rocwise._intervals.hypotheses import adjusted
from rocwise._intervals.margins import AtMargin
from rocwise._intervals.normal import RUNS
from rocwise._intervals.recipe import labels
from rocwise._lazy import lazy
from rocwise._metrics.confusion import is_required
from rocwise._options import Interval
from rocwise._results import disagreements, excerpts, slices, tables, wording
from rocwise._results.analysis import Analysis, Breakdown
from rocwise._results.base import CohortResult, Row
from rocwise._results.cutoff_sheet import score_columns
from rocwise._results.cutoff_table import CutoffTable
from rocwise._results.cutoffs import Cutoffs
from rocwise._results.frames import Block, frame_of
from rocwise._results.global_tests import COLUMNS, chance_tests, equality_tests, with_adjusted
from rocwise._results.ranking import ranking_frame
from rocwise._results.references import cited_in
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
        columns = {
            **tables.interval_columns(found, self.interval, self.conf_level),
            "baseline": found.baseline,
            "n_positive": positives,
            "n_negative": negatives,
            "method": found.masked(_method(found, several), None),
            "interval": found.masked(
                labels(limits(found, self.interval, self.conf_level).used), None
            ),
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
        (a, b), margin = (
            (pairs := self._contrasts.pairs),
            self._contrasts.margins.get(found.metric.name),
        )
        gaps = (held := self._at_margin(found, pairs)).gaps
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

    def _used_for_pairs(self) -> list[wording.Use]:
        """Of too many pairs to show, the first stand for all."""
        most, used = None if self._shows_differences else 10, []
        pairs = Pairs(*(models[:most] for models in self._contrasts.pairs))
        for found in (own for _, each in self._analysis.breakdowns for own in each):
            held = self._at_margin(found, pairs)
            if not obstacle_to_tests(found):
                used += wording.uses(found, held.used, ~np.isnan(held.gaps.std_errors))
        return used

    def _used_for_groups(self) -> list[wording.Use]:
        every = (own for _, each in self._analysis.by_group for own in each)
        groups = (Groups(found, self.interval, self.conf_level) for found in every)
        return [
            (wording.in_a_sentence(own.found.metric.title), own.recipe)
            for own in groups
            if not own.obstacle
        ]

    @lazy
    def _disagreements(self) -> list[str]:
        notes = disagreements.of_chance(self.estimates, self._chance_tests, self.conf_level)
        if self.interval not in disagreements.OTHER:
            return notes
        interval, which = disagreements.OTHER[self.interval]
        chance = self._chance_tests and chance_tests(self._analysis, interval, self.conf_level)
        other, metrics = (
            replace(self, interval=interval, _chance_tests=chance),
            self._analysis.plan.metrics,
        )
        notes += disagreements.of_tests(self.tests, other.tests, which, self.conf_level)
        shown = {"differences": self._shows_differences, "group_differences": self._shows_groups}
        for name in filter(shown.get, shown):
            notes += disagreements.of_differences(
                getattr(self, name), getattr(other, name), which, metrics
            )
        return notes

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

    def _facts(self) -> Row:
        settings = "conf_level", "method", "interval", "seed", "boot_n"
        facts = {name: getattr(self, name) for name in settings}
        return {**super()._facts(), **facts, "notes": self._notes()}

    def _notes(self) -> list[str]:
        notes = wording.metric_facts(self._analysis.plan.metrics)
        if self._analysis.folded:
            notes.append(tables.FOLD_CAVEAT)
        elif not self._analysis.study or not self._analysis.study.has_runs:
            notes.append(wording.TRAINING_CAVEAT)
        ours = self.interval != "published"
        if ours and self.cutoffs and any(own.rechosen for own in self._analysis.plan.metrics):
            notes.append(
                "A measure at the requirement says how good each model is there. The table of "
                "cut-offs says how the printed thresholds will do."
            )
        for own in filter(is_required, self._analysis.plan.metrics):
            notes.append(f"{own.title} is set by the requirement, and so is not tested.")
        if self._analysis.by_group:
            notes += slices.notes(self._analysis)
        if self._contrasts.margins:
            margin = wording.of_margins(self._contrasts.margins, self._analysis.plan.metrics)
            notes.append(
                "A pair's first model is non-inferior if its interval rules out that it is worse "
                f"by {margin}, and superior if it shows it better by as much. Verdicts are not "
                "adjusted."
                + ours
                * " A limit that is widened for the margin does not move the p-value."
            )
        if self._analysis.gapped and len(self._analysis.names) > 1:
            notes.append(
                "Models have different rows, so a difference need not equal the gap between their "
                "estimates. Ranks follow the differences."
            )
        notes += wording.on_design(self._analysis) + self._disagreements
        return list(dict.fromkeys(notes + (self.cutoffs._notes() if self.cutoffs else [])))

    @property
    def references(self) -> list[str]:
        """rocwise, and the works that `methods` cites."""
        return cited_in(self.methods)

    @property
    def methods(self) -> str:
        """A paragraph for a paper, with the version and the seed."""
        analysis, contrasts = self._analysis, self._contrasts
        sentences = [
            *wording.of_estimates(analysis, self.interval, self.conf_level),
            *wording.of_differences(analysis, contrasts, self._used_for_pairs()),
            *wording.of_recipes("Subgroups were compared by", self._used_for_groups()),
            *wording.of_tests(analysis, contrasts, self.tests.to_dicts()),
        ]
        if self.cutoffs:
            sentences += self.cutoffs._how_found(sentences)
        return wording.paragraph(self._cohort, sentences)


def _method(found: Estimates, several_runs: Any) -> Array:
    """Where the standard errors came from."""
    own = "delong" if found.metric.kind is Kind.ROC else "influence"
    own = own if of_each_run(found).replicates is None else "bootstrap"
    return np.where(several_runs, RUNS, np.array(own, object))
