"""The accuracy of a test from its 2x2 table, as epiR's `epi.tests` gives it."""

from typing import Any

import numpy as np

from rocwise._arrays import quietly
from rocwise._intervals.formulas import proportion_limits, ratio_limits
from rocwise._messages import InputError, arg
from rocwise._metrics.measures import (
    Accuracy,
    NegativeRatio,
    Npv,
    PositiveRatio,
    Ppv,
    Sensitivity,
    Specificity,
)
from rocwise._metrics.table import Table
from rocwise._options import ProportionMethod, check_choice, check_fraction, check_number
from rocwise._proc.crosstab import read_crosstab
from rocwise._proc.two_by_two import DiagnosticTests, Estimate

_MAX_COUNT = 10**12


def diagnostic_tests(
    table: Any = None,
    *,
    tp: int | None = None,
    fp: int | None = None,
    fn: int | None = None,
    tn: int | None = None,
    method: ProportionMethod = "exact",
    conf_level: float = 0.95,
    prevalence: float | None = None,
) -> DiagnosticTests:
    """Find ten measures of accuracy, with intervals.

    Likelihood ratios have the log-scale limits of Simel, Samsa and Matchar (1991), and the odds
    ratio has Woolf's. An empty cell gets no correction, so it can leave a value infinite or NaN.

    Parameters
    ----------
    table
        ``[[tp, fp], [fn, tn]]``. scikit-learn's confusion matrix has another layout, so naming the
        four counts is safer. A labelled data frame, such as ``pd.crosstab(test, disease)``, is read
        by its labels, in any order.
    method
        For proportions: "exact" (Clopper-Pearson), "wilson" or "jeffreys".
    prevalence
        Adds the predictive values at this prevalence.

    Examples
    --------
    >>> import rocwise as rw
    >>> rw.diagnostic_tests(tp=26, fp=14, fn=15, tn=58).sensitivity
    Estimate(estimate=0.634..., conf_int=(0.469..., 0.778...))
    """
    check_choice("method", method, ProportionMethod)
    conf_level = check_fraction("conf_level", conf_level)
    counts = _counts(table, (tp, fp, fn, tn))
    prevalence = None if prevalence is None else check_fraction("prevalence", prevalence)
    measures = _measures(
        Table(*np.array(list(counts.values()), float)), method, conf_level, prevalence
    )
    found: dict[str, Any] = counts | measures
    return DiagnosticTests(
        **found, method=method, conf_level=conf_level, _outside_prevalence=prevalence
    )


@quietly
def _measures(
    t: Table, method: ProportionMethod, conf_level: float, prevalence: float | None
) -> dict[str, Any]:
    fractions = {
        kind.name: kind.fraction(t) for kind in (Sensitivity, Specificity, Ppv, Npv, Accuracy)
    }
    fractions |= {
        "prevalence": (t.positives, t.total),
        "apparent_prevalence": (t.tp + t.fp, t.total),
    }
    hits, totals = np.transpose(list(fractions.values()))
    shares = np.transpose([hits / totals, *proportion_limits(hits, totals, method, conf_level)])
    found: dict[str, Any] = dict(zip(fractions, shares.tolist(), strict=True))
    for ratio in PositiveRatio, NegativeRatio:
        # Simel, Samsa and Matchar's (1991) limits, which take a rate of 1 as certain.
        (a, b), estimate = ratio.cells(t), ratio.of_table(t)
        variance = (t.positives - a) / (a * t.positives) + (t.negatives - b) / (b * t.negatives)
        found[ratio.name] = estimate, *ratio_limits(estimate, variance, conf_level)
    odds, woolf = t.tp * t.tn / (t.fp * t.fn), np.reciprocal(t).sum()
    found["diagnostic_or"] = odds, *ratio_limits(odds, woolf, conf_level)
    found = {name: Estimate(float(x), (float(a), float(b))) for name, (x, a, b) in found.items()}
    for value in Ppv, Npv:
        elsewhere = prevalence and float(value.of_table(t.at_prevalence(prevalence)))
        found[f"{value.name}_at_prevalence"] = elsewhere
    return found


def _counts(table: Any, named: tuple[Any, ...]) -> dict[str, int]:
    if sum(count is not None for count in named) != (4 if table is None else 0):
        raise InputError(
            f"Pass all four of {arg.tp}, {arg.fp}, {arg.fn} and {arg.tn}, or else only `table`."
        )
    if table is not None:
        named = tuple(read_crosstab(table).flat)
    counts = {}
    for name, given in zip(Table._fields, named, strict=True):
        count = check_number(name, given)
        if not 0 <= count <= _MAX_COUNT or count % 1:
            raise InputError(
                f"{arg(name)} is {given!r}. Pass a whole count from 0 to {_MAX_COUNT:,}."
            )
        counts[name] = int(count)
    if not any(counts.values()):
        raise InputError("All four counts are 0. Pass the counts of a study.")
    return counts
