"""Estimates from others: means over folds or outcomes, and scores with their own rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np

from rocwise._arrays import Array, Bools, Floats, quietly
from rocwise._inference.estimates import Combined, Estimates
from rocwise._inference.runs import runs_of
from rocwise._messages import listing
from rocwise._study.sizes import BOTH_CLASSES
from rocwise._study.study import Study


@dataclass(frozen=True, eq=False)
class OverCells:
    """The plain mean of each segment's folds or outcomes."""

    over: str
    study: Study
    terms: Estimates
    #: Those that each mean is over: (segments, cells).
    counted: Bools

    def by_cell(self, of_terms: Array) -> tuple[Array, Bools]:
        """From (terms, ...) to (segments, cells, ...), with a mask of those that count."""
        mask = self.counted.reshape(*self.counted.shape, *[1] * (of_terms.ndim - 1))
        return of_terms.reshape(*self.counted.shape, *of_terms.shape[1:]), mask

    def average(self, of_terms: Floats) -> Floats:
        values, mask = self.by_cell(of_terms)
        return values.sum(axis=1, where=mask) / mask.sum(axis=1)

    def influence(self) -> Floats:
        cells, influence = self.terms.source.study, self.terms.source.influence
        of_mean, counted = np.empty_like(influence), cells.segments.spread(self.counted.ravel())
        of_mean[:, cells.origin.rows] = np.where(counted, influence, 0.0)
        self.study.segments.update(of_mean, np.divide, self.counted.sum(axis=1))
        return of_mean

    def estimates(
        self, levels: list[Any], obstacles: Array, replicates: Floats | None
    ) -> Estimates:
        """A model's first cell that has no interval leaves its mean without one."""
        terms, values = self.terms, self.average(self.terms.values)
        obstacles = np.broadcast_to(obstacles, values.shape).copy()
        of_cells, mask = self.by_cell(np.broadcast_to(terms.obstacles, terms.values.shape))
        for segment, cell, model in np.argwhere(of_cells.astype(bool) & mask):
            own = f"{of_cells[segment, cell, model]} in {self.over[:-1]} {levels[cell]!r}"
            obstacles[segment, model] = obstacles[segment, model] or own
        source = replace(terms.source, study=self.study, parts=self)
        obstacles[np.isinf(values)] = f"infinite in one of the {self.over}"
        return Estimates(terms.metric, self.study.sizes, values, obstacles, source, replicates)


def over_folds(study: Study, terms: Estimates) -> Estimates:
    """`terms` are the estimates of `study.by_fold`. Their mean gets a single one's limits."""
    assert study.folds is not None
    filled = terms.sizes.n_units.reshape(len(study.counts), -1) > 0
    mean, replicates = OverCells("folds", study, terms, filled), terms.replicates
    if replicates is not None:  # A fold that lost a class sits the resample out.
        by_fold = mean.by_cell(replicates)[0]
        replicates = np.nansum(by_fold, axis=1) / np.count_nonzero(~np.isnan(by_fold), axis=1)
    shortfalls = study.sizes.shortfalls(terms.metric.needs)
    found = mean.estimates(study.folds.levels, shortfalls, replicates)
    return replace(found, n_folds=len(study.folds.levels))


@quietly
def over_outcomes(study: Study, terms: Estimates) -> Estimates:
    """The macro average of the estimates of `study.by_outcome`, but for those that lack a class."""
    assert study.outcomes is not None
    lacking = ~terms.sizes.holds(1, BOTH_CLASSES)[:, 0] & np.isnan(terms.values).all(axis=1)
    counted = ~lacking.reshape(len(study.counts), -1)
    counted |= ~counted.any(axis=1, keepdims=True)
    mean, replicates = OverCells("outcomes", study, terms, counted), terms.replicates
    if replicates is not None:  # An outcome that lost a class stays at its estimate.
        kept = np.where(np.isnan(replicates), terms.values[..., None], replicates)
        replicates = mean.average(kept)
    found = mean.estimates(study.outcomes.levels, np.array(None), replicates)
    # Satterthwaite's, so that a rare outcome which carries the variance counts as rare.
    variances, count = terms.std_errors**2, counted.sum(axis=1, keepdims=True)
    df = count * mean.average(variances) ** 2 / mean.average(variances**2 / terms.class_df)
    left_out = (np.array(study.outcomes.levels, object)[~own] for own in counted)
    remarks = [[f"without {listing(x)}, for lack of a class" if x.size else None] for x in left_out]
    combined = Combined(
        found.std_errors,
        study.sizes.df + (np.inf if study.only_linked else 0),
        np.fmin(df, study.sizes.df),
        terms.counts.reshape(2, *counted.shape, -1).sum(axis=2),
        mean.average(terms.baseline),
        np.array(remarks, object),
    )
    return replace(found, n_folds=terms.n_folds, combined=combined, mean=mean)


@dataclass(frozen=True, eq=False)
class _Apart:
    study: Study
    parts: Sequence[Estimates]

    def influence(self) -> Floats:
        influence = np.zeros((len(self.parts), len(self.study)))
        for own, part in zip(influence, self.parts, strict=True):
            own[part.source.study.rows_in(self.study)] = part.source.influence[0]
        return influence


def side_by_side(study: Study, parts: Sequence[Estimates]) -> Estimates:
    """Each part is of one score. `study` holds all their rows, in the same segments."""

    def each(name: str) -> Array:
        return np.concatenate(list(map(attrgetter(name), parts)), axis=-1)

    first, names = parts[0], ("std_errors", "df", "class_df", "counts", "baseline", "notes")
    return replace(
        first,
        sizes=study.sizes,
        values=each("values"),
        obstacles=each("obstacles"),
        source=replace(first.source, study=study, parts=_Apart(study, parts)),
        replicates=None if first.replicates is None else np.hstack([p.replicates for p in parts]),  # type: ignore[misc]
        combined=Combined(*map(each, names)),
        apart=parts,
    )


def withheld(found: Estimates, segments: Bools, reason: str, *, values: bool) -> Estimates:
    """Without intervals in some segments and, if `values`, without estimates too."""
    out, mean = segments[:, None], found.mean
    if runs_of(found):  # They are shown one by one as well.
        mean = replace(mean, terms=withheld(mean.terms, segments, reason, values=values))
    kept = np.where(out & values, np.nan, found.values)
    return replace(found, values=kept, obstacles=np.where(out, reason, found.obstacles), mean=mean)
