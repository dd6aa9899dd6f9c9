"""The resampling engine.

A resample is a count for each row, so a replicate is one pass over rows that were sorted once.
Counts come in blocks of `LANES` resamples: one cache line holds a row's counts for all of them,
and the sweep works on all of them at once.

Importing `lanes` loads Numba, so the analyses import this package only when they resample.
"""
