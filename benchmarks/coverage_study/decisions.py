"""The measures at a cut-off and of probabilities, a user's function, and the two curves' bands."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import special
from simulation import Design
from tables import print_table

from coverage_study.designs import CLUSTERED, MEDIUM, SMALL, UNDERSAMPLED, WEIGHTED
from coverage_study.figures import LEAST_COVERAGE, of_intervals, print_shortfalls, summary
from coverage_study.library import call, call_singly, stacked
from coverage_study.populations import normal
from coverage_study.risks import DISTORTIONS, as_risks, at_cutoff, of_probabilities, risk_models

RARE = Design("25 + 225", 25, 225)
DESIGNS = [SMALL, RARE, MEDIUM, Design("150 + 300", 150, 300), CLUSTERED, WEIGHTED, UNDERSAMPLED]
MOST_COVERAGE = 98
REQUIREMENTS = {"sensitivity": 0.9, "specificity": 0.9, "flagged": 0.2}
#: Few, as each data set is resampled for each requirement, and a function is called on each.
BOOT_N = 400
FUNCTION = "discrimination_slope"
#: The calibration curve's populations: an AUC, and a distortion.
CURVES = {
    f"normal {auc}": (auc, own) for auc, own in zip((0.65, 0.8, 0.92), DISTORTIONS, strict=True)
}


def discrimination_slope(labels, risks, sample_weight):
    """The positives' mean risk, less the negatives'."""
    positive = sample_weight * labels
    negative = sample_weight - positive
    return positive @ risks / positive.sum() - negative @ risks / negative.sum()


def _models(cell):
    return risk_models(cell.population_set, cell.name, cell.design.prevalence)


def _figures(cell, kind, truths, metrics=None, **options):
    """`truths` are those of each of the two models. What a sample leaves undefined is no miss."""
    results = [
        call("compare", samples, metrics=metrics or list(truths[0]), seed=seed, **options)
        for seed, samples in cell.batches(_models(cell), cell.population.correlation)
    ]
    estimates = stacked(result.estimates for result in results)
    differences = stacked(result.differences for result in results)
    figures = {}
    for name in truths[0]:
        a, b = (float(own[name]) for own in truths)
        for part, rows, column, truth in (
            ("model", estimates.filter(model="m1"), "estimate", a),
            ("rival", estimates.filter(model="m2"), "estimate", b),
            ("difference", differences, "difference", a - b),
        ):
            own = rows.filter(metric=name)
            values = own[column].to_numpy()
            undefined = ~np.isfinite(values) if part == "difference" else np.isnan(values)
            if np.isfinite(truth):
                figures[kind, name, part] = of_intervals(own, truth, undefined)
    return figures


def measure_fixed(cell):
    """At a threshold of the prevalence. A decision curve's band is net benefit's limits."""
    prevalence, figures = cell.design.prevalence, {}
    for kind, odds in (("fixed", 1), ("low", 1 / 3), ("high", 3)):
        threshold = special.expit(special.logit(prevalence) + np.log(odds))
        truths = [at_cutoff(model, prevalence, threshold=threshold) for model in _models(cell)]
        if kind != "fixed":
            truths = [{"net_benefit": own["net_benefit"]} for own in truths]
        figures |= _figures(cell, kind, truths, threshold=threshold)
    return figures


def measure_rechosen(cell):
    figures = {}
    for kind, level in REQUIREMENTS.items():
        rule = {kind: level}
        truths = [at_cutoff(model, cell.design.prevalence, **rule) for model in _models(cell)]
        figures |= _figures(cell, kind, truths, boot_n=BOOT_N, **rule)
    return figures


def measure_probabilities(cell):
    truths = [of_probabilities(model, cell.design.prevalence) for model in _models(cell)]
    return _figures(cell, "risks", [{k: v for k, v in t.items() if k != FUNCTION} for t in truths])


def measure_losses(cell):
    truths = [of_probabilities(model, cell.design.prevalence) for model in _models(cell)]
    return _figures(cell, "risks", [{k: t[k] for k in ("brier", "log_loss")} for t in truths])


def measure_function(cell):
    truths = [of_probabilities(model, cell.design.prevalence) for model in _models(cell)]
    truths = [{FUNCTION: own[FUNCTION]} for own in truths]
    return _figures(cell, "function", truths, [discrimination_slope], boot_n=BOOT_N)


def measure_curve(cell):
    """Of normal scores, whose true curve is known, at three quantiles of the risks."""
    import rocwise  # Not before a worker has chosen its checkout.

    prevalence, centre = cell.design.prevalence, special.logit(cell.design.prevalence)
    auc, (shift, factor) = CURVES[cell.name]
    model = as_risks(normal(auc), prevalence, shift, factor)
    levels, fpr, tpr = model.corners
    risks = levels[np.searchsorted(fpr + prevalence * (tpr - fpr), [0.9, 0.5, 0.1])]
    truths = special.expit(centre + (special.logit(risks) - centre - shift) / factor)
    bands = []
    for _, samples in cell.batches([model]):
        for result in call_singly("compare", samples, metrics="brier"):
            try:
                curve = result.curves("calibration")
            except rocwise.InputError:  # The classes are apart.
                bands.append(np.full((2, len(risks)), np.nan))
                continue
            edges = curve["lower"], curve["upper"]
            bands.append([np.interp(risks, curve["predicted"], e, np.nan, np.nan) for e in edges])
    return {
        ("curve", "calibration", part): of_intervals(
            pl.DataFrame({"lower": lower, "upper": upper}), truth, np.isnan(lower)
        )
        for part, truth, (lower, upper) in zip(
            ("10%", "50%", "90%"), truths, np.array(bands).T, strict=True
        )
    }


def _print(found):
    lines = {}
    for figures in found.values():
        for (kind, name, part), own in figures.items():
            kind = "rechosen" if kind in REQUIREMENTS else kind
            lines.setdefault((kind, name, part == "difference"), []).append(own)

    def row(key):
        coverage, below, above = (
            np.array([own[figure] for own in lines[key]])
            for figure in ("coverage", "below", "above")
        )
        counts = (coverage < LEAST_COVERAGE).sum(), (coverage > MOST_COVERAGE).sum(), coverage.size
        return [
            f"{key[0]}, {key[1]}{', difference' if key[2] else ''}",
            summary(coverage, min, np.median, max),
            " / ".join(map(str, counts)),
            summary(below, np.median, max),
            summary(above, np.median, max),
        ]

    header = [
        "Limits",
        "Coverage: least / median / greatest",
        f"Under {LEAST_COVERAGE} / over {MOST_COVERAGE} / all",
        "Truth below: median / worst",
        "Truth above: median / worst",
    ]
    print_table(header, map(row, lines))
    print_shortfalls(found, dict.fromkeys(key for figures in found.values() for key in figures))


def report(study):
    half, quarter = (replace(study, data_sets=-(-study.data_sets // k)) for k in (2, 4))
    _print(study.measure(measure_fixed, half.cells(DESIGNS)))
    _print(study.measure(measure_probabilities, half.cells(DESIGNS)))
    _print(study.measure(measure_rechosen, quarter.cells(DESIGNS)))
    _print(study.measure(measure_function, quarter.cells([SMALL, RARE, CLUSTERED, WEIGHTED])))
    _print(study.measure(measure_curve, half.cells(DESIGNS, CURVES)))
