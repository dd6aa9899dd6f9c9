"""On real worker processes: the same answers, spread evenly, also when a worker dies."""

import os
import signal
import socket
from pathlib import Path

import dask
import numpy as np
import psutil
import pytest
from dask.base import get_scheduler
from distributed import Client, LocalCluster, WorkerPlugin, get_task_stream
from polars.testing import assert_frame_equal

import rocwise as rw
from rocwise import _progress
from rocwise._dask import connect, read_parquet, running
from rocwise._dask import scheduler as starting

from .support import EVERY_METRIC, assert_same, compare, predictions, split

TABLE = predictions()

single_machine_on_purpose = pytest.mark.filterwarnings("ignore:Running on a single-machine")


@pytest.fixture(scope="module")
def client():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(starting, "CPU_COUNT", 2)
        patch.setattr(starting, "MEMORY_LIMIT", 10**10)
        with connect("local") as client:
            yield client
            folder = Path(dask.config.get("temporary-directory"))
            workers = client.run(os.getpid).values()
            assert any(folder.iterdir())
    assert not folder.exists()
    assert not any(map(psutil.pid_exists, workers))


def test_it_listens_on_loopback_only(client):
    processes = [psutil.Process(pid) for pid in {os.getpid(), *client.run(os.getpid).values()}]
    sockets = [link for process in processes for link in process.net_connections()]
    assert len(processes) == 3
    assert {link.laddr.ip for link in sockets if link.status == "LISTEN"} == {"127.0.0.1"}


def test_ctrl_c_is_left_to_the_command(client):
    workers = client.run(os.getpid)
    for pid in workers.values():
        os.kill(pid, signal.SIGINT)
    assert client.run(os.getpid) == workers

    started = []

    def start():
        with starting._interrupts_held():
            signal.raise_signal(signal.SIGINT)
            started.append(True)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            start()
    finally:
        signal.signal(signal.SIGINT, before)
    assert started


@pytest.mark.parametrize(
    ("order", "design"), [("a", {}), ("y", {}), ("y", {"weights": "w", "cluster": "user"})], ids=str
)
def test_any_partitioning(client, order, design):
    """Partitions that are empty, hold one class, or hold one range of a score."""
    table = TABLE.assign(b=TABLE.b.mask(TABLE.user == 5)).sort_values(order)
    with get_task_stream(client) as stream:
        assert_same(table, scores=["a", "b", "sparse"], **EVERY_METRIC, **design)
    assert len({task["worker"] for task in stream.data}) == 2


@single_machine_on_purpose
def test_parquet_files_with_a_client_that_is_not_the_default(client, tmp_path, monkeypatch):
    TABLE.to_parquet(tmp_path / "scores", partition_cols=["y"])
    monkeypatch.chdir(tmp_path)
    with (
        Client(client.scheduler.address, set_as_default=False) as other,
        dask.config.set(scheduler="sync"),
        get_task_stream(client) as stream,
    ):
        assert_same(TABLE, read_parquet("scores"), client=other)
    assert any("p2p" in str(task["key"]) for task in stream.data)


def test_a_common_score_and_a_huge_cluster_do_not_pile_up(client):
    table = predictions(60_000)
    table["user"] = np.where(table["sparse"] == 0, -1, table.index)
    with get_task_stream(client) as stream:
        assert_same(table, scores="sparse", cluster="user", block_rows=10_000)
    shuffles = {}
    for task in stream.data:
        if "p2pshuffle" in str(task["key"]):
            shuffles.setdefault(task["key"][0], []).append(task["nbytes"])
    assert len(shuffles) == 4
    for received in shuffles.values():
        assert len(received) >= 6
        assert max(received) < 2 * np.mean(received)


@single_machine_on_purpose
def test_progress_shows_in_a_terminal(client, monkeypatch, capsys):
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(running, "_POLL_SECONDS", 0.01)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    for scheduler in (client, "threads"):
        with dask.config.set(scheduler=scheduler):
            compare(split(TABLE), block_rows=500)
        out, err = capsys.readouterr()
        assert "Ranking [" in err
        assert not out


