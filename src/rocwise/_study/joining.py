"""Long data and several tables become one wide table. Rows meet by `id`, never by position."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocwise._arrays import Indices, Runs
from rocwise._messages import InputError, arg, listing
from rocwise._study.arguments import MAX_MODELS, check_column, columns_of, is_table
from rocwise._study.columns import Column
from rocwise._study.identifiers import id_key, make_grouping, number_clusters
from rocwise._study.labels import as_number, merge_spellings
from rocwise._study.score import Run
from rocwise._study.stacking import blank, gather, number_together, stack
from rocwise._study.study import renumber
from rocwise._study.table import Table, read_wide

_KEYS = "id", "outcome", "model", "run"
_EXAMPLES = 5


def several_tables(data: Any) -> dict[str, Any] | None:
    """By name, if `data` is a dict or a list of tables."""
    if isinstance(data, list | tuple):
        data = {f"m{place}": table for place, table in enumerate(data, 1)}
    if isinstance(data, Mapping) and data and all(map(is_table, data.values())):
        return {str(name): table for name, table in data.items()}
    return None


def read_tables(
    labels: Any, scores: Any, tables: Mapping[str, Any], given: Mapping[str, Any]
) -> list[Table]:
    """Each gives those of the named columns that it has. Models are named after their tables."""
    wanted = {"labels": labels, "scores": scores, **given}
    names = {
        role: list(own) if isinstance(own, list | tuple) else [own] for role, own in wanted.items()
    }
    columns = {name: columns_of(table) for name, table in tables.items()}
    everything = list(dict.fromkeys(name for own in columns.values() for name in own))
    for role, listed in names.items():
        if not all(isinstance(name, str | int) for name in listed) or (
            role == "labels" and listed[1:]
        ):
            raise InputError(f"With several tables, {arg(role)} takes the name of a column.")
        for name in listed:
            check_column(role, name, everything)
    found = {}
    for table, own in columns.items():
        held = {role: [name for name in names[role] if name in list(own)] for role in names}
        if held["id"] != names["id"]:
            raise InputError(
                f"{table!r} lacks the column of {arg.id}, {listing(names['id'])}. Add it."
            )
        design = {role: given[role] for role in given if held[role] == names[role]}
        if partial := [role for role in given if held[role] and role not in design]:
            raise InputError(
                f"{table!r} has only some columns of {arg(partial[0])}. Put them in one table."
            )
        # A table without labels or scores is read with its ids in their place.
        stand_in = np.zeros(len(own[names["id"][0]]))
        read = read_wide(
            labels if held["labels"] else stand_in, held["scores"] or stand_in, own, None, design
        )
        found[table] = replace(
            read,
            labels=read.labels if held["labels"] else blank(stand_in.size),
            scores=read.scores if held["scores"] else {},
        )
    scoring = [table for table in found.values() if table.scores]

    def name_of(table: str, score: str) -> str:
        return (
            table
            if len(found[table].scores) == 1
            else f"{table}: {score}"
            if scoring[1:]
            else score
        )

    return [
        replace(own, scores={name_of(table, score): column for score, column in own.scores.items()})
        for table, own in found.items()
    ]


def join(tables: Sequence[Table]) -> Table:
    """A row for each id and outcome and, if all scores have folds, each fold."""
    spans = Runs(np.array([len(table.labels) for table in tables])).slices
    roles = dict.fromkeys(role for table in tables for role in table.design)
    design = {
        role: stack(
            [table.design.get(role) or blank(len(table.labels)) for table in tables], _same_id
        )
        for role in roles
        if role not in ("model", "run")
    }
    scoring = [(table, span) for table, span in zip(tables, spans, strict=True) if table.scores]
    ids, everywhere = design["id"], np.arange(spans[-1].stop)
    for role in _KEYS:
        for column in (
            [design[role]]
            if role in design
            else [t.design[role] for t, _ in scoring if role in t.design]
        ):
            _require(role, column)
    cases = number_together(
        *(number_clusters(design[role], everywhere) for role in _KEYS[:2] if role in design)
    )
    rows, origins = cases, _firsts(cases)
    if by_fold := all("fold" in table.design for table, _ in scoring):
        rows, origins = _by_fold(
            cases, design["fold"], np.concatenate([everywhere[span] for _, span in scoring])
        )

    def of_case(role: str, column: Column) -> Column:
        if role in ("id", "outcome") or (role == "fold" and by_fold):
            return column.take(origins)
        return gather(column, _agreed(role, column, cases, ids).take(cases.take(origins)))

    labels = of_case("labels", stack([table.labels for table in tables], as_number))
    joined = Table(labels, {}, {role: of_case(role, column) for role, column in design.items()})
    for table, span in scoring:
        for name, run, column, own in _columns(table, len(scoring) > 1):
            if name in joined.scores or len(joined.scores) == MAX_MODELS:
                raise InputError(
                    f"The data hold over {MAX_MODELS} models and runs, or two called {name!r}. "
                    f"Check {arg.model} and {arg.run}."
                )
            places = rows[span].take(own)
            _refuse_duplicates(name, places, joined.design["id"])
            sources = np.full(origins.size, -1)
            sources[places] = own
            joined.scores[name] = gather(column, sources).named(name)
            if run:
                joined.runs[name] = run
            if (lacking := np.flatnonzero(sources < 0)).size:
                joined.absent[name] = _examples(joined.design["id"], lacking), lacking.size
    return joined


def _same_id(value: Any) -> str:
    """One file may hold as text the ids that another holds as numbers."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _require(role: str, column: Column) -> None:
    if column.missing is not None:
        raise InputError(
            f"{arg(role)} ({column.name!r}) is missing in {np.count_nonzero(column.missing):,} of "
            "the rows, so they cannot be matched. Fill it in, or remove these rows."
        )


