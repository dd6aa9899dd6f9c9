"""From a study and its metrics to their `Estimates`."""

from collections.abc import Hashable, Sequence

import numpy as np

from rocwise._arrays import Floats, quietly
from rocwise._inference.combining import over_folds
from rocwise._inference.estimates import Estimates
from rocwise._inference.metric import Metric
from rocwise._inference.resamples import Resamples, Resampling, bootstrap
from rocwise._inference.source import FromRows
from rocwise._messages import InputError, arg
from rocwise._study.sizes import BOTH_CLASSES
from rocwise._study.study import Study


@quietly
def estimate(
    study: Study,
    metrics: Sequence[Metric],
    resampled: Sequence[Metric],
    resampling: Resampling,
    resamples: Resamples | None = None,
) -> list[Estimates]:
    """Those of the metrics that are `resampled` take their standard errors from the bootstrap.

    Each fold is measured alone, because scores from different fits should not be pooled.
    """
    cells, replicates, found = study.by_fold or study, {}, []
    if resampled:
        resamples = resamples or bootstrap(study, resampling)
        if cells is not study and cells.origin:
            resamples = resamples.of_rows(cells.origin.rows)
        replicates = _replicates(cells, resampled, resamples)
    local = resampling._replace(client=None)  # Estimates outlive a cluster.
    for metric in metrics:
        values, source = metric.values(cells), FromRows(cells, metric, local)
        if cells.sizes.fewest < 1:
            values = np.where(cells.sizes.holds(1, metric.needs), values, np.nan)
        obstacles = cells.sizes.shortfalls(metric.needs)
        own = Estimates(metric, cells.sizes, values, obstacles, source, replicates.get(metric))
        found.append(own if cells is study else over_folds(study, own))
    return found


def _replicates(
    study: Study, metrics: Sequence[Metric], resamples: Resamples
) -> dict[Metric, Floats]:
    if not len(study):  # Two models may have no row in common.
        shape = len(study.counts), len(study.scores), resamples.resampling.boot_n
        return {metric: np.full(shape, np.nan) for metric in metrics}
    families: dict[Hashable, list[Metric]] = {}
    for own in metrics:  # One pass serves all areas, and one all means.
        shared = own.kind.is_area or own.kind.of_means
        families.setdefault((own.kind.is_area, own.rechosen) if shared else own, []).append(own)
    return {
        metric: values
        for own in families.values()
        for metric, values in zip(own, own[0].replicates(own, study, resamples), strict=True)
    }


def require_interval(study: Study, where: str = "") -> None:
    """Of a whole study. Some of several outcomes may do without."""
    for part in study.apart if study.gaps is not None else ():
        if reason := part.sizes.shortfalls(BOTH_CLASSES).item():
            refuse_shortfall(f"among the rows that {part.names[0]!r} has, {reason}")
    if reason := study.sizes.shortfalls(BOTH_CLASSES).item():
        refuse_shortfall(reason + where)
    if study.folds and (folds := study.by_fold):
        single = folds.sizes.clustered and folds.sizes.n_units.max() == 1
        hint = f" If each fold is one cluster, give only {arg.fold}." if single else ""
        reasons = folds.sizes.shortfalls(BOTH_CLASSES)[:, 0]
        for fold in np.flatnonzero(reasons.astype(bool) & folds.counts.any(axis=1)):
            refuse_shortfall(f"{reasons[fold]} in fold {study.folds.levels[fold]!r}{where}", hint)


def refuse_shortfall(reason: str | None, hint: str = "") -> None:
    if reason:
        raise InputError(
            f"There can be no interval or test: {reason}. Each class needs at least 2 rows, in at "
            f"least 2 clusters if there are clusters.{hint}"
        )
