"""Whether the limits at a cut-off hold each measure's true value at the printed threshold."""

from dataclasses import replace
from functools import partial

import numpy as np
from simulation import Design
from tables import print_table

from coverage_study.designs import CLUSTERED, MEDIUM, PATIENTS, SMALL, UNDERSAMPLED, WEIGHTED
from coverage_study.figures import of_intervals, over_cells, print_shortfalls, summary
from coverage_study.library import call, stacked
from coverage_study.populations import normal

DESIGNS = [
    SMALL,
    MEDIUM,
    Design("200 + 400", 200, 400),
    CLUSTERED,
    PATIENTS,
    WEIGHTED,
    UNDERSAMPLED,
]
FEW_CLUSTERS = Design(
    "100 clusters of 10, 5 of them positive", 50, 950, fixed=True, clusters=100, pure=True
)
NOISE = "noise"
#: The options of each way to choose a threshold from the data.
CHOSEN = {
    "best": {},
    "sensitivity 0.9": {"sensitivity": 0.9},
    "specificity 0.9": {"specificity": 0.9},
}
FIXED = "fixed"
MEASURES = "sensitivity", "specificity", "ppv", "npv", "lr_pos", "lr_neg", "youden_j"
CORRECTED = "sensitivity_corrected", "specificity_corrected", "youden_j_corrected"


def true_measures(fpr, tpr, prevalence):
    """NaN where a threshold calls everything, or nothing, and leaves a measure undefined."""
    tp, fn = tpr * prevalence, (1 - tpr) * prevalence
    fp, tn = fpr * (1 - prevalence), (1 - fpr) * (1 - prevalence)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = tpr, 1 - fpr, tp / (tp + fp), tn / (tn + fn), tpr / fpr, (1 - tpr) / (1 - fpr)
    return dict(zip(MEASURES, (*values, tpr - fpr), strict=True))


def measure(rule, cell):
    model = normal(0.5) if cell.name == NOISE else cell.population.model
    options = CHOSEN.get(rule)
    if rule == FIXED:
        options = {"threshold": 0.0 if cell.name == NOISE else model.best_threshold()}
    table = stacked(
        call("cutoffs", samples, seed=seed, **options).estimates
        for seed, samples in cell.batches([model])
    )
    thresholds = table.filter(measure="threshold")["estimate"].to_numpy()
    truths, figures = true_measures(*model.rates(thresholds), cell.design.prevalence), {}
    for name in MEASURES if rule == FIXED else MEASURES + CORRECTED:
        rows, truth = table.filter(measure=name), truths[name.removesuffix("_corrected")]
        undefined = np.isnan(truth) | rows["estimate"].is_null().to_numpy()
        figures[rule, name] = of_intervals(rows, truth, undefined)
        if name.startswith("youden_j"):
            figures[rule, name]["bias"] = np.mean(rows["estimate"].to_numpy() - truth)
    return figures


def _print_coverage(by_rule):
    def entry(rule, name):
        if rule == FIXED and name in CORRECTED:
            return ""
        return summary(over_cells(by_rule[rule], (rule, name), "coverage"), min, np.median)

    rows = [[name, *(entry(rule, name) for rule in by_rule)] for name in MEASURES + CORRECTED]
    print_table(["Coverage: least / median", *by_rule], rows)
    tails = [
        [
            name,
            *(
                " / ".join(
                    summary(over_cells(found, (rule, name), side), np.median)
                    for side in ("below", "above")
                )
                for rule, found in by_rule.items()
            ),
        ]
        for name in MEASURES
    ]
    print_table(["Median tails: below / above", *by_rule], tails)
    for rule, found in by_rule.items():
        print_shortfalls(found, [(rule, name) for name in MEASURES])


def _print_bias(found):
    def row(design):
        own = {cell: figures for cell, figures in found.items() if cell.design == design}
        return [
            design.name,
            *(
                summary(over_cells(own, ("best", name), "bias"), np.median, max, digits=3)
                for name in ("youden_j", "youden_j_corrected")
            ),
        ]

    header = "Bias at the best cut-off: median / greatest", "Apparent J", "Corrected J"
    print_table(header, map(row, DESIGNS))


def report(study):
    halved = replace(study, data_sets=(study.data_sets + 1) // 2)
    cells = halved.cells(DESIGNS, [NOISE]) + halved.cells(DESIGNS)
    by_rule = {rule: study.measure(partial(measure, rule), cells) for rule in (*CHOSEN, FIXED)}
    _print_coverage(by_rule)
    _print_bias(by_rule["best"])

    noise = study.cells([Design("50 + 100", 50, 100)], [NOISE])
    ((cell, figures),) = study.measure(partial(measure, "best"), noise).items()
    excluded = 100 - figures["best", "lr_pos"]["coverage"]
    print(f"At the best cut-off, the limits of LR+ exclude 1 in {excluded:.1f}% ({cell}).")

    found = study.measure(partial(measure, FIXED), study.cells([FEW_CLUSTERS]))
    rows = [
        [name, summary(over_cells(found, (FIXED, name), "coverage"), min, np.median)]
        for name in MEASURES
    ]
    print_table([f"{FEW_CLUSTERS.name}; fixed", "Coverage: least / median"], rows)
