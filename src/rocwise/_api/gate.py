"""Whether a new model may replace the one in use."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rocwise._api.compare import compare
from rocwise._intervals.choose import limits
from rocwise._messages import InputError, arg, listing
from rocwise._metrics.gating import choose_gated
from rocwise._options import Missing, check_fraction
from rocwise._report.numbers import number
from rocwise._results.comparison import Comparison
from rocwise._results.gate import Gate
from rocwise._results.gate_checks import Checker
from rocwise._results.tables import against_one
from rocwise._study.checks import SomeModels
from rocwise._study.labels import find_label, loosely


def gate(
    labels: Any,
    scores: Any,
    *,
    margin: float | Mapping[str, float],
    reference: str | None = None,
    candidate: str | None = None,
    metrics: Any = None,
    missing: Missing = "raise",
    conf_level: float = 0.95,
    **options: Any,
) -> Gate:
    """Decide whether a candidate model is shown to be no worse than the reference.

    It passes if, overall, a loss of the margin is ruled out in every metric, and no slice (a
    subgroup of `by`, or an outcome) is shown to be worse. What cannot be tested is never cleared.

    Parameters
    ----------
    labels, scores
        As in `compare`.
    margin
        The loss that is acceptable, such as 0.01; or a dict with one for each metric.
    reference, candidate
        The model in use, and the new one. Of just two models, it is enough to name one.
    metrics
        By default those of a dict of margins, or the ROC AUC. With `partial_auc`, that area. With
        a `threshold`, sensitivity and specificity; with one of those required, the other; and with
        `flagged`, PPV and sensitivity. Unless the metrics at a cut-off weigh both kinds of error,
        as F1 does, neither sensitivity nor specificity may be shown to be worse either.
    missing
        Dropping rows could hide a model that fails on the hard ones, so by default it is an error.
    conf_level, **options
        As in `compare`, but for `fold` and `derive_in`.

    Examples
    --------
    >>> import rocwise as rw
    >>> data = rw.create_sim_samples(1, 300, 700, ["poor_er", "excel"], seed=1)
    >>> result = rw.gate("label", ["poor_er", "excel"], data=data, candidate="excel", margin=0.01)
    >>> result.passed, result.checks["metric", "status"].row(0)
    (True, ('roc_auc', 'cleared'))
    """
    _check_options(margin, reference, candidate, conf_level, options)
    gated = choose_gated(metrics, margin, options)
    pick = partial(_choose_models, candidate, reference)
    comparison = compare(
        labels,
        SomeModels(scores, pick),
        metrics=gated.metrics,
        margin=gated.margin,
        missing=missing,
        conf_level=conf_level,
        **options,
    )
    analysis, contrasts = comparison._analysis, comparison._contrasts
    new, old = map(analysis.names.index, pick(analysis.names, comparison._cohort.sources))
    comparison = replace(
        comparison, _contrasts=replace(contrasts, pairs=against_one(old, len(analysis.names)))
    )
    _check_metrics(comparison)
    _check_reference(comparison, old)
    _check_same_cases(comparison, analysis.names[new], analysis.names[old])
    checker = Checker(
        analysis,
        gated,
        contrasts.margins,
        new,
        old,
        comparison.interval,
        conf_level,
        contrasts.adjust,
        comparison._cohort.emptied,
    )
    return Gate(
        warnings=comparison.warnings,
        reference=analysis.names[old],
        candidate=analysis.names[new],
        margin={name: float(own) for name, own in margin.items()}
        if isinstance(margin, Mapping)
        else float(margin),
        comparison=comparison,
        _cohort=comparison._cohort,
        _checker=checker,
        _checks=checker.checks(),
    )


def _check_options(
    margin: Any, reference: Any, candidate: Any, conf_level: Any, options: Mapping[str, Any]
) -> None:
    if margin is None:
        raise InputError(f"{arg.margin} is None. Pass the loss that you can accept, such as 0.01.")
    if reference is None and candidate is None:
        raise InputError(f"Name the two models, with {arg.reference} and {arg.candidate}.")
    if check_fraction("conf_level", conf_level) <= 0.5:
        raise InputError(f"{arg.conf_level} is {conf_level:g}. Pass a level such as 0.95.")
    if options.get("derive_in") is not None:
        raise InputError(
            f"{arg.derive_in} leaves no overall estimate to gate on. Find the cut-offs with "
            f"`cutoffs`, and give them as {arg.threshold} for the other rows."
        )


def _choose_models(
    candidate: Any, reference: Any, names: list[str], sources: Mapping[str, tuple[str, str]]
) -> tuple[str, str]:
    """Among several tables, a column names its model too. One not named must be the only other."""
    if len(names) < 2:
        raise InputError(f"A gate compares two models. Pass both in {arg.scores}.")
    chosen = {}
    for role, given in ("reference", reference), ("candidate", candidate):
        if given is not None:
            word = loosely(str(given))
            held = [model for model, (_, column) in sources.items() if loosely(column) == word]
            by_column = len(held) == 1 and word not in map(loosely, names)
            chosen[role] = held[0] if by_column else find_label(role, str(given), names, "model")
    if len(set(chosen.values())) < len(chosen):
        raise InputError(f"{arg.candidate} and {arg.reference} are one model. Name two.")
    others = [name for name in names if name not in chosen.values()]
    for role in {"reference", "candidate"} - chosen.keys():
        if others[1:]:
            raise InputError(
                f"There are several {role}s. Name one of {listing(others)} with {arg(role)}."
            )
        chosen[role] = others[0]
    return chosen["candidate"], chosen["reference"]


def _check_metrics(comparison: Comparison) -> None:
    metrics, margins = comparison._analysis.plan.metrics, comparison._contrasts.margins
    if lacking := [metric.name for metric in metrics if metric.name not in margins]:
        raise InputError(
            f"{arg.margin} has none for {listing(lacking)}. Give one for each metric of the gate."
        )
    if comparison.cutoffs and not any(metric.kind.at_cutoff for metric in metrics):
        raise InputError(
            f"No metric of the gate uses the cut-off. Add one to {arg.metrics}, such as "
            "sensitivity."
        )


def _check_reference(comparison: Comparison, old: int) -> None:
    analysis = comparison._analysis
    name = analysis.names[old]
    area = analysis.model_area(name)
    for found in analysis.overall:
        metric, shape = found.metric, found.values.shape
        own = limits(found, comparison.interval, comparison.conf_level)
        lower, upper = own.lower[0, old], own.upper[0, old]
        if np.isnan(lower):
            why = (
                np.broadcast_to(found.notes, shape)[0, old]
                or f"it is {number(found.values[0, old])}"
            )
            remedy = "Leave that outcome out, or gate" if comparison._cohort.n_outcomes else "Gate"
            raise InputError(
                f"The reference {name!r} has no interval for {metric.title}: {why}. {remedy} on "
                "another metric."
            )
        baseline = np.broadcast_to(found.baseline, shape)[0, old]
        below_chance = max(metric.sign * (limit - baseline) for limit in (lower, upper)) < 0
        if metric.kind.at_cutoff and np.isnan(baseline):  # By two of chance's standard errors.
            below_chance = area < 0.5 - 2 * np.sqrt((1 / found.sizes.classes.effective).sum() / 12)
        # A reference that ranks well can be worse than chance too, by calibration or its cut-off.
        if below_chance and area < 0.5:
            raise InputError(
                f"The reference {name!r} is worse than chance, with "
                f"{comparison.positive!r} as the positive class. Name the other with "
                f"{arg.positive}, use {arg.lower_is_positive}, or gate on another metric."
            )


def _check_same_cases(comparison: Comparison, candidate: str, reference: str) -> None:
    """Means over runs are compared as they are, so a candidate could pass on the easy cases."""
    study = comparison._analysis.study
    if study is None or study.gaps is None:
        return
    new, old = (~study.gaps[study.models[name]] for name in (candidate, reference))
    of_new, of_old = new.sum(axis=0), old.sum(axis=0)
    if len(new) + len(old) > 2 and (of_new * of_old.sum() != of_old * of_new.sum()).any():
        raise InputError(
            f"The runs of {candidate!r} and {reference!r} scored different cases, so one may have "
            f"had the easier ones. Give them the same, or set {arg.missing} to 'drop'."
        )
