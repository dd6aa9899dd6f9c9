"""The result of `compare`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rocwise._arrays import Array
from rocwise._inference.estimates import Estimates
from rocwise._inference.hypotheses import adjusted
from rocwise._inference.margins import AtMargin
from rocwise._inference.pivots import Pivot
from rocwise._inference.runs import OverRuns
from rocwise._lazy import lazy
from rocwise._options import BandKind, CurveKind, Interval, PlotKind
from rocwise._report.document import Document
from rocwise._report.report import REPORT_ROWS
from rocwise._results import excerpts, slices, tables, wording
from rocwise._results.account import Account
from rocwise._results.analysis import Analysis, Breakdown
from rocwise._results.base import CohortResult, Row
from rocwise._results.cutoff_table import score_columns
from rocwise._results.cutoffs import Cutoffs
from rocwise._results.frames import Block, frame_of
from rocwise._results.global_tests import COLUMNS, equality_tests, with_adjusted
from rocwise._results.ranking import ranking_frame
from rocwise._results.references import cited_in
from rocwise._results.summary import summary_frame, with_cutoffs
from rocwise._results.tables import Contrasts

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from rocwise._report.plots.canvas import Picture
    from rocwise._results.pictures import Gallery

#: Rows of one table in a file. A worksheet holds little more.
_MOST_SAVED = 1_000_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(CohortResult):
    """Each model's metrics with intervals, and the paired differences between models."""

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
        return summary_frame(*with_cutoffs(lines, self.cutoffs, self._analysis.plan.metrics))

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
            Breakdown(keys, [found.of_each_run for found in own])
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
        negatives, positives = found.counts
        columns = {
            **tables.interval_columns(found, self.interval, self.conf_level),
            "baseline": found.baseline,
            "n_positive": positives,
            "n_negative": negatives,
            "method": found.masked(found.method, None),
            "interval": found.masked(
                found.interval if self.interval == "score" else self.interval, None
            ),
        }
        columns |= tables.fraction_columns(found)
        if isinstance(found, OverRuns):
            columns |= {
                "n_runs": found.n_runs,
                "df": found.masked(np.where(found.df < np.inf, found.df, np.nan)),
            }
        return columns

    def _tested(self, found: Estimates) -> Block:
        pairs, margin = self._contrasts.pairs, self._contrasts.margins.get(found.metric.name)
        gaps = found.differences(pairs, self.interval, self.conf_level)
        name, verdicts = _interval_of(gaps), {}
        if margin is None:
            tested = tables.difference_columns(gaps, gaps.limits(self.conf_level), gaps.p_values())
        else:
            held = AtMargin(found, pairs, gaps, margin, self.conf_level)
            tested = tables.difference_columns(gaps, held.limits(), gaps.p_values())
            verdicts = {**tables.margin_columns(found.metric, tested, held.p_values, margin)}
            name = name + np.where(held.widened, ", widened for the margin", "").astype(object)
        done, method = ~np.isnan(tested["p_value"]), np.array(gaps.method, object)
        counts = (
            {}
            if gaps.counts is None
            else {"n_positive": gaps.counts[1], "n_negative": gaps.counts[0]}
        )
        return {
            **tested,
            "p_adjusted": adjusted(tested["p_value"], self._contrasts.adjust),
            "method": np.where(
                done, np.where(method, method, found.of_each_run.method), np.array(None)
            ),
            "df": np.where(done & (gaps.df < np.inf), gaps.df, np.nan),
            "interval": np.where(done, name, np.array(None)),
            **counts,
            **verdicts,
        }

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
            notes.append(wording.FOLD_CAVEAT)
        elif not self._analysis.study or not self._analysis.study.has_runs:
            notes.append(wording.TRAINING_CAVEAT)
        if self.cutoffs and any(
            m.uses_cutoff and not m.has_influence for m in self._analysis.plan.metrics
        ):
            notes.append(
                "The estimates say how good each model is at the requirement, which its own "
                "measure only echoes. The table of cut-offs says how the printed thresholds will "
                "do."
            )
        if self._analysis.by_group:
            notes += slices.notes(self._analysis)
        if self._contrasts.margins:
            margin = wording.of_margins(self._contrasts.margins, self._analysis.plan.metrics)
            notes.append(
                "A pair's first model is non-inferior if its interval rules out that it is worse "
                f"by {margin}, and superior if it shows it better by as much. Verdicts are not "
                "adjusted. A limit that is widened for the margin does not move the p-value."
            )
        if self._analysis.gapped and len(self._analysis.names) > 1:
            notes.append(
                "Models have different rows, so a difference need not equal the gap between their "
                "estimates. Ranks follow the differences."
            )
        notes += wording.on_design(self._analysis)
        return list(dict.fromkeys(notes + (self.cutoffs._notes() if self.cutoffs else [])))

    def _document(self, most_rows: int = REPORT_ROWS) -> Document:
        return Account(self, most_rows).document()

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
            *wording.of_differences(analysis, self.interval, contrasts),
            *wording.of_tests(analysis, contrasts, self.tests.to_dicts()),
        ]
        if self.cutoffs:
            sentences += self.cutoffs._how_found(sentences)
        return wording.paragraph(self._cohort, sentences)

    def _gallery(self) -> "Gallery":
        from rocwise._results.pictures import Gallery

        return Gallery(
            self._analysis,
            self.estimates,
            lambda: self.differences,
            self._contrasts.pairs.a.size,
            self.conf_level,
            self.interval,
            self.cutoffs,
        )

    def _pictures(self) -> Iterator["Picture"]:
        return self._gallery().for_report()

    def _chosen_pictures(self, **options: Any) -> Iterator["Picture"]:
        return self._gallery().chosen(**options)

    def curves(
        self, kind: CurveKind = "roc", *, by_group: bool = False, thresholds: Any = None
    ) -> "pl.DataFrame":
        """The table behind a curve: `model`, the two axes, `lower` and `upper`.

        Parameters
        ----------
        kind
            "roc" has `threshold`, `fpr` and `sensitivity`; "pr" has `threshold`, `recall` and
            `precision`; "calibration" has `predicted` and `observed`; and "decision" has
            `threshold` and `net_benefit`, also for "Treat all" and "Treat none".
        by_group
            A curve for each subgroup, in place of that of all rows.
        thresholds
            Of a decision curve. By default, 0.01 to 0.99 in steps of 0.01.
        """
        from rocwise._results.curve_tables import curve_table

        return curve_table(self._analysis.view(None, by_group), kind, self.conf_level, thresholds)

    def plot(
        self,
        kind: PlotKind = "roc",
        *,
        ax: "Axes | None" = None,
        metric: str | None = None,
        model: str | None = None,
        models: str | Sequence[str] | None = None,
        by_group: bool = False,
        band: BandKind | Literal["auto"] | None = "auto",
        log_x: bool = False,
        colors: Any = None,
        title: str | None = None,
        thresholds: Any = None,
    ) -> "Axes":
        """Draw one picture of the result, and return its axes.

        Parameters
        ----------
        kind
            The "roc", "pr", "calibration" or "decision" curves; a "forest" plot of the estimates
            and subgroups, or of the "differences"; the bootstrap "distribution"; the "scores" in
            each class; or sensitivity and specificity against the "thresholds".
        ax
            Where to draw. By default, on a new figure.
        metric
            The metric of a forest plot or a distribution. By default, the first that has one.
        model
            The model whose thresholds or scores are drawn. By default the first or, for scores
            that are probabilities, all.
        models, by_group
            The models to draw, if not all; and whether each gets a curve for each subgroup.
        band
            The confidence band around curves: by default "pointwise", if there are only one or
            two. "simultaneous" is for ROC curves.
        log_x
            Puts an ROC curve's false-positive rate on a log axis.
        colors, title
            A list of colours, in the order of the legend; and a title.
        thresholds
            Of a decision curve.
        """
        picture = self._gallery().picture(
            kind,
            metric=metric,
            band=band,
            model=model,
            models=models,
            by_group=by_group,
            log_x=log_x,
            thresholds=thresholds,
        )
        return picture.dressed(title, colors).show(ax)


def _interval_of(gaps: Pivot) -> Array:
    """The name of each difference's limits."""
    own = np.array(gaps.method, object)
    plain = np.where(gaps.df < np.inf, "t", "wald").astype(object)
    return np.where(
        own, own, plain + np.where(gaps.below != gaps.above, ", widened", "").astype(object)
    )
