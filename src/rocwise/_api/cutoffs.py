"""A test's accuracy at one cut-off."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rocwise._inference.resamples import (
    Resampling,
    check_replicates_fit,
    choose_resampling,
    count_lost,
)
from rocwise._messages import warn
from rocwise._metrics.cutoff_rules import YOUDEN, Chosen, Rule, choose_rule
from rocwise._options import BestMethod, Missing, check_fraction
from rocwise._results.analysis import Plan, analyse, below_chance, lost_resamples
from rocwise._results.cutoff_table import MEASURES, tabulate
from rocwise._results.cutoffs import Cutoffs
from rocwise._study.checks import Reading, check_study
from rocwise._study.cohort import Cohort
from rocwise._study.study import Study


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
    threshold: float | str | Mapping[str, float | str] | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    best_method: BestMethod = "youden",
    best_weights: tuple[float, float] = (1, 0.5),
    prevalence: float | None = None,
    weights: Any = None,
    cluster: Any = None,
    by: Any = None,
    conf_level: float = 0.95,
    boot_n: int = 1000,
    boot_stratified: bool = False,
    seed: int | None = None,
    threads: int | None = None,
) -> Cutoffs:
    """Find each model's cut-off, with its 2x2 table and measures of accuracy.

    A row is called positive if its score is at or above the threshold, and every measure belongs
    to that threshold. A fixed one gets the intervals of `diagnostic_tests`. Any other is chosen
    again in every resample. Its optimism is how much better that cut-off looks on the resample than
    on the data, and the intervals are widened to take in those of the table without it.

    Parameters
    ----------
    threshold
        A fixed threshold, the name of an ordered category, or a dict with one for each model.
    sensitivity, specificity
        A required proportion. Of the cut-offs that meet it, the best at the other is taken.
    best_method, best_weights
        Without any of the above, the best cut-off maximises sensitivity + r specificity ("youden")
        or minimises (1 - sensitivity)^2 + r (1 - specificity)^2 ("closest-topleft"). The weights
        are the relative cost of a false negative and the prevalence, with r = (1 - prevalence) /
        (cost prevalence). Of equally good cut-offs the most specific is taken, with a warning.

    The other options mean what they do in `compare`.

    Examples
    --------
    >>> import rocwise as rw
    >>> found = rw.cutoffs([0, 0, 0, 0, 1, 1, 1], [1, 2, 3, 7, 4, 6, 9], threshold=3.5)
    >>> found.estimates.filter(measure="specificity").select("estimate", "lower").row(0)
    (0.75, 0.194...)
    """
    rule = choose_rule(threshold, sensitivity, specificity, best_method, best_weights) or YOUDEN
    conf_level = check_fraction("conf_level", conf_level)
    prevalence = None if prevalence is None else check_fraction("prevalence", prevalence)
    resampling = choose_resampling(boot_n, boot_stratified, seed, threads)
    reading = Reading(positive, negative, one_vs_rest, lower_is_positive, missing)
    study, cohort, warnings = check_study(
        labels, scores, data, reading, resampling.threads, weights=weights, cluster=cluster, by=by
    )
    found = find_cutoffs(study, cohort, rule, prevalence, conf_level, resampling)
    reversed_scores = below_chance(found._analysis.roc_areas(), study.names)
    return replace(found, warnings=warn([*warnings, *reversed_scores, *found.warnings]))


def find_cutoffs(
    study: Study,
    cohort: Cohort,
    rule: Rule,
    prevalence: float | None,
    conf_level: float,
    resampling: Resampling,
) -> Cutoffs:
    """The result, with warnings that have not been given yet."""
    if chosen := isinstance(rule, Chosen):
        check_replicates_fit(study, resampling.boot_n)
    measures = tuple(kind(rule=rule, prevalence=prevalence) for kind in MEASURES)
    analysis = analyse(study, Plan(measures, (), resampling, prevalence))
    found = [tabulate(breakdown, rule, conf_level, resampling) for breakdown in analysis.breakdowns]
    lost = sum(count_lost(cuts.resamples) for cuts in found if cuts.resamples is not None)
    return Cutoffs(
        warnings=(*rule.cautions(study), *lost_resamples(lost, analysis.grouped)),
        conf_level=conf_level,
        method="bootstrap" if chosen else "exact",
        prevalence=prevalence,
        seed=resampling.seed if chosen else None,
        boot_n=resampling.boot_n if chosen else None,
        _cohort=cohort,
        _rule=rule,
        _analysis=analysis,
        _found=found,
    )
