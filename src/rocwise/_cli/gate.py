"""The verdict of `rocwise gate`."""

from typing import TYPE_CHECKING

from rocwise._cli import console
from rocwise._cli.options import Output
from rocwise._messages import InputError
from rocwise._output.summary import METRIC_TITLES, level_text, number, span
from rocwise._results import methods

if TYPE_CHECKING:
    from rocwise._results.comparison import Comparison


def decide(result: "Comparison", output: Output, origin: tuple[str, ...]) -> int:
    """Print the verdict, and return 0 if the candidate is non-inferior on every metric, else 1."""
    tables = result._tables()
    rows = tables["differences"]
    passed = all(row["non_inferior"] for row in rows)
    candidate, reference, margin = (rows[0][key] for key in ("model_a", "model_b", "margin"))
    if any(r["model"] == reference and r["upper"] < r["baseline"] for r in tables["estimates"]):
        # With the classes the wrong way round, the worse model would pass.
        raise InputError(
            f"The reference {reference!r} is worse than chance, with {result.positive!r} as the "
            "positive class. Name the other with --positive, or use --lower-is-positive."
        )
    differences = " and ".join(
        f"{number(row['difference'])} in {METRIC_TITLES[row['metric']]} "
        f"({level_text(result.conf_level)} CI {span(row['lower'], row['upper'])})"
        for row in rows
    )
    dropped = f", after dropping {result.n_dropped:,}" if result.n_dropped else ""
    sentence = (
        f"{'PASS' if passed else 'FAIL'}: {candidate} is {'' if passed else 'not shown to be '}"
        f"non-inferior to {reference} within a margin of {margin:g}: the difference is "
        f"{differences}, on {result.n_positive:,} positive ({result.positive}) and "
        f"{result.n_negative:,} negative rows{dropped}."
    )
    sentence = " ".join([sentence, *methods.metric_facts(result._plan.metrics)])
    verdict = {"passed": passed, "sentence": sentence, "candidate": candidate}
    console.deliver(result, output, origin, verdict | {"reference": reference, "margin": margin})
    return 0 if passed else 1
