"""The result of `compare`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from rocwise._options import Interval
from rocwise._output.summary import Summary, Table
from rocwise._results import area_tables, methods
from rocwise._results.area_tables import FOLD_CAVEAT, MARGIN_COLUMNS, Contrasts
from rocwise._results.base import CohortResult, Row, frame
from rocwise._results.cutoffs import Cutoffs
from rocwise._results.source import Source
from rocwise._uncertainty.evidence import Evidence
from rocwise._uncertainty.findings import Finding, Plan
from rocwise._uncertainty.hypotheses import holm

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

_TESTED = ["std_error", "lower", "upper", "p_value", "p_adjusted", "method", "df"]
_TEST_COLUMNS = ["test", "metric", "model", "statistic", "df", "p_value", "method"]
_INTERVAL_TITLES = {"wald": "Wald", "bca": "BCa"}
_TEST_SENTENCES = {
    "models equal": "That all models are equal was tested by a Wald test of their differences.",
    "groups equal": "That the subgroups are equal was tested by a score test of heterogeneity.",
    "chance": "Each model was tested against chance ({}).",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(CohortResult):
    """Each model's areas with intervals, and the paired differences between models."""

    conf_level: float
    #: As asked for: "auto", "influence" or "bootstrap". The tables give each row's own.
    method: str
    interval: Interval
    seed: int
    #: None if nothing was resampled.
    boot_n: int | None
    #: The cut-offs, if they were asked for.
    cutoffs: Cutoffs | None
    _plan: Plan
    _contrasts: Contrasts
    _findings: list[Finding]
    _by_fold: list[Finding]
    _tests: list[Row]
    _source: Source
    #: Finds the best cut-offs for a report, where there can be any and none were asked for.
    _find_cutoffs: Callable[..., Cutoffs] | None = None

    @cached_property
    def estimates(self) -> "pl.DataFrame":
        """A row for each model and metric. With `by`, the overall rows have a null `group`."""
        return frame(self._estimates)

    @cached_property
    def differences(self) -> "pl.DataFrame":
        """A row for each metric and pair of models: `model_a` minus `model_b`."""
        return frame(self._differences, ["metric", "model_a", "model_b", "difference", *_TESTED])

    @cached_property
    def tests(self) -> "pl.DataFrame":
        """That all models are equal, that the subgroups are, and each model against chance."""
        return frame(self._tests, _TEST_COLUMNS)

    @cached_property
    def folds(self) -> "pl.DataFrame | None":
        """With `fold`, each fold's own areas. `estimates` holds their means."""
        return frame(self._tables()["folds"]) if self._by_fold else None

    @property
    def _key(self) -> str | None:
        return "group" if len(self._findings) > 1 else None

    @cached_property
    def _estimates(self) -> list[Row]:
        return self._estimate_rows(self._findings, self._key)

    def _estimate_rows(self, findings: list[Finding], key: str | None) -> list[Row]:
        rows = []
        for finding, evidence, model, row in area_tables.each_model(
            findings, self._source.names, key
        ):
            usable = not finding.shortfall
            row |= area_tables.interval_columns(
                finding, evidence, model, self.interval, self.conf_level
            )
            row |= {
                "baseline": area_tables.baseline(finding, evidence),
                "n_positive": finding.size.n_positive,
                "n_negative": finding.size.n_negative,
                "method": evidence.method if usable else None,
                "interval": self.interval if usable else None,
            }
            rows.append(row | {"note": finding.shortfall} if key == "group" else row)
        return rows

    @cached_property
    def _differences(self) -> list[Row]:
        blank = dict.fromkeys(_TESTED + MARGIN_COLUMNS * (self._contrasts.margin is not None))
        rows = []
        for finding in self._findings:
            for evidence in finding.evidence:
                pairs = list(
                    area_tables.each_pair(
                        finding, evidence, self._source.names, self._contrasts, self._key
                    )
                )
                family: list[Row] = [row | blank for _, _, row in pairs]
                if not finding.shortfall and not self._by_fold:
                    for (a, b, _), row in zip(pairs, family, strict=True):
                        row |= self._tested(evidence, a, b)
                    for row, p in zip(family, holm([r["p_value"] for r in family]), strict=True):
                        row["p_adjusted"] = p
                rows += family
        return rows

    def _tested(self, evidence: Evidence, a: int, b: int) -> Row:
        difference = evidence.difference(a, b, corrected=self.interval == "score")
        row = area_tables.difference_columns(difference, evidence, self.conf_level)
        df = float(difference.df) if difference.df < float("inf") else None
        row |= {"p_value": difference.p_value(), "method": evidence.method, "df": df}
        if (margin := self._contrasts.margin) is not None:
            tails = difference.p_value("greater", -margin), difference.p_value("greater", margin)
            row |= area_tables.margin_columns(row, margin, *tails)
        return row

    def _tables(self) -> Mapping[str, list[Row]]:
        tables = {"estimates": self._estimates, "differences": self._differences}
        tables["tests"] = self._tests
        if self._by_fold:
            tables["folds"] = self._estimate_rows(self._by_fold, "fold")
        if self.cutoffs:
            tables["cutoffs"] = self.cutoffs._tables()["estimates"]
        return tables

    def _facts(self) -> Row:
        settings = "conf_level", "method", "interval", "seed", "boot_n"
        facts = {name: getattr(self, name) for name in settings}
        return {**super()._facts(), **facts, "notes": self._notes()}

    def _notes(self) -> list[str]:
        notes = methods.metric_facts(self._plan.metrics) + [FOLD_CAVEAT] * bool(self._by_fold)
        if (margin := self._contrasts.margin) is not None:
            notes.append(
                f"A pair's first model is non-inferior if the lower limit is above -{margin:g}, "
                f"and superior if it is above {margin:g}. Verdicts are not adjusted."
            )
        return notes + (self.cutoffs._notes() if self.cutoffs else [])

    def _summary(self) -> Summary:
        rows, level = self._tables(), self.conf_level
        overall, grouped = _apart(rows["estimates"])
        differences, within = _apart(rows["differences"])
        caption = f"Areas, with {_INTERVAL_TITLES.get(self.interval, self.interval)} intervals"
        tables: list[Table] = [
            area_tables.estimates_table(caption, overall, level, False),
            area_tables.differences_table("Paired differences", differences, level),
            area_tables.estimates_table("Subgroups", grouped, level, True),
            area_tables.differences_table("Paired differences in subgroups", within, level),
            area_tables.estimates_table("Folds", rows.get("folds", []), level, True),
            area_tables.tests_table(self._tests),
            *(self.cutoffs._shown() if self.cutoffs else []),
        ]
        facts = self._cohort.sentences()
        if self.boot_n:
            facts.append(f"Bootstrap: {methods.resamples(self._plan.how)}.")
        title = "Comparison of models" if len(self._source.names) > 1 else "Accuracy of one model"
        notes = [*self.warnings, *self._notes()]
        return Summary(title, facts, [table for table in tables if table.rows], notes)

    @property
    def methods(self) -> str:
        """A paragraph for a paper, with the version and the seed."""
        clustered = bool(self._cohort.n_clusters)
        sentences = methods.of_data(self._cohort)
        sentences += methods.of_areas(self._plan, self.interval, self.conf_level, clustered)
        if self._by_fold:
            sentences.append(FOLD_CAVEAT)
        elif self._contrasts.pairs:
            student = any(row["df"] for row in self._differences)
            sentences.append(
                "Models were compared on the same observations, by the difference over its "
                f"standard error{', with Student t limits in small samples' if student else ''}. "
                "P-values are two-sided, and Holm's adjustment applies within each metric."
            )
        if (margin := self._contrasts.margin) is not None:
            sentences.append(
                f"Non-inferiority required the difference's lower limit to exceed -{margin:g}."
            )
        for test, sentence in _TEST_SENTENCES.items():
            done = [r for r in self._tests if r["test"] == test and r["p_value"] is not None]
            if done:
                kinds = dict.fromkeys(f"{row['method']} test" for row in done)
                sentences.append(sentence.format(methods.joined(kinds)))
        if self.cutoffs:
            sentences += self.cutoffs._how_chosen()
        return " ".join(sentences)

    def plot(
        self,
        kind: Literal["roc", "pr", "forest", "differences", "distribution", "thresholds"] = "roc",
        *,
        ax: "Axes | None" = None,
        metric: str | None = None,
        model: str | None = None,
        band: Literal["pointwise", "simultaneous"] | None = "pointwise",
    ) -> "Axes":
        """Draw one picture of the result, and return its axes.

        Parameters
        ----------
        kind
            The ROC or precision-recall curves; a forest plot of the estimates and subgroups, or of
            the differences; the bootstrap distribution; or sensitivity and specificity against
            the threshold.
        ax
            Where to draw. By default, on a new figure.
        metric
            The metric of a forest plot or a distribution. By default, the first that has one.
        model
            The model whose thresholds are drawn. By default, the first.
        band
            The confidence band around curves. "simultaneous" is for ROC curves.
        """
        from rocwise._output import plots

        return plots.areas(self, kind, ax=ax, metric=metric, band=band, model=model)


def _apart(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The overall rows without their empty group, and the subgroups' rows."""
    overall = [row for row in rows if row.get("group") is None]
    plain = [{key: value for key, value in row.items() if key != "group"} for row in overall]
    return plain, [row for row in rows if row.get("group") is not None]
