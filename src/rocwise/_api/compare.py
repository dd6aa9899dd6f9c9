"""The main job: how good each model is, and whether one beats another."""

from collections.abc import Mapping, Sequence
from typing import Any

from rocwise._api.cutoffs import find_cutoffs
from rocwise._inference.metric import Kind, Metric, has_influence
from rocwise._inference.resamples import choose_resampling
from rocwise._inference.shapes import Plan
from rocwise._messages import InputError, arg, warn
from rocwise._metrics.confusion import is_required
from rocwise._metrics.cutoff_options import YOUDEN, choose_cutoffs, derive
from rocwise._metrics.cutoff_rules import Fixed
from rocwise._metrics.registry import Wanted, check_prevalence_applies, mixed_scores_caution
from rocwise._options import (
    FROM_REPLICATES,
    Adjust,
    BestMethod,
    Focus,
    Interval,
    Method,
    Missing,
    SharedRows,
    check_choice,
    check_flag,
    check_fraction,
)
from rocwise._results.analysis import Analysis, Breakdown, analyse, without_client
from rocwise._results.comparison import Comparison
from rocwise._results.global_tests import chance_tests
from rocwise._results.tables import FOLD_CAVEAT, choose_contrasts
from rocwise._study.checks import Reading, SomeModels, check_study
from rocwise._study.columns import library_of
from rocwise._study.rows import missing_warnings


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
    metrics: Any = None,
    partial_auc: tuple[float, float] | None = None,
    focus: Focus = "specificity",
    correct: bool = False,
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
    paired_runs: bool = False,
    fold: Any = None,
    reference: str | None = None,
    margin: float | Mapping[str, float] | None = None,
    against_chance: bool = False,
    adjust: Adjust = "holm",
    cutoffs: bool = False,
    threshold: Any = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    flagged: float | None = None,
    derive_in: Any = None,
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
    """Estimate each model's metrics with intervals, and compare the models in pairs.

    Parameters
    ----------
    labels
        The true classes: a vector, or a column's name. A matrix or several names are several
        outcomes, and each model then has a matrix of scores. Their macro average is added.
    scores
        A vector, a matrix or data frame with a column for each model, a dict or list of vectors, or
        columns' names. Higher means positive. Ordered categories rank by their order.
    data
        A pandas, Polars, Arrow or Dask table, or a dict, in which names are looked up. With `id`,
        also a dict of tables, which are joined, and name the models.
    positive, negative, one_vs_rest
        The positive label is needed unless the labels are numbers or plain words such as yes and
        no. With three or more labels, name `negative` too, or set `one_vs_rest`.
    lower_is_positive
        The models for which a lower score means positive, or True for all.
    missing
        "drop" a row for all models, "raise" an error, or rank a missing score "worst" or "best".
        With "pairwise", each estimate uses its own rows, and each difference those of both models.
    metrics
        Names, and functions as in `rocwise.metric`. Areas: roc_auc, pr_auc, average_precision,
        partial_auc. At a cut-off: sensitivity, specificity, ppv, npv, accuracy, balanced_accuracy,
        youden_j, f1, mcc, lr_pos, lr_neg, net_benefit. Of probabilities: brier, log_loss, oe_ratio,
        calibration_intercept, calibration_slope. By default the first two areas, after sensitivity
        and specificity if every score has just two values.
    partial_auc, focus, correct
        Adds the ROC area over this range of `focus`, with McClish's correction if `correct`.
    prevalence
        Restates every metric that depends on the prevalence, and the share that is `flagged`.
    case_control
        The classes were sampled apart, so what depends on the prevalence is left out, or refused,
        unless `prevalence` is given. It implies `boot_stratified`.
    weights, cluster
        Sampling weights, and the patient or user that each row belongs to.
    by
        Adds rows for subgroups, their differences, and a test that they are equal. Several columns
        are crossed.
    counts
        How many cases each row stands for, in a table of frequencies.
    id, model, run, outcome
        For long data: the case, and whose score of what the row holds. A run is a reader or a
        training seed. A case that stands in several folds is a cluster.
    runs
        For wide data: a dict from a model to its runs' scores. A model's estimate is the mean over
        its runs, which count as a random sample.
    paired_runs
        The models of `runs` have the same readers or seeds: by name where the names are the same,
        and else in the same order. Otherwise they count as different ones.
    fold
        Cross-validation folds. Estimates are then means of the folds' values, without tests.
        Several columns, as for repeats, need `id`.
    reference, margin
        Compares each model with this one only; tests non-inferiority and superiority by a margin,
        which is a number, or a dict by metric. For a verdict on a release, see `rocwise.gate`.
    against_chance
        Tests each model against chance.
    adjust
        For `p_adjusted`: "holm", or "fdr" for Benjamini and Hochberg's false discovery rate.
    threshold, sensitivity, specificity, flagged, derive_in
        The cut-off, as in `rocwise.cutoffs`. One that is chosen is each model's own, and is chosen
        again in each resample, unless it is derived in one subgroup.
    cutoffs, best_method, best_weights
        Adds the result of `rocwise.cutoffs`, as any option for the cut-off does.
    method
        Where standard errors come from. "auto" is the bootstrap for functions, chosen cut-offs and
        areas other than the ROC AUC, and else "influence", which for the ROC AUC is DeLong's.
    interval
        How limits are made. "auto" is "score": each metric's small-sample limits, which rocwise's
        own additions may widen. "published" gives every limit and test as its paper defines it, and
        as R does. Also "wald", "logit", "percentile" and "bca".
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
    prevalence = None if prevalence is None else check_fraction("prevalence", prevalence)
    lacks_prevalence = check_flag("case_control", case_control) and prevalence is None
    shares = sensitivity, specificity, flagged
    rules = choose_cutoffs(
        threshold, *shares, best_method, best_weights, prevalence, lacks_prevalence
    )
    if check_flag("cutoffs", cutoffs):
        rules = rules or YOUDEN
    wanted = Wanted(metrics, partial_auc, focus, correct, prevalence, lacks_prevalence)
    if check_flag("against_chance", against_chance) and fold is not None:
        raise InputError(f"{arg.fold} cannot go with {arg.against_chance}. {FOLD_CAVEAT}")
    on_dask, conf_level = library_of(data) == "dask", check_fraction("conf_level", conf_level)
    resampling = choose_resampling(boot_n, case_control or boot_stratified, seed, threads, client)
    _check_method(method, interval, on_dask)
    reading = Reading(positive, negative, one_vs_rest, lower_is_positive, missing)
    design, found = {"weights": weights, "cluster": cluster}, None
    shape = {
        "by": by,
        "fold": fold,
        "counts": counts,
        "id": id,
        "model": model,
        "run": run,
        "outcome": outcome,
        "runs": runs,
        "paired_runs": check_flag("paired_runs", paired_runs),
    }
    if on_dask:
        from rocwise._dask import scan_frame

        _refuse_on_dask(
            derive_in=derive_in, **shape, against_chance=against_chance, cutoffs=cutoffs
        )
        check_choice("missing", missing, SharedRows)
        if isinstance(some := scores, SomeModels):
            scores = some.scores
            if isinstance(scores, list | tuple) and scores[2:]:
                scores = [
                    name for name in scores if str(name) in some.pick([*map(str, scores)], {})
                ]
        frame = scan_frame(data, labels, scores, reading, len(wanted.kinds), client, **design)
        study, warnings = frame.miniature, missing_warnings(frame.cohort.dropped)
    else:
        study, cohort, warnings = check_study(
            labels,
            scores,
            data,
            reading,
            resampling.threads,
            **shape,
            **design,
            further=wanted.columns,
        )
    derived = None if derive_in is None else derive(rules, study, derive_in)
    chosen = wanted.metrics(derived.fixed if derived else rules, study)
    resampled = _choose_resampled(chosen, method, interval, on_dask)
    interval = "score" if interval == "auto" else interval
    every = interval in FROM_REPLICATES or method == "bootstrap"
    resampled = chosen if every else resampled
    plan = Plan(chosen, resampled, resampling, prevalence, lacks_prevalence, interval, every)
    contrasts = choose_contrasts(
        list(study.models), chosen, reference, margin, fold is not None, adjust
    )
    if study.has_runs and interval in FROM_REPLICATES:
        raise InputError(
            f"{arg.interval} {interval!r} resamples only the cases, and so leaves out how runs "
            "vary. Use 'auto' or 'published'."
        )
    if not rules or on_dask or fold is not None:
        if flagged is None:
            check_prevalence_applies(chosen, prevalence)
        if rules and (cutoffs or not any(metric.kind.at_cutoff for metric in chosen)):
            why = "" if on_dask else ", as it would pool the scores of different fits"
            raise InputError(
                f"With {'a Dask data frame' if on_dask else arg.fold} there is no table of "
                f"cut-offs{why}. Give a {arg.threshold}, and name the measures in {arg.metrics}, "
                "such as 'sensitivity'."
            )
        warnings += (
            text
            for rule in rules.values()
            if isinstance(rule, Fixed)
            for text in rule.cautions(study)
        )
        rules = {}
    if on_dask:
        estimates, cohort, traces = frame.estimate(chosen, resampling, prevalence)
        analysis = Analysis(
            without_client(plan), study.names, [Breakdown({}, estimates)], None, traces
        )
    else:
        analysis = analyse(study, plan)
    if rules:
        found = find_cutoffs(study, cohort, rules, derived, analysis.plan, conf_level)
        warnings += found.warnings
    if derived:
        analysis = analysis.unpooled(derived.group)
    tests = chance_tests(analysis, interval, conf_level) if against_chance else []
    permuted = any(row["method"] == "permutation" for row in tests)
    return Comparison(
        warnings=warn([*warnings, *analysis.cautions(), *mixed_scores_caution(chosen, study)]),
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


def _check_method(method: Method, interval: Interval, on_dask: bool) -> None:
    check_choice("method", method, Method)
    check_choice("interval", interval, Interval)
    if interval in FROM_REPLICATES and method == "influence":
        raise InputError(
            f"{arg.interval} {interval!r} needs replicates, and {arg.method} 'influence' makes "
            "none. Use the method 'bootstrap', or the interval 'auto' or 'published'."
        )
    if on_dask and (interval in FROM_REPLICATES or method == "bootstrap"):
        raise InputError(
            f"A Dask data frame cannot be bootstrapped. Use the {arg.method} 'influence' with "
            f"the {arg.interval} 'auto' or 'published'; or, if the columns fit in one "
            f"worker's memory, {arg.leave_dask} with `client`."
        )


def _choose_resampled(
    metrics: tuple[Metric, ...], method: Method, interval: Interval, on_dask: bool
) -> tuple[Metric, ...]:
    for metric in metrics:
        at = " at a cut-off that is chosen from the data" if metric.kind.at_cutoff else ""
        chosen = metric.rechosen or is_required(metric)
        if on_dask and (chosen or not (metric.kind.is_area or metric.kind.of_means)):
            raise InputError(
                f"The metric {metric.name!r}{at} is not available for a Dask data frame. If the "
                f"columns fit in memory, {arg.leave_dask}."
            )
        if not has_influence(metric) and (method == "influence" or interval == "bca"):
            raise InputError(
                f"The metric {metric.name!r}{at} has no influence values. Leave out "
                f"{arg.interval if interval == 'bca' else arg.method}, so that it is bootstrapped."
            )
    if method == "influence" or on_dask:
        return ()
    return tuple(
        metric for metric in metrics if metric.kind is Kind.AREA or not has_influence(metric)
    )


def _refuse_on_dask(**options: Any) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            each = " Or filter it, and compare each part." if name in ("by", "fold") else ""
            raise InputError(
                f"{arg(name)} is not available for a Dask data frame. If the columns fit in "
                f"memory, {arg.leave_dask}.{each}"
            )
