"""Every public call, at three sizes, on every kind of input and on awkward data.

Run `python benchmarks/survey.py [SECTION ...]`. Each cell is rocwise's time, and in brackets how
many times faster it is than the fastest peer, or how many of NumPy's argsorts it costs.
"""

import contextlib
import io
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import rapidstats
import scors
from MLstatkit import Delong_test
from sklearn import metrics
from tables import print_table
from timing import duration, make_data, side_by_side

import rocwise as rw
from rocwise import _cli

SIZES = 200, 20_000, 2_000_000


def cell(ours, peers, y, s):
    """`peers` are calls, or pairs of a call and how many times it would have to be repeated."""
    if ours is None:
        return ""
    pairs = [peer if isinstance(peer, tuple) else (peer, 1) for peer in peers]
    calls = [call for call, _ in pairs] or [lambda: np.argsort(s)]
    _, (mine, *theirs) = side_by_side(ours, *calls, seconds=0.4)
    if not peers:
        return f"{duration(mine)} ({mine / theirs[0]:,.1f} sorts)"
    best = min(seconds * times for seconds, (_, times) in zip(theirs, pairs, strict=True))
    return f"{duration(mine)} ({best / mine:,.1f}x)"


def scorers(y, s):
    return [lambda: scors.roc_auc(y, s), lambda: rapidstats.metrics.roc_auc(y, s)]


