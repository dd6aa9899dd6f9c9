"""Threads, forks, interruption, compilation and what gets imported."""

import os
import pickle
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import brute
import pytest

import rocwise as rw
from rocwise import _progress

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def start(code, **options):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)


def finish(process):
    try:
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    assert process.returncode == 0, err
    return out, err


def test_calls_from_several_threads():
    y, scores = brute.make_data(1, 8000)

    def work(seed):
        return rw.compare(y, scores, seed=seed, boot_n=200).estimates.rows()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [work(seed) for seed in range(8)]


def test_results_can_be_pickled():
    y, scores = brute.make_data(1)
    for result in rw.compare(y, scores), rw.auc_boot(y, scores), rw.roc(y, scores["m1"]):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


@posix_only
def test_calls_from_forked_processes():
    code = """
        import multiprocessing, numpy as np, pandas as pd, polars as pl, rocwise as rw
        rng = np.random.default_rng(0)
        y = rng.random(200_000) < 0.3
        columns = {"y": np.where(y, "yes", "no").tolist(), "s": rng.normal(size=y.size) + y,
                   "t": [None, *(y[1:] + rng.integers(0, 3, y.size - 1)).tolist()],
                   "id": [f"p{i // 4}" for i in range(y.size)]}
        frames = pl.DataFrame(columns), pd.DataFrame(columns)

        def work(which):
            data = frames[which]
            result = rw.compare("y", ["s", "t"], data=data, cluster="id", boot_n=128, seed=1)
            boot = rw.auc_boot("y", "s", data=data, boot_n=64, seed=1)
            curve = rw.roc("y ~ s", data)
            return (result.estimates.rows(), repr(result), boot.replicates.rows(),
                    rw.coords(curve, "best").rows(), rw.ci_auc(curve).conf_int)

        frames[0].group_by("y").len()  # starts Polars' own threads
        expected = [work(0), work(1)]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map_async(work, [0, 1]).get(40) == expected)
    """
    assert finish(start(code))[0] == "True\n"


@posix_only
def test_ctrl_c_ends_a_run_of_many_minutes():
    code = """
        import os, signal, threading, time, numpy as np, rocwise as rw
        y = np.arange(1_000_000) % 2
        s = np.random.default_rng(0).normal(size=y.size) + y
        rw.auc_boot(y[:99], s[:99])
        timer = threading.Timer(0.7, os.kill, (os.getpid(), signal.SIGINT))
        timer.start()
        try:
            rw.auc_boot(y, s, boot_n=1_000_000, threads=2)
        except KeyboardInterrupt:
            busy = time.process_time()
            time.sleep(0.5)
            print("idle" if time.process_time() - busy < 0.2 else "still working")
    """
    assert finish(start(code))[0] == "idle\n"


@posix_only
def test_first_runs_at_once_and_from_a_read_only_install(tmp_path):
    package = tmp_path / "site" / "rocwise"
    shutil.copytree(Path(rw.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # Files in the place of folders keep even root from writing there.
    (package / "_resampling" / "__pycache__").touch()
    (tmp_path / "nowhere").touch()
    code = (
        "import rocwise as rw; print(rw.auc_boot([0, 0, 1, 1], [1, 3, 2, 4], seed=1).ci().rows())"
    )

    def launch(home):
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA", "XDG"))}
        return start(code, env=kept | {"PYTHONPATH": str(package.parent), "HOME": str(home)})

    first = [finish(p) for p in [launch(tmp_path), launch(tmp_path), launch(tmp_path / "nowhere")]]
    out, err = finish(launch(tmp_path))
    assert [printed for printed, _ in first] == [out] * 3
    assert "compiling" in first[0][1] + first[1][1]
    assert "NUMBA_CACHE_DIR" in first[2][1]
    assert err == ""


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("from rocwise._cli import main; main(['compare', '--help'])", "numpy polars scipy"),
        (
            "import rocwise as rw; y, s = [0, 0, 1, 1], [1, 3, 2, 4]; rw.ci_auc(rw.roc(y, s)); "
            "rw.auc_delong(y, s).ci(); print(rw.compare(y, s, method='influence'))",
            "numba matplotlib scipy.stats dask pandas",
        ),
    ],
)
def test_heavy_libraries_wait_until_they_are_needed(code, absent):
    out, _ = finish(start(f"{code}; import sys; print(*sys.modules)"))
    assert not set(absent.split()) & set(out.splitlines()[-1].split())


@pytest.mark.parametrize("watched", [False, True])
def test_progress_shows_only_in_a_terminal(watched, monkeypatch, capsys):
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: watched)
    rw.auc_boot(*brute.make_data(1), seed=1)
    assert ("Resampling [" in capsys.readouterr().err) == watched
