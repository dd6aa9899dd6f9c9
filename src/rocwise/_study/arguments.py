"""Arguments that may be vectors, tables of them, or the names of columns in `data`."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rocwise._messages import InputError, InputTypeError, arg, listing
from rocwise._study.columns import Column, library_of, read_column, to_column
from rocwise._study.frames import check_column, columns_of, is_table
from rocwise._study.outcomes import in_order_of
from rocwise._study.score import Run
from rocwise._study.stacking import cross, stack

MAX_MODELS = 500
MAX_OUTCOMES = 2000
_IDENTIFIERS = "cluster", "by", "fold", "id", "model", "run", "outcome"


class Arguments:
    """Converts a call's vectors, and checks that they describe the same rows."""

    def __init__(self, data: Any = None) -> None:
        self._data = None if data is None else columns_of(data)
        self._first: tuple[str, int] | None = None
        self._index: tuple[str, Any] | None = None
        #: Whether the models came as the columns of one matrix or data frame.
        self.one_table = False
        #: The arguments that came as several columns.
        self.crossed: set[str] = set()
        #: If there are several, each model has a column for each.
        self.outcomes: list[Any] = []

    @property
    def _n_rows(self) -> int | None:
        return self._first[1] if self._first else None

    def several(self, argument: str, given: Any) -> dict[Any, Any]:
        """The columns by name, if `given` is a table or names of more than one."""
        named = self._parts(given)
        if len(named) > MAX_OUTCOMES:
            raise InputError(
                f"{arg(argument)} has {len(named):,} columns, and the limit is {MAX_OUTCOMES:,}. "
                "Check that each row is a case."
            )
        return named if len(named) > 1 else {}

    def _parts(self, given: Any) -> dict[Any, Any]:
        if is_table(given):
            return dict(columns_of(given))
        if self._are_names(given):
            return {name: name for name in given}
        if isinstance(given, list | tuple) and given and self._is_vector(given[0]):
            if not all(self._is_vector(own) and len(own) == len(given[0]) for own in given):
                return {}
            if len(given) != self._n_rows and len(given[0]) == self._n_rows:
                return dict(enumerate(given))
            if self._first or isinstance(given[0], list | tuple):
                return dict(enumerate(zip(*given, strict=True)))  # a list of rows
        if getattr(given, "ndim", 1) == 2 and hasattr(given, "__array__"):
            return dict(enumerate(np.asanyarray(given).T))
        return {}

    def column(self, argument: str, given: Any) -> Column:
        if argument in _IDENTIFIERS and (parts := self.several(argument, given)):
            self.crossed.add(argument)
            own = [
                self.column(argument, part).named(name_of(part, str(name)))
                for name, part in parts.items()
            ]
            return cross(argument, own)
        as_given = argument in _IDENTIFIERS or argument.startswith("columns[")
        read = read_column if as_given else to_column
        column = self._convert(f"{arg(argument)}", self._look_up(argument, given), read)
        return column.named(self._name(given, argument))

    def models(self, scores: Any) -> dict[str, Column]:
        """One column for each model in `scores`, by name."""
        return self._read(self._split(scores))

    def models_and_runs(self, scores: Any, runs: Any) -> tuple[dict[str, Column], dict[str, Run]]:
        """A model that `runs` names has a column for each of its runs."""
        if runs is None:
            return self.models(scores), {}
        if not isinstance(runs, Mapping):
            raise InputTypeError(
                f"{arg.runs} is of type {type(runs).__name__}. Pass a dict from models to their "
                "runs."
            )
        runs = {str(model): own for model, own in runs.items()}
        names = [scores] if isinstance(scores, str) else scores
        if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
            models = [(name, name) for name in names]
        else:
            models = self._split(scores)
        models += [(model, None) for model in runs if model not in dict(models)]
        named: list[tuple[str, Any]] = []
        members: dict[str, Run] = {}
        for model, given in models:
            if model not in runs:
                named.append((model, given))
                continue
            if not (each := self._split(runs[model])):
                raise InputError(f"{arg.runs} has no runs for {model!r}. Give it their scores.")
            for name, column in each:
                run = Run(model, name, (model, name))
                members[str(run)] = run
                named.append((str(run), column))
        return self._read(named), members

    def _of_outcomes(self, name: str, given: Any) -> Column:
        """A model's columns end to end, in the outcomes' order."""
        parts = self.several("scores", given)
        if len(parts) != len(self.outcomes):
            raise InputError(
                f"{arg.labels} has {len(self.outcomes):,} outcomes, and the score {name!r} has "
                f"columns for {max(len(parts), 1):,}. Give each model a matrix with a column for "
                "each outcome; or pass one column of labels."
            )
        order = list(parts)
        if is_table(given) or self._are_names(given):
            order = in_order_of(self.outcomes, order, name)
        what = f"The score {name!r}"
        return stack(
            [self._convert(what, self._look_up("scores", parts[key])) for key in order]
        ).named(name)

    def _read(self, named: list[tuple[str, Any]]) -> dict[str, Column]:
        if not 1 <= len(named) <= MAX_MODELS:
            raise InputError(
                f"{arg.scores} holds {len(named):,} models. Pass from 1 to {MAX_MODELS}; in a "
                "matrix, each column is a model."
            )
        if repeated := [name for name, count in Counter(n for n, _ in named).items() if count > 1]:
            raise InputError(
                f"{arg.scores} has the name {listing(repeated)} more than once. Give each model "
                "its own name, for instance with a dict."
            )
        if self.outcomes:
            return {name: self._of_outcomes(name, given) for name, given in named}
        models = {}
        for (name, given), source in zip(named, self.sources(named), strict=True):
            column = self._convert(f"The score {name!r}", self._look_up("scores", given))
            models[name] = column.named(source)
        return models

    def sources(self, named: Sequence[tuple[str, Any]]) -> list[str]:
        """What to call each model's column: its own name, unless vectors share that."""
        own = [self._name(given, name) for name, given in named]
        return [
            source if own.count(source) == 1 or self._is_name(given) else name
            for source, (name, given) in zip(own, named, strict=True)
        ]

    def _split(self, scores: Any) -> list[tuple[str, Any]]:
        """Each model's name and scores."""
        if isinstance(scores, Mapping):
            return [(str(name), given) for name, given in scores.items()]
        listed = isinstance(scores, list | tuple) and len(scores) > 0
        if self.outcomes:
            matrices = scores if listed and self.several("scores", scores[0]) else [scores]
            return [(f"m{place}", given) for place, given in enumerate(matrices, 1)]
        if hasattr(scores, "columns"):
            table, self.one_table = columns_of(scores), True
            return [(str(name), table[name]) for name in table]
        if listed and (self._is_name(scores[0]) or self._is_vector(scores[0])):
            if (
                self._is_name(scores[0])
                or self._n_rows == len(scores[0])
                or self._n_rows != len(scores)
            ):
                return [(self._name(given, f"m{i + 1}"), given) for i, given in enumerate(scores)]
            scores = np.array(scores, object)  # a list of rows
        if getattr(scores, "ndim", 1) == 2:
            matrix = scores if np.ma.isMaskedArray(scores) else np.asarray(scores)
            if matrix.shape[1] == self._n_rows != matrix.shape[0]:
                raise InputError(
                    f"{arg.scores} has the shape {matrix.shape}, with {self._n_rows:,} labels. "
                    "Each column is a model: pass `scores.T`."
                )
            self.one_table = True
            return [(f"m{i + 1}", matrix[:, i]) for i in range(matrix.shape[1])]
        return [(self._name(scores, "m1"), scores)]

    def _is_column(self, given: Any) -> bool:
        return isinstance(given, str | int) and given in list(self._data or ())

    def _is_name(self, given: Any) -> bool:
        return self._data is not None and (isinstance(given, str) or self._is_column(given))

    def _are_names(self, given: Any) -> bool:
        """Whether it lists columns of the data, of which some may be misspelt."""
        if not isinstance(given, list | tuple) or not 0 < len(given) <= len(self._data or ()):
            return False
        if len(given) != self._n_rows and all(isinstance(name, str) for name in given):
            return any(map(self._is_column, given))
        return all(map(self._is_column, given))

    @staticmethod
    def _is_vector(given: Any) -> bool:
        sized = hasattr(given, "__len__") and getattr(given, "ndim", 1) > 0
        return sized and not isinstance(given, str | bytes)

    def _name(self, given: Any, default: str) -> str:
        return name_of(str(given) if self._is_name(given) else given, default)

    def _look_up(self, argument: str, given: Any) -> Any:
        if hasattr(given, "columns") and getattr(given, "shape", ())[1:] == (1,):
            return next(iter(columns_of(given).values()))
        if self._data is None:
            return given
        if self._are_names(given) and len(given) < 5 and all(map(self._is_column, given)):
            if len(given) > 1:
                raise InputError(f"{arg(argument)} names the columns {listing(given)}. Name one.")
            (given,) = given
        if not isinstance(given, str | int):
            return given
        check_column(argument, given, list(self._data))
        return self._data[given]

    def _convert(
        self, what: str, given: Any, read: Callable[[str, Any], Column] = to_column
    ) -> Column:
        column = read(what, given)
        self._first = self._first or (what, len(column))
        if len(column) != self._first[1]:
            raise InputError(
                f"{what} has {len(column):,} values but {self._first[0]} has {self._first[1]:,}. "
                "Pass the same length of each, one value a row."
            )
        if library_of(given) == "pandas" and hasattr(given, "index"):
            self._index = self._index or (what, given.index)
            if not given.index.equals(self._index[1]):
                raise InputError(
                    f"{what} and {self._index[0]} have different pandas indexes, so their rows may "
                    "not match. Align them with `.reindex`, or pass `.to_numpy()` to pair by "
                    "position."
                )
        return column


def name_of(scores: Any, default: str) -> str:
    """A column's name, or a named vector's."""
    name = scores if isinstance(scores, str) else getattr(scores, "name", None)
    return name if isinstance(name, str) and name else default
