"""Several tables, each of which holds some of the named columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rocwise._messages import InputError, arg, listing
from rocwise._study.frames import check_column, columns_of, is_table
from rocwise._study.stacking import blank
from rocwise._study.table import Table, read_wide


def several_tables(data: Any) -> dict[str, Any] | None:
    """By name, if `data` is a dict or a list of tables."""
    if isinstance(data, list | tuple):
        data = {f"m{place}": table for place, table in enumerate(data, 1)}
    if isinstance(data, Mapping) and data and all(map(is_table, data.values())):
        return {str(name): table for name, table in data.items()}
    return None


def read_tables(
    labels: Any, scores: Any, tables: Mapping[str, Any], runs: Any, given: Mapping[str, Any]
) -> list[Table]:
    """Models are named after their tables."""
    columns = {name: columns_of(table) for name, table in tables.items()}
    everything = list(dict.fromkeys(name for own in columns.values() for name in own))
    runs = {} if runs is None else runs
    if not isinstance(runs, Mapping):
        raise InputError(f"{arg.runs} is no dict. Pass one from models to their runs' columns.")
    runs = {model: _names("runs", own, everything) for model, own in runs.items()}
    wanted = {"labels": labels, **given}
    roles = {role: _names(role, own, everything) for role, own in wanted.items()}
    scores = [name for name in _names("scores", scores, [*everything, *runs]) if name not in runs]
    found = {name: _read(name, own, roles, scores, runs) for name, own in columns.items()}
    n_scoring = sum(bool(table.scores) for table in found.values())
    return [_renamed(name, table, n_scoring > 1, bool(runs)) for name, table in found.items()]


def _names(role: str, given: Any, columns: list[Any]) -> list[Any]:
    names = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(name, str | int) for name in names):
        raise InputError(f"With several tables, {arg(role)} takes the names of columns.")
    for name in names:
        check_column(role, name, columns)
    return names


def _held(
    table: str, columns: list[Any], wanted: Mapping[str, list[Any]], argument: str | None = None
) -> dict[str, list[Any]]:
    """Those that the table has. It may not have just some of one's columns."""
    for key, names in wanted.items():
        if 0 < sum(name in columns for name in names) < len(names):
            raise InputError(
                f"{table!r} has only some columns of {arg(argument or key)}, which are "
                f"{listing(names)}. Put them in one table."
            )
    return {key: names for key, names in wanted.items() if names and names[0] in columns}


def _read(
    name: str,
    data: Mapping[Any, Any],
    roles: Mapping[str, list[Any]],
    scores: list[Any],
    runs: Mapping[str, list[Any]],
) -> Table:
    columns = list(data)
    design, runs = _held(name, columns, roles), _held(name, columns, runs, "runs")
    labels, scores = design.pop("labels", None), [score for score in scores if score in columns]
    scoring = bool(scores or runs)
    for role in ("id", "outcome") if labels or scoring else ("id",):
        if role in roles and role not in design:
            raise InputError(
                f"{name!r} lacks the column of {arg(role)}, {listing(roles[role])}. Add it."
            )
    if not labels and not scoring and len(design) == 1:
        raise InputError(
            f"{name!r} has none of the named columns but that of {arg.id}. Add its scores to "
            f"{arg.scores}, or leave it out."
        )
    # Zeros are read in place of what the table lacks, and then taken out.
    zeros = np.zeros(len(data[design["id"][0]]))
    stand_in = dict.fromkeys(roles["labels"], zeros) if len(roles["labels"]) > 1 else zeros
    table = read_wide(
        _unlisted(labels) if labels else stand_in,
        scores if scoring else {"": stand_in},
        data,
        runs or None,
        {role: _unlisted(names) for role, names in design.items()},
    )
    return replace(
        table,
        labels=table.labels if labels else blank(len(table.labels)),
        scores=table.scores if scoring else {},
    )


def _unlisted(names: list[Any]) -> Any:
    return names if len(names) > 1 else names[0]


def _renamed(name: str, table: Table, others: bool, with_runs: bool) -> Table:
    """A table's only score takes its name. Several keep theirs, after its name if need be."""
    names = {key: key for key in table.scores}
    if len(names) == 1 and not with_runs:  # With runs, the models have been named.
        names = dict.fromkeys(names, name)
    elif others and not with_runs:
        names = {key: f"{name}: {key}" for key in names}
    sources = {new: (name, key) for key, new in names.items() if key not in table.runs}
    return replace(
        table, scores={names[key]: own for key, own in table.scores.items()}, sources=sources
    )
