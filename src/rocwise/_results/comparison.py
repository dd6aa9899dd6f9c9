"""The result of `compare`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from rocwise._options import BandKind, CurveKind, PlotKind
from rocwise._report.document import Document
from rocwise._report.report import REPORT_ROWS
from rocwise._results.account import Account
from rocwise._results.base import Row
from rocwise._results.compared import Compared
from rocwise._results.explanation import Explanation
from rocwise._results.references import cited_in

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from rocwise._report.plots.canvas import Picture
    from rocwise._results.pictures import Gallery


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Compared):
    """Each model's metrics with intervals, and the paired differences between models."""

    @property
    def methods(self) -> str:
        """A paragraph for a paper, with the version and the seed."""
        return Explanation(self).methods()

    @property
    def references(self) -> list[str]:
        """rocwise, and the works that `methods` cites."""
        return cited_in(self.methods)

    def _facts(self) -> Row:
        settings = "conf_level", "method", "interval", "seed", "boot_n"
        facts = {name: getattr(self, name) for name in settings}
        return {**super()._facts(), **facts, "notes": Explanation(self).notes()}

    def _document(self, most_rows: int = REPORT_ROWS) -> Document:
        return Account(self, most_rows).document()

    def _gallery(self) -> "Gallery":
        from rocwise._results.pictures import Gallery

        return Gallery(
            self._analysis,
            self.estimates,
            lambda: self.differences,
            self._contrasts.pairs.a.size,
            self.conf_level,
            self.interval,
            self._cutoff_table,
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
