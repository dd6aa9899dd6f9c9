"""The main job: how good each model is, and whether one beats another."""

from collections.abc import Mapping, Sequence
from typing import Any

from rocwise._api.cutoffs import find_cutoffs
from rocwise._inference.metric import Metric
from rocwise._inference.resamples import choose_resampling
from rocwise._messages import InputError, arg, warn
from rocwise._metrics.cutoff_rules import YOUDEN, choose_rule
from rocwise._metrics.registry import check_prevalence_applies, choose_metrics
from rocwise._options import (
    FROM_REPLICATES,
    BestMethod,
    Focus,
    Interval,
    Method,
    Missing,
    check_choice,
    check_flag,
    check_fraction,
)
from rocwise._results.analysis import Analysis, Breakdown, Plan, analyse, without_client
from rocwise._results.comparison import Comparison
from rocwise._results.global_tests import chance_tests
from rocwise._results.tables import choose_contrasts
from rocwise._results.wording import FOLD_CAVEAT
from rocwise._study.checks import Reading, check_study, missing_warnings
from rocwise._study.columns import library_of


def compare(
    labels: Any,
    scores: Any,
    *,
    data: Any = None,
    positive: Any = None,
    negative: Any = None,
    one_vs_rest: bool = False,
    lower_is_positive: bool | str | Sequence[str] = False,
    missing: Missing = "drop",
    metrics: str | Sequence[str] = ("roc_auc", "pr_auc"),
    partial_auc: tuple[float, float] | None = None,
    focus: Focus = "specificity",
    correct: bool = False,
    prevalence: float | None = None,
    weights: Any = None,
    cluster: Any = None,
    by: Any = None,
    fold: Any = None,
    reference: str | None = None,
    margin: float | None = None,
    against_chance: bool = False,
    cutoffs: bool = False,
    threshold: float | str | Mapping[str, float | str] | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    best_method: BestMethod = "youden",
    best_weights: tuple[float, float] = (1, 0.5),
    method: Method = "auto",
    interval: Interval = "auto",
    conf_level: float = 0.95,
    boot_n: int = 1000,
    boot_stratified: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    client: Any = None,
) -> Comparison:
    """Estimate each model's areas with intervals, and compare the models in pairs.

    Parameters
    ----------
    labels
        The true classes: a vector, or a column's name.
    scores
        A vector, a matrix or data frame with a column for each model, a dict or list of vectors, or
        columns' names. Higher means positive. Ordered categories rank by their order.
    data
        A pandas, Polars, Arrow or Dask table, or a dict, in which names are looked up.
    positive, negative, one_vs_rest
        The positive label is needed unless the labels are numbers or plain words such as yes and
        no. With three or more labels, name `negative` too, or set `one_vs_rest`.
    lower_is_positive
        The models for which a lower score means positive, or True for all.
    missing
        "drop" a row for all models, "raise" an error, or rank a missing score "worst" or "best".
    metrics
        Any of "roc_auc", "pr_auc", "average_precision" and "partial_auc".
    partial_auc, focus, correct
        Adds the ROC area over this range of `focus`, with McClish's correction if `correct`.
    prevalence
        Restates precision-recall areas and predictive values for this prevalence.
    weights, cluster
        Sampling weights, and the patient or user that each row belongs to.
    by
        Adds rows for subgroups, and a test that they are equal.
    fold
        Cross-validation folds. Estimates are then means of the folds' areas, without tests.
    reference, margin
        Compares each model with this one only; tests non-inferiority and superiority by a margin.
    against_chance
        Tests each model against chance.
    cutoffs, threshold, sensitivity, specificity, best_method, best_weights
        Adds the result of `rocwise.cutoffs`. Any of the last five implies the first.
    method
        Where standard errors come from. "auto" is DeLong for the ROC AUC and the bootstrap for the
        rest. "influence" resamples nothing, and "bootstrap" everything.
    interval
        How limits are made. "auto" is "score", which is corrected for small samples, as are the
        differences then. Also "wald", "logit", "percentile" and "bca".
    conf_level
        Of all intervals, which are two-sided.
    boot_n, seed
        The number of resamples. Without a seed, one is drawn and recorded.
    boot_stratified
        Set this if the class counts were fixed by design. It applies to influence values too.
    threads, client
        How many cores to use, by default all; or a Dask client that shares out the resamples.

    Examples
    --------
    >>> import rocwise as rw
    >>> labels = [0, 0, 0, 0, 0, 1, 1, 1, 1, 1]
    >>> scores = {"a": [1, 2, 3, 4, 7, 5, 6, 8, 9, 10], "b": [2, 9, 4, 7, 5, 1, 8, 3, 10, 6]}
    >>> result = rw.compare(labels, scores, metrics="roc_auc")
    >>> result.differences.select("difference", "p_value").row(0)
    (0.4, 0.0794...)
    """
    chosen = choose_metrics(metrics, partial_auc, focus, correct, prevalence)
    rule = choose_rule(threshold, sensitivity, specificity, best_method, best_weights)
    if check_flag("cutoffs", cutoffs):
        rule = rule or YOUDEN
    if rule is None:
        check_prevalence_applies(chosen, prevalence)
    if (check_flag("against_chance", against_chance) or rule) and fold is not None:
        raise InputError(
            f"{arg.fold} cannot go with cut-offs or {arg.against_chance}. {FOLD_CAVEAT}"
        )
    on_dask, conf_level = library_of(data) == "dask", check_fraction("conf_level", conf_level)
    resampling = choose_resampling(boot_n, boot_stratified, seed, threads, client)
    plan = Plan(
        chosen, _choose_resampled(chosen, method, interval, on_dask), resampling, prevalence
    )
    reading = Reading(positive, negative, one_vs_rest, lower_is_positive, missing)
    design, found = {"weights": weights, "cluster": cluster}, None
    if on_dask:
        from rocwise._dask import estimate_frame, model_names

        _refuse_on_dask(by=by, fold=fold, against_chance=against_chance, cutoffs=rule)
        names = model_names(scores)
        contrasts = choose_contrasts(names, chosen, reference, margin, False)
        estimates, cohort, traces = estimate_frame(
            data, labels, scores, reading, chosen, resampling, prevalence, **design
        )
        analysis = Analysis(without_client(plan), names, [Breakdown({}, estimates, None)], traces)
        warnings = missing_warnings(cohort.dropped)
    else:
        study, cohort, warnings = check_study(
            labels, scores, data, reading, resampling.threads, by=by, fold=fold, **design
        )
        contrasts = choose_contrasts(study.names, chosen, reference, margin, fold is not None)
        analysis = analyse(study, plan)
        if rule:
            found = find_cutoffs(
                study, cohort, rule, prevalence, conf_level, analysis.plan.resampling
            )
    interval = "score" if interval == "auto" else interval
    tests = chance_tests(analysis) if against_chance else []
    permuted = any(row["method"] == "permutation" for row in tests)
    return Comparison(
        warnings=warn(
            [*warnings, *(found.warnings if found else ()), *analysis.cautions(interval)]
        ),
        conf_level=conf_level,
        method=method,
        interval=interval,
        seed=resampling.seed,
        boot_n=resampling.boot_n
        if plan.resampled or permuted or (found and found.boot_n)
        else None,
        cutoffs=found,
        _cohort=cohort,
        _analysis=analysis,
        _contrasts=contrasts,
        _chance_tests=tests,
    )


