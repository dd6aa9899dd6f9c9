"""Parquet files give Dask the columns that they give the in-memory reader."""

import dask
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rocwise._dask import parquet, read_parquet
from rocwise._files import read_table

from .support import assert_same, predictions

TABLE = predictions()


@pytest.fixture(autouse=True)
def default_scheduler():
    with dask.config.set(scheduler="threads"):
        yield


@pytest.mark.parametrize("pattern", ["", "/**/*.parquet"])
def test_folders_become_columns(tmp_path, pattern):
    sites = np.array(["007", "a b", None])[TABLE.user % 3]
    TABLE.assign(site=sites).to_parquet(tmp_path, partition_cols=["site", "y"])
    (tmp_path / "_SUCCESS").touch()
    path = f"{tmp_path}{pattern}"
    frame, table = read_parquet(path), read_table(path)
    assert list(frame.columns) == table.columns
    assert pa.array(frame.site.compute()).to_pylist() == table.categories("site").to_list()
    assert_same(TABLE, frame, cluster="user")


def test_types_survive(tmp_path):
    ranks = TABLE.b.rank(method="dense").astype(int)
    table = TABLE.assign(
        y=TABLE.y.map({0: "no", 1: "yes"}),
        long=(ranks.astype("Int64") + 2**62).mask(TABLE.user == 3),
        grade=pd.Categorical.from_codes(ranks % 3, ["low", "mid", "high"], ordered=True),
    )
    # Without pandas' notes, as other programs write it.
    stored = pa.Table.from_pandas(table.rename(columns={"a": " a "})).replace_schema_metadata()
    pq.write_table(stored, tmp_path / "one.parquet", row_group_size=100)
    assert_same(table, read_parquet(str(tmp_path / "one.parquet")), scores=["a", "long", "grade"])


@pytest.mark.parametrize(
    ("group_rows", "sizes"), [(600, [100] * 6), (40, [80] * 7 + [40]), (150, [150] * 4)]
)
def test_partitions_stay_small(tmp_path, monkeypatch, group_rows, sizes):
    monkeypatch.setattr(parquet, "_PARTITION_ROWS", 100)
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 64)
    TABLE[:0].to_parquet(tmp_path / "0.parquet")
    TABLE.to_parquet(tmp_path / "1.parquet", row_group_size=group_rows)
    frame = read_parquet(str(tmp_path))
    assert frame.map_partitions(len).compute().tolist() == sizes
    assert frame.a.compute().tolist() == TABLE.a.tolist()


def test_faulty_input(tmp_path):
    def refused(message):
        with pytest.raises(ValueError, match=message):
            read_parquet(str(tmp_path)).compute()

    refused("no Parquet files")
    TABLE[:0].to_parquet(tmp_path / "1.parquet")
    refused("has no rows")
    TABLE.drop(columns="a").to_parquet(tmp_path / "2.parquet")
    refused("columns")
    (tmp_path / "2.parquet").write_bytes(b"PAR1 and no more")
    refused("Cannot read")

    TABLE.to_parquet(tmp_path / "2.parquet")
    frame = read_parquet(str(tmp_path))
    (tmp_path / "2.parquet").unlink()
    with pytest.raises(ValueError, match="every worker finds it"):
        frame.compute()