def test_replicates_are_the_local_ones(client):
    options = {"data": TABLE, "seed": 3, "boot_n": 700}
    local = rw.auc_boot("y", ["a", "b"], **options)
    with get_task_stream(client) as stream:
        remote = rw.auc_boot("y", ["a", "b"], client=client, **options)
    assert len(stream.data) > 2
    assert_frame_equal(remote.replicates, local.replicates, check_exact=True)

    options |= {"method": "bootstrap", "weights": "w", "cluster": "user", **EVERY_METRIC}
    local, remote = (rw.compare("y", ["a", "b"], client=c, **options) for c in (None, client))
    assert_frame_equal(remote.estimates, local.estimates, check_exact=True)

    def signatures():
        from rocwise._resampling import sweep

        return [str(signature) for signature in sweep.sum_areas.signatures]

    assert {tuple(seen) for seen in client.run(signatures).values() if seen} == {(*signatures(),)}


@pytest.fixture
def kill_at(client, tmp_path):
    """Has a worker die as it begins the n-th task, in the cluster, whose name holds a word."""

    class Killer(WorkerPlugin):
        def __init__(self, word, count, folder):
            self.word, self.count, self.folder = word, count, folder

        def transition(self, key, start, finish, **_):
            if finish == "executing" and self.word in str(key):
                for number in range(1, self.count + 1):
                    try:
                        Path(self.folder, str(number)).touch(exist_ok=False)
                    except FileExistsError:
                        continue
                    if number == self.count:
                        os._exit(1)
                    return

    client.wait_for_workers(2, timeout=60)
    before = set(client.nthreads())
    yield lambda *when: client.register_plugin(Killer(*when, str(tmp_path)), name="killer")
    client.unregister_worker_plugin("killer")
    assert before - set(client.nthreads())
    client.wait_for_workers(2, timeout=60)


@pytest.mark.parametrize(("word", "count"), [("p2pshuffle", 3), ("_receive", 4)])
def test_a_killed_worker_changes_nothing(kill_at, word, count):
    """In the first shuffle, and after the last, when some blocks are already done."""
    frame, options = split(TABLE), {"weights": "w", "cluster": "user"}
    calm = compare(frame, **options)
    kill_at(word, count)
    found, _ = assert_same(TABLE, frame, **options)
    assert_frame_equal(found.estimates, calm.estimates, check_exact=True)
    assert_frame_equal(found.differences, calm.differences, check_exact=True)


def test_replicates_survive_a_killed_worker(client, kill_at):
    """The first task runs where the only copy of the sample is."""
    kill_at("run", 1)
    local, remote = (
        rw.auc_boot("y", "a", data=TABLE, seed=1, boot_n=60, client=c) for c in (None, client)
    )
    assert_frame_equal(remote.replicates, local.replicates, check_exact=True)


@pytest.fixture
def adaptive():
    """A cluster that has no worker until it has a task."""
    with (
        LocalCluster(
            n_workers=0,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as empty,
        Client(empty, set_as_default=False) as client,
    ):
        empty.adapt(minimum=0, maximum=2, interval="100ms", wait_count=10)
        assert not client.nthreads()
        yield client


def test_replicates_on_a_cluster_with_no_worker_yet(adaptive):
    local, remote = (rw.auc_boot("y", "a", data=TABLE, seed=1, client=c) for c in (None, adaptive))
    assert_frame_equal(remote.replicates, local.replicates, check_exact=True)


def test_a_frame_on_a_cluster_with_no_worker_yet(adaptive):
    assert_same(TABLE, client=adaptive, cluster="user")


def test_joining_a_cluster_with_no_worker_says_so(adaptive, capsys):
    with connect(adaptive.scheduler.address):
        assert "no worker yet" in capsys.readouterr().err


def test_joining_by_address(client):
    with connect(client.scheduler.address) as joined:
        assert get_scheduler() == joined.get
        assert joined.nthreads() == client.nthreads()
    assert joined.status == "closed"
    assert client.submit(abs, -1).result() == 1


def test_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr(starting, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        closed = f"127.0.0.1:{listener.getsockname()[1]}"
    for address in (f"tcp://{closed}", f"nonsense://{closed}", ""):
        with pytest.raises(ValueError, match="address of a running Dask"), connect(address):
            pass
