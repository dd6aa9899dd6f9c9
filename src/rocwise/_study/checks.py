"""The one entrance for data: check it, and make a `Study` and its `Cohort`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Indices
from rocwise._messages import InputError, arg, listing
from rocwise._options import Missing, check_choice, check_flag
from rocwise._study.cohort import Cohort
from rocwise._study.columns import Column
from rocwise._study.complements import find_pairs, refuse_complements
from rocwise._study.design import cases_in_folds, choose_clusters, design_warnings, emptied_slices
from rocwise._study.identifiers import make_grouping
from rocwise._study.joining import join
from rocwise._study.labels import Classes, choose_classes, find_label, merge_spellings
from rocwise._study.pairing import pair_wide_runs, pairing_sentence
from rocwise._study.rows import (
    check_both_classes,
    check_rankable,
    count_filled,
    filled_sentence,
    find_faults,
    find_missing_ids,
    missing_warnings,
    refuse_faults,
    select_rows,
    weights_differ,
)
from rocwise._study.score import Run, Score
from rocwise._study.several import read_tables, several_tables
from rocwise._study.study import Given, Study
from rocwise._study.table import Table, read_wide, repeated

MAX_ROWS = 2**30
_FEW = 3


@dataclass(frozen=True)
class Reading:
    """The options that say how to read labels and scores."""

    positive: Any = None
    negative: Any = None
    one_vs_rest: bool = False
    lower_is_positive: bool | str | Sequence[str] = False
    missing: Missing = "drop"

    def __post_init__(self) -> None:
        check_choice("missing", self.missing, Missing)
        check_flag("one_vs_rest", self.one_vs_rest)

    def classes(self, labels: Sequence[Any]) -> Classes:
        return choose_classes(labels, self.positive, self.negative, self.one_vs_rest)

    def reversed_among(self, names: Sequence[str]) -> tuple[str, ...]:
        given = self.lower_is_positive
        if not isinstance(given, Iterable):
            return tuple(names) if check_flag("lower_is_positive", given) else ()
        listed = [given] if isinstance(given, str) else given
        chosen = [find_label("lower_is_positive", str(name), names, "model") for name in listed]
        return tuple(name for name in names if name in chosen)


@dataclass(frozen=True)
class SomeModels:
    """In place of `scores`, so that the others' values decide nothing, not even the rows."""

    scores: Any
    #: From all the models' names and their `Table.sources` to the names of those to keep.
    pick: Callable[[list[str], Mapping[str, tuple[str, str]]], Collection[str]]


class Checked(NamedTuple):
    study: Study
    cohort: Cohort
    warnings: list[str]


def check_study(
    labels: Any,
    scores: Any,
    data: Any,
    reading: Reading,
    threads: int,
    *,
    runs: Any = None,
    paired_runs: bool | None = None,
    further: Mapping[str, Any] | None = None,
    **roles: Any,
) -> Checked:
    """`roles` are the other columns, by their arguments' names.

    `paired_runs` is None if models are not compared. `further` is None unless there are functions
    among the metrics, and holds the columns that they ask for.
    """
    roles = {name: own for name, own in roles.items() if own is not None}
    some = scores if isinstance(scores, SomeModels) else None
    table = _read(labels, some.scores if some else scores, data, runs, {**roles, **(further or {})})
    lower = reading.reversed_among(table.models)
    if some:
        table = table.only(some.pick(table.models, table.sources))
        lower = tuple(model for model in lower if model in table.models)
    if paired_runs:
        table = replace(table, runs=pair_wide_runs(table.runs, runs is not None))
    if len(table.labels) > MAX_ROWS:
        raise InputError(
            f"There are {len(table.labels):,} rows, and the limit in memory is {MAX_ROWS:,}. Pass "
            "a Dask data frame to `compare`."
        )
    warnings = _absences(table, reading.missing)
    if "counts" in table.design:
        refuse_faults(find_faults(table.labels, table.scores, table.design, reading.missing))
        table = repeated(table)
    label_column, models, design = merge_spellings(table.labels.coded()), table.scores, table.design
    classes = reading.classes(label_column.levels or [])
    for name, column in models.items():
        check_rankable(name, column)
    reversed_columns = {name for name in models if table.model_of(name) in lower}
    floats = all(column.values.dtype.kind == "f" for column in models.values())
    refuse_complements(
        find_pairs(models), reversed_columns, table.one_table and floats and len(models) == 2
    )

    refuse_faults(find_faults(label_column, models, design, reading.missing))
    status = classes.of(label_column)
    rows, n_negative, dropped = select_rows(status, label_column, models, design, reading.missing)
    refuse_faults(find_missing_ids(design, rows))
    if table.absent and not rows.size:
        raise InputError(
            f"No case has a label and every score. {warnings[0]} Check that {arg.id} is written "
            f"alike everywhere; or, if the cases differ by design, set {arg.missing} to 'pairwise'."
        )
    check_both_classes(classes, rows.size - n_negative, n_negative, dropped)
    by, fold, outcome = (
        make_grouping(name, design[name], rows) if name in design else None
        for name in ("by", "fold", "outcome")
    )
    clusters, linked = choose_clusters(design, rows)
    study = Study(
        np.array([[n_negative, rows.size - n_negative]]),
        tuple(
            _score(
                name, column, rows, name in reversed_columns, reading.missing, table.runs.get(name)
            )
            for name, column in models.items()
        ),
        _scaled(design["weights"].values.take(rows)) if "weights" in design else None,
        clusters,
        by,
        fold,
        threads,
        outcomes=outcome,
        only_linked=linked,
        gaps=_gaps(models, rows) if reading.missing == "pairwise" else None,
        given=None if further is None else _given(design, further, rows),
    )
    pairing = "" if paired_runs is None else pairing_sentence(table.runs)
    if pairing and runs is not None and not paired_runs:
        pairing += f" If they are the same, in one order, use {arg.paired_runs}."
    cohort = Cohort(
        classes.positive,
        classes.negatives,
        rows.size - n_negative,
        n_negative,
        dropped,
        None if clusters is None or linked else int(study.units.ends[0]),
        "weights" in design,
        lower,
        filled_sentence(count_filled(models.values(), rows), reading.missing),
        n_ungrouped=int(np.count_nonzero(by.codes < 0)) if by else 0,
        n_outcomes=len(outcome.levels) if outcome else 0,
        label_name="" if label_column.name == "labels" else label_column.name,
        groups_name=design["by"].name if by and design["by"].name != "by" else "",
        groups=tuple(by.levels) if by else (),
        assumptions=tuple(filter(None, [pairing, cases_in_folds(study, roles)])),
        sources=table.sources,
        emptied=emptied_slices(design, status, rows) if some and dropped else (),
    )
    return Checked(
        study, cohort, warnings + missing_warnings(dropped) + design_warnings(study, cohort, design)
    )


