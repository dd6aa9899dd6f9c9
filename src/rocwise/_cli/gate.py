"""The verdict of `rocwise gate`."""

from collections.abc import Sequence

import numpy as np

from rocwise._cli import console
from rocwise._cli.options import Areas, Cutoff, Output
from rocwise._inference.hypotheses import adjusted
from rocwise._inference.metric import Metric
from rocwise._messages import InputError, listing
from rocwise._metrics.cutoff_rules import Chosen, Transferred
from rocwise._metrics.registry import ByDefault
from rocwise._report.numbers import level_text, number, rounding, span
from rocwise._results import wording
from rocwise._results.base import Row
from rocwise._results.comparison import Comparison
from rocwise._study.labels import find_label, loosely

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
_SLICES_NAMED = 10


def default_metrics(areas: Areas, cutoff: Cutoff) -> Sequence[str]:
    given = (names for option, names in _FREE.items() if getattr(cutoff, option) is not None)
    return next(given, ["partial_auc"] if areas.partial_auc else ByDefault(["roc_auc"]))


def default_reference(files: Sequence[str], candidate: str | None) -> str:
    """The first of two files that each hold a model, unless that is the candidate."""
    if len(files) != 2:
        raise InputError("Name the two models, with --reference and --candidate.")
    return files[1] if loosely(files[0]) == loosely(candidate) else files[0]


def overall_cutoff(result: Comparison) -> Transferred | None:
    """Each score's one threshold, if each subgroup's estimate rests on a threshold of its own.

    In use one threshold serves all, so a subgroup whose scores have all sunk loses its recall.
    """
    if not (result.cutoffs and result._analysis.by_group):
        return None
    if not isinstance(rule := result.cutoffs._found[0][0].rule, Chosen):
        return None
    overall = (cut for cut in result.cutoffs._cuts if cut.rows["threshold"]["group"] is None)
    return Transferred(
        rule,
        None,
        {(cut.rows["threshold"].get("outcome"), cut.score.name): cut.threshold for cut in overall},
    )


def decide(
    result: Comparison,
    in_use: Comparison | None,
    candidate: str | None,
    output: Output,
    origin: tuple[str, ...],
) -> int:
    """Print the verdict. Return 0 if the candidate is non-inferior, and worse in no slice.

    `in_use` is the same comparison at the `overall_cutoff`.
    """
    metrics, rows = result._analysis.plan.metrics, _rows_of(result, candidate)
    overall, slices = rows[: len(metrics)], rows[len(metrics) :]
    candidate, reference, margin = rows[0]["model_a"], rows[0]["model_b"], result._contrasts.margin
    assert margin is not None
    if result.cutoffs and not any(metric.uses_cutoff for metric in metrics):
        raise InputError(
            "No metric of the gate uses the cut-off. Add one to --metrics, such as sensitivity."
        )
    of_reference = (
        row for row in result.estimates.iter_rows(named=True) if row["model"] == reference
    )
    for metric, row in zip(metrics, of_reference, strict=False):
        _check_can_fail(metric, row, margin, result)
    tested = (in_use or result)._analysis.plan.metrics
    if in_use:
        at_cutoffs = {metric.name for metric in tested if metric.uses_cutoff}
        fixed = _rows_of(in_use, candidate)[len(tested) :]
        slices += [
            row | {"at_overall_cutoffs": True}
            for row in fixed
            if row["metric"] in at_cutoffs and row["group"] is not None
        ]
    failing = _worse_slices(slices, result.conf_level)
    worse = bool(failing) or any(row["inferior"] for row in overall)
    passed = not worse and all(row["non_inferior"] for row in overall)
    verdict = "non-inferior" if passed else "worse" if worse else "inconclusive"
    titles, level = {metric.name: metric.title for metric in tested}, level_text(result.conf_level)

    def difference(row: Row) -> str:
        with rounding(output.digits):
            size, limits = (
                number(row["difference"]) or "undefined",
                span(row["lower"], row["upper"]),
            )
        where = " at the overall cut-offs" if row.get("at_overall_cutoffs") else ""
        return f"{size} in {titles[row['metric']]}{where}" + (
            f" ({level} CI {limits})" if limits else ""
        )

    doubt = "too little data to tell"
    if untested := [titles[row["metric"]] for row in overall if row["lower"] is None]:
        doubt = f"no interval for the difference in {wording.joined(untested)}"
    opening = (
        f"{_OPENINGS[verdict].format(candidate, reference, doubt=doubt)} a margin of {margin:g}"
    )
    if failing:
        named = "; ".join(
            f"{_slice_name(row)}, by {difference(row)}" for row in failing[:_SLICES_NAMED]
        )
        more = f"; and {len(failing) - _SLICES_NAMED:,} more" if failing[_SLICES_NAMED:] else ""
        opening += f" in {named}{more}"
    dropped = f", after dropping {result.n_dropped:,}" if result.n_dropped else ""
    sentences = [
        f"{opening}{'. Overall,' if slices else ':'} the difference is "
        f"{' and '.join(map(difference, overall))}, on {result.n_positive:,} positive "
        f"({result.positive}) and {result.n_negative:,} negative rows{dropped}.",
        *_on_slices(slices, bool(failing)),
        *(["Slices were tested at their own cut-offs, and at the overall ones."] if in_use else []),
        *wording.metric_facts(metrics),
    ]
    record = {"passed": passed, "verdict": verdict, "sentence": " ".join(sentences)}
    record |= {"candidate": candidate, "reference": reference, "margin": margin}
    console.deliver(result, output, origin, record | ({"worse_slices": failing} if slices else {}))
    return 0 if passed else 1


def _rows_of(result: Comparison, candidate: str | None) -> list[Row]:
    rows = result.differences.to_dicts()
    others = list(dict.fromkeys(row["model_a"] for row in rows))
    if candidate is None and len(others) > 1:
        raise InputError(
            f"There are several candidates. Name one of {listing(others)} with --candidate."
        )
    chosen = (
        others[0] if candidate is None else find_label("candidate", candidate, others, "new model")
    )
    return [row for row in rows if row["model_a"] == chosen]


def _worse_slices(slices: list[Row], conf_level: float) -> list[Row]:
    """By Holm's method over all slices and metrics, with the surest first."""
    p_values = adjusted(np.array([row["p_inferior"] for row in slices], float))
    worse: dict[tuple[str, str], Row] = {}
    for place in p_values.argsort(kind="stable"):
        if p_values[place] < (1 - conf_level) / 2:
            worse.setdefault((_slice_name(slices[place]), slices[place]["metric"]), slices[place])
    return list(worse.values())


def _slice_name(row: Row) -> str:
    return ", ".join(
        f"{key} {row[key]!r}" for key in ("group", "outcome") if row.get(key) is not None
    )


def _on_slices(slices: list[Row], any_worse: bool) -> list[str]:
    if not slices:
        return []
    names = set(map(_slice_name, slices))
    untested = {_slice_name(row) for row in slices if row["p_inferior"] is None}
    which = "no other is" if any_worse else "none is"
    thin = f" {len(untested):,} had too few rows to test." if untested else ""
    return [
        f"Of the {len(names):,} slices, {which} shown to be worse, allowing for their number.{thin}"
    ]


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
    area = result._analysis.roc_areas().get(name, 0.5)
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
            "nothing could pass. Gate on another metric."
        )
    if margin >= lead:
        raise InputError(
            f"--margin is {margin:g}, and the reference {name!r} leads chance by only {lead:.3g} "
            f"in {metric.title}, so a model that says nothing would pass. Pass a smaller margin."
        )
