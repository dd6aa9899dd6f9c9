"""The numbers behind pictures of curves, for any result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, Literal, NamedTuple

import numpy as np

from rocwise._arrays import Floats
from rocwise._inference.estimation import require_interval
from rocwise._inference.resamples import Resampling
from rocwise._intervals.bands import Band, affordable, curve_bands
from rocwise._messages import InputError
from rocwise._options import BandKind, Focus, check_choice
from rocwise._ranking.points import Points
from rocwise._ranking.trace import RESOLUTION, Trace, precision, precision_recall, visible
from rocwise._report.numbers import level_text
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.curves import Chart, Curve, Mark, Path, Shade
from rocwise._report.plots.lettering import short
from rocwise._report.plots.thresholds import Cut, ThresholdChart
from rocwise._study.score import Score
from rocwise._study.study import Study

SIGNS = "≥", "≤"
#: Larger scores count as infinite, since an axis's arithmetic would overflow on them.
LARGEST = 1e150
#: With vertices here, a straight line stays true on a log axis.
_LOG_GRID = np.append(0, 10 ** (np.arange(-180, 1) / 20))


class Traced(NamedTuple):
    label: str
    #: The curve, or each fold's.
    traces: Sequence[Trace]
    #: On the ROC curve.
    marks: Sequence[Mark] = ()
    #: Whether it is a yes/no test, of which only the mark is drawn.
    is_point: bool = False
    #: For each trace, if they differ from the chart's.
    prevalences: Sequence[float] = ()


def mark(rates: Any, crossed: bool) -> Mark:
    """From the estimate and limits of the sensitivity, and those of the specificity."""
    rates = np.array(rates, float)
    (y, low, high), (x, right, left) = rates[0], 1 - rates[1]
    return Mark(x, y, ((left, right), (low, high)) if crossed else None)


@dataclass(frozen=True)
class Curves:
    kind: Literal["roc", "pr"]
    models: Sequence[Traced]
    prevalence: float
    #: The legend's title, which says what its numbers are.
    heading: str = ""
    region: tuple[Focus, float, float] | None = None
    #: The caption's sentences beyond the first.
    remarks: tuple[str, ...] = ()
    bands: Sequence[Band | None] = ()
    band_label: str = ""
    #: What a model's several curves are.
    parts: str = "folds"
    log_x: bool = False

    def banded(
        self,
        kind: BandKind,
        sources: Sequence[tuple[Study, int]],
        resampling: Resampling,
        conf_level: float,
        prevalence: float | None = None,
        published: bool = False,
    ) -> "Curves":
        """From each curve's study and score. Without a `prevalence`, each resample has its own."""
        if all(model.is_point for model in self.models):
            return self
        if len(sources) == 1:
            require_interval(sources[0][0])
        used = affordable(max((study for study, _ in sources), key=len), resampling)
        options = used, conf_level, prevalence, kind == "simultaneous", published
        of_studies = {
            study: curve_bands(self.kind, study, *options)
            for study in dict(sources)
            if study.sizes.fewest > 1
        }
        found = [
            of_studies[study][place] if study in of_studies else None for study, place in sources
        ]
        label = f"{level_text(conf_level)} {kind} band"
        origin = f"{used.boot_n:,} bootstrap resamples (seed {used.seed})"
        origin += "" if published else ", and widened by rocwise to binomial limits"
        remarks = (f"Shading is each curve's {label}, from {origin}.", *self.remarks)
        if used.boot_n < resampling.boot_n:
            label += f" ({used.boot_n:,} resamples)"
        return replace(self, bands=found, band_label=label, remarks=remarks)

    def _curve(self, model: int) -> Curve:
        label, traces, marks, is_point, prevalences = self.models[model]
        paths: list[Path] = list(traces)
        if self.kind == "pr":
            paths = list(map(precision_recall, traces, prevalences or repeat(self.prevalence)))
            marks = [
                Mark(
                    y,
                    float(
                        precision(
                            np.array(x), np.array(y), np.mean(prevalences or self.prevalence).item()
                        )
                    ),
                )
                for x, y, _ in marks
            ]
        if is_point:
            return Curve(label, None, marks=marks[:1], dots=marks[1:])
        if self.log_x:
            paths = list(map(_densified, paths))
        band = self.bands[model] if self.bands else None
        return Curve(label, _mean(paths), paths if len(paths) > 1 else (), band, marks)

    def picture(self) -> Picture:
        curves, ends = list(map(self._curve, range(len(self.models)))), np.array([0.0, 1.0])
        plural = "s" if len(curves) > 1 else ""
        if self.kind == "roc":
            sentences = [f"ROC curve{plural}."]
            axes = "1 \N{MINUS SIGN} specificity (false-positive rate)", "Sensitivity"
            guides, corners = {"Chance": (_LOG_GRID, _LOG_GRID)}, ["lower right", "upper left"]
        else:
            sentences = [
                f"Precision-recall curve{plural} at a prevalence of {self.prevalence:.3g}."
            ]
            axes = "Recall (sensitivity)", "Precision (positive predictive value)"
            guides = {
                f"Baseline (prevalence {self.prevalence:.3g})": (ends, np.full(2, self.prevalence))
            }
            if len({own for model in self.models for own in model.prevalences}) > 1:
                sentences, guides = (
                    [f"Precision-recall curve{plural}, each at its own prevalence."],
                    {},
                )
            corners = ["lower left", "lower center", "lower right", "upper right"]
        if any(curve.dots for curve in curves):
            sentences.append(f"Small points are the {self.parts}, and large points their means.")
        if any(curve.parts for curve in curves):
            sentences.append(f"Thin lines are the {self.parts}, and thick lines their means.")
        shade = None
        if self.region:
            focus, low, high = self.region
            of_x = focus == "specificity"
            span = (1 - high, 1 - low) if of_x else (low, high)
            shade = Shade(f"{focus.capitalize()} {low:g} to {high:g}", span, of_x)
        chart = Chart(
            *axes,
            curves,
            guides,
            corners,
            self.heading,
            self.band_label,
            shade,
            parts=self.parts,
            log_x=self.log_x,
        )
        return chart.picture(" ".join([*sentences, *self.remarks]))


