"""Every test that a gate makes, and what becomes of it.

Overall, each metric must clear its margin. A slice need not, as it may be small, but it fails the
gate if it is shown to be worse, or if it has rows enough and still cannot be tested.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from rocwise._arrays import quietly
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.hypotheses import adjusted
from rocwise._inference.intervals import NOISE
from rocwise._inference.margins import AtMargin
from rocwise._inference.metric import Metric
from rocwise._metrics.cutoff_options import chosen_in
from rocwise._metrics.cutoff_rules import Chosen, Cutoff, Transferred
from rocwise._metrics.gating import OF_BOTH_RATES, Gated
from rocwise._options import Adjust, Interval
from rocwise._results.analysis import Analysis, Keys, analyse
from rocwise._results.tables import check_margin, difference_columns

Status = Literal["cleared", "worse", "open", "untested"]

#: Rows of each class that a metric needs. With fewer, hardly any loss could be shown in a slice.
_ROWS_ENOUGH = 10
UNDECIDED = "a loss of the margin is neither ruled out nor shown"
RARE_FAILURES = "so few cases cannot rule out rare failures that cost the margin"
_WORSE = "a loss beyond the margin is shown"


@dataclass(frozen=True)
class Check:
    metric: Metric
    #: The subgroup and the outcome, or None for all.
    group: Any
    outcome: Any
    #: "given", "overall" or, if a subgroup chose its own, "own".
    cutoff: str | None
    against: Literal["reference", "baseline"]
    difference: float
    lower: float
    upper: float
    margin: float
    status: Status
    reason: str
    #: Whether it stops the candidate.
    failed: bool
    n_positive: float
    n_negative: float
    #: That the candidate is worse by more than the margin.
    p_inferior: float = math.nan
    #: If it is open, how many times as many cases would clear it.
    growth: float = math.nan

    @property
    def of_slice(self) -> bool:
        return self.group is not None or self.outcome is not None

    @property
    def loss(self) -> float:
        return _sign(self.metric) * -self.difference


def one_a_slice(checks: Iterable[Check]) -> list[Check]:
    """The first of each."""
    firsts: dict[str, Check] = {}
    for check in checks:
        if check.of_slice:
            firsts.setdefault(repr((check.group, check.outcome)), check)
    return list(firsts.values())


def worse_slices(checks: Iterable[Check]) -> list[Check]:
    """The surest check of each, with the surest first."""
    worse = (check for check in checks if check.status == "worse")
    return one_a_slice(sorted(worse, key=lambda check: check.p_inferior))


def _sign(metric: Metric) -> int:
    return 1 if metric.better == "higher" else -1


@dataclass(frozen=True)
class Checker:
    analysis: Analysis
    gated: Gated
    margins: Mapping[str, float]
    #: Their places among the models.
    candidate: int
    reference: int
    interval: Interval
    conf_level: float
    adjust: Adjust

    @property
    def _pair(self) -> Pairs:
        return Pairs(np.array([self.candidate]), np.array([self.reference]))

    @quietly
    def checks(self, lost_groups: Sequence[tuple[Any, int]]) -> list[Check]:
        overall, *slices = self.analysis.breakdowns
        checks = [own for found in overall.estimates for own in self._each(found, overall.keys)]
        checks += self._against_baselines()
        of_slices = [
            check for keys, own in slices for found in own for check in self._each(found, keys)
        ]
        checks += self._judged_together([*of_slices, *self._at_overall_cutoffs()])
        return checks + [_of_lost_group(checks[0], *lost) for lost in lost_groups]

    def _each(self, found: Estimates, keys: Keys, excused: float = 0.0) -> Iterator[Check]:
        """For each segment. A loss is not shown unless it is `excused` beyond the margin."""
        metric, pairs = found.metric, self._pair
        margin = check_margin({**self.margins, **self.gated.of_slices}[metric.name], metric)
        sign = _sign(metric)
        gaps = found.differences(pairs, self.interval, self.conf_level)
        held = AtMargin(found, pairs, gaps, margin, self.conf_level)
        p_inferior = held.p_values("less" if sign > 0 else "greater", -sign * (margin + excused))
        tested = difference_columns(gaps, held.limits(), p_inferior)
        numbers = np.hstack([tested[name] for name in ("difference", "lower", "upper", "p_value")])
        growth, by_floor, counts = (
            held.growth_needed(),
            held.decisive,
            self._counts(found, gaps.counts),
        )
        untested = self._untested(found, keys) if np.isnan(numbers).any() else []
        for segment, (difference, lower, upper, p_value) in enumerate(numbers.tolist()):
            group, outcome = (
                keys[key][segment] if key in keys else None for key in ("group", "outcome")
            )
            overall = group is None and outcome is None
            must_clear = overall and metric.name not in self.gated.guards
            least, most = sorted((sign * lower, sign * upper))
            status: Status
            if math.isnan(p_value) or math.isnan(least) or math.isnan(most):
                reason, stops = untested[segment]
                status, failed, p_value = "untested", overall or stops, math.nan
            elif least > -margin:
                status, reason, failed = "cleared", "a loss of the margin is ruled out", False
            elif overall and most < -margin:
                status, reason, failed = "worse", _WORSE, True
            else:
                status, failed = "open", must_clear
                reason = UNDECIDED
                if by_floor[segment, 0]:
                    reason = RARE_FAILURES
                elif margin < -sign * difference <= margin + excused:
                    reason = "excused, as it is within the margin of the loss in all rows"
                elif most < -margin:
                    reason = "it may be chance, among so many slices"
                elif -sign * difference > margin:
                    reason = "the estimate is a loss beyond the margin, which may be chance"
            yield Check(
                metric,
                group,
                outcome,
                _cutoff_kind(metric, group),
                "reference",
                difference,
                lower,
                upper,
                margin,
                status,
                reason,
                failed,
                counts[1, segment],
                counts[0, segment],
                p_value,
                growth[segment, 0] if status == "open" else math.nan,
            )

    def _counts(self, found: Estimates, of_pair: Any) -> Any:
        """The negative and the positive rows that are compared: (2, segments)."""
        if of_pair is not None:
            return of_pair[..., 0]
        counts = np.broadcast_to(found.counts, (2, *found.values.shape))
        return counts[..., [self.candidate, self.reference]].min(axis=-1)

    def _untested(self, found: Estimates, keys: Keys) -> list[tuple[str, bool]]:
        """For each segment, why it would have no test, and whether that would fail the gate."""
        shape, sign, old = found.values.shape, _sign(found.metric), self.reference
        notes = np.where(found.usable, np.array(None), np.broadcast_to(found.notes, shape))
        rows = np.broadcast_to(found.counts, (2, *shape))[..., old].T
        enough = (rows >= _ROWS_ENOUGH * np.array(found.metric.needs)).all(axis=1)
        enough &= rows.sum(axis=1) >= _ROWS_ENOUGH
        least = sign * found.limits(self.interval, self.conf_level)[sign < 0][:, old]
        useless = least <= sign * np.broadcast_to(found.baseline, shape)[:, old]
        works = found.usable[:, old] & np.isfinite(found.values[:, old]) & ~useless
        lost = works & (sign * found.values[:, self.candidate] != np.inf)
        # A macro average is untested with any of its outcomes, which are checked themselves.
        of_macro = keys.get("outcome", [0])[0] is None
        stops = enough & (lost | notes[:, old].astype(bool) & (not of_macro))
        reasons = map(self._why_untested, found.values, notes)
        return list(zip(reasons, stops.tolist(), strict=True))

    def _why_untested(self, values: Any, notes: Any) -> str:
        if notes[self.candidate] and notes[self.candidate] == notes[self.reference]:
            return notes[self.candidate]
        for who, model in ("candidate", self.candidate), ("reference", self.reference):
            if notes[model]:
                return f"for the {who}, {notes[model]}"
            if not np.isfinite(values[model]):
                return (
                    f"the {who}'s value is {'undefined' if np.isnan(values[model]) else 'infinite'}"
                )
        return "the models have too few rows in common"

    def _judged_together(self, slices: list[Check]) -> list[Check]:
        """Allow for the number of slices. A metric that none of them could test is not passed."""
        p_values = adjusted(np.array([own.p_inferior for own in slices]), self.adjust).tolist()
        tested = {
            (own.metric.name, own.group is None) for own in slices if own.status != "untested"
        }
        judged = []
        for own, p_value in zip(slices, p_values, strict=True):
            if own.status == "open" and p_value < (1 - self.conf_level) / 2:
                own = replace(own, status="worse", reason=_WORSE, failed=True, growth=math.nan)
            elif (own.metric.name, own.group is None) not in tested:
                own = replace(own, failed=True)
            judged.append(own)
        return judged

    def _at_overall_cutoffs(self) -> Iterator[Check]:
        """In use one threshold serves all, so a subgroup whose scores all sink loses its recall."""
        study, plan = self.analysis.study, self.analysis.plan
        at_cutoff: list[Any] = [own for own in plan.metrics if own.uses_cutoff]
        if not (study and study.groups and at_cutoff and isinstance(at_cutoff[0].rule, Chosen)):
            return
        cutoff: Cutoff = Transferred(at_cutoff[0].rule, None, chosen_in(study, at_cutoff[0].rule))
        metrics = [replace(own, rule=cutoff, rechosen=False) for own in at_cutoff]
        metrics += self.gated.rates_at(cutoff)
        resampled = metrics if self.interval == "percentile" else []
        analysis = analyse(study, plan._replace(metrics=tuple(metrics), resampled=tuple(resampled)))
        pooled = analysis.breakdowns[1 if study.outcomes else 0]
        for place, metric in enumerate(metrics):
            # Where a rate is not gated overall, a slice may lose as much of it as all rows do.
            excused = 0.0
            if metric.name in self.gated.of_slices:
                gaps = pooled.estimates[place].differences(self._pair, "wald", self.conf_level)
                excused = np.fmax.reduce(-gaps.values, axis=None, initial=0)
            unchosen = np.ravel(~pooled.estimates[place].sizes.holds(1, (True, True)))
            for keys, estimates in analysis.by_group:
                found = estimates[place]
                if keys.get("outcome", [None])[0] is not None and unchosen.any():
                    lacking = np.tile(unchosen, len(study.groups.levels))
                    found = found.withheld(lacking, "no cut-off could be chosen", values=True)
                yield from self._each(found, keys, excused)

    def _against_baselines(self) -> Iterator[Check]:
        """Where a model that says nothing would be within the margin of the reference."""
        models, overall = [self.candidate, self.reference], self.analysis.overall
        rates = []
        for found in overall:
            (value, old), metric = found.values[0, models], found.metric
            lower, upper = np.array(found.limits(self.interval, self.conf_level))[:, 0, models[0]]
            baseline = np.broadcast_to(found.baseline, found.values.shape)[0, models]
            margin = self.margins[metric.name]
            if metric.uses_cutoff and np.isnan(baseline).all():
                rates.append([value, value - lower, upper - value, old - margin])
            elif (
                metric.name not in self.gated.guards
                and _sign(metric) * (old - baseline[1]) <= margin
            ):
                yield self._against_baseline(
                    found, metric, np.array([value, lower, upper]) - baseline[0]
                )
        if len(rates) == 2:  # Newcombe's limits for their sum.
            values, down, up, least = np.transpose(rates)
            if least.sum() <= 1 or self.gated.guards:
                numbers = values.sum() - 1 + np.array([0, -np.hypot(*down), np.hypot(*up)])
                found = next(own for own in overall if own.metric.uses_cutoff)
                yield self._against_baseline(found, OF_BOTH_RATES(rule=found.metric.rule), numbers)  # type: ignore[attr-defined]

    def _against_baseline(self, found: Estimates, metric: Metric, numbers: Any) -> Check:
        difference, lower, upper = numbers.tolist()
        negatives, positives = np.broadcast_to(found.counts, (2, *found.values.shape))[
            :, 0, self.candidate
        ]
        status: Status = "cleared" if min(_sign(metric) * numbers[1:]) > NOISE else "open"
        reason = f"the candidate is {'' if status == 'cleared' else 'not '}shown to beat chance"
        if math.isnan(lower):
            status, reason = "untested", "the candidate has no interval"
        return Check(
            metric,
            None,
            None,
            _cutoff_kind(metric, None),
            "baseline",
            difference,
            lower,
            upper,
            0.0,
            status,
            reason,
            status != "cleared",
            positives,
            negatives,
        )


def _of_lost_group(overall: Check, group: Any, n_rows: int) -> Check:
    blank: dict[str, Any] = dict.fromkeys(
        ("difference", "lower", "upper", "p_inferior", "growth"), math.nan
    )
    return replace(
        overall,
        **blank,
        group=group,
        status="untested",
        reason=f"all its {n_rows:,} rows were dropped" if n_rows > 1 else "its one row was dropped",
        failed=n_rows >= 2 * _ROWS_ENOUGH,
        n_positive=0,
        n_negative=0,
    )


def _cutoff_kind(metric: Any, group: Any) -> str | None:
    if not metric.uses_cutoff:
        return None
    if isinstance(metric.rule, Chosen | Transferred):
        return "own" if metric.rechosen and group is not None else "overall"
    return "given"
