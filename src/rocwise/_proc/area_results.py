"""The results of `ci_auc` and `roc_test`."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocwise._inference.resamples import Resampling
from rocwise._metrics.area import Area
from rocwise._options import Alternative
from rocwise._proc.curve import RocCurve
from rocwise._report.document import Document
from rocwise._report.numbers import level_text, number, p_text, span
from rocwise._report.report import REPORT_ROWS
from rocwise._results.base import CohortResult, Result, Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from rocwise._report.plots.canvas import Picture


def _method_fact(resampling: Resampling | None) -> str:
    return f"Method: bootstrap, {resampling}." if resampling else "Method: DeLong."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AucInterval(CohortResult):
    """A confidence interval for one curve's area."""

    estimate: float
    conf_int: tuple[float, float]
    conf_level: float
    method: str
    variance: float
    #: Of the replicates: the middle value of pROC's bootstrap interval.
    median: float | None
    boot_n: int | None
    seed: int | None
    _curve: RocCurve
    _metric: Area
    _resampling: Resampling | None

    def _tables(self) -> Mapping[str, list[Row]]:
        limits = dict(zip(("lower", "upper"), self.conf_int, strict=True))
        rest = "variance", "median", "conf_level", "method", "boot_n", "seed"
        row = {"estimate": self.estimate, **limits, **{n: getattr(self, n) for n in rest}}
        return {"estimates": [row]}

    def _document(self, most_rows: int = REPORT_ROWS) -> Document:
        facts = [
            *self._cohort.sentences(),
            f"Direction: controls {self._curve.direction} cases.",
            _method_fact(self._resampling),
            *self._metric.facts(),
            f"AUC {number(self.estimate)}, {level_text(self.conf_level)} CI {span(*self.conf_int)}",
        ]
        return Document("Confidence interval of the AUC", facts, warnings=self.warnings)

    def _pictures(self) -> Iterator["Picture"]:
        from rocwise._proc import pictures

        aside = f"{level_text(self.conf_level)} {self.method} CI"
        yield pictures.of_areas(
            [self._curve], [(self.estimate, *self.conf_int)], self._metric, aside
        )

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the curve, with the area and its interval in the legend."""
        return next(self._pictures()).show(ax)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RocTest(Result):
    """A test that two curves have the same area."""

    #: The two areas, on the rows that were tested.
    estimate: tuple[float, float]
    statistic: float
    p_value: float
    #: Of the unpaired DeLong test.
    df: float | None
    #: Of the first area less the second, in the paired DeLong test.
    conf_int: tuple[float, float] | None
    conf_level: float | None
    method: str
    paired: bool
    alternative: Alternative
    boot_n: int | None
    seed: int | None
    _curves: tuple[RocCurve, RocCurve]
    _metric: Area
    _resampling: Resampling | None

    def _tables(self) -> Mapping[str, list[Row]]:
        row: Row = dict(zip(("estimate_a", "estimate_b"), self.estimate, strict=True))
        row |= zip(("lower", "upper"), self.conf_int or (None, None), strict=True)
        rest = "statistic", "df", "p_value", "method", "paired", "alternative", "boot_n", "seed"
        return {"tests": [row | {name: getattr(self, name) for name in rest}]}

    def flat(self) -> dict[str, float]:
        (row,) = self._tables()["tests"]
        numbers = {
            key: own for key, own in row.items() if isinstance(own, float) and math.isfinite(own)
        }
        return {f"auc/{key}": own for key, own in numbers.items()}

    def _document(self, most_rows: int = REPORT_ROWS) -> Document:
        facts = []
        for place, curve, area in zip((1, 2), self._curves, self.estimate, strict=True):
            described = " ".join(curve._cohort.sentences())
            facts.append(
                f"Curve {place}: AUC {number(area)}, controls {curve.direction} cases. {described}"
            )
        df = f", df = {self.df:.2f}" if self.df is not None else ""
        facts += [_method_fact(self._resampling), *self._metric.facts()]
        facts.append(
            f"Statistic {number(self.statistic)}{df}, {self.alternative} p-value "
            f"{p_text(self.p_value)}"
        )
        if self.conf_int and self.conf_level is not None:
            facts.append(f"{level_text(self.conf_level)} CI of 1 - 2: {span(*self.conf_int)}")
        title = f"Test of two {'paired' if self.paired else 'unpaired'} ROC curves"
        return Document(title, facts, warnings=self.warnings)

    def _pictures(self) -> Iterator["Picture"]:
        from rocwise._proc import pictures

        p, sides = p_text(self.p_value), "" if self.alternative == "two-sided" else ", one-sided"
        aside = f"{self.method}{sides} p " + (f"< {p[1:]}" if p.startswith("<") else f"= {p}")
        yield pictures.of_areas(self._curves, list(zip(self.estimate)), self._metric, aside)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw both curves, with the p-value."""
        return next(self._pictures()).show(ax)
