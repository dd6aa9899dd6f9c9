"""What each of rocwise's own additions buys: the tails in ordinary cells, with it and without.

This reaches into the library, which has no option to leave out just one.
"""

from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import polars as pl
from simulation import Design
from tables import print_table

from coverage_study import areas, cutoffs, decisions, shapes
from coverage_study.designs import CLUSTERED, MEDIUM, SMALL, WEIGHTED
from coverage_study.figures import of_intervals
from coverage_study.library import call
from coverage_study.populations import SETS

FOUR = [SMALL, decisions.RARE, CLUSTERED, WEIGHTED]
MARGIN = 0.01


def rare_failures(cell):
    """The candidate is the reference, but gives the lowest score to so many positives that it loses
    just the margin."""
    model, tables = cell.population.model, []
    for seed, samples in cell.batches([model]):
        failing = (
            np.random.default_rng(seed).random(samples.labels.shape) < MARGIN / model.roc_auc()
        )
        scores = np.array(
            [np.where(failing & samples.labels, -1e9, samples.scores[0]), *samples.scores]
        )
        result = call("compare", samples._replace(scores=scores), metrics="roc_auc", margin=MARGIN)
        tables.append(result.differences.drop_nulls("group"))
    return {("roc_auc", "difference"): of_intervals(pl.concat(tables), -MARGIN) | {"above": 0.0}}


def sampled_by_score(cell):
    """Labels for the top tenth of the scores, a fifth of the next 30%, and 1% of the rest."""
    import rocwise  # Not before a worker has chosen its checkout.

    model, prevalence, tables = cell.population.model, cell.design.prevalence, []
    levels, fpr, tpr = model.corners
    top, middle = levels[np.searchsorted(fpr + prevalence * (tpr - fpr), [0.1, 0.4])]
    for seed, samples in cell.batches([model]):
        (scores,), rng = samples.scores, np.random.default_rng(seed)
        weights = np.select([scores >= top, scores >= middle], [1.0, 5.0], 100.0)
        kept = rng.random(scores.shape) * weights < 1
        design = {"weights": weights[kept], "by": np.nonzero(kept)[0], "threshold": float(middle)}
        result = rocwise.compare(
            samples.labels[kept], scores[kept], metrics="sensitivity", **design
        )
        tables.append(result.estimates.drop_nulls("group"))
    return {("sensitivity", "model"): of_intervals(pl.concat(tables), model.rates(middle)[1])}


def of_shapes(cell):
    rows = shapes.measure(cell).items()
    return {
        (row, title): own for row, each in rows for title, own in each.items() if "below" in own
    }


#: What is measured, in which designs, and the additions that are left out in turn.
TRIALS = {
    "areas": (
        partial(areas.measure, intervals=["score"]),
        FOUR,
        ["unseen._ONE_MORE", "unseen._FLOOR", "unseen._CONCORDANT", "skewness._OF_MODELS"],
    ),
    "losses": (decisions.measure_losses, FOUR, ["unseen._FEW_MORE", "skewness._OF_MODELS"]),
    "a given threshold": (decisions.measure_fixed, [SMALL, decisions.RARE], ["unseen._CONCORDANT"]),
    "five positive clusters": (
        partial(cutoffs.measure, cutoffs.FIXED),
        [cutoffs.FEW_CLUSTERS],
        ["unseen._NO_SURER"],
    ),
    "labels sampled by score": (
        sampled_by_score,
        [Design("400 + 1,600", 400, 1600)],
        ["unseen._FEW_MORE"],
    ),
    "runs and outcomes": (
        of_shapes,
        shapes.SHAPES[0:7:2],
        ["skewness._OF_TERMS", "skewness._OF_MODELS"],
    ),
    "the best cut-off": (partial(cutoffs.measure, "best"), [SMALL, MEDIUM], ["choice._OPTIMISM"]),
    "a requirement": (
        decisions.measure_rechosen,
        [SMALL, MEDIUM],
        ["choice._OF_TABLE", "choice._OF_MODELS"],
    ),
    "rare failures": (rare_failures, [Design("100 + 400", 100, 400)], ["margins._MARGIN"]),
}


def _addition(name):
    from importlib import import_module

    module, constant = name.split(".")
    return getattr(import_module(f"rocwise._intervals.{module}"), constant)


def _without(name, measure, cell):
    from rocwise._intervals import margins
    from rocwise._intervals.pivots import Pivot
    from rocwise._intervals.recipe import Intervals

    left_out, costs = _addition(name), margins.unit_costs

    def skipping(widened):
        return lambda self, *given: (
            self if any(own is left_out for own in given) else widened(self, *given)
        )

    with (
        patch.object(Intervals, "widened", skipping(Intervals.widened)),
        patch.object(Pivot, "widened", skipping(Pivot.widened)),
        patch.object(
            margins, "unit_costs", lambda found: costs(found) * (left_out is not margins._MARGIN)
        ),
    ):
        return measure(cell)


def _tails(found):
    """The greater tail, and the width, of each interval in each cell."""
    figures = [own for of_cell in found.values() for own in of_cell.values()]
    return np.array([[max(own["below"], own["above"]), own["width"]] for own in figures]).T


def report(study):
    study, names = (
        replace(study, data_sets=study.data_sets // 2),
        list(SETS[study.population_set]())[::2],
    )

    def rows():
        for title, (measure, designs, additions) in TRIALS.items():
            cells = study.cells(designs, names)
            tails, widths = _tails(study.measure(measure, cells))
            for name in additions:
                bare, narrow = _tails(study.measure(partial(_without, name, measure), cells))
                # Of the intervals that it moves at all.
                moved = np.isfinite(widths) & ~np.isclose(widths, narrow, 1e-6) | (tails != bare)
                worst = (f"{own[moved].max(initial=0):.1f}" for own in (bare, tails))
                over = (f"{(own[moved] > 5).sum()}" for own in (bare, tails))
                with np.errstate(invalid="ignore"):
                    width = np.nanmedian(widths[moved] / narrow[moved])
                yield [
                    " ".join(_addition(name)),
                    title,
                    moved.sum(),
                    " / ".join(worst),
                    " / ".join(over),
                    f"{width:.2f}",
                ]

    print_table(
        [
            "Addition",
            "In",
            "Cells",
            "Worst tail: without / with",
            "Over 5%: without / with",
            "Width",
        ],
        rows(),
    )
