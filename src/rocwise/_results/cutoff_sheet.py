"""The measures of some segments' cut-offs, and their rows of the table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rocwise._arrays import Array, Floats, quietly
from rocwise._inference.distributions import percentile_limits
from rocwise._inference.estimates import Estimates
from rocwise._inference.estimation import estimate
from rocwise._inference.resamples import Resamples, bootstrap, count_lost
from rocwise._inference.shapes import Plan
from rocwise._intervals.choice import CHOICE, corrected
from rocwise._intervals.choose import limits
from rocwise._intervals.formulas import proportion_limits
from rocwise._intervals.recipe import WIDENED, labels
from rocwise._lazy import lazy
from rocwise._metrics import measures
from rocwise._metrics.confusion import Measure
from rocwise._metrics.cutoff_rules import Chosen, Cutoff, Required, Rule
from rocwise._options import Interval
from rocwise._results import tables
from rocwise._results.analysis import Keys
from rocwise._results.frames import Sheet
from rocwise._study.score import Threshold
from rocwise._study.sizes import BOTH_CLASSES
from rocwise._study.study import Study

_CORRECTED = measures.Sensitivity, measures.Specificity, measures.YoudenJ
MEASURES: tuple[type[Measure], ...] = (
    *_CORRECTED[:2],
    measures.Ppv,
    measures.Npv,
    measures.PositiveRatio,
    measures.NegativeRatio,
    measures.YoudenJ,
)
#: One measure's columns.
Line = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Cuts:
    """Each model's cut-off in some segments. Nothing is measured before it is read."""

    rule: Cutoff
    study: Study
    keys: Keys
    #: Names the cut-off, if it is one of several.
    key: Any
    #: Of the comparison, whose limits the same measures must have here.
    plan: Plan
    conf_level: float

    @property
    def interval(self) -> Interval:
        return self.plan.curve_interval if isinstance(self.rule, Chosen) else self.plan.interval

    @lazy
    def measures(self) -> list[Measure]:
        """They are the threshold's. But what is published for a chosen one is the rule's."""
        kinds = (
            own for own in MEASURES if not (self.plan.lacks_prevalence and own.uses_prevalence)
        )
        found = [kind(rule=self.rule, prevalence=self.plan.prevalence) for kind in kinds]
        return [own.of_the_rule() for own in found] if self.interval == "published" else found

    @lazy
    def estimates(self) -> list[Estimates]:
        every = self.plan.resamples_all
        resampled = [own for own in self.measures if every or own.rechosen]
        return estimate(self.study, self.measures, resampled, self.plan.resampling)

    @lazy
    def thresholds(self) -> list[list[Threshold]]:
        """For each model and segment."""
        return [self.rule.thresholds(self.study, m) for m in range(len(self.study.scores))]

    @lazy
    def _resamples(self) -> Resamples:
        return bootstrap(self.study, self.plan.resampling)

    @property
    def n_lost(self) -> int:
        """The resamples that lacked a class."""
        if not isinstance(self.rule, Chosen):
            return 0
        usable = self.study.sizes.holds(2, BOTH_CLASSES)[:, 0]
        return count_lost(np.isnan(self.rule.resampled(self.study, self._resamples).tpr[usable, 0]))

    @property
    @quietly
    def sheet(self) -> Sheet:
        study, keep = self.study, None
        numbers = np.array([[own.number for own in each] for each in self.thresholds]).T
        names = [[own.text if own.named else None for own in each] for each in self.thresholds]
        lines = {"threshold": {"estimate": numbers, "category": np.array(names, object).T}}
        fp, tp = counts_called(study, self.rule, self.estimates[0])
        negatives, positives = study.counts.T[..., None]
        counts = {"tp": tp, "fp": fp, "fn": positives - tp, "tn": negatives - fp}
        lines |= {name: _line(count) for name, count in counts.items()}
        for found in self.estimates:
            lower, upper, used = limits(found, self.interval, self.conf_level)
            line = _line(found.values, lower, upper, found.masked(labels(used), None))
            lines[found.metric.name] = line | tables.fraction_columns(found) | {"note": found.notes}
        if isinstance(self.rule, Chosen):
            lines |= self._of_choice(self.rule, lines)
            # Where no cut-off can be chosen, one empty row says why.
            usable, notes = self.estimates[-1].usable[:, :1], self.estimates[-1].obstacles
            first = {
                key: np.where(usable, x, np.array(None)) for key, x in lines["threshold"].items()
            }
            lines["threshold"] = first | {"note": notes}
            keep = usable[..., None] | (np.arange(len(lines)) == 0)
        columns = ["estimate", "lower", "upper", "method", "numerator", "denominator", "category"]
        start, columns = score_columns(study), columns + ["note"] * bool(self.keys)
        blocks = [
            {**start, "measure": measure, **{name: line.get(name) for name in columns}}
            for measure, line in lines.items()
        ]
        keys = {} if self.key is None else {"cutoff": [self.key] * len(study.counts)}
        return Sheet(keys | self.keys, numbers.shape, blocks, keep)

    def _of_choice(self, rule: Chosen, lines: dict[str, Line]) -> dict[str, Line]:
        """The threshold's limits, and the rows that only a chosen cut-off has."""
        corners, chosen = (
            rule.resampled(self.study, self._resamples),
            lines["threshold"]["estimate"],
        )
        lost, steps = np.isnan(corners.tpr), corners.step.astype(np.intp)
        each = enumerate(rule.choices(self.study))
        ends = [own.limits(steps[:, model], lost[:, model], self.conf_level) for model, own in each]
        lower, upper = np.stack(ends, axis=-1)
        of_threshold = _line(chosen, np.fmin(lower, chosen), np.fmax(upper, chosen), "bootstrap")
        sums = corrected(self.estimates[0])
        values = {kind.name: kind(rule=rule).of(sums) for kind in _CORRECTED}
        optimism = self.estimates[-1].values - values[measures.YoudenJ.name]
        found = {
            "threshold": lines["threshold"] | of_threshold,
            "optimism": _line(optimism, None, None, "bootstrap"),
        }
        for name, value in values.items():  # Only our limits are made to hold them.
            own = {} if self.interval == "published" else lines[name]
            found[f"{name}_corrected"] = own | {
                "estimate": value,
                "numerator": None,
                "denominator": None,
            }
        if isinstance(rule, Required):
            found[f"{'sensitivity' if rule.of_fp else 'specificity'}_interpolated"] = (
                self._interpolated(rule)
            )
            found |= {f"{kind.name}_at_threshold": lines[kind.name] for kind in _CORRECTED[:2]}
        return found

    def _interpolated(self, rule: Required) -> Line:
        """pROC's point of the curve at exactly the requirement, which no threshold need reach."""
        study, level = self.study, self.conf_level
        both = (rule.resampled(study, self._resamples, observed) for observed in (True, False))
        value, replicates = (own.tpr if rule.of_fp else 1 - own.fpr for own in both)
        value, (lower, upper) = value[..., 0], percentile_limits(replicates, level)
        # Where the resamples cannot vary, exact binomial limits stand in.
        still, rows = ~(upper - lower > 1e-12), study.sizes.classes.effective[:, [int(rule.of_fp)]]
        lower, upper = np.where(
            still, proportion_limits(value * rows, rows, "exact", level), (lower, upper)
        )
        # A requirement that not one row may miss is also met by the useless end of the curve.
        unbounded = (
            (rule.rows_to_spare(study)[:, None] < 1) & (lower > 0) & (self.interval != "published")
        )
        method = np.where(still, "exact", "bootstrap").astype(object)
        method = np.where(unbounded, method + WIDENED + CHOICE, method)
        return _line(
            value,
            np.where(unbounded, 0.0, np.minimum(lower, value)),
            np.maximum(upper, value),
            method,
        )


def score_columns(study: Study) -> dict[str, Array]:
    """Each score's model and, if there are any, its run."""
    runs = np.array([score.run and score.run.name for score in study.scores], object)
    models = np.array([score.model for score in study.scores], object)
    return {"model": models, "run": runs} if study.root.has_runs else {"model": models}


def _line(*cells: object) -> Line:
    return dict(zip(("estimate", "lower", "upper", "method"), cells, strict=False))


def counts_called(study: Study, rule: Rule, found: Estimates) -> Floats:
    """The negative and the positive rows, without their weights: (2, segments, models)."""
    if study.weights is None:
        return found.source.sums[:2]
    models = range(len(study.scores))
    return np.stack([study.by_class(rule.called(study, model)) for model in models], axis=-1)
