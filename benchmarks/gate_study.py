"""How often the gate passes a worse model, and an equal one: the tables of docs/gate.md.

Each break is made just strong enough to cost the margin in a large population, as measured by the
plain formulas here. Then it is made plainly worse.
"""

import argparse
import contextlib
import io
import itertools
import tempfile
import warnings
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, ndtri
from scipy.stats import qmc
from tables import print_table
from workers import pool

MARGIN, PREVALENCE, SHIFT, RESAMPLES = 0.02, 0.25, 1.6, 192
#: Rows. The first is about the fewest that can clear the margin.
SIZES = 1000, 4000
CLUSTER_ROWS, SLICES, RUNS = 5, 5, 3
#: A plainly worse model loses so many margins overall or, if slices are checked, in a slice.
PLAINLY, PLAINLY_IN_A_SLICE = 4, 15
#: A cell that passes more often than this at first is measured again, on ten times the data sets.
SUSPECT = 0.05
#: Data sets in each cell of an equal or a better model.
OF_GOOD = 50

#: Each gate's options, and the metrics that it is about.
GATES = {
    "ROC AUC": ({}, ["roc_auc"]),
    "PR AUC": ({"metrics": ["pr_auc"]}, ["pr_auc"]),
    "Partial AUC": ({"partial_auc": (0.8, 1), "correct": True}, ["partial_auc"]),
    "Brier score": ({"metrics": ["brier"]}, ["brier"]),
    "Log loss": ({"metrics": ["log_loss"]}, ["log_loss"]),
    "Threshold": ({"threshold": 0.3}, ["sensitivity", "specificity"]),
    "F1": ({"threshold": 0.3, "metrics": ["f1"]}, ["f1"]),
    "Specificity 0.9": ({"specificity": 0.9}, ["sensitivity"]),
    "Sensitivity 0.9": ({"sensitivity": 0.9}, ["specificity"]),
    "Flagged 0.3": ({"flagged": 0.3}, ["ppv", "sensitivity"]),
}
DESIGNS = {
    "plain": (),
    "slices": ("by",),
    "clusters": ("cluster",),
    "weights": ("weights",),
    "runs": ("runs",),
    "all four": ("by", "cluster", "weights", "runs"),
}


class Rows(NamedTuple):
    y: np.ndarray
    #: Logits of three models, each (runs, rows). The first two are equally good.
    old: np.ndarray
    equal: np.ndarray
    better: np.ndarray
    #: Uniform, and shared within a cluster. Failures strike where it is low.
    luck: np.ndarray
    noise: np.ndarray
    weights: np.ndarray
    cluster: np.ndarray
    by: np.ndarray


def logits_of(latent, y, shift=SHIFT):
    """Calibrated, for a standard normal latent variable."""
    return shift * (latent + shift * (y - 0.5)) + np.log(PREVALENCE / (1 - PREVALENCE))


def weights_of(uniform, weighted):
    return np.where(weighted & (uniform < 0.2), 4.0, 1.0)


def draw(rng, design, size):
    roles, places = DESIGNS[design], np.arange(size)
    cluster = places // (CLUSTER_ROWS if "cluster" in roles else 1)

    def of_units(draws):
        return draws(size=cluster[-1] + 1)[cluster]

    # Half of a cluster's rows share one label.
    y = np.where(rng.random(size) < 0.5, of_units(rng.random), rng.random(size)) < PREVALENCE
    case = (of_units(rng.normal) + rng.normal(size=size)) / 2**0.5
    shape = RUNS if "runs" in roles else 1, size

    def model(shift):
        return logits_of(0.98**0.5 * case + 0.02**0.5 * rng.normal(size=shape), y, shift)

    weights = weights_of(rng.random(size), True) if "weights" in roles else np.ones(size)
    models = model(SHIFT), model(SHIFT), model(SHIFT + 0.4)
    luck, noise = of_units(rng.random), rng.normal(size=size)
    return Rows(y, *models, luck, noise, weights, cluster, cluster % SLICES)


