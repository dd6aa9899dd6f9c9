"""Estimates and limits at a cut-off that is fixed, or that is chosen from the data."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Floats, Indices
from rocwise._messages import InputError, arg, listing
from rocwise._metrics.best import Criterion, best_points
from rocwise._options import check_number
from rocwise._ranking.points import Points
from rocwise._sample.labels import loosely
from rocwise._sample.sample import Sample, Score
from rocwise._uncertainty.design import Size, size_of
from rocwise._uncertainty.distributions import percentile_limits
from rocwise._uncertainty.operating import DesignedTable, at_prevalence, measures, of_table
from rocwise._uncertainty.proportions import proportion_limits
from rocwise._uncertainty.ranked import Ranked, Resampling, complete

#: What a cut-off is chosen for: to be the best, or to meet ("sensitivity" or "specificity", value).
Aim = Criterion | tuple[str, float]


class Line(NamedTuple):
    estimate: float | None
    lower: float | None = None
    upper: float | None = None
    method: str | None = None


@dataclass(frozen=True)
class Cut:
    lines: dict[str, Line]
    #: For ordered categories, the last one that is called positive.
    category: str | None = None
    #: The thresholds that tie for best, if several do.
    rivals: Sequence[Any] = ()


def fixed_cut(
    sample: Sample, score: Score, given: Any, prevalence: float | None, conf_level: float
) -> Cut:
    edge = _fixed_edge(score, given)
    called = score.values <= edge if score.lower_is_positive else score.values >= edge
    fp, tp = (np.count_nonzero(called[rows]) for rows in sample.classes)
    counts = _counts(sample, tp, fp)
    if sample.clusters is None and sample.weights is None:
        found = of_table(counts, "exact", conf_level)
    else:
        found = DesignedTable(sample, called, conf_level).estimates()
    methods = dict.fromkeys(["sensitivity", "specificity", "ppv", "npv"], "exact")
    methods |= dict.fromkeys(["lr_pos", "lr_neg"], "log")
    if prevalence:
        found |= at_prevalence(found, prevalence)
        methods |= {"ppv": "logit", "npv": "logit"}
    (sensitivity, _), (specificity, _) = found["sensitivity"], found["specificity"]
    threshold = edge + 1.0 if score.categories else float(given)
    lines = {"threshold": Line(threshold), **{name: Line(n) for name, n in counts.items()}}
    lines |= {n: Line(found[n].estimate, *found[n].conf_int, m) for n, m in methods.items()}
    lines["youden_j"] = Line(sensitivity + specificity - 1)
    return Cut(lines, _category(score, threshold))


def _fixed_edge(score: Score, given: Any) -> Any:
    """The threshold on the scale of `score.values`."""
    if not score.categories:
        number = check_number("threshold", given)
        if score.levels is not None:  # between two codes, unless it is a level
            after = bisect.bisect_right if score.lower_is_positive else bisect.bisect_left
            return after(score.levels, given) - 0.5
        # A NumPy double, so that narrower scores are not compared with a rounded threshold.
        whole = isinstance(given, int) and score.values.dtype.kind in "iu"
        return given if whole else np.float64(number)
    codes = [code for code, level in enumerate(score.categories) if level == given]
    codes = codes or [
        c for c, level in enumerate(score.categories) if loosely(str(level)) == loosely(str(given))
    ]
    if not codes:
        names = listing(score.categories)
        raise InputError(
            f"{arg.threshold} is {given!r}. The categories of {score.name!r} are {names}."
        )
    return codes[0]


def _counts(sample: Sample, tp: Any, fp: Any) -> dict[str, int]:
    tp, fp = int(tp), int(fp)
    return {"tp": tp, "fp": fp, "fn": sample.n_positive - tp, "tn": sample.n_negative - fp}


def _thresholds(score: Score, points: Points, at: Indices) -> Floats:
    """For ordered categories, the position from 1 of the last that is called positive."""
    return points.neighbours(at)[0] + 1 if score.categories else points.thresholds(at)


def _category(score: Score, threshold: float) -> str | None:
    if not score.categories or not math.isfinite(threshold):
        return None
    return str(score.categories[int(threshold) - 1])


def chosen_cuts(
    sample: Sample, aim: Aim, prevalence: float | None, conf_level: float, how: Resampling
) -> tuple[list[Cut], int]:
    """Each model's cut-off, and the number of resamples that lacked a class."""
    from rocwise._resampling.statistics import BestCorners, Crossings, Rates, rates, unresampled

    ranked, size = Ranked(sample, how.threads), size_of(sample)
    every_step = not isinstance(aim, Criterion) and aim[0] == "sensitivity"
    walks = ranked.walks(every_step=every_step)
    if isinstance(aim, Criterion):
        statistic: Any = BestCorners(walks, float(aim.ratio), aim.topleft)
    else:
        level = aim[1] if every_step else 1 - aim[1]
        statistic = Crossings(walks, np.array([level]), of_fp=not every_step)
        observed = np.array(rates(unresampled(statistic, size.n_units)))[:, :, 0, 0]
    resampled = complete(np.array(rates(ranked.resample(statistic, how)))[:, :, 0])

    cuts = []
    for model, (score, ranking) in enumerate(zip(sample.scores, ranked.rankings, strict=True)):
        counted = score.points(ranking)
        stairs = ranking.stairs if every_step else ranking.stairs.without_seams()
        rows_called = np.append(stairs.ends + stairs.through, 0)  # step -1 is the origin
        choice = _Choice(score, counted, counted.weighted(ranking, sample.weights), rows_called)
        if isinstance(aim, Criterion):
            at = best_points(choice.weighted, aim)
            tpr, fpr = (float(rate[0]) for rate in choice.rates_at(at))
        else:
            point = Rates(*observed[:, model])
            at, tpr, fpr = (
                choice.point_of(np.array([point.step])),
                float(point.tpr),
                float(point.fpr),
            )
        replicates = Rates(*resampled[:, model])
        lines = {"threshold": choice.threshold(at[:1], replicates.step, conf_level)}
        counts = _counts(sample, counted.tp[at[0]], counted.fp[at[0]])
        lines |= {name: Line(count) for name, count in counts.items()}
        lines |= _measure_lines(tpr, fpr, replicates, size, aim, prevalence, conf_level)
        lines |= choice.optimism(tpr - fpr, replicates, conf_level)
        if isinstance(aim, Criterion):
            # The resamples' best is as flattering as the data's, so percentiles lie too high.
            lowers = (lines[name].lower for name in ("youden_j", "youden_j_corrected"))
            lower = min(lower for lower in lowers if lower is not None)
            lines["youden_j"] = lines["youden_j"]._replace(lower=lower)
        else:
            real_tpr, real_fpr = choice.rates_at(at)
            lines["sensitivity_at_threshold"] = Line(float(real_tpr[0]))
            lines["specificity_at_threshold"] = Line(float(1 - real_fpr[0]))
        tied = _thresholds(score, counted, at).tolist()
        rivals = [_category(score, t) for t in tied] if score.categories else tied
        cuts.append(Cut(lines, _category(score, tied[0]), rivals if len(tied) > 1 else ()))
    return cuts, how.boot_n - resampled.shape[-1]