def _read(labels: Any, scores: Any, data: Any, runs: Any, given: dict[str, Any]) -> Table:
    tables = several_tables(data)
    if "id" not in given:
        if needing := [arg(name) for name in ("model", "run", "outcome") if name in given]:
            raise InputError(f"{needing[0]} needs {arg.id}, which says which rows are of one case.")
        if tables:
            raise InputError(f"Several tables need {arg.id}, by which their rows are matched.")
        return read_wide(labels, scores, data, runs, given)
    if tables:
        return join(read_tables(labels, scores, tables, runs, given))
    return join([read_wide(labels, scores, data, runs, given)])


def _absences(table: Table, missing: Missing) -> list[str]:
    texts = [
        f"{name!r} has no row for {count:,} of the cases, such as {listing(ids)}."
        for name, (ids, count) in table.absent.items()
    ]
    if texts and missing == "raise":
        raise InputError(f"{texts[0]} Add them, or set {arg.missing} to 'drop'.")
    return (
        texts
        if len(texts) <= _FEW
        else [*texts[:_FEW], f"{len(texts) - _FEW:,} more scores lack cases."]
    )


def _gaps(models: dict[str, Column], rows: Indices) -> Bools | None:
    gaps = np.zeros((len(models), rows.size), bool)
    for own, column in zip(gaps, models.values(), strict=True):
        if column.missing is not None:
            own[:] = column.missing.take(rows)
    return gaps if gaps.any() else None


def _given(design: dict[str, Column], further: Iterable[str], rows: Indices) -> Given:
    weights = design["weights"].values.take(rows) if "weights" in design else np.ones(rows.size)
    columns = {name: design[name].take(rows).to_numpy() for name in further}
    return Given(rows, weights.astype(np.float64), columns)


def _scaled(weights: Array) -> Floats | None:
    most = float(weights.max())
    if not weights_differ(float(weights.min()), most):
        return None
    scaled = weights.astype(np.float64) / most
    return scaled / scaled.mean()


def _score(
    name: str, column: Column, rows: Indices, lower: bool, missing: Missing, run: Run | None
) -> Score:
    if column.missing is None or missing not in ("worst", "best"):
        return Score(name, column.values.take(rows), lower, column.levels, run)
    # Missing scores become an infinity. Scores that would clash with it, or that a double
    # cannot hold, become their ranks first.
    present = column.present()
    if column.levels is None and not (np.abs(present.astype(np.float64)) < 2**53).all():
        column = column.coded()
    assert column.missing is not None
    fill = np.inf if (missing == "best") != lower else -np.inf
    values = column.values.astype(column.values.dtype if column.values.dtype.kind == "f" else float)
    values[column.missing] = fill
    filled = bool(column.missing.take(rows).any())
    return Score(name, values.take(rows), lower, column.levels, run, filled)
