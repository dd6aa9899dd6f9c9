"""Calls of rocwise's public functions on simulated data sets."""

import warnings

import numpy as np
import polars as pl


def call(function, samples, **options):
    """One call, in which several data sets are subgroups with clusters of their own."""
    import rocwise  # Not before a worker has chosen its checkout.

    design, count = samples.design, len(samples.labels)
    numbers = np.arange(count).repeat(design.size)
    described = {"boot_stratified": design.fixed, "prevalence": design.restated, "threads": 1}
    if count > 1:
        described["by"] = numbers
    if design.clusters:
        described["cluster"] = np.tile(design.units, count) + numbers * design.clusters
    if design.weights:
        described["weights"] = samples.weights.ravel()
    scores = {f"m{number}": model.ravel() for number, model in enumerate(samples.scores, 1)}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rocwise.RocwiseWarning)
        return getattr(rocwise, function)(samples.labels.ravel(), scores, **described | options)


def call_singly(function, samples, **options):
    """A call for each data set."""
    for number in range(len(samples.labels)):
        yield call(function, samples.part(number, number + 1), **options)


def stacked(tables):
    """The rows of single data sets, without those that pool a call's subgroups."""
    return pl.concat(
        table.drop_nulls("group").drop("group", "note", strict=False) if "group" in table else table
        for table in tables
    )
