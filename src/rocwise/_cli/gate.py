"""The verdict of `rocwise gate`."""

from typing import TYPE_CHECKING

from rocwise._cli import console
from rocwise._cli.options import Output
from rocwise._output import data
from rocwise._output.summary import METRIC_TITLES, level_text, number, printable, span

if TYPE_CHECKING:
    from rocwise._results.comparison import Comparison


def decide(result: "Comparison", output: Output) -> int:
    """Print the verdict, and return 0 if the candidate is non-inferior on every metric, else 1."""
    rows = result._tables()["differences"]
    passed = all(row["non_inferior"] for row in rows)
    candidate, reference, margin = (rows[0][key] for key in ("model_a", "model_b", "margin"))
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
    console.save(result, output)
    console.tell(f"warning: {warning}" for warning in result.warnings)
    if output.format == "json":
        verdict = {"passed": passed, "sentence": sentence, "candidate": candidate}
        record = verdict | {"reference": reference, "margin": margin} | result._record()
        console.write(data.to_json(record), for_programs=True)
    elif output.format == "csv":
        console.write(data.to_csv({"differences": rows}), for_programs=True)
    else:
        console.write(printable(sentence) + "\n")
    return 0 if passed else 1
