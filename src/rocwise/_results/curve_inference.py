"""The results of `ci_auc` and `roc_test`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocwise._metrics.areas import Metric
from rocwise._options import Alternative
from rocwise._output.summary import Summary, level_text, number, p_text, span
from rocwise._results import methods
from rocwise._results.base import CohortResult, Result, Row
from rocwise._results.curve import RocCurve
from rocwise._uncertainty.ranked import Resampling

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _method_fact(how: Resampling | None) -> str:
    return f"Method: bootstrap, {methods.resamples(how)}." if how else "Method: DeLong."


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
    _metric: Metric
    _how: Resampling | None

    def _tables(self) -> Mapping[str, list[Row]]:
        limits = dict(zip(("lower", "upper"), self.conf_int, strict=True))
        rest = "variance", "median", "conf_level", "method", "boot_n", "seed"
        row = {"estimate": self.estimate, **limits, **{n: getattr(self, n) for n in rest}}
        return {"estimates": [row]}

    def _summary(self) -> Summary:
        facts = [
            *self._cohort.sentences(),
            f"Direction: controls {self._curve.direction} cases.",
            _method_fact(self._how),
            *methods.metric_facts([self._metric]),
            f"AUC {number(self.estimate)}, {level_text(self.conf_level)} CI {span(*self.conf_int)}",
        ]
        return Summary("Confidence interval of the AUC", facts, notes=self.warnings)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the curve, with the area and its interval in the legend."""
        from rocwise._output import plots

        return plots.interval(self, ax=ax)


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
    _metric: Metric
    _how: Resampling | None

    def _tables(self) -> Mapping[str, list[Row]]:
        row: Row = dict(zip(("estimate_a", "estimate_b"), self.estimate, strict=True))
        row |= zip(("lower", "upper"), self.conf_int or (None, None), strict=True)
        rest = "statistic", "df", "p_value", "method", "paired", "alternative", "boot_n", "seed"
        return {"tests": [row | {name: getattr(self, name) for name in rest}]}

    def _summary(self) -> Summary:
        facts = []
        for place, curve, area in zip((1, 2), self._curves, self.estimate, strict=True):
            described = " ".join(curve._cohort.sentences())
            facts.append(
                f"Curve {place}: AUC {number(area)}, controls {curve.direction} cases. {described}"
            )
        df = f", df = {self.df:.2f}" if self.df is not None else ""
        facts += [_method_fact(self._how), *methods.metric_facts([self._metric])]
        facts.append(
            f"Statistic {number(self.statistic)}{df}, {self.alternative} p-value "
            f"{p_text(self.p_value)}"
        )
        if self.conf_int and self.conf_level is not None:
            facts.append(f"{level_text(self.conf_level)} CI of 1 - 2: {span(*self.conf_int)}")
        title = f"Test of two {'paired' if self.paired else 'unpaired'} ROC curves"
        return Summary(title, facts, notes=self.warnings)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw both curves, with the p-value."""
        from rocwise._output import plots

        return plots.pair(self, ax=ax)
