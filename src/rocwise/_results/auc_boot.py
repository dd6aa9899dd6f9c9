"""The results of `auc_boot` and `auc_delong`."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rocwise._arrays import Floats
from rocwise._inference.estimates import Estimates
from rocwise._intervals.choose import differences
from rocwise._intervals.resampled import PERCENTILE_TEST
from rocwise._lazy import lazy
from rocwise._options import Alternative, BandKind, Interval, check_choice, check_fraction
from rocwise._report.document import FULL_TABLES, Document
from rocwise._report.report import REPORT_ROWS
from rocwise._results import excerpts, tables, wording
from rocwise._results.analysis import Analysis
from rocwise._results.base import CohortResult, Row
from rocwise._results.display import Display, interval_title
from rocwise._results.frames import Block
from rocwise._results.references import cited_in
from rocwise._results.tables import Contrasts

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from rocwise._report.plots.canvas import Picture
    from rocwise._results.pictures import Gallery

#: Estimates times models, up to which their differences are soon found.
_QUICK = 10_000
_MOST_HISTOGRAMS = 20
BootInterval = Literal["percentile", "bca", "wald", "logit", "score"]
DelongInterval = Literal["wald", "logit", "score"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Textbook(CohortResult):
    """Results whose default intervals are R's."""

    #: "bootstrap" or "delong".
    method: str
    _analysis: Analysis

    @property
    def _interval(self) -> Interval:
        return "percentile" if self.method == "bootstrap" else "wald"

    @lazy
    def observed(self) -> "pl.DataFrame":
        """The areas of the data themselves: model, metric, estimate, baseline."""
        breakdowns, names = self._analysis.breakdowns, self._analysis.names
        return tables.estimates_frame(breakdowns, names, lambda found: {"baseline": found.baseline})

    def _ci(self, conf_level: float, interval: Interval) -> "pl.DataFrame":
        analysis, conf_level = self._analysis, check_fraction("conf_level", conf_level)

        def columns(found: Estimates) -> Block:
            return {
                **(
                    {}
                    if found.replicates is None
                    else {"mean": found.masked(found.replicate_means)}
                ),
                **tables.interval_columns(found, interval, conf_level),
                **tables.note_column(found, analysis.grouped),
            }

        return tables.estimates_frame(analysis.breakdowns, analysis.names, columns)

    def diff(
        self,
        *,
        conf_level: float = 0.95,
        alternative: Alternative = "two-sided",
        reference: str | None = None,
        margin: float | Mapping[str, float] | None = None,
    ) -> "pl.DataFrame":
        """Paired differences: each pair in the order given, first minus second.

        The limits are always two-sided. After `auc_boot` they are percentiles, `p_value` counts the
        replicates on the far side of zero, and `p_value_wald` is that of `z`. With a `reference`,
        each other model is compared with it; `margin` adds tests of non-inferiority.
        """
        analysis, conf_level = self._analysis, check_fraction("conf_level", conf_level)
        check_choice("alternative", alternative, Alternative)
        contrasts = tables.choose_contrasts(
            analysis.names, analysis.plan.metrics, reference, margin, analysis.folded
        )
        columns = partial(_tested, contrasts, conf_level, alternative)
        return tables.differences_frame(
            analysis.breakdowns, analysis.names, contrasts.pairs, columns
        )

    def _tables(self) -> Mapping[str, list[Row]]:
        estimates, differences = self._ci(0.95, self._interval), self.diff()
        return {"estimates": estimates.to_dicts(), "differences": differences.to_dicts()}

    def _facts(self) -> Row:
        return {**super()._facts(), "method": self.method, "conf_level": 0.95}

    @property
    def _caveats(self) -> list[str]:
        return [tables.FOLD_CAVEAT] if self._analysis.folded else []

    @property
    def methods(self) -> str:
        """A paragraph for a paper on the default intervals, with the version and the seed."""
        sentences = wording.of_estimates(self._analysis, self._interval, 0.95)
        return wording.paragraph(self._cohort, sentences)

    def _document(self, most_rows: int = REPORT_ROWS) -> Document:
        plan, estimates = self._analysis.plan, self._ci(0.95, self._interval)
        delong = wording.by_delong(self._analysis, self._interval)
        display, n_metrics = Display(plan.metrics, 0.95), len(plan.metrics)
        lines, footnotes = excerpts.extremes(
            estimates, np.ones(estimates.height, bool), n_metrics, most_rows
        )
        limits = interval_title("delong" if delong else self._interval)
        areas = display.estimates(f"Areas, {limits} limits", lines, footnotes=footnotes)
        notes = wording.metric_facts(plan.metrics) + self._caveats
        if estimates.height * len(self._analysis.names) <= _QUICK:
            differences = self.diff()
            gaps = excerpts.surest(differences, np.ones(differences.height, bool), most_rows)
            areas.append(display.differences("Paired differences", *gaps))
        else:
            notes.append(f"So many differences are left out. {FULL_TABLES}")
        return Document(
            "Bootstrapped areas" if plan.resampled else "ROC areas by DeLong's method",
            self._cohort.sentences()
            + ([f"Bootstrap: {plan.resampling}."] if plan.resampled else []),
            areas,
            self.warnings,
            notes,
            self.methods,
            self.references,
        )

    def _chosen_pictures(self, **options: Any) -> Iterator["Picture"]:
        return self._gallery().chosen(**options) if options else self._pictures()

    @property
    def references(self) -> list[str]:
        """rocwise, and the works that `methods` cites."""
        return cited_in(self.methods)

    def _gallery(self) -> "Gallery":
        from rocwise._results.pictures import Gallery

        n_pairs = math.comb(len(self._analysis.names), 2)
        return Gallery(
            self._analysis, self._ci(0.95, self._interval), self.diff, n_pairs, 0.95, self._interval
        )


