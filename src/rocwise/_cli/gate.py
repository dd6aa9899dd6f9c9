"""The verdict of `rocwise gate`."""

from rocwise._cli import console
from rocwise._cli.options import Output
from rocwise._inference.metric import Metric
from rocwise._messages import InputError
from rocwise._report.document import level_text, number, span
from rocwise._results import wording
from rocwise._results.base import Row
from rocwise._results.comparison import Comparison


def decide(result: Comparison, output: Output, origin: tuple[str, ...]) -> int:
    """Print the verdict, and return 0 if the candidate is non-inferior on every metric, else 1."""
    metrics, rows = result._analysis.plan.metrics, result.differences.to_dicts()
    candidate, reference, margin = (rows[0][key] for key in ("model_a", "model_b", "margin"))
    of_reference = (row for row in result.estimates.to_dicts() if row["model"] == reference)
    for metric, row in zip(metrics, of_reference, strict=True):
        _check_can_fail(metric, row, margin, result.positive)
    passed = all(row["non_inferior"] for row in rows)
    differences = " and ".join(
        f"{number(row['difference'])} in {metric.title} "
        f"({level_text(result.conf_level)} CI {span(row['lower'], row['upper'])})"
        for metric, row in zip(metrics, rows, strict=True)
    )
    dropped = f", after dropping {result.n_dropped:,}" if result.n_dropped else ""
    sentence = (
        f"{'PASS' if passed else 'FAIL'}: {candidate} is {'' if passed else 'not shown to be '}"
        f"non-inferior to {reference} within a margin of {margin:g}: the difference is "
        f"{differences}, on {result.n_positive:,} positive ({result.positive}) and "
        f"{result.n_negative:,} negative rows{dropped}."
    )
    sentence = " ".join([sentence, *wording.metric_facts(metrics)])
    verdict = {"passed": passed, "sentence": sentence, "candidate": candidate}
    console.deliver(result, output, origin, verdict | {"reference": reference, "margin": margin})
    return 0 if passed else 1


def _check_can_fail(metric: Metric, reference: Row, margin: float, positive: object) -> None:
    """A gate that a model which says nothing would pass is no gate."""
    if (baseline := reference["baseline"]) is None:
        return
    sign, best = (1, reference["upper"]) if metric.better == "higher" else (-1, reference["lower"])
    if sign * (best - baseline) < 0:
        raise InputError(
            f"The reference {reference['model']!r} is worse than chance in {metric.title}, with "
            f"{positive!r} as the positive class. Name the other with --positive, or use "
            "--lower-is-positive."
        )
    if margin and margin >= (lead := sign * (reference["estimate"] - baseline)):
        raise InputError(
            f"--margin is {margin:g}, and the reference {reference['model']!r} leads chance by "
            f"only {lead:.3g} in {metric.title}, so a model that says nothing would pass. Pass a "
            "smaller margin."
        )
