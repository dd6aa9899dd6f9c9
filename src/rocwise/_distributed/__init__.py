"""Exact comparisons of a Dask data frame. Nothing else in rocwise imports Dask.

`survey` reads the frame twice, to settle the classes and to check and count the rows. `blocks` then
regroups the rows into parts of equal size, which `exchange` relays through Dask's shuffle:

1. Each block sorts its scores, merges its ties, and deals them out by ranges of the score.
2. Each such slice is ranked by the in-memory code, and sends influence values back (`slices`).
3. Each block gives them to its rows, and `units` sums their powers, by cluster if there are any.
"""

try:
    import dask.dataframe  # noqa: F401
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError(
        "Dask is needed for a cluster or a Dask data frame, and is not fully installed. Run "
        "`pip install 'rocwise[dask]'`."
    ) from error

from rocwise._distributed.assess import assess_frame
from rocwise._distributed.cluster import connect
from rocwise._distributed.parquet import read_parquet
from rocwise._distributed.request import model_names

__all__ = ["assess_frame", "connect", "model_names", "read_parquet"]
