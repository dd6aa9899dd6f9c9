"""The results of `auc_boot` and `auc_delong`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rocwise._arrays import Floats
from rocwise._options import Alternative, Interval, check_choice, check_fraction
from rocwise._output.summary import Summary
from rocwise._results import area_tables, methods
from rocwise._results.area_tables import FOLD_CAVEAT, MARGIN_COLUMNS
from rocwise._results.base import CohortResult, Row, frame
from rocwise._results.source import Source
from rocwise._uncertainty.distributions import percentile_limits
from rocwise._uncertainty.evidence import Evidence
from rocwise._uncertainty.findings import Finding, Plan, assess_all
from rocwise._uncertainty.hypotheses import resampled_p_value

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

BootInterval = Literal["percentile", "bca", "wald", "logit", "score"]
DelongInterval = Literal["wald", "logit", "score"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Areas(CohortResult):
    #: "bootstrap" or "delong".
    method: str
    _plan: Plan
    _findings: list[Finding]
    _source: Source

    @property
    def _key(self) -> str | None:
        return "group" if len(self._findings) > 1 else None

    @property
    def _folded(self) -> bool:
        return bool(self._source.sample and self._source.sample.folds)

    @property
    def _interval(self) -> Interval:
        return "percentile" if self.method == "bootstrap" else "wald"

    @cached_property
    def observed(self) -> "pl.DataFrame":
        """The areas of the data themselves: model, metric, estimate, baseline."""
        each = area_tables.each_model(self._findings, self._source.names, self._key)
        return frame([row | {"baseline": area_tables.baseline(f, e)} for f, e, _, row in each])

    def _ci(self, findings: list[Finding], conf_level: float, interval: Interval) -> list[Row]:
        conf_level = check_fraction("conf_level", conf_level)
        rows = []
        for finding, evidence, model, row in area_tables.each_model(
            findings, self._source.names, self._key
        ):
            if self.method == "bootstrap":
                replicates = evidence.replicates
                row["mean"] = None if replicates is None else float(replicates[model].mean())
            row |= area_tables.interval_columns(finding, evidence, model, interval, conf_level)
            rows.append(row | {"note": finding.shortfall} if self._key else row)
        return rows

    def diff(
        self,
        *,
        conf_level: float = 0.95,
        alternative: Alternative = "two-sided",
        reference: str | None = None,
        margin: float | None = None,
    ) -> "pl.DataFrame":
        """Paired differences: each pair in the order given, first minus second.

        The limits are always two-sided. After `auc_boot` they are percentiles, `p_value` counts the
        replicates on the far side of zero, and `p_value_wald` is that of `z`. With a `reference`,
        each other model is compared with it; `margin` adds tests of non-inferiority.
        """
        return frame(*self._diff(conf_level, alternative, reference, margin))

    def _diff(
        self, conf_level: float, alternative: Alternative, reference: Any, margin: float | None
    ) -> tuple[list[Row], list[str]]:
        conf_level = check_fraction("conf_level", conf_level)
        check_choice("alternative", alternative, Alternative)
        names = self._source.names
        contrasts = area_tables.choose_contrasts(
            names, self._plan.metrics, reference, margin, self._folded
        )
        tested = ["std_error", "lower", "upper", "p_value", "z"]
        tested += ["p_value_wald"] * (self.method == "bootstrap")
        tested += [] if margin is None else MARGIN_COLUMNS
        rows = []
        for finding in self._findings:
            for evidence in finding.evidence:
                for a, b, row in area_tables.each_pair(
                    finding, evidence, names, contrasts, self._key
                ):
                    row |= dict.fromkeys(tested)
                    if not finding.shortfall and not self._folded:
                        row |= _tested(evidence, a, b, conf_level, alternative, contrasts.margin)
                    rows.append(row)
        return rows, ["metric", "model_a", "model_b", "difference", *tested]

    def _tables(self) -> Mapping[str, list[Row]]:
        return {
            "estimates": self._ci(self._findings, 0.95, self._interval),
            "differences": self._diff(0.95, "two-sided", None, None)[0],
        }

    @property
    def methods(self) -> str:
        """A paragraph for a paper on the default intervals, with the version and the seed."""
        clustered = bool(self._cohort.n_clusters)
        sentences = methods.of_areas(self._plan, self._interval, 0.95, clustered)
        return " ".join(methods.of_data(self._cohort) + sentences + [FOLD_CAVEAT] * self._folded)

    def _summary(self) -> Summary:
        rows = self._tables()
        kind = "percentile" if self.method == "bootstrap" else "Wald"
        return Summary(
            "Bootstrapped areas" if self.method == "bootstrap" else "ROC areas by DeLong's method",
            [*self._cohort.sentences(), *methods.resampling_fact(self._plan)],
            [
                area_tables.estimates_table(
                    f"Areas, {kind} limits", rows["estimates"], 0.95, False
                ),
                area_tables.differences_table("Paired differences", rows["differences"], 0.95),
            ],
            [
                *self.warnings,
                *methods.metric_facts(self._plan.metrics),
                *[FOLD_CAVEAT] * self._folded,
            ],
        )

    def _facts(self) -> Row:
        return {**super()._facts(), "method": self.method, "conf_level": 0.95}


def _tested(
    evidence: Evidence, a: int, b: int, conf_level: float, alternative: Alternative, margin: Any
) -> Row:
    difference = evidence.difference(a, b)
    row = area_tables.difference_columns(difference, evidence, conf_level)
    row |= {"p_value": difference.p_value(alternative), "z": difference.statistic}
    p_value = difference.p_value
    if evidence.replicates is not None:
        gaps = evidence.replicates[a] - evidence.replicates[b]
        gaps = gaps if difference.std_error else np.full_like(gaps, difference.value)

        def p_value(alternative: Alternative = "two-sided", null: float = 0.0) -> float:
            return resampled_p_value(gaps - null, alternative)

        row["lower"], row["upper"] = percentile_limits(gaps, conf_level)
        row |= {"p_value_wald": row["p_value"], "p_value": p_value(alternative)}
    if margin is not None:
        tails = p_value("greater", -margin), p_value("greater", margin)
        row |= area_tables.margin_columns(row, margin, *tails)
    return row


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AucBoot(_Areas):
    """The bootstrap distribution of each model's areas."""

    boot_n: int
    seed: int

    @cached_property
    def replicates(self) -> "pl.DataFrame":
        """model, metric, boot_id (from 1), estimate. A resample that lacked a class has no row."""
        import polars as pl

        heads, ids, values = [], [], []
        for finding, evidence, model, row in area_tables.each_model(
            self._findings, self._source.names, self._key
        ):
            if evidence.replicates is not None:
                kept = np.ones(self.boot_n, bool) if finding.kept is None else finding.kept
                heads.append(row)
                ids.append(np.flatnonzero(kept) + 1)
                values.append(evidence.replicates[model])
        owner = np.arange(len(heads)).repeat([len(some) for some in ids])
        keys = [column.gather(owner) for column in frame(heads).get_columns()[:-1]]
        boot_id, estimate = np.concatenate(ids), np.concatenate(values)
        return pl.DataFrame([*keys, pl.Series("boot_id", boot_id), pl.Series("estimate", estimate)])

    def ci(
        self, *, conf_level: float = 0.95, interval: BootInterval = "percentile"
    ) -> "pl.DataFrame":
        """Limits for each area: model, metric, estimate, mean, std_error, lower, upper."""
        check_choice("interval", interval, BootInterval)
        findings = self._with_influence if interval in ("bca", "score") else self._findings
        return frame(self._ci(findings, conf_level, interval))

    @cached_property
    def _with_influence(self) -> list[Finding]:
        assert self._source.sample is not None
        others = assess_all(self._source.sample, replace(self._plan, resampled=(), influence=True))
        findings = []
        for finding, other in zip(self._findings, others, strict=True):
            pairs = zip(finding.evidence, other.evidence, strict=True)
            evidence = tuple(replace(mine, moments=theirs.moments) for mine, theirs in pairs)
            findings.append(replace(finding, evidence=evidence))
        return findings

    def _facts(self) -> Row:
        return {**super()._facts(), "boot_n": self.boot_n, "seed": self.seed}

    def plot(
        self,
        kind: Literal["distribution", "roc", "pr", "forest"] = "distribution",
        *,
        ax: "Axes | None" = None,
        metric: str | None = None,
        band: Literal["pointwise", "simultaneous"] | None = "pointwise",
    ) -> "Axes":
        """Draw the bootstrap distribution of a metric, the curves, or a forest plot."""
        from rocwise._output import plots

        return plots.areas(self, kind, ax=ax, metric=metric, band=band)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AucDelong(_Areas):
    """Each model's ROC AUC, and their covariance."""

    @property
    def cov(self) -> Floats:
        """The covariance matrix of the overall areas, with the models in the order given."""
        moments = self._findings[0].evidence[0].moments
        assert moments is not None
        return moments.cov.copy()

    def ci(self, *, conf_level: float = 0.95, interval: DelongInterval = "wald") -> "pl.DataFrame":
        """Limits for each area: model, metric, estimate, std_error, lower, upper."""
        check_choice("interval", interval, DelongInterval)
        return frame(self._ci(self._findings, conf_level, interval))

    def plot(
        self,
        kind: Literal["roc", "forest"] = "roc",
        *,
        ax: "Axes | None" = None,
        band: Literal["pointwise", "simultaneous"] | None = None,
    ) -> "Axes":
        """Draw the ROC curves, or a forest plot."""
        from rocwise._output import plots

        return plots.areas(self, kind, ax=ax, metric=None, band=band)
