"""Times `compare` on a Dask data frame against Dask's `sort_values`, once for each model.

    python benchmarks/dask_scale.py [MILLIONS_OF_ROWS ...]

Each measurement gets a new cluster of two worker processes limited to 2 GB each, and includes
reading the Parquet files. They go to a temporary folder: 2.3 GB for 100 million rows.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.special import ndtr

import rocwise as rw
from rocwise._dask import read_parquet
from rocwise._dask.scheduler import local_cluster

FILE_ROWS = 1_000_000
#: How far each model's normal scores move for a positive.
SEPARATION = {"old": 1.0, "new": 1.2}
PREVALENCE = 0.1


def write(folder, n_files, n_rows):
    folder.mkdir()
    for number in range(n_files):
        rng = np.random.default_rng(number)
        label = rng.random(n_rows) < PREVALENCE
        shared = 0.8 * rng.normal(size=n_rows)
        columns = {
            name: shared + 0.6 * rng.normal(size=n_rows) + gap * label
            for name, gap in SEPARATION.items()
        }
        columns |= {"label": label, "user": rng.integers(0, n_files * n_rows // 10, n_rows)}
        pq.write_table(pa.table(columns), folder / f"part.{number}.parquet")


def compare(folder, **options):
    result = rw.compare("label", list(SEPARATION), data=read_parquet(str(folder)), **options)
    for row in result.estimates.filter(metric="roc_auc").iter_rows(named=True):
        truth = ndtr(SEPARATION[row["model"]] / 2**0.5)
        assert abs(row["estimate"] - truth) < 5 * row["std_error"], row


def compare_clustered(folder):
    compare(folder, cluster="user")


def sort_values(folder):
    for name in SEPARATION:
        ordered = dd.read_parquet(folder, columns=["label", name]).sort_values(name)
        # Plain `len` would let the optimiser skip the sort.
        ordered.map_partitions(lambda part: len(part)).compute()


JOBS = {"`compare`": compare, "with `cluster`": compare_clustered, "`sort_values`": sort_values}


def peak_bytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def measure(job, folder, small):
    """Seconds, and the larger of the workers' peaks of resident memory."""
    with local_cluster(2, "2GB") as client:
        job(small)  # The workers import what they need.
        workers = set(client.nthreads())
        started = time.perf_counter()
        job(folder)
        seconds = time.perf_counter() - started
        peaks = client.run(peak_bytes)
    if set(peaks) != workers:
        raise SystemExit(f"A worker was restarted during {job.__name__}.")
    return seconds, max(peaks.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("millions", type=int, nargs="*", default=[10, 100])
    print("| Million rows | Job | Seconds | ns a row | Peak GB a worker | Load |")
    print("|---|---|---|---|---|---|")
    for millions in parser.parse_args().millions:
        with tempfile.TemporaryDirectory() as temporary:
            folder, small = Path(temporary, "rows"), Path(temporary, "small")
            write(folder, millions, FILE_ROWS)
            write(small, 4, FILE_ROWS // 2)
            for name, job in JOBS.items():
                seconds, peak = measure(job, folder, small)
                print(
                    f"| {millions} | {name} | {seconds:.1f} | {seconds * 1000 / millions:.0f} "
                    f"| {peak / 1e9:.2f} | {os.getloadavg()[0]:.1f} |",
                    flush=True,
                )
    print(
        f"\nThis process, with the client and the scheduler, peaked at {peak_bytes() / 1e9:.2f} GB."
    )


if __name__ == "__main__":
    main()
