"""What the columns of the design make of the rows, and what looks amiss in them."""

from collections.abc import Container

import numpy as np

from rocwise._arrays import Array, Indices
from rocwise._messages import arg, listing
from rocwise._study.cohort import Cohort, Emptied
from rocwise._study.columns import Column
from rocwise._study.identifiers import make_grouping, number_clusters
from rocwise._study.labels import spelt_alike
from rocwise._study.rows import called
from rocwise._study.stacking import number_together
from rocwise._study.study import Study

_TABLE_ROWS = 10_000


def choose_clusters(design: dict[str, Column], rows: Indices) -> tuple[Indices | None, bool]:
    """Each row's cluster, if any; and whether clusters only link each case's outcomes."""
    if "cluster" in design:
        return number_clusters(design["cluster"], rows), False
    if "id" not in design or not {"fold", "outcome"} & design.keys():
        return None, False
    cases = cells = number_clusters(design["id"], rows)
    if "outcome" in design:
        cells = number_together(cases, number_clusters(design["outcome"], rows))
    in_several_folds = cells.max() + 1 < rows.size
    return (
        (cases, not in_several_folds) if in_several_folds or "outcome" in design else (None, False)
    )


def cases_in_folds(study: Study, roles: Container[str]) -> str:
    """How many cases the limits rest on, since repeats of the folds can pass for more cases."""
    if study.folds is None or "cluster" in roles:
        return ""
    count = int(study.units.ends[0])
    if "id" in roles:
        return f"The folds hold {count:,} different cases."
    return (
        f"The folds are taken to hold {count:,} different cases. If a case stands in several, the "
        f"limits are too narrow: say which rows are of one case, with {arg.cluster}."
    )


def emptied_slices(design: dict[str, Column], status: Array, used: Indices) -> tuple[Emptied, ...]:
    """`status` is 0 for a negative, 1 for a positive. A weight of 0 drops a row on purpose."""
    wanted = status < 2
    if "weights" in design:
        wanted &= design["weights"].values > 0
    rows, found = np.flatnonzero(wanted), []
    for role in (own for own in ("by", "outcome") if own in design):
        codes, levels = make_grouping(role, design[role], rows, most=rows.size)
        cells = 4 * codes + 2 * status.take(rows) + np.isin(rows, used)
        counts = np.bincount(cells[codes >= 0], minlength=4 * len(levels)).reshape(-1, 2, 2)
        lost = (counts[..., 0] * (counts[..., 1] < 2)).sum(axis=1)
        for place in np.flatnonzero(lost):
            group, outcome = (levels[place], None) if role == "by" else (None, levels[place])
            found.append(Emptied(group, outcome, int(lost[place]), counts[place, :, 1]))
    return tuple(found)


def design_warnings(study: Study, cohort: Cohort, design: dict[str, Column]) -> list[str]:
    warnings = []
    if cohort.n_ungrouped:
        warnings.append(
            f"{called('by', design['by'])} is missing in {cohort.n_ungrouped:,} of the rows. They "
            "count in the overall results, and in no subgroup."
        )
    if study.groups and (alike := spelt_alike(study.groups.levels)):
        warnings.append(
            f"The subgroups {listing(alike)} differ only in letter case or spaces, and are kept "
            "apart. If they are one, spell them alike."
        )
    if (
        "weights" in design
        and "counts" not in design
        and _is_frequency_table(study, design["weights"])
    ):
        warnings.append(
            f"{arg.weights} are whole numbers, and no two rows are alike, as in a table of "
            f"frequencies. If each row stands for so many cases, use {arg.counts}: sampling "
            f"weights leave only {len(study):,} observations, and limits that are far too wide."
        )
    return warnings


def _is_frequency_table(study: Study, weights: Column) -> bool:
    """In one, a class has each combination of scores once, and over a third are in both classes."""
    if (
        len(study) > _TABLE_ROWS
        or study.clusters is not None
        or (weights.values % 1).any()
        or weights.values.max() < 2
    ):
        return False
    columns = [score.values for score in study.scores] + (
        [study.groups.codes] if study.groups else []
    )
    kinds = number_together(*(np.unique(own, return_inverse=True)[1] for own in columns))
    return np.bincount(2 * kinds + study.labels).max() == 1 and kinds.max() < 0.75 * len(study)
