"""Threads, forks, interruption, compilation and what gets imported."""

import errno
import os
import pickle
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import brute
import numba
import pytest

import rocwise as rw
from rocwise import _progress
from rocwise._cli import main
from rocwise._messages import InputError, InputTypeError
from rocwise._resampling import cache, jit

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


#: Uses one small kernel, which is quick to compile.
TRANSPOSE = """
import numpy as np
from rocwise._resampling.r_stream import _transpose
tallies, counts = np.arange(192, dtype=np.uint8).reshape(64, 3), np.zeros((3, 64), np.uint8)
_transpose(tallies, counts)
assert (counts == tallies.T).all()
"""


def garbled(content):
    middle = len(content) // 2
    return (
        content[:middle] + bytes(byte ^ 1 for byte in content[middle:][:8]) + content[middle + 8 :]
    )


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_compiled_again_and_heals(files, tmp_path, monkeypatch):
    def compiles():
        """As in a new process, with nothing in memory."""
        double = jit.kernel(lambda x: 2 * x)
        assert double(21) == 42
        return bool(double.stats.cache_misses)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert [compiles(), compiles()] == [True, False]
    for damage in (
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: bytes(len(content)),
        lambda content: pickle.dumps("something else"),
        garbled,
    ):
        (file,) = tmp_path.rglob(files)
        file.write_bytes(damage(file.read_bytes()))
        assert [compiles(), compiles()] == [True, False]


@posix_only
@pytest.mark.parametrize("room", [0, 3000], ids=["for nothing", "for the index alone"])
def test_a_full_disk_under_the_cache(room, tmp_path):
    full = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    assert "NUMBA_CACHE_DIR" in finish(start(full + TRANSPOSE, env=environment))[1]
    assert not list(tmp_path.rglob("*.nbc*"))


def test_a_cache_that_can_be_neither_read_nor_replaced(tmp_path, monkeypatch, capsys):
    def double():
        return jit.kernel(lambda x: 2 * x)(21)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    double()
    for file in list(tmp_path.rglob("*.nb?")):
        file.unlink()
        file.mkdir()
    monkeypatch.setattr(cache, "_told", set())
    assert [double(), double()] == [42, 42]
    assert capsys.readouterr().err.count("NUMBA_CACHE_DIR") == 1


@pytest.mark.parametrize("backend", ["module://matplotlib_inline.backend_inline", "nonsense", "ps"])
def test_the_command_ignores_mplbackend(backend, tmp_path):
    code = """
        import os, sys
        from rocwise._cli import main
        assert main("table --tp 4 --fp 2 --fn 1 --tn 3 --output f.png".split()) == 0
        print(os.environ["MPLBACKEND"], dict.get(sys.modules["matplotlib"].rcParams, "backend"))
    """
    out, _ = finish(start(code, cwd=tmp_path, env=os.environ | {"MPLBACKEND": backend}))
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")
    variable, in_use = out.splitlines()[-1].split(maxsplit=1)
    assert variable == backend
    if backend == "ps":  # The caller's own plots still follow a valid one.
        assert in_use == backend


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        (ValueError("internal"), 3),
        (TypeError("internal"), 3),
        (OSError("a library did not load"), 3),
        (TimeoutError("no worker"), 3),
        (InputError("bad value"), 2),
        (InputTypeError("bad type"), 2),
        (OSError(errno.ENOSPC, "No space left on device", "report.html"), 2),
    ],
    ids=repr,
)
def test_only_what_the_user_can_mend_is_bad_input(fault, status, monkeypatch, capsys):
    def fail(**_):
        raise fault

    monkeypatch.setattr(rw, "diagnostic_tests", fail)
    assert main(["table", "--tp=4", "--fp=2", "--fn=1", "--tn=3"]) == status
    out, err = capsys.readouterr()
    assert not out
    assert str(fault) in err
    assert ("Traceback" in err) == ("crashed" in err) == (status == 3)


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
