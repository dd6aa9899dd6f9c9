"""The rows of `Comparison.tests`."""

from collections.abc import Iterable
from itertools import groupby, product
from operator import itemgetter

import numpy as np

from rocwise._arrays import quietly
from rocwise._inference.estimates import Estimates, all_pairs
from rocwise._intervals import hypotheses
from rocwise._intervals.chance import against_chance
from rocwise._intervals.choose import differences, obstacle_to_tests
from rocwise._intervals.groups import Groups
from rocwise._intervals.hypotheses import Verdict, no_verdict
from rocwise._options import Adjust, Interval
from rocwise._results.analysis import Analysis
from rocwise._results.base import Row
from rocwise._results.slices import families_of

#: A covariance matrix of many models needs many rows of each class, or its test rejects too often.
_FEW_MODELS, _ROWS_A_MODEL = 10, 10
COLUMNS = "test", "metric", "outcome", "model", "statistic", "df", "p_value", "p_adjusted", "method"


def _rows(
    test: str, found: Estimates, keys: Iterable[tuple[object, object]], verdicts: Iterable[Verdict]
) -> list[Row]:
    """`keys` are outcomes and models."""
    return [
        {
            "test": test,
            "metric": found.metric.name,
            "outcome": outcome,
            "model": model,
            **verdict._asdict(),
        }
        for (outcome, model), verdict in zip(keys, verdicts, strict=True)
    ]


@quietly
def equality_tests(analysis: Analysis, interval: Interval, conf_level: float) -> list[Row]:
    if analysis.folded:
        return []
    rows, names = [], analysis.names
    if len(names) > 2:  # With two models, this would repeat the paired test.
        pairs = all_pairs(len(names))
        for found in analysis.overall:
            verdict = no_verdict("the models have different rows")
            if reason := obstacle_to_tests(found):
                verdict = no_verdict(reason)
            elif len(names) > max(_FEW_MODELS, found.sizes.fewer.item() / _ROWS_A_MODEL):
                verdict = no_verdict("too many models for so few rows")
            elif not analysis.gapped:
                verdict = hypotheses.models_equal(
                    found, pairs, differences(found, pairs, interval, conf_level)
                )
            rows += _rows("models equal", found, [(None, None)], [verdict])
    for breakdown in analysis.by_group:
        outcomes, families = families_of(breakdown)
        for found in breakdown.estimates:
            verdicts = Groups(found, interval, conf_level).equal(families)
            rows += _rows("groups equal", found, product(outcomes, names), verdicts)
    return rows


@quietly
def chance_tests(analysis: Analysis, interval: Interval, conf_level: float) -> list[Row]:
    keys, plan = list(product([None], analysis.names)), analysis.plan
    by_metric = [
        _rows("chance", found, keys, against_chance(found, plan.resampling, interval, conf_level))
        for found in analysis.overall
    ]
    return [row for of_model in zip(*by_metric, strict=True) for row in of_model]


def with_adjusted(rows: list[Row], adjust: Adjust) -> list[Row]:
    """Each kind of test of each metric is a family."""
    family = itemgetter("test", "metric")
    for _, members in groupby(sorted(rows, key=family), family):
        own = list(members)
        p_values = hypotheses.adjusted(np.array([row["p_value"] for row in own], float), adjust)
        for row, p_value in zip(own, p_values.tolist(), strict=True):
            row["p_adjusted"] = p_value
    return rows
