"""rocwise against its peers, side by side in one run, after checking that the answers agree.

Run `python benchmarks/speed.py [SECTION ...]`. It prints the figures of docs/speed.md. The pROC
rows need `Rscript` on the PATH, with pROC installed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import dcurves
import numpy as np
import pandas as pd
import polars as pl
import rapidstats
import scors
from MLstatkit import Delong_test
from sklearn.metrics import roc_auc_score
from tables import print_table
from timing import duration, make_data, side_by_side

import rocwise as rw
from rocwise._files import read_table

MEASURES = [
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "accuracy",
    "balanced_accuracy",
    "youden_j",
    "f1",
    "mcc",
    "lr_pos",
    "lr_neg",
    "net_benefit",
]
HERE = Path(__file__).parent
ROCWISE = str(Path(sys.executable).with_name("rocwise"))


def faster(job, rows, ours, peer, theirs, target):
    ratio = theirs / ours
    verdict = f"at least {target}x" + ("" if ratio >= target else ": **missed**")
    return (
        job,
        f"{rows:,}",
        duration(ours),
        f"{peer}: {duration(theirs)}",
        f"{ratio:.{0 if ratio > 20 else 1}f}x faster",
        verdict,
    )


def within(job, rows, ours, base, theirs, limit):
    ratio = ours / theirs
    verdict = f"at most {limit:.2g}x" + ("" if ratio <= limit else ": **missed**")
    return (
        job,
        f"{rows:,}",
        duration(ours),
        f"{base}: {duration(theirs)}",
        f"{ratio:.2f}x the time",
        verdict,
    )


def boot_limits(y, scores, **options):
    return rw.auc_boot(y, scores, seed=1, **options).ci().select("lower", "upper").row(0)


def bootstrap(n):
    y, (a, b) = make_data(n, 2)
    (ours, theirs, _), (one, peer, two) = side_by_side(
        lambda: boot_limits(y, a, metrics="roc_auc"),
        lambda: rapidstats.Bootstrap(iterations=1000, seed=1).roc_auc(y, a),
        lambda: boot_limits(y, [a, b]),
    )
    np.testing.assert_allclose(ours, theirs[::2], atol=0.15 * (ours[1] - ours[0]))
    yield faster(
        "`auc_boot().ci()`",
        n,
        one,
        "rapidstats",
        peer,
        600 if n >= 100_000 else 300 if n > 200 else 2,
    )
    yield within("2 models, ROC and PR", n, two, "1 model, ROC", one, 4)


def proc(job, n, folder):
    y, (a, b) = make_data(n, 2)
    np.array([y, a, b]).tofile(folder / "data.bin")
    command = ["Rscript", HERE / "proc.R", folder / "data.bin", str(n), job, "1000"]
    theirs, *expected = map(float, subprocess.check_output(command).split())
    first, second = rw.roc(y, a), rw.roc(y, b)
    options = {"boot_n": 1000, "seed": 1}
    calls = {
        "ci_auc": lambda: rw.ci_auc(first, method="bootstrap", **options).conf_int,
        "roc_test": lambda: rw.roc_test(first, second, method="bootstrap", **options).statistic,
        "cutoffs": lambda: rw.cutoffs(y, a, specificity=0.9, **options).estimates.row(-3)[3:5],
    }
    (found,), (ours,) = side_by_side(calls[job])
    # `cutoffs` has its own random stream.
    np.testing.assert_allclose(found, expected, rtol=0.02 if job == "cutoffs" else 1e-11)
    yield faster(f"`{job}`, bootstrap", n, ours, "pROC", theirs, 200)


def area(n, name, peer, target):
    y, (s,) = make_data(n)
    (ours, theirs), times = side_by_side(lambda: rw.roc(y, s).auc, lambda: peer(y, s), seconds=4)
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)
    yield faster("`roc().auc`", n, times[0], name, times[1], target)


def delong(n):
    y, (a, b) = make_data(n, 2)
    (ours, theirs), times = side_by_side(
        lambda: rw.roc_test(y, a, b).statistic, lambda: Delong_test(y.astype(int), a, b)[0]
    )
    np.testing.assert_allclose(abs(ours), abs(theirs), rtol=1e-8)
    yield faster("`roc_test`, paired DeLong", n, times[0], "MLstatkit", times[1], 20)


def designs(n):
    y, scores = make_data(n, 2)
    rng = np.random.default_rng(0)
    cluster, weights = rng.integers(0, n // 5, n), rng.lognormal(size=n)
    options = {"": {}, "clusters": {"cluster": cluster}, "weights": {"weights": weights}}
    options["both"] = options["clusters"] | options["weights"]
    calls = [lambda o=o: rw.compare(y, scores, seed=1, **o).estimates for o in options.values()]
    _, (plain, *others) = side_by_side(*calls)
    for name, seconds in zip(list(options)[1:], others, strict=True):
        yield within(f"`compare` with {name}", n, seconds, "plain", plain, 2)


def decisions(n):
    y, (s,) = make_data(n)
    risk, called = 1 / (1 + np.exp(1.6 - 1.2 * s)), s >= 0.5
    peer = rapidstats.Bootstrap(iterations=1000, seed=1)
    jobs = {
        "Brier score": (risk, {"metrics": "brier"}, lambda: peer.brier_loss(y, risk), 25),
        "12 measures at a threshold": (
            risk,
            {"metrics": MEASURES, "threshold": 1 / (1 + np.exp(1.0))},
            lambda: peer.confusion_matrix(y, called).tpr,
            10,
        ),
    }
    for job, (scores, options, theirs, target) in jobs.items():
        calls = [
            lambda s=scores, o=options, m=method: rw.compare(y, s, method=m, seed=1, **o).estimates
            for method in ("bootstrap", "auto")
        ]
        (found, _, expected), times = side_by_side(*calls, theirs)
        limits = found.select("lower", "upper").row(0)
        np.testing.assert_allclose(limits, expected[::2], atol=0.15 * (limits[1] - limits[0]))
        yield faster(f"{job}, bootstrap", n, times[0], "rapidstats", times[2], target)
        yield faster(f"{job}, by default", n, times[1], "rapidstats", times[2], 50)
    frame, risks = pd.DataFrame({"y": y, "risk": risk}), np.arange(1, 100) / 100
    (found, expected), times = side_by_side(
        lambda: rw.compare(y, risk, metrics="brier").curves("decision"),
        lambda: dcurves.dca(frame, "y", ["risk"], risks.tolist()),
    )
    np.testing.assert_allclose(found["net_benefit"][:99], expected["net_benefit"][:99], atol=1e-9)
    yield faster("A decision curve with bands", n, times[0], "dcurves, without", times[1], 5)


def subgroups(n):
    y, scores = make_data(n, 3)
    groups = np.random.default_rng(0).integers(0, 1000, n)
    for name, metrics in ("ROC and PR", None), ("ROC", "roc_auc"):
        calls = [
            lambda by=by, m=metrics: rw.compare(y, scores, by=by, metrics=m, seed=1).differences
            for by in (groups, None)
        ]
        _, (ours, plain) = side_by_side(*calls)
        yield within(f"3 models in 1,000 subgroups, {name}", n, ours, "plain", plain, 2)


def growth(*sizes):
    """One ROC AUC with its bootstrap. The largest size needs about 10 GB."""
    per_row = {}
    for n in sizes:
        y, (s,) = make_data(n)
        _, (seconds,) = side_by_side(lambda y=y, s=s: boot_limits(y, s, metrics="roc_auc"))
        per_row[n] = seconds / n
        if n > sizes[0]:
            scaled = per_row[sizes[0]] * n
            yield within(
                "`auc_boot().ci()`", n, seconds, f"{sizes[0]:,} rows, scaled up", scaled, 1.5
            )


def write_csv(n, folder):
    y, (a, b) = make_data(n, 2)
    pl.DataFrame({"y": np.where(y, "yes", "no"), "a": a, "b": b}).write_csv(folder / "data.csv")
    return str(folder / "data.csv")


def reading(n, folder):
    path = write_csv(n, folder)

    def ours():
        table = read_table(path, "y")
        return pl.DataFrame(
            [table.categories("y", "label"), table.numbers("a"), table.numbers("b")]
        )

    (found, expected), times = side_by_side(ours, lambda: pl.read_csv(path))
    assert found.equals(expected)
    yield within("Reading a CSV file", n, times[0], "Polars", times[1], 2)


def process(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


def start_up(n, folder):
    compare = ROCWISE, "compare", write_csv(n, folder), "--label", "y"
    start = time.perf_counter()
    process(*compare, env=os.environ | {"NUMBA_CACHE_DIR": str(folder / "empty")})
    yield within("The first run, compiling", n, time.perf_counter() - start, "limit", 10, 1)
    _, (ours, usage, theirs) = side_by_side(
        lambda: process(*compare),
        lambda: process(ROCWISE, "--help"),
        lambda: process(sys.executable, "-c", "import sklearn.metrics"),
        seconds=10,
    )
    yield within("`rocwise compare`, whole process", n, ours, "importing scikit-learn", theirs, 1)
    yield within("`rocwise --help`", 0, usage, "importing scikit-learn", theirs, 1 / 3)


def report(n, folder):
    y, scores = make_data(n, 3)
    (result,), (comparing,) = side_by_side(lambda: rw.compare(y, scores, seed=1))
    for path in folder / "report.html", folder / "report.docx":
        result, start = rw.compare(y, scores, seed=1), time.perf_counter()
        result.save(path)
        seconds = time.perf_counter() - start
        job = f"A {path.suffix} report of {path.stat().st_size / 1e6:.1f} MB"
        yield within(job, n, seconds, "2 `compare`s + 2 s", 2 * comparing + 2, 1)


def memory(n):
    """Linux only. `ru_maxrss` would not do, since a child inherits its parent's peak."""
    code = (
        "import rocwise as rw; from timing import make_data; "
        f"rw.compare(*make_data({n}, 2), threads=16); print(open('/proc/self/status').read())"
    )
    status = process(sys.executable, "-c", code, cwd=HERE, text=True)
    peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
    verdict = "at most 3 GB" + ("" if peak <= 3 else ": **missed**")
    yield "`compare`, peak memory", f"{n:,}", f"{peak:.2f} GB", "", "", verdict


def main(*chosen):
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        folder, sizes = Path(name), (200, 10_000, 100_000)
        in_r = [(job, n) for job in ("ci_auc", "roc_test") for n in sizes] + [("cutoffs", 10_000)]
        if not shutil.which("Rscript"):
            print("There is no Rscript on the PATH, so the pROC rows are left out.")
            in_r = []
        sections = {
            "bootstrap": [bootstrap(n) for n in (*sizes, 1_000_000)],
            "proc": [proc(job, n, folder) for job, n in in_r],
            "areas": [
                area(200, "scikit-learn", roc_auc_score, 10),
                *(area(n, "scors", scors.roc_auc, 2) for n in (1_000_000, 10_000_000)),
                delong(1_000_000),
            ],
            "decisions": [decisions(100_000)],
            "designs": [designs(100_000), subgroups(100_000)],
            "growth": [growth(10_000_000, 30_000_000, 100_000_000)],
            "files": [
                reading(2_000_000, folder),
                start_up(1000, folder),
                report(1_000_000, folder),
            ],
            "memory": [memory(10_000_000)],
        }
        rows = (row for name in chosen or sections for job in sections[name] for row in job)
        print_table(["Job", "Rows", "rocwise", "Against", "Ratio", "Target"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