def _choose_resampled(
    metrics: tuple[Metric, ...], method: Method, interval: Interval, on_dask: bool
) -> tuple[Metric, ...]:
    check_choice("method", method, Method)
    check_choice("interval", interval, Interval)
    needs_replicates = interval in FROM_REPLICATES
    if needs_replicates and method == "influence":
        raise InputError(
            f"{arg.interval} {interval!r} needs replicates, and {arg.method} 'influence' makes "
            "none. Use the method 'bootstrap', or the interval 'score', 'wald' or 'logit'."
        )
    if needs_replicates or method == "bootstrap":
        if on_dask:
            raise InputError(
                f"A Dask data frame cannot be bootstrapped. Use the {arg.method} 'influence' with "
                f"the {arg.interval} 'score', 'wald' or 'logit'; or, if the columns fit in one "
                f"worker's memory, {arg.leave_dask} with `client`."
            )
        return metrics
    if method == "influence" or on_dask:
        return ()
    return tuple(metric for metric in metrics if metric.default_method == "bootstrap")


def _refuse_on_dask(**options: Any) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            each = " Or filter it, and compare each part." if name in ("by", "fold") else ""
            raise InputError(
                f"{arg(name)} is not available for a Dask data frame. If the columns fit in "
                f"memory, {arg.leave_dask}.{each}"
            )
