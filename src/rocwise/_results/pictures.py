"""Which pictures a comparison has, and which of them go into its report."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise._inference.metric import Metric
from rocwise._messages import InputError, arg, listing
from rocwise._options import Interval, PlotKind, check_choice, check_flag
from rocwise._report.plots.canvas import Picture
from rocwise._results import cutoff_pictures, risk_pictures
from rocwise._results.analysis import Analysis
from rocwise._results.charts import check_band
from rocwise._results.curve_pictures import CurvePictures
from rocwise._results.curve_tables import check_thresholds_apply
from rocwise._results.cutoffs import Cutoffs
from rocwise._results.forest_pictures import ForestPictures
from rocwise._results.legends import Legends

if TYPE_CHECKING:
    import polars as pl

_CURVES = "roc", "pr", "calibration", "decision"
#: More bands would hide each other.
_MOST_BANDS = 2
#: In a report: the models whose curves are drawn, the metrics that get forests, and their rows.
_MOST_CURVES, _MOST_FORESTS, _MOST_DIFFERENCES = 8, 4, 600


@dataclass(frozen=True)
class Gallery:
    analysis: Analysis
    estimates: "pl.DataFrame"
    #: They are found only if they are drawn.
    differences: Callable[[], "pl.DataFrame"]
    n_pairs: int
    conf_level: float
    interval: Interval
    cutoffs: Cutoffs | None = None

    def for_report(
        self,
        band: Any = "auto",
        models: Any = None,
        by_group: bool = False,
        log_x: bool = False,
        **others: Any,
    ) -> Iterator[Picture]:
        if others:
            raise InputError(f"{arg(next(iter(others)))} is for one picture. Give {arg.kind} too.")
        analysis, metrics = self.analysis, self.analysis.plan.metrics
        drawn = analysis.view(models, by_group).shown
        if models is None and len(drawn) > _MOST_CURVES:
            first = analysis.overall[0]
            order = np.argsort(first.values[0] * (1 if first.metric.better == "lower" else -1))
            drawn = [analysis.names[model] for model in order[:_MOST_CURVES]]
        yield from self._curves_for_report(
            band, None if len(drawn) == len(analysis.names) else drawn, by_group, log_x
        )
        if self.cutoffs and models is None:
            yield from cutoff_pictures.each_by_threshold(self.cutoffs)
        forests = metrics[:_MOST_FORESTS]
        if analysis.grouped or len(analysis.names) > cutoff_pictures.FEW_MODELS:
            yield from (
                self.picture("forest", metric=metric.name, models=models) for metric in forests
            )
        n_rows = self.n_pairs * sum(len(own.estimates[0].values) for own in analysis.breakdowns)
        # One difference is read as well from its table.
        if (
            1 < n_rows <= _MOST_DIFFERENCES
            and not analysis.folded
            and (models is None or len(drawn) > 1)
        ):
            yield from (
                self.picture("differences", metric=metric.name, models=models) for metric in forests
            )

    def _curves_for_report(
        self, band: Any, models: Any, by_group: bool, log_x: bool
    ) -> Iterator[Picture]:
        kinds = {metric.curve for metric in self.analysis.plan.metrics} - {None}
        if "calibration" in kinds:  # The essentials of a validation (Van Calster et al. 2025).
            kinds |= {"decision", "scores"}
        if self.analysis.study is None:
            kinds &= {"roc", "pr"}
        any_drawn = False
        for kind in (own for own in (*_CURVES, "scores") if own in kinds):
            own = "auto" if band == "simultaneous" and kind != "roc" else band
            with suppress(
                *([] if kind in ("roc", "pr") else [InputError])
            ):  # The rows may be too few for a curve.
                yield self.picture(
                    kind, band=own, models=models, by_group=by_group, log_x=log_x and kind == "roc"
                )
                any_drawn = True
        if not any_drawn:
            yield self.picture("roc", band=band, models=models, by_group=by_group, log_x=log_x)

    def picture(
        self,
        kind: Any,
        *,
        metric: str | None = None,
        band: Any = "auto",
        model: str | None = None,
        models: Any = None,
        by_group: bool = False,
        log_x: bool = False,
        thresholds: Any = None,
    ) -> Picture:
        check_choice("kind", kind, PlotKind)
        for name, given, kinds in [
            ("model", model is not None, ["thresholds", "scores"]),
            ("log_x", check_flag("log_x", log_x), ["roc"]),
            ("by_group", check_flag("by_group", by_group), [*_CURVES, "scores"]),
        ]:
            if given and kind not in kinds:
                raise InputError(
                    f"{arg(name)} is for the {arg.kind} {listing(kinds)}. Leave it out."
                )
        check_thresholds_apply(kind, thresholds)
        metrics, analysis = self._choose(kind, metric), self.analysis.view(models, by_group)
        if band == "auto":
            few = analysis.study and kind in _CURVES and len(analysis.series(kind)) <= _MOST_BANDS
            band = "pointwise" if few else None
        check_band(band, kind)
        # Those of one subgroup do not lie on the curves of all rows, nor the other way round.
        cutoffs = None if by_group or (self.cutoffs and self.cutoffs._derived) else self.cutoffs
        legends = Legends(analysis, self.estimates, self.conf_level, self.interval)
        if kind in ("roc", "pr"):
            return replace(
                CurvePictures(legends, cutoffs).curves(kind, metrics, band), log_x=log_x
            ).picture()
        if kind == "calibration":
            return risk_pictures.calibration(legends, metrics[:2], bool(band))
        if kind == "decision":
            return risk_pictures.decision(analysis, self.conf_level, bool(band), thresholds)
        if kind == "scores":
            return risk_pictures.scores(analysis, model, cutoffs)
        if kind == "thresholds":
            return cutoff_pictures.by_threshold(analysis, model, cutoffs)
        if not metrics:
            raise InputError(
                "There is no bootstrap distribution, since nothing was resampled. Use `compare` "
                "with the `method` 'bootstrap', on data in memory."
            )
        if kind == "differences":
            return ForestPictures(legends).differences(metrics[0], self.differences())
        return getattr(ForestPictures(legends), kind)(metrics[0])

    def _choose(self, kind: str, name: str | None) -> Sequence[Metric]:
        """The metrics that a kind of picture can show, or the one that is named."""
        plan = self.analysis.plan
        every = kind in ("forest", "differences")
        suited = {
            own.name: own
            for own in (plan.resampled if kind == "distribution" else plan.metrics)
            if every or kind in ("distribution", own.curve)
        }
        if name is None:
            return list(suited.values())
        if isinstance(name, str) and name in suited:
            return [suited[name]]
        remedy = f"Choose from {listing(suited)}" if suited else "Leave it out"
        if kind == "distribution":
            remedy += ", or resample it: name it in `metrics`, with the `method` 'bootstrap'"
        raise InputError(f"{arg.metric} is {name!r}. {remedy}, for the {arg.kind} {kind!r}.")