def _firsts(codes: Indices) -> Indices:
    """Where each code first stands. They are numbered in that order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def _by_fold(cases: Indices, folds: Column, scored: Indices) -> tuple[Indices, Indices]:
    """Each row's new row, and a source of each new row. A case without scores still gets one."""
    unscored = np.flatnonzero(
        np.bincount(cases.take(scored), minlength=cases.max() + 1).take(cases) == 0
    )
    used = np.append(scored, unscored)
    rows = np.zeros_like(cases)
    rows[used] = renumber(number_together(cases.take(used), number_clusters(folds, used)))
    return rows, used.take(_firsts(rows.take(used)))


def _examples(ids: Column, rows: Indices) -> list[Any]:
    return list(dict.fromkeys(ids.take(rows[: 20 * _EXAMPLES]).tolist()))[:_EXAMPLES]


def _agreed(role: str, column: Column, cases: Indices, ids: Column) -> Indices:
    """For each case, a row that holds its value, or -1."""
    codes = merge_spellings(column.coded(), as_number if role == "labels" else id_key).values
    present = np.arange(cases.size) if column.missing is None else np.flatnonzero(~column.missing)
    sources = np.full(cases.max() + 1, -1)
    sources[cases.take(present)] = present
    clashes = present[codes.take(present) != codes.take(sources.take(cases.take(present)))]
    if clashes.size:
        raise InputError(
            f"{arg(role)} disagrees between the rows of {np.unique(cases.take(clashes)).size:,} of "
            f"the cases, such as {listing(_examples(ids, clashes))}. Give each case one value, and "
            f"check that {arg.id} names the case."
        )
    return sources


def _refuse_duplicates(name: str, places: Indices, ids: Column) -> None:
    if (twice := np.flatnonzero(np.bincount(places) > 1)).size:
        raise InputError(
            f"{name!r} has duplicate rows for {twice.size:,} of the ids, such as "
            f"{listing(_examples(ids, twice))}. Remove them, or say what tells them apart: "
            f"{arg.model}, {arg.run}, {arg.outcome} or {arg.fold}. For several observations of one "
            f"patient, use {arg.cluster}."
        )


def _columns(table: Table, others: bool) -> Iterator[tuple[str, Run | None, Column, Indices]]:
    """The name of each model's or run's new column, and the rows of the old one that make it."""
    everywhere = np.arange(len(table.labels))
    groupings = {
        role: make_grouping(role, table.design[role], everywhere)
        for role in _KEYS[2:]
        if role in table.design
    }
    if not groupings:
        yield from (
            (name, table.runs.get(name), column, everywhere)
            for name, column in table.scores.items()
        )
        return
    if table.runs:
        raise InputError(
            f"{arg.runs} is for wide data. With {arg.model}, name the runs' column in {arg.run}."
        )
    codes = [own.codes for own in groupings.values()]
    if "model" in groupings and table.design["model"].kind in ("text", "number"):
        codes[0] = renumber(codes[0])  # Like columns, models keep the order in which they come.
    keys = codes[0] * (codes[-1].max() + 1) + codes[-1]
    order = keys.argsort(kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(keys.take(order))) + 1):
        levels = {role: names[of_rows[own[0]]] for role, (of_rows, names) in groupings.items()}
        for score, column in table.scores.items():
            model = str(levels.get("model", score))
            if "model" in levels and (others or len(table.scores) > 1):
                model = f"{model}: {score}"
            run = Run(model, str(levels["run"]), str(levels["run"])) if "run" in levels else None
            yield str(run or model), run, column, own
