"""Which pictures a comparison has, and which of them go into its report."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise._inference.metric import Metric
from rocwise._messages import InputError, arg, listing
from rocwise._options import Interval, PlotKind, check_choice, check_flag
from rocwise._report.plots.canvas import Picture
from rocwise._results import cutoff_pictures, risk_pictures
from rocwise._results.analysis import Analysis
from rocwise._results.base import refuse_figure_options
from rocwise._results.charts import check_band
from rocwise._results.curve_pictures import CurvePictures
from rocwise._results.curve_tables import check_thresholds_apply
from rocwise._results.cutoff_table import CutoffTable
from rocwise._results.forest_pictures import ForestPictures
from rocwise._results.legends import Legends
from rocwise._results.wording import in_a_sentence, joined

if TYPE_CHECKING:
    import polars as pl

_CURVES = "roc", "pr", "calibration", "decision"
#: More bands would hide each other.
_MOST_BANDS = 2
#: The options that only some kinds of picture take.
_KINDS_OF = {
    "model": ("thresholds", "scores"),
    "log_x": ("roc",),
    "by_group": (*_CURVES, "scores"),
    "band": _CURVES,
}
#: In a report: the models whose curves are drawn, the metrics that get forests, and their rows.
_MOST_CURVES, _MOST_FORESTS, _MOST_DIFFERENCES = 8, 4, 600


def check_options_apply(kind: str, given: Iterable[str]) -> None:
    for name in given:
        if name in _KINDS_OF and kind not in _KINDS_OF[name]:
            raise InputError(
                f"{arg(name)} is for the {arg.kind} {listing(_KINDS_OF[name])}. Leave it out."
            )


@dataclass(frozen=True)
class Gallery:
    analysis: Analysis
    estimates: "pl.DataFrame"
    #: They are found only if they are drawn.
    differences: Callable[[], "pl.DataFrame"]
    n_pairs: int
    conf_level: float
    interval: Interval
    cutoffs: CutoffTable | None = None

    def chosen(self, kind: Any = None, **options: Any) -> Iterator[Picture]:
        """With the options of `plot`: one kind of picture, or else a report's."""
        of_one = options.keys() - {"band", "models", "by_group", "log_x"}
        refuse_figure_options(sorted(of_one - {"metric", "model", "thresholds"}))
        if kind is not None:
            return iter([self.picture(kind, **options)])
        if of_one:
            raise InputError(f"{arg(min(of_one))} is for one picture. Give {arg.kind} too.")
        return self.for_report(**options)

    def for_report(
        self, band: Any = "auto", models: Any = None, by_group: bool = False, log_x: bool = False
    ) -> Iterator[Picture]:
        analysis, metrics = self.analysis.view(models, by_group), self.analysis.plan.metrics
        drawn, kinds, notes = analysis.chosen if models is not None else None, [], []
        if models is None and len(analysis.names) > _MOST_CURVES:
            first = analysis.overall[0]
            order = np.argsort(-first.metric.sign * first.values[0])
            drawn = [analysis.names[model] for model in order[:_MOST_CURVES]]
            notes.append(f"Curves are of the {_MOST_CURVES} best models by {first.metric.title}.")
        if analysis.grouped or len(analysis.names) > cutoff_pictures.FEW_MODELS:
            kinds.append("forest")
        n_rows = self.n_pairs * sum(len(own.estimates[0].values) for own in analysis.breakdowns)
        if n_rows > _MOST_DIFFERENCES:
            notes.append(f"The figure of all {n_rows:,} differences is left out.")
        elif n_rows > 1 and not analysis.folded and len(analysis.shown) > 1:
            kinds.append("differences")  # One difference is read as well from its table.
        if kinds and metrics[_MOST_FORESTS:]:
            titles = joined(in_a_sentence(metric.title) for metric in metrics[_MOST_FORESTS:])
            notes.append(f"The forest plots of {titles} are left out.")
        at_cutoffs = self.cutoffs.analysis.view(models, False) if self.cutoffs else None
        if at_cutoffs:
            notes += cutoff_pictures.too_many(at_cutoffs)

        yield from self._curves_for_report(notes, band, log_x, models=drawn, by_group=by_group)
        if self.cutoffs and at_cutoffs:
            yield from cutoff_pictures.each_by_threshold(at_cutoffs, self.cutoffs)
        for kind, metric in product(kinds, metrics[:_MOST_FORESTS]):
            yield self.picture(kind, metric=metric.name, models=models)

    def _curves_for_report(
        self, notes: list[str], band: Any, log_x: bool, **view: Any
    ) -> Iterator[Picture]:
        """Each carries the notes so far, and one always follows a picture that cannot be drawn."""
        kinds = {metric.curve for metric in self.analysis.plan.metrics} - {None}
        if "calibration" in kinds:  # The essentials of a validation (Van Calster et al. 2025).
            kinds |= {"decision", "scores"}
        if self.analysis.study is None and kinds - {"roc", "pr"}:
            notes.append("Figures of risks are left out, since they need the rows in memory.")
            kinds &= {"roc", "pr"}
        if log_x or band == "simultaneous" or not kinds:
            kinds.add("roc")
        for kind in (own for own in (*_CURVES, "scores") if own in kinds):
            own = "auto" if band == "simultaneous" and kind != "roc" else band
            try:
                picture = self.picture(kind, band=own, log_x=log_x and kind == "roc", **view)
            except InputError as error:
                if kind not in ("calibration", "decision"):
                    raise
                notes.append(f"The {kind} curves are left out. {error}")
                kinds.add("scores")
            else:
                yield picture.noting(notes)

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
        given = {
            "model": model is not None,
            "log_x": check_flag("log_x", log_x),
            "by_group": check_flag("by_group", by_group),
        }
        check_options_apply(kind, filter(given.get, given))
        check_thresholds_apply(kind, thresholds)
        metrics, analysis = self._choose(kind, metric), self.analysis.view(models, by_group)
        analysis.check_prevalence(kind)
        if band == "auto":
            few = analysis.study and kind in _CURVES and len(analysis.series(kind)) <= _MOST_BANDS
            band = "pointwise" if few else None
        check_band(band, kind)
        # Those of one subgroup do not lie on the curves of all rows, nor the other way round.
        cutoffs = None if by_group or (self.cutoffs and self.cutoffs.derived) else self.cutoffs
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