#: From the rows and a strength from 0 to 1 to the candidate's logits. It starts as the reference.
BREAKS = {
    "Reversed": lambda r, t: np.where(r.luck < t, -r.old, r.old),
    "Constant": lambda r, t: np.where(r.luck < t, -1.0, r.old),
    "Tied at the top": lambda r, t: np.minimum(r.old, 6 - 10 * t),
    "Tied at the bottom": lambda r, t: np.maximum(r.old, 10 * t - 7),
    "Shifted up": lambda r, t: r.old + 6 * t,
    "Shifted down": lambda r, t: r.old - 6 * t,
    "Noisy": lambda r, t: r.old + 5 * t * r.noise,
    "Positives fail outright": lambda r, t: np.where(r.y & (r.luck < t), -13.0, r.old),
    "Negatives fail outright": lambda r, t: np.where(~r.y & (r.luck < t), 13.0, r.old),
    "Heavy positives fail": lambda r, t: np.where(r.y & (r.weights > 1) & (r.luck < t), -13, r.old),
    "One slice sunk": lambda r, t: r.old - 8 * t * (r.by == 0),
    "One slice raised": lambda r, t: r.old + 8 * t * (r.by == 0),
    "One slice reversed": lambda r, t: np.where((r.by == 0) & (r.luck < t), -r.old, r.old),
    "Rows missing": lambda r, t: np.where(r.y & (r.luck < t), np.nan, r.old),
}
GOOD = {"equal": lambda r, _: r.equal, "better": lambda r, _: r.better}


def measures(y, logits, weights, options, among=True):
    """Every metric of the rows `among` all, at the cut-off that all rows choose."""
    logits = np.nan_to_num(logits, nan=-13.0)  # A case without a score is missed.
    levels, places = np.unique(-logits, return_inverse=True)

    def curve(own):
        return (
            np.append(0, np.bincount(places, own * side, levels.size).cumsum()) for side in (y, ~y)
        )

    tp, fp = curve(weights)
    corner = np.count_nonzero(expit(-levels) >= options.get("threshold", 0.5))
    if "specificity" in options:
        corner = np.flatnonzero(fp <= (1 - options["specificity"]) * fp[-1])[-1]
    elif "sensitivity" in options:
        corner = np.flatnonzero(tp >= options["sensitivity"] * tp[-1])[0]
    elif "flagged" in options:
        corner = np.flatnonzero(tp + fp <= options["flagged"] * (tp[-1] + fp[-1]))[-1]
    tp, fp = curve(weights := weights * among)
    tpr, fpr, grid = tp / tp[-1], fp / fp[-1], (np.arange(4000) + 0.5) / 4000
    wrong = np.where(y, -logits, logits)
    return {
        "roc_auc": np.diff(fpr) @ (tpr[1:] + tpr[:-1]) / 2,
        "pr_auc": np.mean(grid * tp[-1] / (grid * tp[-1] + np.interp(grid, tpr, fp))),
        "partial_auc": 0.5 + (np.interp(grid / 5, fpr, tpr).mean() / 5 - 0.02) / 0.36,
        "brier": -np.average(expit(wrong) ** 2, weights=weights),
        "log_loss": -np.average(np.logaddexp(0, wrong), weights=weights),
        "sensitivity": tpr[corner],
        "specificity": 1 - fpr[corner],
        "ppv": tp[corner] / max(tp[corner] + fp[corner], 1e-9),
        "f1": 2 * tp[corner] / (tp[corner] + fp[corner] + tp[-1]),
    }


@cache
def population(weighted):
    """Sobol's points, as random rows would misjudge a loss by up to a tenth of the margin.

    Clusters and runs leave the truth as it is.
    """
    latent, label, by, luck, noise, heavy = qmc.Sobol(6, seed=0).random_base2(17).T
    y, weights = label < PREVALENCE, weights_of(heavy, weighted)
    old = logits_of(ndtri(latent), y)[None]
    return Rows(y, old, None, None, luck, ndtri(noise), weights, None, (SLICES * by).astype(int))


