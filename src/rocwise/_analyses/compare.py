"""The main job: how good each model is, and whether one beats another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rocwise._analyses import global_tests
from rocwise._analyses.cutoffs import BEST, choose_rule, find_cutoffs
from rocwise._messages import InputError, arg, warn
from rocwise._metrics.areas import Metric, RocAuc
from rocwise._metrics.choice import check_prevalence_applies, choose_metrics, choose_partial
from rocwise._options import (
    FROM_REPLICATES,
    BestMethod,
    Focus,
    Interval,
    Method,
    MetricName,
    Missing,
    check_choice,
    check_flag,
    check_fraction,
)
from rocwise._results.area_tables import FOLD_CAVEAT, choose_contrasts
from rocwise._results.base import Row
from rocwise._results.comparison import Comparison
from rocwise._results.cutoffs import Rule
from rocwise._results.source import Source, source_of
from rocwise._sample.checks import Checked, Reading, check_sample
from rocwise._sample.columns import library_of
from rocwise._uncertainty.design import check_stratified
from rocwise._uncertainty.findings import Plan, assess, assess_all, cautions, fold_cautions
from rocwise._uncertainty.ranked import choose_resampling, folds_of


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
    metrics: MetricName | Sequence[MetricName] = ("roc_auc", "pr_auc"),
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
    chosen = choose_metrics(metrics, choose_partial(partial_auc, focus, correct), prevalence)
    rule = choose_rule(threshold, sensitivity, specificity, best_method, best_weights)
    cutoffs = check_flag("cutoffs", cutoffs) or rule != BEST or tuple(best_weights) != (1, 0.5)
    if not cutoffs:
        check_prevalence_applies(chosen, prevalence)
    if check_flag("against_chance", against_chance):
        global_tests.check_chance_applies(chosen, cluster is not None or weights is not None)
    if fold is not None and (cutoffs or against_chance):
        raise InputError(
            f"{arg.fold} cannot go with cut-offs or {arg.against_chance}. {FOLD_CAVEAT}"
        )
    on_cluster = library_of(data) == "dask"
    resampled = _choose_resampled(chosen, method, interval, on_cluster)
    how = choose_resampling(boot_n, boot_stratified, seed, threads, client)
    job = _Job(
        Plan(chosen, resampled, True, how),
        method,
        "score" if interval == "auto" else interval,
        check_fraction("conf_level", conf_level),
        prevalence,
        reference,
        margin,
    )
    reading = Reading(positive, negative, one_vs_rest, lower_is_positive, missing)
    if on_cluster:
        _refuse_on_cluster(by=by, fold=fold, against_chance=against_chance, cutoffs=cutoffs)
        return _on_cluster(job, data, labels, scores, reading, weights, cluster)
    checked = check_sample(
        labels, scores, data, reading, weights=weights, cluster=cluster, by=by, fold=fold
    )
    return _in_memory(job, checked, rule if cutoffs else None, against_chance)


@dataclass(frozen=True)
class _Job:
    """The checked options that apply wherever the data are."""

    plan: Plan
    method: Method
    interval: Interval
    conf_level: float
    prevalence: float | None
    reference: str | None
    margin: float | None

    def result(self, warnings: list[str], drew: bool, **parts: Any) -> Comparison:
        how = self.plan.how._replace(client=None)
        return Comparison(
            warnings=warn(warnings + cautions(parts["_findings"], parts["_source"].names)),
            conf_level=self.conf_level,
            method=self.method,
            interval=self.interval,
            seed=how.seed,
            boot_n=how.boot_n if drew else None,
            _plan=replace(self.plan, how=how),
            **parts,
        )


def _in_memory(job: _Job, checked: Checked, rule: Rule | None, against_chance: bool) -> Comparison:
    (sample, cohort, warnings), plan = checked, job.plan
    contrasts = choose_contrasts(
        sample.names, plan.metrics, job.reference, job.margin, bool(sample.folds)
    )
    if plan.how.stratified:
        check_stratified(sample)
    whole, *groups = assess_all(sample, plan)
    source = source_of(sample, plan.how, job.prevalence)
    find = partial(
        find_cutoffs, prevalence=job.prevalence, conf_level=job.conf_level, how=source.how
    )
    tests: list[Row] = []
    if not sample.folds:
        tests += global_tests.of_models(whole, job.interval == "score")
        tests += global_tests.of_groups(sample, groups, plan) if groups else []
        tests += global_tests.of_chance(sample, whole, plan) if against_chance else []
    found = find(Checked(sample, cohort, []), rule) if rule else None
    overall = Checked(replace(sample, groups=None), cohort, [])
    permuted = any(row["method"] == "permutation" for row in tests)
    return job.result(
        [*warnings, *fold_cautions(sample, plan.metrics), *(found.warnings if found else ())],
        bool(plan.resampled or permuted or (found and found.boot_n)),
        cutoffs=found,
        _cohort=cohort,
        _contrasts=contrasts,
        _findings=[whole, *groups],
        _by_fold=[assess(part, plan, name) for name, _, part in folds_of(sample)],
        _tests=tests,
        _source=source,
        _find_cutoffs=None if found or sample.folds else partial(find, overall, BEST),
    )


def _on_cluster(
    job: _Job, frame: Any, labels: Any, scores: Any, reading: Reading, weights: Any, cluster: Any
) -> Comparison:
    from rocwise._distributed import assess_frame, model_names

    names = model_names(scores)
    contrasts = choose_contrasts(names, job.plan.metrics, job.reference, job.margin, False)
    whole, cohort, warnings, traces = assess_frame(
        frame, labels, scores, reading, job.plan, weights, cluster, job.prevalence
    )
    how = job.plan.how._replace(client=None)
    return job.result(
        warnings,
        False,
        cutoffs=None,
        _cohort=cohort,
        _contrasts=contrasts,
        _findings=[whole],
        _by_fold=[],
        _tests=list(global_tests.of_models(whole, job.interval == "score")),
        _source=Source(names, job.prevalence or whole.size.prevalence, how, stored=traces),
    )


def _choose_resampled(
    metrics: tuple[Metric, ...], method: Method, interval: Interval, on_cluster: bool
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
        if on_cluster:
            raise InputError(
                f"A Dask data frame cannot be bootstrapped. Use the {arg.method} 'influence' with "
                f"the {arg.interval} 'score', 'wald' or 'logit'; or, if the columns fit in one "
                f"worker's memory, {arg.leave_dask} with `client`."
            )
        return metrics
    if method == "influence" or on_cluster:
        return ()
    return tuple(metric for metric in metrics if not isinstance(metric, RocAuc))


def _refuse_on_cluster(**options: Any) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            each = " Or filter it, and compare each part." if name in ("by", "fold") else ""
            raise InputError(
                f"{arg(name)} is not available for a Dask data frame. If the columns fit in "
                f"memory, {arg.leave_dask}.{each}"
            )
