"""From a call's options to its cut-offs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn

import numpy as np

from rocwise._inference.estimation import require_interval
from rocwise._messages import InputError, arg, listing
from rocwise._metrics.cutoff_rules import (
    Best,
    Chosen,
    Cutoff,
    Fixed,
    Flagged,
    Required,
    Transferred,
)
from rocwise._options import BestMethod, check_fraction
from rocwise._ranking.best import choose_criterion
from rocwise._study.labels import find_label
from rocwise._study.score import Score, Threshold
from rocwise._study.study import Study

#: By their value in the column `cutoff`. The key None stands for the only one.
Rules = dict[Any, Cutoff]

MAX_THRESHOLDS = 1000
YOUDEN: Rules = {None: Best(choose_criterion("youden", (1, 0.5)))}


def choose_cutoffs(
    threshold: Any,
    sensitivity: Any,
    specificity: Any,
    flagged: Any,
    best_method: BestMethod,
    best_weights: Any,
    prevalence: float | None,
    lacks_prevalence: bool,
) -> Rules:
    """Empty if every option has its default."""
    criterion = choose_criterion(best_method, best_weights)
    shares = {"sensitivity": sensitivity, "specificity": specificity, "flagged": flagged}
    given = [
        name for name, value in {"threshold": threshold, **shares}.items() if value is not None
    ]
    if criterion.topleft or tuple(best_weights) != (1, 0.5):
        given.append("best_method" if criterion.topleft else "best_weights")
    levels = {name: _check_share(name, shares[name]) for name in given if name in shares}
    if given == ["sensitivity", "specificity"]:
        return {
            "rule out": Required("sensitivity", levels["sensitivity"]),
            "rule in": Required("specificity", levels["specificity"]),
        }
    if len(given) > 1:
        raise InputError(
            f"{arg(given[0])} and {arg(given[-1])} each set the cut-off. Give only one."
        )
    if threshold is not None:
        return _fixed(threshold)
    if flagged is not None:
        if lacks_prevalence:
            refuse_without_prevalence(arg.flagged)
        return {None: Flagged(levels["flagged"], prevalence)}
    if levels:
        return {None: Required(*levels.popitem())}  # type: ignore[arg-type]
    return {None: Best(criterion)} if given else {}


def refuse_without_prevalence(what: str) -> NoReturn:
    raise InputError(
        f"{what} depends on the prevalence, which a case-control study cannot show. Give the "
        f"{arg.prevalence} of your own setting."
    )


def _check_share(name: str, value: Any) -> float:
    if not (share := check_fraction(name, value, closed=True)):
        raise InputError(f"{arg(name)} is 0, which sets no cut-off. Pass a proportion above 0.")
    return share


def _fixed(threshold: Any) -> Rules:
    if isinstance(threshold, Mapping):  # A copy, as the table is built only when it is read.
        return {None: Fixed(dict(threshold))}
    if isinstance(threshold, str) or not np.iterable(threshold):
        return {None: Fixed(threshold)}
    several: list[Any] = list(threshold)
    if not 1 <= len(several) <= MAX_THRESHOLDS or not all(map(np.isscalar, several)):
        raise InputError(
            f"{arg.threshold} is a list. Put from 1 to {MAX_THRESHOLDS:,} thresholds in it."
        )
    exact = all(np.issubdtype(type(one), np.number) and abs(one) < 2**53 for one in several)
    return {float(one) if exact else str(one): Fixed(one) for one in several}


def yes_or_no(study: Study) -> Rules:
    """The one cut-off that there is, if every score has just two values. Else empty."""
    found = {}
    for score in (score for part in study.apart for score in part.scores):
        if score.yes is None:
            return {}
        found[score.name] = score.yes
    return {None: Fixed(found, "those between each score's two values")}


class Derived(NamedTuple):
    """The cut-offs that one subgroup chose."""

    group: Any
    #: Its rows.
    study: Study
    fixed: Rules


def derive(cutoffs: Rules, study: Study, derive_in: Any) -> Derived:
    if study.groups is None:
        raise InputError(f"{arg.derive_in} names a subgroup. Give {arg.by} too.")
    if not cutoffs or not all(isinstance(cutoff, Chosen) for cutoff in cutoffs.values()):
        raise InputError(
            f"{arg.derive_in} needs a cut-off that is chosen from the data. Give "
            f"{arg.sensitivity}, {arg.specificity}, {arg.flagged} or, for the best one, "
            f"{arg.cutoffs}; and no {arg.threshold}."
        )
    codes, levels = study.groups
    if len(levels) < 2:
        raise InputError(
            f"{arg.derive_in} needs a second subgroup, and there is only {listing(levels)}."
        )
    group = find_label("derive_in", derive_in, levels, "subgroup")
    own = replace(
        study.take(np.flatnonzero(codes == levels.index(group)), range(len(study.scores))),
        groups=None,
    )
    for part in own.plain:
        outcome = "" if part.outcome is None else f", outcome {part.outcome!r}"
        require_interval(part, f" in {group!r}{outcome}")
    wholes = {(whole.outcome, s.name): s for whole in study.plain for s in whole.scores}
    fixed: Rules = {}
    for key, cutoff in cutoffs.items():
        shown = {at: _as_shown(wholes[at], found) for at, found in chosen_in(own, cutoff).items()}
        fixed[key] = Transferred(cutoff, group, shown)
    return Derived(group, own, fixed)


def chosen_in(study: Study, cutoff: Cutoff) -> dict[tuple[Any, str], Threshold]:
    """The thresholds of all its rows, by outcome and score."""
    return {
        (part.outcome, name): cutoff.thresholds(part, place)[0]
        for part in study.plain
        for place, name in enumerate(part.names)
    }


def _as_shown(score: Score, threshold: Threshold) -> Threshold:
    """With all its digits, unless the short text makes the same tables of all rows."""
    if threshold.named:
        return threshold
    exact, short = (
        score.calls(score.values, at) for at in (threshold.exact, float(threshold.text))
    )
    return threshold if np.array_equal(exact, short) else score.threshold(threshold.exact)
