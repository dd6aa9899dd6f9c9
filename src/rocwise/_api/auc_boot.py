"""Several models' areas on one test set, by the bootstrap or by DeLong's method."""

from collections.abc import Sequence
from typing import Any

from rocwise._inference.resamples import choose_resampling
from rocwise._inference.shapes import Plan
from rocwise._messages import InputError, warn
from rocwise._metrics.area import Area
from rocwise._metrics.registry import Wanted, check_prevalence_applies
from rocwise._metrics.roc import RocAuc
from rocwise._options import Focus, SharedRows, check_choice
from rocwise._results.analysis import analyse
from rocwise._results.auc_boot import AucBoot, AucDelong
from rocwise._study.checks import Checked, Reading, check_study


def auc_boot(
    labels: Any,
    scores: Any,
    *,
    data: Any = None,
    positive: Any = None,
    negative: Any = None,
    one_vs_rest: bool = False,
    lower_is_positive: bool | str | Sequence[str] = False,
    missing: SharedRows = "drop",
    metrics: str | Sequence[str] = ("roc_auc", "pr_auc"),
    partial_auc: tuple[float, float] | None = None,
    focus: Focus = "specificity",
    correct: bool = False,
    prevalence: float | None = None,
    weights: Any = None,
    cluster: Any = None,
    by: Any = None,
    fold: Any = None,
    boot_n: int = 1000,
    seed: int | None = None,
    threads: int | None = None,
    client: Any = None,
) -> AucBoot:
    """Bootstrap the areas of one or more models on one test set.

    Positives are drawn from the positives and negatives from the negatives, and every model is
    scored on the same draws. Clusters are drawn whole, and not by class if any holds both classes.
    Replicate b depends only on the seed, on b, and on the rows' classes or clusters.

    The options mean what they do in `compare`.

    Examples
    --------
    >>> import rocwise as rw
    >>> boot = rw.auc_boot([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], metrics="roc_auc", seed=1)
    >>> boot.ci().select("estimate", "lower", "upper").row(0)
    (0.888..., 0.555..., 1.0)
    """
    wanted = Wanted(() if metrics is None else metrics, partial_auc, focus, correct, prevalence)
    for kind in wanted.kinds:
        if not (isinstance(kind, type) and issubclass(kind, Area)):
            raise InputError(f"`auc_boot` is for areas. For {kind.name!r}, use `compare`.")
    resampling = choose_resampling(boot_n, True, seed, threads, client)
    reading = Reading(positive, negative, one_vs_rest, lower_is_positive, missing)
    design = {"weights": weights, "cluster": cluster, "by": by, "fold": fold}
    study, cohort, warnings = _check(labels, scores, data, reading, resampling.threads, design)
    chosen = wanted.metrics({}, study)
    check_prevalence_applies(chosen, prevalence)
    resampling = resampling._replace(stratified=not study.sizes.mixes_classes)
    analysis = analyse(study, Plan(chosen, chosen, resampling, prevalence))
    return AucBoot(
        warnings=warn(warnings + analysis.cautions()),
        method="bootstrap",
        boot_n=resampling.boot_n,
        seed=resampling.seed,
        _cohort=cohort,
        _analysis=analysis,
    )


def auc_delong(
    labels: Any,
    scores: Any,
    *,
    data: Any = None,
    positive: Any = None,
    negative: Any = None,
    one_vs_rest: bool = False,
    lower_is_positive: bool | str | Sequence[str] = False,
    missing: SharedRows = "drop",
    weights: Any = None,
    cluster: Any = None,
    by: Any = None,
    fold: Any = None,
    threads: int | None = None,
) -> AucDelong:
    """Find the ROC AUC of one or more models, and their covariance, without resampling.

    A row's placement is the share of the other class that it beats, a tie counting half. The
    covariance is that of the positives' placements over their number, plus that of the negatives'
    over theirs (DeLong, DeLong and Clarke-Pearson 1988). Clusters sum their placements first
    (Obuchowski 1997).

    The options mean what they do in `compare`.

    Examples
    --------
    >>> import rocwise as rw
    >>> delong = rw.auc_delong([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
    >>> print(delong.cov.round(4))
    [[0.0247]]
    """
    # The resampling options serve only a plot's bands.
    resampling = choose_resampling(1000, False, 1, threads)
    reading = Reading(positive, negative, one_vs_rest, lower_is_positive, missing)
    design = {"weights": weights, "cluster": cluster, "by": by, "fold": fold}
    study, cohort, warnings = _check(labels, scores, data, reading, resampling.threads, design)
    analysis = analyse(study, Plan((RocAuc(),), (), resampling))
    warnings += analysis.cautions()
    return AucDelong(warnings=warn(warnings), method="delong", _cohort=cohort, _analysis=analysis)


def _check(
    labels: Any, scores: Any, data: Any, reading: Reading, threads: int, design: dict[str, Any]
) -> Checked:
    check_choice("missing", reading.missing, SharedRows)
    checked = check_study(labels, scores, data, reading, threads, **design)
    if checked.study.outcomes:
        raise InputError("`labels` has several columns. For several outcomes, use `compare`.")
    return checked
