"""Exact comparisons of a Dask data frame. Nothing else in rocwise imports Dask.

`scan` reads the frame twice, to settle the classes and to check and count the rows. `blocks` then
regroups the rows into parts of equal size, which `exchange` relays through Dask's shuffle:

1. Each block sorts its scores, merges its ties, and deals them out by ranges of the score.
2. Each such slice is ranked by the in-memory code, and sends influence values back (`slices`).
3. Each block gives them to its rows, and `units` sums their powers, by cluster if there are any.

Clusters are counted beforehand, in a pass of their own. Functions of means need no ranks (`means`).
"""

try:
    import dask.dataframe  # noqa: F401
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError(
        "Dask is needed for a cluster or a Dask data frame, and is not fully installed. Run "
        "`pip install 'rocwise[dask]'`."
    ) from error

from rocwise._dask.estimation import scan_frame
from rocwise._dask.parquet import read_parquet
from rocwise._dask.scheduler import connect

__all__ = ["connect", "read_parquet", "scan_frame"]