def check_band(band: object, kind: str) -> None:
    if band is not None:
        check_choice("band", band, BandKind)
    if band == "simultaneous" and kind != "roc":
        raise InputError(
            f"`band` 'simultaneous' is for ROC curves, and `kind` is {kind!r}. Leave `band` out."
        )


def _densified(path: Path) -> Path:
    x, y = path
    inner = _LOG_GRID[
        (10 ** np.floor(np.log10(x[x > 0].min())) <= _LOG_GRID)
        & (_LOG_GRID < 1)
        & ~np.isin(_LOG_GRID, x)
    ]
    places = x.searchsorted(inner)
    return np.insert(x, places, inner), np.insert(y, places, np.interp(inner, x, y))


def _mean(paths: Sequence[Path]) -> Path:
    """Averaged vertically, so that its area is the mean of theirs."""
    if len(paths) == 1:
        return paths[0]
    x = np.union1d(np.linspace(0, 1, RESOLUTION + 1), _LOG_GRID[_LOG_GRID > 1e-5])
    y = np.mean([np.interp(x, *path) for path in paths], axis=0)
    return np.append(0, x), np.append(np.mean([path[1][0] for path in paths]), y)


def by_threshold(score: Score, points: Points, cuts: Sequence[Cut] = ()) -> Picture:
    """One model's sensitivity and specificity against its threshold."""
    rates = np.array([points.tp / points.tp[-1], 1 - points.fp / points.fp[-1]])
    lower, caption = (
        score.lower_is_positive,
        f"Sensitivity and specificity of {score.name} at each threshold.",
    )
    if cuts := [cut for cut in cuts if abs(cut.threshold) <= LARGEST]:
        caption += (
            " The dotted lines are its cut-offs."
            if cuts[1:]
            else " The dotted line is its cut-off."
        )
    if score.categories is None:
        x, rates = _steps(score.on_axis(points.scores), rates, lower)
    else:
        # A category that no row has makes the same table as the next one that is called positive.
        x = np.arange(1.0, len(score.categories) + 1)
        rates = rates[:, points.at(x - 1)]
    condition = f"{short(score.name)} {SIGNS[lower]} threshold"
    return ThresholdChart(condition, x, rates, score.categories, lower, cuts).picture(caption)


def _steps(scores: Floats, rates: Floats, lower: bool) -> tuple[Floats, Floats]:
    """Each rate holds from its score up to the next. Infinite scores count, but have no place."""
    finite = np.flatnonzero(np.abs(scores) <= LARGEST)
    if not finite.size:  # Every finite threshold then makes the same table.
        between = np.count_nonzero(scores < 0 if lower else scores > 0)
        return np.array([-1.0, 1.0]), rates[:, [between, between]]
    points = np.append(finite[:1], finite + 1)
    x, rates = scores[np.append(finite[:1], finite)], rates[:, points]
    keep = visible(*rates)
    return x[keep], rates[:, keep]