def _tested(
    contrasts: Contrasts, conf_level: float, alternative: Alternative, found: Estimates
) -> Block:
    gaps = wald = differences(found, contrasts.pairs, "wald", conf_level)
    extra = {"z": np.where(np.isnan(wald.std_errors), np.nan, wald.statistic())}
    if found.replicates is not None:
        gaps = PERCENTILE_TEST.make(found, contrasts.pairs, conf_level)
        extra["p_value_wald"] = np.where(np.isnan(extra["z"]), np.nan, wald.p_values(alternative))
    tested = tables.difference_columns(wald, gaps.limits(conf_level), gaps.p_values(alternative))
    margin = contrasts.margins.get(found.metric.name)
    return {**tested, **extra, **tables.margin_columns(found.metric, tested, gaps.p_values, margin)}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AucBoot(_Textbook):
    """The bootstrap distribution of each model's areas."""

    boot_n: int
    seed: int

    @lazy
    def replicates(self) -> "pl.DataFrame":
        """model, metric, boot_id (from 1), estimate. A resample that lacked a class has no row."""
        import polars as pl

        values = np.concatenate(
            [
                np.stack([_usable_replicates(found) for found in estimates], axis=2)
                for _, estimates in self._analysis.breakdowns
            ]
        ).reshape(-1, self.boot_n)
        owners, resamples = np.nonzero(~np.isnan(values))
        keys = [column.gather(owners) for column in self.observed.get_columns()[:-2]]
        boot_id, estimate = resamples + 1, values[owners, resamples]
        return pl.DataFrame([*keys, pl.Series("boot_id", boot_id), pl.Series("estimate", estimate)])

    def ci(
        self, *, conf_level: float = 0.95, interval: BootInterval = "percentile"
    ) -> "pl.DataFrame":
        """Limits for each area: model, metric, estimate, mean, std_error, lower, upper."""
        check_choice("interval", interval, BootInterval)
        return self._ci(conf_level, interval)

    def _facts(self) -> Row:
        return {**super()._facts(), "boot_n": self.boot_n, "seed": self.seed}

    def _pictures(self) -> Iterator["Picture"]:
        gallery, names = self._gallery(), self._analysis.names
        note = f"Distributions are of the first {_MOST_HISTOGRAMS} of the {len(names):,} models."
        for metric in self._analysis.plan.metrics:
            yield gallery.picture(
                "distribution", metric=metric.name, models=names[:_MOST_HISTOGRAMS]
            ).noting([note] if names[_MOST_HISTOGRAMS:] else [])
        yield from gallery.for_report()

    def plot(
        self,
        kind: Literal["distribution", "roc", "pr", "forest"] = "distribution",
        *,
        ax: "Axes | None" = None,
        metric: str | None = None,
        band: BandKind | Literal["auto"] | None = "auto",
    ) -> "Axes":
        """Draw the bootstrap distribution of a metric, the curves, or a forest plot."""
        return self._gallery().picture(kind, metric=metric, band=band).show(ax)


def _usable_replicates(found: Estimates) -> Floats:
    assert found.replicates is not None
    return np.where(found.usable[..., None], found.replicates, np.nan)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AucDelong(_Textbook):
    """Each model's ROC AUC, and their covariance."""

    @property
    def cov(self) -> Floats:
        """The covariance matrix of the overall areas, with the models in the order given."""
        return self._analysis.overall[0].covariances.matrix[0].copy()

    def ci(self, *, conf_level: float = 0.95, interval: DelongInterval = "wald") -> "pl.DataFrame":
        """Limits for each area: model, metric, estimate, std_error, lower, upper."""
        check_choice("interval", interval, DelongInterval)
        return self._ci(conf_level, interval)

    def _pictures(self) -> Iterator["Picture"]:
        return self._gallery().for_report(band=None)

    def plot(
        self,
        kind: Literal["roc", "forest"] = "roc",
        *,
        ax: "Axes | None" = None,
        band: BandKind | None = None,
    ) -> "Axes":
        """Draw the ROC curves, or a forest plot."""
        return self._gallery().picture(kind, band=band).show(ax)
