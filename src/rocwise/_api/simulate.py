"""Simulated scores of models of known quality, for examples and experiments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from rocwise._messages import InputError, InputTypeError, listing
from rocwise._options import check_choice, check_integer, check_seed

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["random", "poor_er", "good_er", "excel", "perf"]
_Draw: TypeAlias = "Callable[[np.random.Generator, int], NDArray[np.float64]]"

_MAX_ROWS = 1_000_000_000


def _normal(mean: float) -> _Draw:
    return lambda rng, size: rng.normal(mean, 1, size)


def _beta(a: float, b: float) -> _Draw:
    return lambda rng, size: rng.beta(a, b, size)


def _constant(value: float) -> _Draw:
    return lambda rng, size: np.full(size, value)


# How each kind scores its positives and its negatives.
_DISTRIBUTIONS: dict[str, tuple[_Draw, _Draw]] = {
    "random": (_normal(0), _normal(0)),
    "poor_er": (_beta(4, 1), _beta(1, 1)),
    "good_er": (_beta(1, 1), _beta(1, 4)),
    "excel": (_normal(3), _normal(0)),
    "perf": (_constant(1.0), _constant(0.0)),
}


def create_sim_samples(
    n_repeat: int,
    n_positive: int,
    n_negative: int,
    kinds: Kind | Literal["all"] | Iterable[Kind] = "random",
    *,
    seed: int | None = None,
) -> pl.DataFrame:
    """Simulate test sets, scored by models of known quality.

    The kinds are those of Saito and Rehmsmeier (2015), PLoS ONE 10(3): e0118432. "er" stands for
    early retrieval: `poor_er` and `good_er` have the same ROC AUC, but only `good_er` keeps
    negatives out of its top scores, which the precision-recall area shows.

    =========  ============  ============  =======
    kind       positives     negatives     ROC AUC
    =========  ============  ============  =======
    random     Normal(0, 1)  Normal(0, 1)  0.5
    poor_er    Beta(4, 1)    Beta(1, 1)    0.8
    good_er    Beta(1, 1)    Beta(1, 4)    0.8
    excel      Normal(3, 1)  Normal(0, 1)  0.983
    perf       1             0             1
    =========  ============  ============  =======

    Parameters
    ----------
    n_repeat
        The number of test sets.
    n_positive, n_negative
        The rows of each class in each test set.
    kinds
        One kind, several, or "all". A kind given twice makes two independent models, such as
        `random` and `random_2`.
    seed
        Makes the scores reproducible. They are not the ones that R draws from the same seed.

    Returns
    -------
    polars.DataFrame
        `dataset` (counted from 1), `label` (in each test set the 1s, then the 0s), and a column of
        scores for each model.

    Examples
    --------
    >>> import rocwise as rw
    >>> sim = rw.create_sim_samples(2, 10, 40, ["poor_er", "good_er"], seed=1)
    >>> sim.columns, sim.height
    (['dataset', 'label', 'poor_er', 'good_er'], 100)
    """
    import polars as pl

    n_repeat = check_integer("n_repeat", n_repeat, 1, _MAX_ROWS)
    n_positive = check_integer("n_positive", n_positive, 1, _MAX_ROWS)
    n_negative = check_integer("n_negative", n_negative, 1, _MAX_ROWS)
    rows = n_repeat * (n_positive + n_negative)
    if rows > _MAX_ROWS:
        raise InputError(
            f"`n_repeat`, `n_positive` and `n_negative` make {rows:,} rows. "
            f"Ask for at most {_MAX_ROWS:,}."
        )
    models = _named_models(kinds)
    rng = np.random.default_rng(check_seed(seed) % 2**64)

    columns: dict[str, NDArray[np.generic]] = {
        "dataset": np.repeat(np.arange(1, n_repeat + 1), n_positive + n_negative),
        "label": np.tile(np.repeat([1, 0], [n_positive, n_negative]), n_repeat),
    }
    for name, kind in models.items():
        classes = zip(_DISTRIBUTIONS[kind], (n_positive, n_negative), strict=True)
        scores = [draw(rng, n_repeat * size).reshape(n_repeat, size) for draw, size in classes]
        columns[name] = np.hstack(scores).ravel()
    return pl.DataFrame(columns)


def _named_models(kinds: str | Iterable[str]) -> dict[str, str]:
    """The kind of each model, by the name of its column."""
    if isinstance(kinds, str):
        check_choice("kinds", kinds, Literal[Kind, "all"])
        kinds = get_args(Kind) if kinds == "all" else [kinds]
    if not isinstance(kinds, Iterable):
        raise InputTypeError(f"`kinds` is {kinds!r}. Pass the name of a kind, or a list of them.")
    models = {}
    seen: Counter[str] = Counter()
    for kind in kinds:
        check_choice("kinds", kind, Kind)
        seen[kind] += 1
        models[kind if seen[kind] == 1 else f"{kind}_{seen[kind]}"] = kind
    if not models:
        raise InputError(f"`kinds` is empty. Choose from {listing(get_args(Kind))}.")
    return models
