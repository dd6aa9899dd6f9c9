"""Checks a Dask data frame as `check_study` checks columns, from a summary of each partition."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import delayed

from rocwise._arrays import quietly
from rocwise._dask.request import Name, Request
from rocwise._dask.running import Runner
from rocwise._dask.scales import Glimpse, Scale, choose_scale, glimpse
from rocwise._messages import BadInputError, InputError, arg
from rocwise._study import rows as checks
from rocwise._study.cohort import REASONS, Cohort, Dropped, most_first
from rocwise._study.columns import Column, to_column
from rocwise._study.complements import Pairs, find_pairs, merge_pairs, refuse_complements
from rocwise._study.labels import Classes, loosely, merge_spellings
from rocwise._study.rows import Fault
from rocwise._study.sizes import Census, RowWeights, Sizes
from rocwise._study.study import Study

#: The distinct labels come to the client, so there must be a limit.
MAX_LABELS = 100_000
#: Scores drawn for each slice. Its size then varies by about 6%.
_DRAWN = 256


class Scanned(NamedTuple):
    #: These two are without clusters, which take a shuffle to count.
    cohort: Cohort
    sizes: Sizes
    classes: Classes
    scales: list[Scale]
    #: For each model and partition.
    glimpses: Sequence[Sequence[Glimpse]]
    #: The greatest weight. None where all are equal.
    heaviest: float | None
    #: The partitions, as delayed pandas frames, and how many rows of each are used.
    partitions: list[Any]
    rows_used: list[int]


class _Labels(NamedTuple):
    kind: str
    #: With every category, used or not, so that their order is known.
    counts: dict[Any, int]


class _Summary(NamedTuple):
    n_rows: int
    faults: list[Fault]
    n_negative: int
    n_positive: int
    dropped: tuple[Dropped, ...]
    n_filled: int
    #: The least and the greatest, of the rows used.
    weights: list[float]
    #: With weights as shares of the greatest.
    sizes: Sizes
    glimpses: list[Glimpse]
    pairs: Pairs


def scan(frame: Any, request: Request, block_rows: int, runner: Runner) -> Scanned:
    reading, names = request.reading, list(request.scores)
    lower = reading.reversed_among(names)
    labels = frame[[request.labels]].to_delayed()
    classes = reading.classes(
        _merge_labels(_each(runner, "Reading labels", _count_labels, labels, request.labels))
    )
    partitions = frame[request.columns].to_delayed()
    parts: list[_Summary] = _each(
        runner, "Checking rows", _summarise, partitions, request, classes, _DRAWN / block_rows
    )
    refuse_complements(merge_pairs([part.pairs for part in parts]), lower)
    checks.refuse_faults(_merge_faults(parts))
    n_negative, n_positive = sum(p.n_negative for p in parts), sum(p.n_positive for p in parts)
    dropped = tuple(_merge_dropped(parts))
    checks.check_both_classes(classes, n_positive, n_negative, dropped)
    weights = [weight for part in parts for weight in part.weights]
    by_model = list(zip(*(part.glimpses for part in parts), strict=True))
    cohort = Cohort(
        classes.positive,
        classes.negatives,
        n_positive,
        n_negative,
        dropped,
        weighted="weights" in request.design,
        lower_is_positive=lower,
        label_name="" if request.labels == "labels" else str(request.labels),
        filled=checks.filled_sentence(sum(part.n_filled for part in parts), reading.missing),
    )
    heaviest = (
        max(weights) if weights and checks.weights_differ(min(weights), max(weights)) else None
    )
    return Scanned(
        cohort,
        _sizes(parts, heaviest),
        classes,
        [
            choose_scale(name, [seen.ends for seen in model], name in lower, reading.missing)
            for name, model in zip(names, by_model, strict=True)
        ],
        by_model,
        heaviest,
        partitions,
        [part.n_negative + part.n_positive for part in parts],
    )


def _each(
    runner: Runner, label: str, work: Callable[..., Any], partitions: list[Any], *given: Any
) -> list[Any]:
    # Dask would look for tasks inside the arguments, but not inside a `partial`.
    task = delayed(partial(_inspect, work, given), pure=False)
    outcomes = runner.compute(label, [task(partition) for partition in partitions])
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome
    return outcomes


def _inspect(work: Callable[..., Any], given: Sequence[Any], partition: Any) -> Any:
    """Return bad input's error, so that the first partition's is raised and workers log none."""
    try:
        return work(partition, *given)
    except BadInputError as error:
        return error


def _count_labels(partition: Any, name: Name) -> _Labels:
    column = to_column(f"{arg.labels}", partition[name])
    used = column.coded()
    levels = used.levels or []
    _check_few(len(levels))
    counts = dict.fromkeys(column.levels or [], 0) if len(column.levels or []) <= MAX_LABELS else {}
    counts.update(zip(levels, np.bincount(used.present()).tolist(), strict=True))
    return _Labels(column.kind, counts)


def _check_few(n_labels: int) -> None:
    if n_labels > MAX_LABELS:
        raise InputError(
            f"{arg.labels} has more than {MAX_LABELS:,} different values. (Are the scores in the "
            "labels' place?) Pass a column that holds the two classes."
        )


def _merge_labels(parts: Sequence[_Labels]) -> list[Any]:
    """The distinct labels, spelt and ordered as they would be in one column."""
    counts: Counter[Any] = Counter()
    for part in parts:
        counts.update(part.counts)
    counts = +counts
    _check_few(len(counts))
    if all(part.kind == "number" for part in parts):
        return sorted(counts)
    places = {folded: place for place, folded in enumerate(dict.fromkeys(map(loosely, counts)))}
    # Of spellings that each occur once, `merge_spellings` keeps the first.
    commonest = [label for label, _ in counts.most_common()]
    merged = merge_spellings(Column(np.arange(len(counts)), None, commonest, "text"))
    return sorted(merged.levels or [], key=lambda label: places[loosely(label)])


@quietly
def _summarise(partition: Any, request: Request, classes: Classes, share: float) -> _Summary:
    columns, missing = request.read(partition), request.reading.missing
    for name, column in columns.models.items():
        checks.check_rankable(name, column)
    faults = checks.find_faults(*columns, missing)
    rows, n_negative, dropped = checks.select_rows(classes.of(columns.labels), *columns, missing)
    faults += checks.find_missing_ids(columns.design, rows)
    weights, shares = [], None
    if "weights" in columns.design and rows.size:
        used = columns.design["weights"].values.take(rows)
        weights = [float(used.min()), float(used.max())]
        shares = used.astype(np.float64) / weights[1]
    # With a fixed seed, every run has the same slices, and so the same rounding.
    n_drawn = int(np.ceil(rows.size * min(1.0, share)))
    drawn = np.random.default_rng(0).choice(rows, n_drawn)
    return _Summary(
        len(partition),
        faults,
        n_negative,
        rows.size - n_negative,
        dropped,
        checks.count_filled(columns.models.values(), rows),
        weights,
        Study(np.array([[n_negative, rows.size - n_negative]]), (), shares).sizes,
        [
            glimpse(name, partition[request.scores[name]], column, rows, drawn)
            for name, column in columns.models.items()
        ],
        find_pairs(columns.models),
    )


def _sizes(parts: Sequence[_Summary], heaviest: float | None) -> Sizes:
    rows = np.sum([part.sizes.classes.rows for part in parts], axis=0)
    weight, squares, row_weights = rows, rows, None
    if heaviest:
        each = ((part.sizes.row_weights, part.weights) for part in parts)
        rescaled = (own * (ends[1] / heaviest) for own, ends in each if own)
        row_weights = reduce(RowWeights.__add__, rescaled)
        weight, squares, _ = row_weights.powers
    return Sizes(
        Census(rows, weight, rows, squares), rows.sum(1, keepdims=True), False, row_weights
    )


def _merge_faults(parts: Sequence[_Summary]) -> Iterator[Fault]:
    starts = np.cumsum([0, *(part.n_rows for part in parts[:-1])]).tolist()
    for alike in zip(*(part.faults for part in parts), strict=True):
        firsts = [start + f.first for start, f in zip(starts, alike, strict=True) if f.n_rows]
        yield alike[0]._replace(n_rows=sum(f.n_rows for f in alike), first=min(firsts, default=0))


def _merge_dropped(parts: Sequence[_Summary]) -> Iterator[Dropped]:
    for reason in REASONS:
        if alike := [rows for part in parts for rows in part.dropped if rows.reason == reason]:
            columns: Counter[str] = Counter()
            for rows in alike:
                columns.update(rows.columns)
            yield Dropped(
                reason,
                sum(rows.n_positive for rows in alike),
                sum(rows.n_negative for rows in alike),
                sum(rows.n_other for rows in alike),
                most_first(columns),
            )