@cache
def of_reference(weighted, gate, in_slice):
    rows = population(weighted)
    return measures(
        rows.y, rows.old[0], rows.weights, GATES[gate][0], rows.by == 0 if in_slice else True
    )


def loss(weighted, gate, fault, strength, in_slice=False):
    """In margins."""
    rows, (options, names) = population(weighted), GATES[gate]
    among, old = rows.by == 0 if in_slice else True, of_reference(weighted, gate, in_slice)
    new = measures(rows.y, BREAKS[fault](rows, strength)[0], rows.weights, options, among)
    if in_slice and {"sensitivity", "specificity"} & options.keys():
        names = ["sensitivity", "specificity"]
    return max(old[name] - new[name] for name in names) / MARGIN


def strengths(key):
    """The least that cost one margin, and several; and if the greatest is plainly worse."""
    found, steps = [], np.linspace(0, 1, 9) ** 2
    for target in 1, PLAINLY:
        high = next((step for step in steps[1:] if loss(*key, step) >= target), None)
        low = 0.0
        for _ in range(11 if high else 0):
            middle = (low + high) / 2
            low, high = (low, middle) if loss(*key, middle) >= target else (middle, high)
        found.append(high and float(high))
    if found[0] and found[0] == found[1]:
        # The loss jumps, as when a tie grows too large to flag. At the very edge, no sample can
        # tell the candidate from an equal one.
        found[1] = min(1.1 * found[1], 1.0)
    return *found, loss(*key, 1.0) >= PLAINLY, loss(*key, 1.0, True) >= PLAINLY_IN_A_SLICE


class Cell(NamedTuple):
    gate: str
    design: str
    size: int
    fault: str
    strength: float
    count: int


def passes(cell, judge):
    """The share of the cell's data sets in which the candidate passes."""
    rng, roles = np.random.default_rng(zlib.crc32(repr(cell).encode())), DESIGNS[cell.design]
    options = GATES[cell.gate][0] | {role: role for role in roles if role != "runs"}
    passed = 0
    for _ in range(cell.count):
        rows = draw(rng, cell.design, cell.size)
        models = {"old": rows.old, "new": (BREAKS | GOOD)[cell.fault](rows, cell.strength)}
        data = {"y": rows.y, "weights": rows.weights, "cluster": rows.cluster, "by": rows.by}
        runs = {name: [f"{name}{run}" for run in range(RUNS)] for name in models}
        for name, logits in models.items():
            data |= zip(runs[name] if "runs" in roles else [name], expit(logits), strict=True)
        passed += judge(data, options | {"runs": runs} if "runs" in roles else options)
    return passed / cell.count


def by_library(data, options):
    import rocwise as rw

    common = {"reference": "old", "margin": MARGIN, "boot_n": RESAMPLES, "seed": 1, "threads": 1}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rw.RocwiseWarning)
        try:
            paired = "runs" in options
            return rw.gate(
                "y", ["old", "new"], data=data, paired_runs=paired, **common, **options
            ).passed
        except ValueError as error:
            if not any(cause in str(error) for cause in ("is missing", "add up to 1")):
                raise
            return False


def by_command(data, options):
    """For a version whose gate is only a command."""
    from rocwise._cli import main

    words = f"--label y --reference old --candidate new --margin {MARGIN} --threads 1".split()
    for name, value in (options | {"boot_n": RESAMPLES}).items():
        if isinstance(value, dict):
            value = [f"{model}={','.join(runs)}" for model, runs in value.items()]
        words += [
            "--" + name.replace("_", "-"),
            *map(str, () if value is True else np.ravel(value)),
        ]
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        pl.DataFrame(data).write_parquet(path := Path(folder, "rows.parquet"))
        status = main(["gate", str(path), *words])
    assert status in (0, 1)
    return status == 0


