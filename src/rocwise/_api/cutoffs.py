"""A test's accuracy at one cut-off."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocwise._inference.resamples import choose_resampling
from rocwise._inference.shapes import Plan
from rocwise._messages import warn
from rocwise._metrics.cutoff_options import YOUDEN, Derived, Rules, choose_cutoffs, derive
from rocwise._metrics.cutoff_rules import Chosen
from rocwise._options import (
    BestMethod,
    CutoffInterval,
    Missing,
    check_choice,
    check_flag,
    check_fraction,
)
from rocwise._results.analysis import Analysis, Breakdown, Keys, check_fit, lost_resamples
from rocwise._results.cutoff_sheet import Cuts
from rocwise._results.cutoff_table import CutoffTable
from rocwise._results.cutoffs import Cutoffs
from rocwise._results.zones import crossing_cautions
from rocwise._study.checks import Reading, check_study
from rocwise._study.cohort import Cohort
from rocwise._study.study import Grouping, Study


def cutoffs(
    labels: Any,
    scores: Any,
    *,
    data: Any = None,
    positive: Any = None,
    negative: Any = None,
    one_vs_rest: bool = False,
    lower_is_positive: bool | str | Sequence[str] = False,
    missing: Missing = "drop",
    threshold: Any = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    flagged: float | None = None,
    derive_in: Any = None,
    best_method: BestMethod = "youden",
    best_weights: tuple[float, float] = (1, 0.5),
    prevalence: float | None = None,
    case_control: bool = False,
    weights: Any = None,
    cluster: Any = None,
    by: Any = None,
    counts: Any = None,
    id: Any = None,
    model: Any = None,
    run: Any = None,
    outcome: Any = None,
    runs: Mapping[str, Any] | None = None,
    interval: CutoffInterval = "auto",
    conf_level: float = 0.95,
    boot_n: int = 1000,
    boot_stratified: bool = False,
    seed: int | None = None,
    threads: int | None = None,
) -> Cutoffs:
    """Find each model's cut-off, with its 2x2 table and measures of accuracy.

    A row is called positive if its score is at or above the threshold, and every measure belongs
    to that threshold. A given one gets exact intervals for its proportions. Any other is chosen
    again in every resample. Its optimism is how much better that cut-off looks on the resample than
    on the data, and the intervals are widened to take in those of the table without it.

    Parameters
    ----------
    threshold
        A fixed threshold, the name of an ordered category, or a dict with one for each model. A
        list adds the column `cutoff`, and the table `zones` for the ranges between its thresholds.
    sensitivity, specificity
        A required proportion. Of the cut-offs that meet it, the best at the other is taken. Both
        together give a cut-off to rule out and one to rule in, and the `zones` that they make.
    flagged
        The greatest share of the rows that may be called positive.
    derive_in
        The subgroup of `by` that chooses the cut-off. It is fixed in the others, and nothing is
        pooled.
    best_method, best_weights
        Otherwise, the best cut-off maximises sensitivity + r specificity ("youden")
        or minimises (1 - sensitivity)^2 + r (1 - specificity)^2 ("closest-topleft"). The weights
        are the relative cost of a false negative and the prevalence, with r = (1 - prevalence) /
        (cost prevalence). Of equally good cut-offs the most specific is taken, with a warning.
    interval
        "published" leaves out rocwise's own additions. A chosen cut-off then has the bootstrap's
        percentile limits, as in pROC, which do not allow for its optimism.

    The other options mean what they do in `compare`. Each run and outcome has its own cut-off.

    Examples
    --------
    >>> import rocwise as rw
    >>> found = rw.cutoffs([0, 0, 0, 0, 1, 1, 1], [1, 2, 3, 7, 4, 6, 9], threshold=3.5)
    >>> found.estimates.filter(measure="specificity").select("estimate", "lower").row(0)
    (0.75, 0.194...)
    """
    prevalence = None if prevalence is None else check_fraction("prevalence", prevalence)
    lacks_prevalence = check_flag("case_control", case_control) and prevalence is None
    shares = sensitivity, specificity, flagged
    rules = choose_cutoffs(
        threshold, *shares, best_method, best_weights, prevalence, lacks_prevalence
    )
    rules, conf_level = rules or YOUDEN, check_fraction("conf_level", conf_level)
    check_choice("interval", interval, CutoffInterval)
    resampling = choose_resampling(boot_n, case_control or boot_stratified, seed, threads)
    reading = Reading(positive, negative, one_vs_rest, lower_is_positive, missing)
    study, cohort, warnings = check_study(
        labels,
        scores,
        data,
        reading,
        resampling.threads,
        weights=weights,
        cluster=cluster,
        by=by,
        counts=counts,
        id=id,
        model=model,
        run=run,
        outcome=outcome,
        runs=runs,
    )
    derived = None if derive_in is None else derive(rules, study, derive_in)
    plan = Plan((), (), resampling, prevalence, lacks_prevalence)
    plan = plan if interval == "auto" else plan._replace(interval=interval)
    found = find_cutoffs(study, cohort, rules, derived, plan, conf_level)
    reversed_scores = found._analysis.reversed_scores()
    return replace(found, warnings=warn([*warnings, *reversed_scores, *found.warnings]))


def find_cutoffs(
    study: Study,
    cohort: Cohort,
    rules: Rules,
    derived: Derived | None,
    plan: Plan,
    conf_level: float,
) -> Cutoffs:
    """The result, with warnings that have not been given yet."""
    chosen = any(isinstance(rule, Chosen) for rule in rules.values())
    resampling, plan = plan.resampling, plan._replace(resampled=())
    check_fit(study, resampling, chosen)
    parts = [part for own in study.plain for part in _parts(own, rules, derived)]
    found = [
        [Cuts(own[key], part, keys, key, plan, conf_level) for part, keys, own in parts]
        for key in rules
    ]
    first, lost = found[0][0], sum(cuts.n_lost for cuts in found[0])
    chose = derived.study if derived else study
    cautions = (
        text
        for own in chose.plain
        if own.sizes.fewest > 1
        for rule in rules.values()
        for text in rule.cautions(own)
    )
    plan = plan._replace(metrics=tuple(first.measures))
    analysis = Analysis(plan, list(study.models), [Breakdown({}, first.estimates)], chose)
    return Cutoffs(
        warnings=(
            *dict.fromkeys(cautions),
            *crossing_cautions(found),
            *lost_resamples(lost, bool(study.groups)),
        ),
        conf_level=conf_level,
        method="bootstrap" if chosen else "exact",
        prevalence=plan.prevalence,
        seed=resampling.seed if chosen else None,
        boot_n=resampling.boot_n if chosen else None,
        _cohort=cohort,
        _table=CutoffTable(analysis, found, derived is not None, conf_level),
    )


def _parts(study: Study, rules: Rules, derived: Derived | None) -> list[tuple[Study, Keys, Rules]]:
    """The whole and the subgroups, or the subgroup that chooses and the others."""
    parts: list[tuple[Study, Keys, Rules]] = [(study, {}, rules)]
    if study.groups and derived:
        codes, levels = study.groups
        place = levels.index(derived.group)
        others = Grouping(
            np.where(codes == place, -1, codes - (codes > place)),
            levels[:place] + levels[place + 1 :],
        )
        own = Grouping(np.where(codes == place, 0, -1), [derived.group])
        parts = [
            (study.split(own), {"group": own.levels}, rules),
            (study.split(others), {"group": others.levels}, derived.fixed),
        ]
    elif study.groups and study.by_group:
        parts = [
            (study, {"group": [None]}, rules),
            (study.by_group, {"group": study.groups.levels}, rules),
        ]
    for part, keys, _ in parts if study.outcome is not None else ():
        keys["outcome"] = [study.outcome] * len(part.counts)
    return parts
