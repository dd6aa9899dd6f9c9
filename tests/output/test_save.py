"""Files of every kind, written whole or not at all."""

import csv
import errno
import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import pytest

import rocwise as rw
from rocwise._report.save import check_destination

STARTS = {
    ".html": b"<!DOCTYPE html>",
    ".docx": b"PK",
    ".json": b"{",
    ".csv": b"\xef\xbb\xbftable,",
    ".png": b"\x89PNG",
    ".svg": b"<?xml",
    ".PDF": b"%PDF",
}
RESULTS = {
    "compare": lambda y, s: rw.compare(y, s, metrics="average_precision", boot_n=64, seed=1),
    "auc_boot": lambda y, s: rw.auc_boot(y, s, metrics="roc_auc", boot_n=64, seed=1),
    "auc_delong": rw.auc_delong,
    "cutoffs": lambda y, s: rw.cutoffs(y, s, threshold=float("inf")),
    "roc": rw.roc,
    "ci_auc": lambda y, s: rw.ci_auc(rw.roc(y, s)),
    "roc_test": lambda y, s: rw.roc_test(y, s, s.round()),
    "diagnostic_tests": lambda y, s: rw.diagnostic_tests(tp=5, fp=0, fn=0, tn=7),
}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and permissions")


@pytest.fixture
def table():
    return rw.diagnostic_tests(tp=26, fp=14, fn=15, tn=58)


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_in_every_format(data, tmp_path, name):
    result = RESULTS[name](data[0], data[1]["m1"])
    for extension, start in STARTS.items():
        result.save(tmp_path / f"out{extension}")
        assert (tmp_path / f"out{extension}").read_bytes().startswith(start)
    assert len(list(tmp_path.iterdir())) == len(STARTS)
    assert plt.get_fignums() == []
    strict = json.loads((tmp_path / "out.json").read_text("utf-8"), parse_constant=pytest.fail)
    assert strict["version"] == rw.__version__


def test_csv_keeps_names_as_text(oddly_named, tmp_path):
    oddly_named.save(tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {"'=1+1", "模型", "<b>x</b>"} < {row["model"] for row in csv.DictReader(file)}


def test_threads_write_the_same_bytes(comparison, tmp_path):
    paths = [tmp_path / f"{i}.{extension}" for extension in ("svg", "pdf") for i in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(comparison.save, paths))
    assert len({path.read_bytes() for path in paths}) == 2


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failure_leaves_the_old_file(table, tmp_path, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    path = tmp_path / "out.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)) as caught:
        table.save(path)
    assert ".tmp" not in str(caught.value)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@posix_only
def test_permissions_are_ordinary_or_kept(table, tmp_path):
    plain, path = tmp_path / "plain", tmp_path / "out.json"
    plain.touch()
    table.save(path)
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o600)
    table.save(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@posix_only
def test_a_link_is_followed(table, tmp_path):
    link, target = tmp_path / "latest.json", tmp_path / "run-7"
    link.symlink_to(target)
    table.save(link)
    assert link.is_symlink()
    assert json.loads(target.read_text("utf-8"))["tp"] == 26


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.pptx", "extension '.pptx' is unknown. Choose from '.html'"),
        ("out", "no extension"),
        ("absent/out.csv", "there is no folder"),
        ("folder.csv", "it is a folder"),
    ],
)
def test_bad_destinations(table, tmp_path, name, message):
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(ValueError, match=message):
        table.save(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["folder.csv"]


@posix_only
def test_never_over_the_input(tmp_path):
    source = tmp_path / "data.csv"
    source.touch()
    (tmp_path / "soft.html").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("data.csv", "soft.html", "hard.csv"):
        with pytest.raises(ValueError, match="it is the input file"):
            check_destination(tmp_path / name, ["-", source])
    assert check_destination(tmp_path / "new.csv", [source]).name == "new.csv"


@posix_only
def test_only_ordinary_files_are_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    (tmp_path / "loop.csv").symlink_to(tmp_path / "loop.csv")
    for name in ("pipe.csv", "loop.csv"):
        with pytest.raises(ValueError, match="not an ordinary file"):
            check_destination(tmp_path / name)


def test_every_result_is_flat_by_the_same_names():
    y, a, b = [0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], [1, 5, 2, 3, 4, 6]
    assert rw.roc(y, a).flat() == {"auc/estimate": pytest.approx(8 / 9)}
    assert rw.ci_auc(rw.roc(y, a)).flat()["auc/estimate"] == pytest.approx(8 / 9)
    assert rw.roc_test(y, a, b).flat()["auc/estimate_b"] == pytest.approx(7 / 9)
