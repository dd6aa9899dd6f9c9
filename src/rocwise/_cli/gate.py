"""The verdict of `rocwise gate`."""

from rocwise._cli import console
from rocwise._cli.options import Areas, Cutoff, Output
from rocwise._inference.metric import Metric
from rocwise._messages import InputError
from rocwise._report.document import level_text, number, span
from rocwise._results import wording
from rocwise._results.base import Row
from rocwise._results.comparison import Comparison

#: The measures that each way to set a cut-off leaves free.
_FREE = {
    "threshold": ["sensitivity", "specificity"],
    "sensitivity": ["specificity"],
    "specificity": ["sensitivity"],
    "flagged": ["ppv"],
}
_OPENINGS = {
    "non-inferior": "PASS: {} is non-inferior to {} within",
    "worse": "FAIL: {} is shown to be worse than {} by more than",
    "inconclusive": "FAIL: {doubt}: {} is not shown to be non-inferior to {} within",
}


def default_metrics(areas: Areas, cutoff: Cutoff) -> list[str]:
    given = (names for option, names in _FREE.items() if getattr(cutoff, option) is not None)
    return next(given, ["partial_auc" if areas.partial_auc else "roc_auc"])


def decide(result: Comparison, output: Output, origin: tuple[str, ...]) -> int:
    """Print the verdict, and return 0 if the candidate is non-inferior on every metric, else 1."""
    metrics, rows = result._analysis.plan.metrics, result.differences.to_dicts()
    candidate, reference, margin = rows[0]["model_a"], rows[0]["model_b"], result._contrasts.margin
    assert margin is not None
    if result.cutoffs and not any(metric.uses_cutoff for metric in metrics):
        raise InputError(
            "No metric of the gate uses the cut-off. Add one to --metrics, such as sensitivity."
        )
    of_reference = (row for row in result.estimates.to_dicts() if row["model"] == reference)
    for metric, row in zip(metrics, of_reference, strict=True):
        _check_can_fail(metric, row, margin, result)
    passed = all(row["non_inferior"] for row in rows)
    worse = any(row["inferior"] for row in rows)
    verdict = "non-inferior" if passed else "worse" if worse else "inconclusive"
    untested = [m.title for m, row in zip(metrics, rows, strict=True) if row["lower"] is None]
    doubt = "there are too little data to tell"
    if untested:
        doubt = f"there is no interval for the difference in {wording.joined(untested)}"
    level = level_text(result.conf_level)
    differences = " and ".join(
        f"{number(row['difference']) or 'undefined'} in {metric.title}"
        + (f" ({level} CI {span(row['lower'], row['upper'])})" if row["lower"] is not None else "")
        for metric, row in zip(metrics, rows, strict=True)
    )
    dropped = f", after dropping {result.n_dropped:,}" if result.n_dropped else ""
    sentence = (
        f"{_OPENINGS[verdict].format(candidate, reference, doubt=doubt)} a margin of {margin:g}: "
        f"the difference is {differences}, on {result.n_positive:,} positive ({result.positive}) "
        f"and {result.n_negative:,} negative rows{dropped}."
    )
    sentence = " ".join([sentence, *wording.metric_facts(metrics)])
    record = {"passed": passed, "verdict": verdict, "sentence": sentence, "candidate": candidate}
    console.deliver(result, output, origin, record | {"reference": reference, "margin": margin})
    return 0 if passed else 1


def _check_can_fail(metric: Metric, reference: Row, margin: float, result: Comparison) -> None:
    """A gate that a model which says nothing would pass is no gate."""
    name, baseline = reference["model"], reference["baseline"]
    if reference["lower"] is None:
        raise InputError(
            f"The reference {name!r} has no interval for {metric.title}, which is "
            f"{number(reference['estimate']) or 'undefined'}. Gate on another metric."
        )
    if baseline is None:
        return
    sign, best = (1, reference["upper"]) if metric.better == "higher" else (-1, reference["lower"])
    # A reference that ranks well can be worse than chance too, by calibration or its cut-off.
    area = result._analysis.roc_areas()[result._analysis.names.index(name)]
    if sign * (best - baseline) < 0 and area < 0.5:
        raise InputError(
            f"The reference {name!r} is worse than chance in {metric.title}, with "
            f"{result.positive!r} as the positive class. Name the other with --positive, use "
            "--lower-is-positive, or gate on another metric."
        )
    lead = sign * (reference["estimate"] - baseline)
    if lead <= 0:
        raise InputError(
            f"The reference {name!r} does not lead chance in {metric.title}, so a model that says "
            "nothing could pass. Gate on another metric, or on more rows."
        )
    if margin >= lead:
        raise InputError(
            f"--margin is {margin:g}, and the reference {name!r} leads chance by only {lead:.3g} "
            f"in {metric.title}, so a model that says nothing would pass. Pass a smaller margin."
        )