@dataclass(frozen=True)
class _Choice:
    """Carries the corners that resamples chose back to the observed curve."""

    score: Score
    counted: Points
    weighted: Points
    rows_called: Indices

    def point_of(self, steps: Floats) -> Indices:
        called = self.rows_called.take(steps.astype(np.intp))
        return (self.counted.tp + self.counted.fp).searchsorted(called)

    def rates_at(self, points: Indices) -> tuple[Floats, Floats]:
        tp, fp = self.weighted.tp, self.weighted.fp
        return tp.take(points) / tp[-1], fp.take(points) / fp[-1]

    def threshold(self, at: Indices, steps: Floats, conf_level: float) -> Line:
        chosen = _thresholds(self.score, self.counted, self.point_of(steps))
        lower, upper = percentile_limits(chosen, conf_level)
        estimate = float(_thresholds(self.score, self.counted, at)[0])
        if self.score.categories:
            lower, upper = np.floor(lower), np.ceil(upper)
        else:
            # Any threshold between the two neighbours would do as well.
            least, most = sorted(float(side[0]) for side in self.counted.neighbours(at))
            lower, upper = (least, most) if lower == upper else (lower, upper)
            tidy = float(f"{estimate:.15g}")
            estimate = tidy if least < tidy < most else estimate
        return Line(estimate, min(estimate, float(lower)), max(estimate, float(upper)), "bootstrap")

    def optimism(self, apparent: float, replicates: Any, conf_level: float) -> dict[str, Line]:
        """Of Youden's J: how much better a resample's cut-off does there than on the data."""
        on_data = np.subtract(*self.rates_at(self.point_of(replicates.step)))
        excess = replicates.corner_tpr - replicates.corner_fpr - on_data
        optimism = float(excess.mean())
        low, high = percentile_limits(excess, conf_level)
        limits = max(-1.0, float(apparent - high)), min(1.0, float(apparent - low))
        corrected = Line(apparent - optimism, *limits, "bootstrap")
        return {
            "optimism": Line(optimism, method="bootstrap"),
            "youden_j_corrected": corrected if low < high else Line(corrected.estimate),
        }


def rows_to_spare(size: Size, measure: str, required: float) -> float:
    """How many rows of its class a required sensitivity or specificity leaves to be missed."""
    return (1 - required) * (size.n_positive if measure == "sensitivity" else size.n_negative)


def _measure_lines(
    tpr: float,
    fpr: float,
    replicates: Any,
    size: Size,
    aim: Aim,
    prevalence: float | None,
    conf_level: float,
) -> dict[str, Line]:
    """Percentile limits. Where resamples cannot vary, exact binomial ones stand in."""
    own = prevalence or size.prevalence
    rates = (tpr, size.effective_positives), (fpr, size.effective_negatives)
    of_tpr, of_fpr = (proportion_limits(rate * n, n, "exact", conf_level) for rate, n in rates)
    estimates, exact = measures(tpr, fpr, own), measures(of_tpr, of_fpr[::-1], own)
    resampled = measures(replicates.tpr, replicates.fpr, prevalence or replicates.prevalence)
    # A requirement that not one row may miss is also met by the useless end of the curve.
    useless = None
    if isinstance(aim, tuple) and rows_to_spare(size, *aim) < 1 - 1e-9:
        useless = measures(*((tpr, 1.0) if aim[0] == "sensitivity" else (0.0, fpr)), own)
    lines = {}
    for name, values in resampled.items():
        estimate, defined = float(estimates[name]), values[~np.isnan(values)]
        lower = upper = estimate
        if defined.size:
            lower, upper = map(float, percentile_limits(defined, conf_level))
        method = "bootstrap"
        if not upper - lower > 1e-12 or (isinstance(aim, tuple) and name == aim[0]):
            (lower, upper), method = sorted(exact[name].tolist()), "exact"
        if useless:
            lower, upper = (
                float(np.fmin(lower, useless[name])),
                float(np.fmax(upper, useless[name])),
            )
        lines[name] = Line(estimate, min(lower, estimate), max(upper, estimate), method)
    return lines