def resampler(y, s, metric="roc_auc"):
    """rapidstats' bootstrap, scaled up from fewer replicates on large data."""
    count = min(1000, max(8, 2_000_000 // len(y)))
    return lambda: getattr(rapidstats.Bootstrap(iterations=count), metric)(y, s), 1000 / count


def functions(n):
    y, (s, t) = make_data(n, 2, seed=5)
    curve, other = rw.roc(y, s), rw.roc(y, t)
    risks = [1 / (1 + np.exp(1 - own)) for own in (s, t)]
    boot = {"method": "bootstrap", "boot_n": 1000}
    delong = [lambda: Delong_test(y.astype(int), s, t)]
    sweep = [lambda: metrics.roc_curve(y, s, drop_intermediate=False)]
    at_each = [lambda: rapidstats.metrics.confusion_matrix_at_thresholds(y, s)]
    calls = {
        "roc().auc": (lambda: rw.roc(y, s).auc, scorers(y, s)),
        "roc().thresholds": (lambda: rw.roc(y, s).thresholds, sweep),
        "auc, partial": (
            lambda: rw.auc(rw.roc(y, s), partial_auc=(0.9, 1)),
            [lambda: scors.roc_auc(y, s, max_fpr=0.1)],
        ),
        "coords, all": (lambda: rw.coords(rw.roc(y, s), "all"), at_each),
        "coords, best": (lambda: rw.coords(rw.roc(y, s), "best"), sweep),
        "ci_auc": (lambda: rw.ci_auc(curve), []),
        "ci_auc, bootstrap": (lambda: rw.ci_auc(curve, **boot), [resampler(y, s)]),
        "roc_test": (lambda: rw.roc_test(y, s, t), delong),
        "roc_test, bootstrap": (lambda: rw.roc_test(curve, other, **boot), [resampler(y, s)]),
        "auc_delong().diff()": (lambda: rw.auc_delong(y, [s, t]).diff(), delong),
        "auc_boot().ci(), BCa": (
            lambda: rw.auc_boot(y, s, metrics="roc_auc").ci(interval="bca"),
            [resampler(y, s)],
        ),
        "auc_boot, average precision": (
            lambda: rw.auc_boot(y, s, metrics="average_precision").ci(),
            [resampler(y, s, "average_precision")],
        ),
        "compare": (lambda: rw.compare(y, [s, t]).differences, [resampler(y, s)]),
        "compare, influence": (
            lambda: rw.compare(y, [s, t], method="influence").differences,
            delong,
        ),
        "compare, against chance": (lambda: rw.compare(y, s, against_chance=True).tests, []),
        "cutoffs, best": (lambda: rw.cutoffs(y, s).estimates, [resampler(y, s, "max_ks")]),
        "cutoffs, sensitivity": (lambda: rw.cutoffs(y, s, sensitivity=0.9).estimates, []),
        "cutoffs, fixed": (
            lambda: rw.cutoffs(y, s, threshold=0.5).estimates,
            [lambda: metrics.confusion_matrix(y, s >= 0.5)],
        ),
        "compare, Brier and log loss": (
            lambda: rw.compare(y, risks, metrics=["brier", "log_loss"]).differences,
            [
                lambda: [
                    f(y, p) for p in risks for f in (metrics.brier_score_loss, metrics.log_loss)
                ]
            ],
        ),
        "compare, calibration": (
            lambda: (
                rw.compare(
                    y, risks, metrics=["calibration_intercept", "calibration_slope"]
                ).differences
            ),
            [],
        ),
        "compare, recall at 1% FPR": (
            lambda: rw.compare(y, [s, t], metrics="sensitivity", specificity=0.99).differences,
            [],
        ),
        "curves, calibration": (
            lambda: rw.compare(y, risks, metrics="brier").curves("calibration"),
            [],
        ),
        "curves, decision": (lambda: rw.compare(y, risks, metrics="brier").curves("decision"), []),
        "diagnostic_tests": (lambda: rw.diagnostic_tests(tp=n, fp=n // 3, fn=n // 7, tn=n), []),
        "create_sim_samples": (lambda: rw.create_sim_samples(1, n // 2, n // 2, "good_er"), []),
    }
    return {name: cell(*call, y, s) for name, call in calls.items()}


def inputs(n):
    """`roc().auc` against scikit-learn, which takes them all, then the commands."""
    y, (s, t) = make_data(n, 2, seed=6)
    words = np.where(y, "yes", "no")
    kinds = {
        "list": np.ndarray.tolist,
        "NumPy": np.asarray,
        "pandas": pd.Series,
        "Polars": pl.Series,
    }
    cells = {}
    for kind, convert in kinds.items():
        for name, labels in ("numeric", y.astype(int)), ("text", words):
            pair = convert(labels), convert(s)
            peer = [lambda pair=pair: metrics.roc_auc_score(*pair)]
            cells[f"{kind}, {name} labels"] = cell(lambda pair=pair: rw.roc(*pair).auc, peer, y, s)
    with tempfile.TemporaryDirectory() as folder:
        frame = pl.DataFrame({"y": words, "s": s, "t": t})
        frame.write_csv(Path(folder, "d.csv"))
        frame.write_parquet(Path(folder, "d.parquet"))
        for line in (
            "compare d.csv",
            "compare d.parquet",
            "cutoffs d.csv",
            "gate d.csv --reference t --candidate s --margin 0.01",
        ):

            def command(line=line):
                quiet = io.StringIO()
                with contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
                    assert _cli.main([*line.split(), "--label", "y"]) < 2

            with contextlib.chdir(folder):
                cells[f"`rocwise {' '.join(line.split()[:2])}`"] = cell(command, [], y, s)
    return cells


def shapes(n):
    y, (s,) = make_data(n, seed=7)
    order = np.argsort(s)
    data = {
        "heavy ties": (y, s.round()),
        "ties in pairs": (y, (s * n / 10).round()),
        "0.1% positives": make_data(n, prevalence=0.001),
        "50% positives": make_data(n, prevalence=0.5),
        "float32": (y, s.astype(np.float32)),
        "presorted": (y[order], s[order]),
    }
    cells = {}
    for name, (labels, given) in data.items():
        pair = labels, np.ravel(given)
        cells[f"roc, {name}"] = cell(lambda p=pair: rw.roc(*p).auc, scorers(*pair), *pair)
        cells[f"auc_boot, {name}"] = cell(
            lambda p=pair: rw.auc_boot(*p, metrics="roc_auc").ci(), [resampler(*pair)], *pair
        )
    rows, many = np.arange(n), make_data(n, 50)
    long = {
        "id": np.tile(rows, 2),
        "model": np.repeat([1, 2], n),
        "y": np.tile(y, 2),
        "s": np.append(s, -s[::-1]),
    }
    ids = pl.Series(rows % min(100_000, n // 4)).cast(pl.String)
    for name, call in {
        "50 models": lambda: rw.compare(*many),
        "1,000 subgroups": (lambda: rw.compare(y, s, by=rows % 1000)) if n > 1000 else None,
        "up to 100,000 clusters": lambda: rw.compare(y, s, cluster=ids),
        "long, 2 models": lambda: rw.compare("y", "s", data=long, id="id", model="model"),
        "2 models of 5 runs": lambda: rw.compare(
            y, ["a", "b"], runs={"a": many[1][:5], "b": many[1][5:10]}
        ),
        "10 outcomes": (lambda: rw.compare(y.reshape(-1, 10), s.reshape(-1, 10)))
        if n > 1000
        else None,
        "10 folds": (lambda: rw.compare(y, s, fold=rows % 10)) if n > 1000 else None,
    }.items():
        cells[f"compare, {name}"] = cell(call and (lambda call=call: repr(call())), [], y, s)
    return cells


def main(*chosen):
    warnings.simplefilter("ignore")
    sections = {section.__name__: section for section in (functions, inputs, shapes)}
    for name in chosen or sections:
        columns = [sections[name](n) for n in SIZES]
        rows = ([job, *(column[job] for column in columns)] for job in columns[0])
        print_table([name.capitalize(), *(f"{n:,} rows" for n in SIZES)], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
