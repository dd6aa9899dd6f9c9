"""The limits of ROC and PR areas, and the paired tests of two models."""

from dataclasses import replace

import numpy as np
import polars as pl
from tables import print_table

from coverage_study.cells import BATCH
from coverage_study.designs import DESIGNS
from coverage_study.figures import (
    LEAST_COVERAGE,
    geometric_mean,
    of_intervals,
    over_cells,
    print_shortfalls,
    rejected,
    summary,
)
from coverage_study.library import call, call_singly, stacked

#: For each metric, its true value given a model and a design.
TRUTHS = {
    "roc_auc": lambda model, design: model.roc_auc(),
    "pr_auc": lambda model, design: model.pr_auc(design.prevalence),
}
INTERVALS = "score", "published", "logit"


def _batches(cell):
    """Two equally good models, and the rival."""
    population = cell.population
    models = population.model, population.model, population.rival
    return cell.batches(models, population.correlation)


def measure(cell, intervals=INTERVALS):
    estimates, differences = {interval: [] for interval in intervals}, []
    for seed, samples in _batches(cell):
        result = call("compare", samples, metrics=list(TRUTHS), seed=seed)
        differences.append(result.differences)
        for interval, tables in estimates.items():
            tables.append(replace(result, interval=interval).estimates)
    return _figures(cell, estimates, differences)


def measure_singly(cell):
    """For a checkout whose subgroups may be slow, or differ from analyses of their own."""
    results = [
        result
        for seed, samples in _batches(cell)
        for result in call_singly("compare", samples, metrics=list(TRUTHS), seed=seed)
    ]
    estimates = {"score": [result.estimates for result in results]}
    return _figures(cell, estimates, [result.differences for result in results])


def _figures(cell, estimates, differences):
    population, figures = cell.population, {}
    for metric, truth_of in TRUTHS.items():
        truth, of_rival = (truth_of(m, cell.design) for m in (population.model, population.rival))
        for interval, tables in estimates.items():
            rows = stacked(tables).filter(pl.col("model") != "m3", metric=metric)
            figures[metric, interval] = of_intervals(rows, truth)
        pairs = stacked(differences).filter(metric=metric)
        unequal = pairs.filter(model_b="m3")
        figures[metric, "difference"] = of_intervals(unequal, truth - of_rival) | {
            "size": rejected(pairs.filter(model_b="m2")),
            "power": rejected(unequal),
        }
    return figures


def _print_limits(lines, logit):
    """Each line is a title, the cells' figures and an interval."""

    def row(metric, title, found, interval):
        coverage, below, above, width, score = (
            over_cells(found, (metric, interval), figure)
            for figure in ("coverage", "below", "above", "width", "score")
        )
        width /= over_cells(logit, (metric, "logit"), "width")
        score /= over_cells(logit, (metric, "logit"), "score")
        return [
            f"{metric}, {title}",
            summary(coverage, min, np.median),
            np.count_nonzero(coverage < LEAST_COVERAGE),
            summary(below, np.median, max),
            summary(above, np.median, max),
            summary(width, np.median, max, digits=2),
            summary(score, geometric_mean, digits=2),
        ]

    header = [
        "Limits",
        "Coverage: least / median",
        f"Cells under {LEAST_COVERAGE}",
        "Truth below: median / worst",
        "Truth above: median / worst",
        "Width: median / greatest",
        "Interval score",
    ]
    print_table(header, [row(metric, *line) for metric in TRUTHS for line in lines])


def _print_paired(lines):
    def row(metric, title, found):
        size, power, coverage, below, above = (
            over_cells(found, (metric, "difference"), figure)
            for figure in ("size", "power", "coverage", "below", "above")
        )
        return [
            f"{metric}, {title}",
            summary(size, min, np.median, max),
            summary(power, np.mean),
            summary(coverage, min, np.median),
            summary(below, np.median, max),
            summary(above, np.median, max),
        ]

    header = ["Paired test", "Size: least / median / greatest", "Power", "Coverage: least / median"]
    header += ["Truth below: median / worst", "Truth above: median / worst"]
    print_table(header, [row(metric, *line) for metric in TRUTHS for line in lines])


def _print_designs(found, keys):
    def row(design):
        own = {cell: figures for cell, figures in found.items() if cell.design == design}
        return [design.name, *(summary(over_cells(own, key, "coverage"), min) for key in keys)]

    print_table(["Least coverage", *(", ".join(key) for key in keys)], map(row, DESIGNS))


def report(study):
    found = study.measure(measure, study.cells(DESIGNS))
    _print_limits([(interval, found, interval) for interval in INTERVALS], found)
    _print_paired([("default", found)])
    keys = [(metric, kind) for kind in ("score", "difference") for metric in TRUTHS]
    _print_designs(found, keys)
    print_shortfalls(found, keys)
    if study.against:
        cells = replace(study, data_sets=min(study.data_sets, BATCH)).cells(DESIGNS)
        ours = study.measure(measure, cells)
        lines = [("this", ours), ("other", study.measure(measure_singly, cells, study.against))]
        print(f"\nBeside the other checkout, on each cell's first {cells[0].data_sets} data sets:")
        _print_limits([(*line, "score") for line in lines], ours)
        _print_paired(lines)
