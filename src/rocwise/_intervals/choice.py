"""Our allowance for a cut-off that was chosen from the same data. See docs/methods.md."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rocwise._arrays import Floats, Limits
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.resamples import bootstrap
from rocwise._intervals import tables, unseen
from rocwise._intervals.pivots import Pivot
from rocwise._intervals.recipe import Addition, Intervals
from rocwise._metrics.cutoff_rules import Chosen, JustMet, Required
from rocwise._metrics.means import Sums
from rocwise._metrics.table import rates_of, sums_of
from rocwise._study.study import Study

CHOICE = "the choice of cut-off"
_allowance = partial(Addition, CHOICE)
_OF_TABLE = _allowance("to hold those of the 2x2 table, at the size that the bootstrap implies")
_OF_MODELS = _allowance("to hold what the two models' own limits combine to")
_OPTIMISM = _allowance("to hold those of the table less the bootstrap's estimate of its optimism")


def in_estimates(found: Estimates, own: Intervals, conf_level: float) -> Intervals:
    if found.metric.rechosen:
        return own.widened(found, _of_rule(found, conf_level), _OF_TABLE)
    if not isinstance(getattr(found.metric, "rule", None), Chosen) or found.n_folds:
        return own
    recipe = tables.of_table(found)
    rows = [unseen.sure_rows(found, conf_level)] if recipe == tables.KORN_GRAUBARD else []
    return own.widened(found, recipe.make(found, conf_level, corrected(found), *rows), _OPTIMISM)


def in_differences(
    found: Estimates, pairs: Pairs, gaps: Pivot, own: Limits, conf_level: float
) -> Pivot:
    """`own` are the models' limits, which allow for few rows and for a cut-off that jumps."""
    of_tables = tables.combined(found, pairs, conf_level, own)
    return gaps.widened(of_tables.spreads, _OF_MODELS, conf_level)


def _of_rule(found: Estimates, conf_level: float) -> Limits:
    sums = Sums(*found.source.of_cells(partial(_just_met, found.metric)))
    return tables.of_table(found, exact=False).make(found, conf_level, sums)


def _just_met(metric: Any, study: Study) -> Floats:
    """A population meets a required rate exactly, unless its scores are tied there.

    A sample overshoots it, which flatters the measure, so that rate moves back by up to a row.
    """
    sums, rule = metric.sums(study).copy(), metric.rule
    if isinstance(rule, Required):
        place, least = int(not rule.of_fp), replace(metric, rule=JustMet(rule.measure, rule.level))
        reached, total = least.sums(study)[place], sums[2 + place]
        row = total / study.sizes.classes.effective[:, [place]]
        sums[place] = np.clip(rule.share_called() * total, reached - row, reached + row)
    return sums


def corrected(found: Estimates) -> Sums:
    """The table less its optimism: how much better a resample's cut-off does there than here."""
    metric: Any = found.metric
    study, rule, observed = found.source.study, metric.rule, Sums(*found.source.sums)

    def correct() -> Sums:
        corners = rule.resampled(study, bootstrap(study, found.source.resampling))
        lost, steps = np.isnan(corners.tpr), corners.step.astype(np.intp)
        each = (own.rates(steps[:, model]) for model, own in enumerate(rule.choices(study)))
        here = np.stack(list(each), axis=2)[::-1]
        excess = np.where(lost, 0, np.array([corners.corner_fpr, corners.corner_tpr]) - here)
        rates = rates_of(observed)
        rates[:2] = (rates[:2] - excess.sum(axis=-1) / (~lost).sum(axis=-1)).clip(0, 1)
        return Sums(*np.array(sums_of(*rates)) * (observed.negatives + observed.positives))

    return study.remember((corrected, rule), correct)