def rates(workers, cells, judge=by_library):
    cells = list(cells)
    found = workers.map(passes, cells, itertools.repeat(judge), chunksize=2)
    return dict(zip(cells, found, strict=True))


def broken_cells(workers, gates, count):
    """Those that are worse by the margin, and those that are plainly worse."""
    keys = list(itertools.product((False, True), gates, BREAKS))
    found = dict(zip(keys, workers.map(strengths, keys, chunksize=7), strict=True))
    at_margin, plainly = [], []
    for gate, design, size, fault in itertools.product(gates, DESIGNS, SIZES, BREAKS):
        least, plain, at_most, in_slice = found["weights" in DESIGNS[design], gate, fault]
        fully = at_most or (in_slice and "by" in DESIGNS[design] and size == SIZES[-1])
        at_margin += [Cell(gate, design, size, fault, least, count)] if least else []
        for strength in filter(None, [plain, float(fully)]):
            plainly.append(Cell(gate, design, size, fault, strength, count // 10))
    return at_margin, plainly


def report(title, field, names, at_margin, plainly, good):
    def among(found, name, **others):
        wanted = ({field: name} | others).items()
        return [
            rate for cell, rate in found.items() if all(getattr(cell, k) == v for k, v in wanted)
        ]

    def row(name):
        worse, plain = among(at_margin, name), among(plainly, name)
        cells = [
            name,
            f"{100 * np.mean(worse):.1f} / {100 * max(worse):.1f}",
            f"{100 * max(plain):.0f}",
        ]
        for fault, size in (
            [*itertools.product(["equal"], SIZES), ("better", SIZES[0])] if good else []
        ):
            each = (np.mean(among(own, name, fault=fault, size=size)) for own in good)
            cells.append(" → ".join(f"{100 * rate:.0f}" for rate in each))
        return cells

    header = [title, "Worse by the margin: mean / worst", "Plainly worse: worst"]
    more = [*(f"Equal, {size:,} rows" for size in SIZES), f"Better, {SIZES[0]:,} rows"]
    print_table(header + (more if good else []), map(row, names))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gates", nargs="+", choices=GATES, default=GATES)
    parser.add_argument("--data-sets", type=int, default=40, help="for each cell at the margin")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="of version 0.2")
    options = parser.parse_args()
    gates, count = list(options.gates), options.data_sets
    kinds = [*itertools.product(SIZES, ["equal"]), (SIZES[0], "better")]
    good = [
        Cell(gate, design, *kind, 0, OF_GOOD)
        for gate in gates
        for design in DESIGNS
        for kind in kinds
    ]
    with pool() as workers:
        at_margin, plainly = (rates(workers, own) for own in broken_cells(workers, gates, count))
        suspects = [cell for cell, rate in at_margin.items() if rate > SUSPECT]
        again = rates(workers, (cell._replace(count=10 * count) for cell in suspects))
        at_margin |= zip(suspects, again.values(), strict=True)
        of_good = [rates(workers, good)]
    if options.against:
        with pool(options.against.resolve()) as workers:
            of_good.insert(0, rates(workers, good, by_command))
    print(f"{len(at_margin):,} cells at the margin, of which {len(suspects)} were measured again.")
    print(f"{len(plainly):,} cells that are plainly worse.")
    report("Gate", "gate", gates, at_margin, plainly, of_good)
    report("Design", "design", DESIGNS, at_margin, plainly, of_good)
    report(
        "Break", "fault", dict.fromkeys(cell.fault for cell in at_margin), at_margin, plainly, []
    )
    for found, most in (at_margin, SUSPECT), (plainly, 0):
        for cell in sorted(
            (own for own in found if found[own] > most), key=found.get, reverse=True
        ):
            print(f"{100 * found[cell]:.1f}%: {cell}")


if __name__ == "__main__":
    main()
