"""Long data and several tables become one wide table. Rows meet by `id`, never by position."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from rocwise._arrays import Indices
from rocwise._messages import InputError, arg, listing
from rocwise._study.arguments import MAX_MODELS
from rocwise._study.columns import Column, decoded
from rocwise._study.identifiers import id_key, make_grouping, number_clusters
from rocwise._study.labels import as_number, merge_spellings
from rocwise._study.rows import called
from rocwise._study.score import Run
from rocwise._study.stacking import blank, gather, number_together, stack
from rocwise._study.study import renumber
from rocwise._study.table import Table

_PADDED = re.compile(r"0*([0-9]+)(\.0*)?")
_KEYS = "id", "outcome", "model", "run"
_EXAMPLES = 5


def join(tables: Sequence[Table]) -> Table:
    """A row for each id and outcome and, if all scores have folds, each fold."""
    ends = np.cumsum([len(table.labels) for table in tables])
    spans = np.split(np.arange(ends[-1]), ends[:-1])
    if not ends[-1]:
        raise InputError("The data have no rows. Pass labelled rows of both classes.")
    for table, role in product(tables, _KEYS):
        if role in table.design:
            _require(role, table.design[role])
    design = _stacked_design(tables)
    scoring = [(table, span) for table, span in zip(tables, spans, strict=True) if table.scores]
    by_fold = all("fold" in table.design for table, _ in scoring)

    cases = cells = number_clusters(design["id"], np.arange(ends[-1]))
    used, of_whole_case = np.arange(ends[-1]), set[str]()
    if "outcome" in design:
        cells = number_together(cases, number_clusters(design["outcome"], used))
        # A table without outcomes, such as one of the patients, describes whole cases.
        of_whole_case = {role for t in tables if "outcome" not in t.design for role in t.design}
        if (gaps := design["outcome"].missing) is not None:
            used = np.flatnonzero(~gaps)
    keys = cells.take(used)
    if by_fold:
        scored = np.concatenate([span for _, span in scoring])
        used = np.append(scored, used[~np.isin(keys, cells.take(scored))])
        keys = number_together(cells.take(used), number_clusters(design["fold"], used))
    # Each old row's new one, and a source of each new row.
    rows = np.zeros_like(cases)
    rows[used] = renumber(keys)
    origins = used.take(_firsts(rows.take(used)))

    def merged(role: str, column: Column) -> Column:
        if role in ("id", "outcome") or (role == "fold" and by_fold):
            return column.take(origins)
        codes = cases if role in of_whole_case else cells
        return gather(column, _agreed(role, column, codes, design["id"]).take(codes.take(origins)))

    labels = merged("labels", stack([table.labels for table in tables], as_number))
    joined = Table(labels, {}, {role: merged(role, column) for role, column in design.items()})
    for table, span in scoring:
        for name, run, column, own in _columns(table, len(scoring) > 1):
            _add_score(joined, name, run, column.take(own), rows.take(span.take(own)))
        joined.sources.update(table.sources)
    return joined


def _add_score(joined: Table, name: str, run: Run | None, column: Column, rows: Indices) -> None:
    if name in joined.scores:
        raise InputError(f"Two models or runs are called {name!r}. Give each its own name.")
    if len(joined.scores) == MAX_MODELS:
        raise InputError(
            f"The data hold over {MAX_MODELS} models and runs. Check {arg.model} and {arg.run}."
        )
    ids = joined.design["id"]
    _refuse_duplicates(name, rows, ids)
    sources = np.full(len(ids), -1)
    sources[rows] = np.arange(rows.size)
    joined.scores[name] = gather(column, sources).named(name)
    if run:
        joined.runs[name] = run
    if (lacking := np.flatnonzero(sources < 0)).size:
        count = np.unique(ids.values.take(lacking)).size
        joined.absent[name] = _examples(ids, lacking), count


def _stacked_design(tables: Sequence[Table]) -> dict[str, Column]:
    """The columns that describe cases, end to end, and missing for a table that lacks one."""
    design = {}
    for role in dict.fromkeys(role for table in tables for role in table.design):
        if role not in ("model", "run"):
            columns = [table.design.get(role, blank(len(table.labels))) for table in tables]
            design[role] = stack(columns, _matching(columns))
    return design


def _matching(columns: Sequence[Column]) -> Callable[[Any], Any]:
    """One file may hold as 7 what another holds as '007', unless a file has both spellings."""
    numeric = any(own.levels is None and own.present().size for own in columns)
    texts = (set(map(_as_text, own.levels)) for own in columns if own.levels)
    if numeric and all(len(set(map(_as_integer, own))) == len(own) for own in texts):
        return _as_integer
    return _as_text


def _as_text(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if whole else decoded(value)).strip()


def _as_integer(value: Any) -> str:
    """Without the zeros that pad a whole number, before it or after its point."""
    text = _as_text(value)
    return whole[1] if (whole := _PADDED.fullmatch(text)) else text


def _require(role: str, column: Column) -> None:
    if column.missing is not None and column.missing.any():
        raise InputError(
            f"{called(role, column)} is missing in {np.count_nonzero(column.missing):,} of "
            "the rows, so they cannot be matched. Fill it in, or remove these rows."
        )


def _firsts(codes: Indices) -> Indices:
    """Where each code first stands. They are numbered in that order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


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
