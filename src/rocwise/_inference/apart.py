"""Scores that were each measured on their own rows, side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Limits
from rocwise._inference.estimates import Estimates
from rocwise._inference.estimation import FromRows
from rocwise._inference.hypotheses import Verdict, no_verdict
from rocwise._inference.resamples import Resampling
from rocwise._lazy import lazy
from rocwise._options import Interval
from rocwise._study.study import Study


def beside(study: Study, parts: Sequence[Estimates], stratified: bool) -> "Beside":
    """`study` holds all the parts' rows, in the same segments."""
    first = parts[0]
    return Beside(
        first.metric,
        study.sizes,
        np.hstack([part.values for part in parts]),
        [None] * len(study.counts),
        _FromParts(study, first.metric, stratified, parts),
        None if first.replicates is None else np.hstack([part.replicates for part in parts]),  # type: ignore[misc]
        first.n_folds,
        parts=parts,
    )


@dataclass(frozen=True, eq=False)
class _FromParts(FromRows):
    parts: Sequence[Estimates]

    @property
    def influence(self) -> Floats:
        influence = np.zeros((len(self.parts), len(self.study)))
        for own, part in zip(influence, self.parts, strict=True):
            own[part.source.study.rows_in(self.study)] = part.source.influence[0]
        return influence


@dataclass(frozen=True, eq=False, kw_only=True)
class Beside(Estimates):
    parts: Sequence[Estimates]

    def _each(self, pick: Callable[[Estimates], Any]) -> Array:
        return np.hstack([np.broadcast_to(pick(part), part.values.shape) for part in self.parts])

    @lazy
    def usable(self) -> Bools:
        return self._each(lambda part: part.usable) & np.equal(super().notes, np.array(None))

    @lazy
    def std_errors(self) -> Floats:
        return self.masked(self._each(lambda part: part.std_errors))

    @lazy
    def class_df(self) -> Floats:
        return self._each(lambda part: part.class_df)

    @property
    def counts(self) -> Floats:
        return np.concatenate([part.counts for part in self.parts], axis=-1)

    @property
    def fraction(self) -> tuple[Floats, Floats] | None:
        fractions = [part.fraction for part in self.parts]
        if any(own is None for own in fractions):
            return None
        hits, totals = np.concatenate(fractions, axis=-1)  # type: ignore[arg-type]
        return hits, totals

    @property
    def unit_costs(self) -> Floats:
        return self._each(lambda part: part.unit_costs)

    @property
    def notes(self) -> Array:
        return np.where(super().notes, super().notes, self._each(lambda part: part.notes))

    @property
    def df(self) -> Floats:
        return self._each(lambda part: part.df)

    @property
    def baseline(self) -> Floats:
        return self._each(lambda part: part.baseline)

    @property
    def interval(self) -> Array:
        return self._each(lambda part: np.array(part.interval, object))

    def limits(self, interval: Interval, conf_level: float) -> Limits:
        lower, upper = np.concatenate(
            [part.limits(interval, conf_level) for part in self.parts], -1
        )
        return self._masked((lower, upper))

    def cautions(self, names: Sequence[str], interval: Interval) -> list[str]:
        each = zip(self.parts, names, strict=True)
        return list(
            dict.fromkeys(text for part, name in each for text in part.cautions([name], interval))
        )

    def against_chance(self, resampling: Resampling) -> list[Verdict]:
        if reason := self.shortfalls[0]:
            return [no_verdict(reason)] * len(self.parts)
        return [verdict for part in self.parts for verdict in part.against_chance(resampling)]
