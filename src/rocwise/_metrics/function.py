"""The user's own function as a metric."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from rocwise._arrays import Array, Floats, Indices
from rocwise._inference.metric import Kind, Metric, row_factors
from rocwise._inference.resamples import Resamples
from rocwise._lazy import lazy
from rocwise._messages import InputError, InputTypeError, arg, listing
from rocwise._options import check_choice
from rocwise._study.study import Study

Better = Literal["higher", "lower"]
#: A function's arguments, with a value for each row. The labels and the scores go by position.
Rows = dict[str | int, Array]
_LABELS, _SCORES = 0, 1

_USE_COLUMNS = "`rocwise.metric(function, columns=...)`"


def metric(
    function: Callable[..., Any],
    *,
    better: Better | None = None,
    name: str | None = None,
    columns: Mapping[str, Any] | None = None,
) -> "Function":
    """Make a metric of a function, to pass in `metrics`.

    A bare function can be passed there too. This adds what a `margin` needs: which way is better.

    Parameters
    ----------
    function
        Called as in scikit-learn: ``function(labels, scores, sample_weight=weights)``, with labels
        of 0 and 1, on the data and on each resample. It returns one number, which must not depend
        on the order of the rows. Without weights, it need not take `sample_weight`.
    better
        "higher" or "lower".
    name
        In the tables. By default, the function's own.
    columns
        From further keywords of the function to vectors, or to names of columns in `data`. They
        are resampled with the rows, as nothing that the function reads from outside can be.

    Examples
    --------
    >>> import rocwise as rw
    >>> def caught(labels, scores, amount):
    ...     return amount[(labels == 1) & (scores > 0.5)].sum() / amount[labels == 1].sum()
    >>> data = {"y": [0, 0, 1, 1] * 9, "risk": [0.1, 0.6, 0.4, 0.8] * 9, "eur": [5, 5, 10, 30] * 9}
    >>> share = rw.metric(caught, better="higher", columns={"amount": "eur"})
    >>> rw.compare("y", "risk", data=data, metrics=share).estimates["metric", "estimate"].row(0)
    ('caught', 0.75)
    """
    if not callable(function):
        raise InputTypeError(f"`function` is of type {type(function).__name__}. Pass a function.")
    if better is not None:
        check_choice("better", better, Better)
    own = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    name, columns = str(name or "").strip() or own, {} if columns is None else columns
    if not isinstance(columns, Mapping):
        raise InputTypeError(
            f"`columns` is of type {type(columns).__name__}. Pass a dict from the function's "
            "keywords to columns, such as {'amount': 'amount'}."
        )
    if bad := [key for key in columns if not isinstance(key, str) or key == "sample_weight"]:
        raise InputError(
            f"`columns` has the key {bad[0]!r}. Use the function's other keywords, and pass "
            f"sampling weights as {arg.weights}."
        )
    return Function(function=function, name=name, better=better, given=dict(columns))


@dataclass(frozen=True, eq=False, kw_only=True)
class Function(Metric):
    """It is given rows, repeated as they were drawn, so it cannot miss a resample's weights."""

    function: Callable[..., Any]
    name: str
    better: Better | None
    #: The further columns, by keyword.
    given: dict[str, Any] = field(repr=False)
    prevalence: float | None = None
    bounds = -np.inf, np.inf
    kind = Kind.FUNCTION

    def __post_init__(self) -> None:
        vars(self).update(
            title=self.name,
            definition=f"the function {self.name}",
            uses_prevalence=self.prevalence is not None,
        )

    @property
    def columns(self) -> dict[str, Any]:
        """What to read with the rows, by what messages call it."""
        return {self._role(keyword): column for keyword, column in self.given.items()}

    def _role(self, keyword: str) -> str:
        return f"columns[{keyword!r}] of {self.name}"

    @lazy
    def _takes_weights(self) -> bool:
        try:
            inspect.signature(self.function).bind_partial(sample_weight=None)
        except (TypeError, ValueError):
            return False
        return True

    def values(self, study: Study) -> Floats:
        if (study.weights is not None or self.prevalence) and not self._takes_weights:
            raise InputError(
                f"The function {self.name!r} takes no `sample_weight`, so it cannot go with "
                f"{arg.prevalence if self.prevalence else arg.weights}. Give it that argument."
            )
        if lower := [score.name for score in study.scores if score.lower_is_positive]:
            raise InputError(
                f"The function {self.name!r} gets the scores as they are, so it cannot go with "
                f"{arg.lower_is_positive}. Reverse {lower[0]!r} yourself."
            )
        return study.remember(self, lambda: self._for_each(study, self._in_any_order))

    def _rows(self, study: Study) -> Rows:
        """All but the scores, as they were given."""
        given, places = study.root.given, study.roots
        assert given is not None
        rows: Rows = {_LABELS: study.labels.astype(np.int64)}
        rows |= {key: given.columns[self._role(key)].take(places) for key in self.given}
        if self._takes_weights:
            rows["sample_weight"] = given.weights.take(places)
        return rows

    def _restated(self, rows: Rows, study: Study, counts: Floats | float = 1.0) -> Rows:
        if self.prevalence is None:
            return rows
        return rows | {
            "sample_weight": rows["sample_weight"] * row_factors(study, self.prevalence, counts)
        }

    def _for_each(self, study: Study, work: Callable[[Study, Rows, int, Indices], float]) -> Floats:
        """For each segment that has both classes, with its shuffled rows, and each model."""
        found, rows = np.full((len(study.counts), len(study.scores)), np.nan), self._rows(study)
        rows, orders = self._restated(rows, study), _shuffled(study)
        for model, score in enumerate(study.scores):
            own = rows | {_SCORES: score.on_axis(score.values)}
            for segment in np.flatnonzero(study.counts.all(axis=1)).tolist():
                found[segment, model] = work(study, own, segment, orders[segment])
        return found

    def _in_any_order(self, study: Study, rows: Rows, segment: int, shuffled: Indices) -> float:
        """The value of the rows as they were given or, if ties make a difference, shuffled.

        A function that reads a column from outside would pair it with the wrong rows in every
        resample. It shows itself by a value that changes with the order of untied rows.
        """
        assert study.root.given is not None
        as_given = shuffled.take(study.root.given.places.take(study.roots[shuffled]).argsort())
        value, other = self._call(rows, as_given), self._call(rows, shuffled)
        if _agree(value, other):
            return value
        if all(
            _agree(self._call(own, as_given), self._call(own, shuffled))
            for own in _without_ties(rows, shuffled)
        ):
            return other
        raise InputError(
            f"The function {self.name!r} gives {value:.6g}, but {other:.6g} when the rows are "
            "shuffled, so it cannot be resampled. If it reads a column from outside, pass that "
            f"with {_USE_COLUMNS}. If it draws random numbers, make it do without."
        )

    def _of_counts(self, study: Study, counts: Floats) -> Floats:
        values = np.full((len(study.counts), len(study.scores), len(counts)), np.nan)
        rows, orders = self._rows(study), _shuffled(study)
        scores = [score.on_axis(score.values) for score in study.scores]
        for resample, drawn in enumerate(counts):
            restated = self._restated(rows, study, drawn)
            for segment, order in enumerate(orders):
                labels = study.labels.take(places := order.repeat(drawn[order].astype(np.intp)))
                if labels.any() and not labels.all():
                    values[segment, :, resample] = [
                        self._call(restated | {_SCORES: own}, places) for own in scores
                    ]
        return values

    def _call(self, rows: Rows, places: Indices) -> float:
        taken: dict[Any, Array] = {key: column.take(places) for key, column in rows.items()}
        try:
            value = self.function(taken.pop(_LABELS), taken.pop(_SCORES), **taken)
        except Exception as error:
            raise InputError(
                f"The function {self.name!r} raised {type(error).__name__}: {error}. It is called "
                "as function(labels, scores, sample_weight=), on the data and on each resample. "
                f"Pass any other column with {_USE_COLUMNS}."
            ) from error
        if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf":
            raise InputError(
                f"The function {self.name!r} returned a {type(value).__name__}. Have it return "
                "one number."
            )
        return float(value)

    def influence(self, study: Study, model: int, out: Floats) -> None:
        raise NotImplementedError

    def replicates(self, family: Sequence[Self], study: Study, resamples: Resamples) -> Floats:
        self.values(study)  # Its faults show on the data first.
        # The function may not be safe in threads.
        alone = replace(resamples, resampling=resamples.resampling._replace(threads=1))
        return alone.reweighted(study, partial(self._of_counts, study))[None]

    def unit_costs(self, study: Study) -> Floats:
        """The most that the value changes if one unit fails outright."""
        return self._for_each(study, self._cost_of_failing)

    def _cost_of_failing(self, study: Study, rows: Rows, segment: int, shuffled: Indices) -> float:
        """By trial: a class's best-ranked row, or every tenth, gets the worst score there is."""
        scores, value, costs = rows[_SCORES], self._call(rows, shuffled), []
        for label, sign in enumerate((-1, 1)):
            own = shuffled[rows[_LABELS][shuffled] == label]
            for failing in own[[(sign * scores[own]).argmax()]], own[::10]:
                failed = scores.copy()
                failed[failing] = sign * (sign * scores[shuffled]).min()
                weight = failing.size if study.weights is None else study.weights[failing].sum()
                change = abs(self._call(rows | {_SCORES: failed}, shuffled) - value)
                costs.append(change * study.sizes.heavy[segment, label] / weight)
        return float(np.max(costs))

    def cautions(self, values: Floats, names: Sequence[str]) -> list[str]:
        failed = [name for name, x in zip(names, values, strict=True) if not np.isfinite(x)]
        text = f"The function {self.name!r} gave no finite number for {listing(failed)}. Check it."
        return [text] if failed else []


