"""A test's accuracy at one cut-off."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rocwise._messages import InputError, arg, listing, warn
from rocwise._metrics.best import choose_criterion
from rocwise._options import BestMethod, Missing, check_fraction
from rocwise._results.base import Row
from rocwise._results.cutoffs import Cutoffs, Rule
from rocwise._results.source import source_of
from rocwise._sample.checks import Checked, Reading, check_sample
from rocwise._sample.sample import Sample
from rocwise._uncertainty.cutoffs import Cut, Line, chosen_cuts, fixed_cut, rows_to_spare
from rocwise._uncertainty.design import check_stratified, require_interval, shortfall, size_of
from rocwise._uncertainty.findings import lost_resamples_warning, subgroups
from rocwise._uncertainty.ranked import Resampling, check_replicates_fit, choose_resampling

_FEW_TO_SPARE = 3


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

    A row is called positive if its score is at or above the threshold. A fixed threshold gets the
    intervals of `diagnostic_tests`. Any other cut-off is chosen again in every resample, and its
    optimism is how much better Youden's J looks on a resample than that cut-off does on the data.

    Parameters
    ----------
    threshold
        A fixed threshold, the name of an ordered category, or a dict with one for each model.
    sensitivity, specificity
        A required proportion. The other measures are interpolated along the curve, as by pROC.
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
    rule = choose_rule(threshold, sensitivity, specificity, best_method, best_weights)
    conf_level = check_fraction("conf_level", conf_level)
    prevalence = None if prevalence is None else check_fraction("prevalence", prevalence)
    how = choose_resampling(boot_n, boot_stratified, seed, threads)
    reading = Reading(positive, negative, one_vs_rest, lower_is_positive, missing)
    checked = check_sample(labels, scores, data, reading, weights=weights, cluster=cluster, by=by)
    require_interval(shortfall(checked.sample))
    if how.stratified:
        check_stratified(checked.sample)
    found = find_cutoffs(checked, rule, prevalence, conf_level, how)
    return replace(found, warnings=warn(found.warnings))


def choose_rule(
    threshold: Any, sensitivity: Any, specificity: Any, best_method: BestMethod, best_weights: Any
) -> Rule:
    criterion = choose_criterion(best_method, best_weights)
    options = {"threshold": threshold, "sensitivity": sensitivity, "specificity": specificity}
    given: list[Any] = [name for name, value in options.items() if value is not None]
    asked = given + ["best_method"] * criterion.topleft
    asked += ["best_weights"] * (criterion.ratio != 1 and not criterion.topleft)
    if len(asked) > 1:
        raise InputError(
            f"{arg(asked[0])} and {arg(asked[1])} each set the cut-off. Give only one."
        )
    if not given:
        return Rule("best", criterion=criterion)
    if threshold is not None:
        return Rule("threshold", threshold)
    required = check_fraction(given[0], options[given[0]], closed=True)
    if not required:
        raise InputError(
            f"{arg(given[0])} is 0, which any cut-off meets. Pass a proportion above 0."
        )
    return Rule(given[0], required)


BEST = choose_rule(None, None, None, "youden", (1, 0.5))


def find_cutoffs(
    checked: Checked, rule: Rule, prevalence: float | None, conf_level: float, how: Resampling
) -> Cutoffs:
    """The result, with warnings that have not been given yet."""
    sample, cohort, warnings = checked
    fixed = rule.kind == "threshold"
    if not fixed:
        check_replicates_fit(sample, how.boot_n)
    blocks, lost = [], 0
    for group, part in [(None, sample), *subgroups(sample)]:
        reason = shortfall(part)
        if reason:
            cuts = [Cut({"threshold": Line(None)})] * len(part.scores)
        elif fixed:
            pairs = zip(part.scores, _thresholds(rule.value, sample.names), strict=True)
            cuts = [fixed_cut(part, score, at, prevalence, conf_level) for score, at in pairs]
        else:
            aim = rule.criterion or (rule.kind, rule.value)
            cuts, dropped = chosen_cuts(part, aim, prevalence, conf_level, how)
            lost += dropped
        for name, cut in zip(sample.names, cuts, strict=True):
            blocks.append(_rows(sample, group, name, cut, reason))
            if cut.rivals and group is None:
                warnings = [*warnings, _tie_warning(name, cut.rivals)]
    if rule.kind in ("sensitivity", "specificity"):
        warnings = [*warnings, *_resolution_warning(sample, rule)]
    return Cutoffs(
        warnings=(*warnings, *lost_resamples_warning(lost, bool(sample.groups))),
        conf_level=conf_level,
        method="exact" if fixed else "bootstrap",
        prevalence=prevalence,
        seed=None if fixed else how.seed,
        boot_n=None if fixed else how.boot_n,
        _cohort=cohort,
        _rule=rule,
        _blocks=blocks,
        _source=source_of(sample, how, prevalence),
    )


def _thresholds(given: Any, names: Sequence[str]) -> list[Any]:
    if not isinstance(given, Mapping):
        return [given] * len(names)
    if set(given) != set(names):
        raise InputError(
            f"{arg.threshold} names {listing(given)}. Give one for each of {listing(names)}."
        )
    return [given[name] for name in names]


def _rows(sample: Sample, group: Any, name: str, cut: Cut, reason: str | None) -> dict[str, Row]:
    ordered = any(score.categories for score in sample.scores)
    rows = {}
    for measure, line in cut.lines.items():
        row: Row = {"group": group} if sample.groups else {}
        row |= {"model": name, "measure": measure, **line._asdict()}
        if ordered:
            row["category"] = cut.category if measure == "threshold" else None
        rows[measure] = row | {"note": reason} if sample.groups else row
    return rows


def _tie_warning(name: str, rivals: Sequence[Any]) -> str:
    return (
        f"{len(rivals):,} cut-offs of {name!r} are equally good: {listing(rivals, 6)}. The first, "
        "which is the most specific, is reported."
    )


def _resolution_warning(sample: Sample, rule: Rule) -> list[str]:
    spare = rows_to_spare(size_of(sample), rule.kind, rule.value)
    return [
        f"A {rule.kind} of {rule.value:g} lets only {spare:.2g} of these rows be missed, so the "
        "most extreme few set the cut-off. The other measures are probably too good, and so may "
        "their limits be."
    ] * (spare < _FEW_TO_SPARE - 1e-9)
