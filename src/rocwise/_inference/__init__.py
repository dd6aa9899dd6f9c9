"""How sure one can be. Nothing here knows any metric, beyond what `metric.Metric` declares.

`estimation` turns a study and its metrics into `Estimates`, which give limits and differences for
all segments and models at once.
"""