def _shuffled(study: Study) -> list[Indices]:
    """Each segment's rows. In their own order, one class would be favoured in every tie."""
    shuffle = np.random.default_rng(0).permutation
    return [run.start + shuffle(run.stop - run.start) for run in study.segments.slices]


def _without_ties(rows: Rows, used: Indices) -> Iterator[Rows]:
    """Two ways to make the order of tied rows immaterial: part their scores, or make them alike."""
    used = used.take(rows[_SCORES][used].argsort(kind="stable"))
    ordered, parted = rows[_SCORES][used], rows[_SCORES].copy()
    first, last = ordered.searchsorted(ordered), ordered.searchsorted(ordered, "right")
    alone = 0.25 if ordered[0] == 0.5 else 0.5  # Where a constant goes, still a probability.
    ends = np.append(np.nan_to_num(ordered, posinf=1e300, neginf=-1e300), alone)
    # Each tie spreads a little way down to the score before it, or the first one up to the next.
    gaps = np.where(first, ends[first - 1], ends[last]) - ends[first]
    parted[used] = ends[:-1] + gaps * (np.arange(used.size) - first) / (last - first) / 3
    yield rows | {_SCORES: parted}
    places = np.arange(parted.size)
    places[used] = used[first]
    yield {key: column.take(places) for key, column in rows.items()}


def _agree(a: float, b: float) -> bool:
    """As closely as sums in single precision do."""
    return bool(np.isclose(a, b, rtol=1e-5, atol=1e-9, equal_nan=True))
