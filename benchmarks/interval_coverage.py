"""How often rocwise's 95% intervals hold the truth, and its 5% tests reject a true hypothesis.

Run `python benchmarks/interval_coverage.py [DATA_SETS]`. It prints the tables of docs/coverage.md.
"""

import dataclasses
import itertools
import sys
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from simulation import AUCS, DESIGNS, SHAPES, draw, model_aucs, true_areas, true_curve
from tables import print_table

import rocwise as rw

AREAS = {"roc_auc": "ROC", "pr_auc": "PR"}
RIVALS = "wald", "logit"
TARGET = 92.5, 97.5


def rates(trial, seed, data_sets):
    """The percentage of trials in which each named thing happened."""
    warnings.simplefilter("ignore", rw.RocwiseWarning)
    rng, hits = np.random.default_rng(seed), defaultdict(list)
    for run in range(data_sets):
        for name, hit in trial(rng, run):
            hits[name].append(hit)
    return {name: 100 * np.mean(values) for name, values in hits.items()}


def holds(row, truth):
    return row["lower"] <= truth <= row["upper"]


def main_cell(task):
    seed, (design, shape, auc), data_sets = task
    aucs = model_aucs(auc, 3)
    best, worst = (true_areas(shape, aucs[i], design.prevalence) for i in (0, -1))

    def trial(rng, run):
        y, scores, options = draw(rng, design, shape, aucs)
        result = rw.compare(y, scores, seed=run, threads=1, **options)
        others = {name: dataclasses.replace(result, interval=name) for name in RIVALS}
        others["influence"] = rw.compare(y, scores[0], method="influence", threads=1, **options)
        for place, title in enumerate(AREAS.values()):
            yield title, holds(result.estimates.row(place, named=True), best[place])
            for name, other in others.items():
                yield f"{title} {name}", holds(other.estimates.row(place, named=True), best[place])
            equal, unequal = (result.differences.row(3 * place + i, named=True) for i in (0, 1))
            yield f"{title} difference", holds(unequal, best[place] - worst[place])
            yield f"{title} no difference", holds(equal, 0)

    return rates(trial, seed, data_sets)


def test_cell(task):
    """Three equal models, three equal subgroups, and a model that is noise."""
    seed, design, data_sets = task

    def trial(rng, run):
        y, scores, options = draw(rng, design, "normal", [0.8, 0.8, 0.8, 0.5])
        options |= {"seed": run, "threads": 1}
        tests = rw.compare(y, scores[:3], **options).tests
        metrics = "roc_auc" if design.clusters or design.weights else list(AREAS)
        chance = rw.compare(y, scores[3], metrics=metrics, against_chance=True, **options).tests

        thrice = dataclasses.replace(
            design, positives=3 * design.positives, negatives=3 * design.negatives
        )
        y, scores, options = draw(rng, thrice, "normal", [0.8])
        by = np.arange(y.size) // (design.clusters if design.clusters else 1) % 3
        options |= {"seed": run, "threads": 1, "prevalence": design.prevalence}
        groups = rw.compare(y, scores, by=by, **options).tests
        for row in itertools.chain(*(table.to_dicts() for table in (tests, groups, chance))):
            yield f"{AREAS[row['metric']]} {row['test']}", row["p_value"] < 0.05

    return rates(trial, seed, data_sets)


def cutoff_cell(task):
    seed, design, data_sets = task
    fpr, tpr = true_curve("normal", 0.8)
    corner = np.argmax(tpr - fpr)
    cut = 2**0.5 * 0.8416212335729143 / 2  # midway between the classes' means

    def trial(rng, run):
        y, scores, options = draw(rng, design, "normal", [0.8])
        for title, rule, measure, truth in [
            ("Sensitivity, fixed threshold", {"threshold": cut}, "sensitivity", tpr[corner]),
            (
                "Sensitivity at 90% specificity",
                {"specificity": 0.9},
                "sensitivity",
                np.interp(0.1, fpr, tpr),
            ),
            ("Best J", {}, "youden_j", tpr[corner] - fpr[corner]),
            ("Best J, corrected", {}, "youden_j_corrected", tpr[corner] - fpr[corner]),
        ]:
            table = rw.cutoffs(y, scores, seed=run, threads=1, **rule, **options).estimates
            row = table.row(table["measure"].to_list().index(measure), named=True)
            yield title, holds(row, truth)

    return rates(trial, seed, data_sets)


def spread(values):
    return f"{min(values):.1f}-{max(values):.1f}"


def report(cells, found):
    columns = [
        f"{area}{kind}" for kind in ("", " difference", " no difference") for area in AREAS.values()
    ]
    by_design = defaultdict(list)
    for (design, _, _), cell in zip(cells, found, strict=True):
        by_design[design.name].append(cell)
    rows = [
        [name, *(spread([c[k] for c in some]) for k in columns)] for name, some in by_design.items()
    ]
    print_table(["Design", *columns], rows)

    rivals = [f"{area} {name}" for area in AREAS.values() for name in (*RIVALS, "influence")]
    rows = []
    for name in columns + rivals:
        values = np.array([cell[name] for cell in found])
        outside = (values < TARGET[0] - 1e-9).sum(), (values > TARGET[1] + 1e-9).sum()
        rows.append([name, spread(values), f"{np.median(values):.1f}", *outside])
    print_table(["Interval", "Range", "Median", "Cells below 92.5", "Cells above 97.5"], rows)
    for (design, shape, auc), cell in zip(cells, found, strict=True):
        for name in columns:
            if not TARGET[0] <= round(cell[name], 6) <= TARGET[1]:
                print(f"{name}: {cell[name]:.1f} in {design.name}, {shape}, AUC {auc}")


def main(data_sets=2000):
    cells = list(itertools.product(DESIGNS, SHAPES, AUCS))
    with ProcessPoolExecutor() as pool:

        def run(cell, tasks):
            return list(pool.map(cell, [(i, task, data_sets) for i, task in enumerate(tasks)]))

        report(cells, run(main_cell, cells))
        for cell in test_cell, cutoff_cell:
            found = run(cell, DESIGNS)
            names = list(found[0])
            rows = [
                [design.name, *(f"{row[name]:.1f}" if name in row else "" for name in names)]
                for design, row in zip(DESIGNS, found, strict=True)
            ]
            print_table(["Design", *names], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
