"""The size of the tests that models are equal, that groups are, and that a model is chance."""

from functools import partial

import polars as pl
from simulation import draw
from tables import print_table

from coverage_study.designs import CLUSTERED, MEDIUM, SMALL, WEIGHTED
from coverage_study.figures import rejected
from coverage_study.library import call, call_singly
from coverage_study.populations import normal

DESIGNS = [SMALL, MEDIUM, CLUSTERED, WEIGHTED]
METRICS = "roc_auc", "pr_auc"
#: A test of one model is made for so many independent models in each call.
MODELS_A_CALL = 10


def models_equal(auc, cell):
    for seed, samples in cell.batches([normal(auc)] * 3, 0.5):
        yield from call_singly("compare", samples, seed=seed)


def _with_many_models(auc, groups, cell, **options):
    rng = cell.rng()
    for seed in range(0, cell.data_sets, MODELS_A_CALL):
        samples = draw(rng, cell.design, [normal(auc)] * MODELS_A_CALL, 0.0, groups)
        yield call("compare", samples, seed=seed, **options)


def groups_equal(auc, groups, cell):
    return _with_many_models(auc, groups, cell, prevalence=cell.design.prevalence)


def chance(cell):
    """The test of a PR area is only for plain designs."""
    metrics = METRICS[:1] if cell.design.clusters or cell.design.weights else METRICS
    return _with_many_models(0.5, 1, cell, metrics=metrics, against_chance=True)


#: Each row's title, its test's name in `Comparison.tests`, and what makes the results.
ROWS = [
    *(
        (f"3 models equal, AUC {auc}", "models equal", partial(models_equal, auc))
        for auc in (0.8, 0.95)
    ),
    *(
        (f"{groups} groups equal, AUC {auc}", "groups equal", partial(groups_equal, auc, groups))
        for groups in (3, 20)
        for auc in (0.8, 0.95)
    ),
    ("Against chance", "chance", chance),
]


def measure(cell):
    sizes = {}
    for title, test, results in ROWS:
        rows = pl.concat(result.tests for result in results(cell)).filter(test=test)
        of_metrics = (rows.filter(metric=metric) for metric in METRICS)
        sizes[title] = " / ".join(f"{rejected(own):.1f}" for own in of_metrics if own.height)
    return sizes


def report(study):
    found = study.measure(measure, study.cells(DESIGNS, ["normal"]))
    rows = [[title, *(sizes[title] for sizes in found.values())] for title, _, _ in ROWS]
    print_table([f"Size: {' / '.join(METRICS)}", *(design.name for design in DESIGNS)], rows)
