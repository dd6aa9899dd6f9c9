"""From whatever the user holds to one checked sample. Nothing after this validates data.

Only Polars' plain `Series` kernels are used here: its query engine hangs in a forked process.
"""
