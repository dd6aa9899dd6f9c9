"""Every test that a gate makes, and what becomes of it.

Overall, each metric must clear its margin. A slice need not, as it may be small, but it fails the
gate if it is shown to be worse, or if it has rows enough and still cannot be tested.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocwise._arrays import NOISE, Floats, quietly
from rocwise._inference.combining import withheld
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.metric import Metric
from rocwise._intervals.choose import differences, limits
from rocwise._intervals.hypotheses import adjusted
from rocwise._intervals.margins import AtMargin
from rocwise._intervals.recipe import labels
from rocwise._metrics.cutoff_options import chosen_in
from rocwise._metrics.cutoff_rules import Chosen, Transferred
from rocwise._metrics.gating import Gated, of_both_rates
from rocwise._options import Adjust, Interval
from rocwise._results.analysis import Analysis, Keys, analyse
from rocwise._results.check import RARE_FAILURES, WORSE, Check, Status
from rocwise._results.tables import check_margin, difference_columns
from rocwise._study.cohort import Emptied
from rocwise._study.sizes import BOTH_CLASSES

#: Rows of each class that a metric needs. With fewer, hardly any loss could be shown in a slice.
_ROWS_ENOUGH = 10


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
    emptied: Sequence[Emptied]

    @property
    def _pair(self) -> Pairs:
        return Pairs(np.array([self.candidate]), np.array([self.reference]))

    @quietly
    def checks(self) -> list[Check]:
        overall, *slices = self.analysis.breakdowns
        checks = [own for found in overall.estimates for own in self._each(found, overall.keys)]
        checks += self._against_baselines()
        of_slices = [
            check for keys, own in slices for found in own for check in self._each(found, keys)
        ]
        checks += self._judged_together([*of_slices, *self._at_overall_cutoffs()])
        return checks + [_of_emptied(checks[0], own) for own in self.emptied]

    def _each(self, found: Estimates, keys: Keys, excused: float = 0.0) -> Iterator[Check]:
        """For each segment. A loss is not shown unless it is `excused` beyond the margin."""
        metric, pairs = found.metric, self._pair
        margin = check_margin({**self.margins, **self.gated.of_slices}[metric.name], metric)
        sign = metric.sign
        held = AtMargin(found, pairs, margin, self.interval, self.conf_level)
        gaps, names = held.gaps, np.broadcast_to(labels(held.used), (len(found.values), 1))
        p_inferior = held.p_values("less" if sign > 0 else "greater", -sign * (margin + excused))
        tested = difference_columns(gaps, held.limits(), p_inferior)
        numbers = np.hstack([tested[name] for name in ("difference", "lower", "upper", "p_value")])
        if (unbounded := sign * gaps.values[:, 0] == np.inf).any():
            # Such as an LR+ without false positives. The two models' own limits bound the gain.
            ends = self._limits(found)[:, unbounded]
            numbers[unbounded, 1:3] = (ends[..., self.candidate] - ends[::-1, :, self.reference]).T
            numbers[unbounded, 3] = 1
        growths, counts = held.growth_needed()[:, 0], self._counts(found, gaps.extras)
        untested = self._untested(found, keys) if np.isnan(numbers).any() else []
        groups, outcomes = (keys.get(key, [None] * len(numbers)) for key in ("group", "outcome"))
        for segment, (difference, lower, upper, p_value) in enumerate(numbers.tolist()):
            place = groups[segment], outcomes[segment]
            check = Check(metric, *place, difference, lower, upper, margin, counts[:, segment])
            if np.isnan(numbers[segment]).any():
                reason, stops = untested[segment]
                yield replace(check, reason=reason, failed=stops or not check.of_slice)
                continue
            status, reason = _judged(check, held.decisive[segment, 0], excused)
            must_clear = not check.of_slice and metric.name not in self.gated.guards
            yield replace(
                check,
                status=status,
                reason=reason,
                failed=status == "worse" or (status == "open" and must_clear),
                interval=names[segment, 0],
                p_inferior=p_value,
                growth=growths[segment] if status == "open" else math.nan,
            )

    def _limits(self, found: Estimates) -> Floats:
        return np.array(limits(found, self.interval, self.conf_level)[:2])

    def _counts(self, found: Estimates, of_pair: Mapping[str, Floats]) -> Any:
        """The negative and the positive rows that are compared: (2, segments)."""
        if "n_positive" in of_pair:
            return np.array([of_pair["n_negative"], of_pair["n_positive"]])[..., 0]
        counts = np.broadcast_to(found.counts, (2, *found.values.shape))
        return counts[..., [self.candidate, self.reference]].min(axis=-1)

    def _untested(self, found: Estimates, keys: Keys) -> list[tuple[str, bool]]:
        """For each segment, why it would have no test, and whether that would fail the gate."""
        shape, sign, old = found.values.shape, found.metric.sign, self.reference
        notes = np.where(found.usable, np.array(None), np.broadcast_to(found.notes, shape))
        rows = np.broadcast_to(found.counts, (2, *shape))[..., old].T
        enough = (rows >= _ROWS_ENOUGH * np.array(found.metric.needs)).all(axis=1)
        enough &= rows.sum(axis=1) >= _ROWS_ENOUGH
        least = sign * self._limits(found)[int(sign < 0)][:, old]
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
                own = replace(own, status="worse", reason=WORSE, failed=True, growth=math.nan)
            elif (own.metric.name, own.group is None) not in tested:
                own = replace(own, failed=True)
            judged.append(own)
        return judged

    def _at_overall_cutoffs(self) -> Iterator[Check]:
        """In use one threshold serves all, so a subgroup whose scores all sink loses its recall."""
        study, plan = self.analysis.study, self.analysis.plan
        at_cutoff: list[Any] = [own for own in plan.metrics if own.kind.at_cutoff]
        if not (study and study.groups and at_cutoff):
            return
        cutoff, metrics = at_cutoff[0].rule, []
        if chosen := isinstance(cutoff, Chosen):
            cutoff = Transferred(cutoff, None, chosen_in(study, cutoff))
            metrics = [replace(own, rule=cutoff, rechosen=False) for own in at_cutoff]
        if not (metrics := metrics + self.gated.rates_at(cutoff)):
            return
        resampled = metrics if self.interval == "percentile" else []
        plan = plan._replace(metrics=tuple(metrics), resampled=tuple(resampled))
        analysis = study.remember(Checker, lambda: analyse(study, plan))
        pooled = analysis.breakdowns[1 if study.outcomes else 0]
        for place, metric in enumerate(analysis.plan.metrics):
            # Where a rate is not gated overall, a slice may lose as much of it as all rows do.
            excused = 0.0
            if metric.name in (*self.gated.of_slices, *self.gated.guards):
                gaps = differences(pooled.estimates[place], self._pair, "wald", self.conf_level)
                excused = np.fmax.reduce(-gaps.values, axis=None, initial=0)
            unchosen = np.ravel(~pooled.estimates[place].sizes.holds(1, BOTH_CLASSES))
            for keys, estimates in analysis.by_group:
                found = estimates[place]
                if keys.get("outcome", [None])[0] is not None and chosen and unchosen.any():
                    lacking = np.tile(unchosen, len(study.groups.levels))
                    found = withheld(found, lacking, "no cut-off could be chosen", values=True)
                yield from self._each(found, keys, excused)

    def _against_baselines(self) -> Iterator[Check]:
        """Where a model that says nothing would be within the margin of the reference."""
        models, rates = [self.candidate, self.reference], []
        for found in self.analysis.overall:
            (value, old), metric, shape = found.values[0, models], found.metric, found.values.shape
            lower, upper = self._limits(found)[:, 0, models[0]]
            baseline, of_old = np.broadcast_to(found.baseline, shape)[0, models]
            margin, counts = self.margins[metric.name], self._counts(found, {})[:, 0]
            guard = metric.name in self.gated.guards
            if metric.kind.at_cutoff and np.isnan(baseline):
                rates.append([value, value - lower, upper - value, old - margin])
                both = of_both_rates(metric)
            elif not guard and metric.sign * (old - of_old) <= margin:
                yield _against_baseline(metric, np.array([value, lower, upper]) - baseline, counts)
        if len(rates) == 2:  # Newcombe's limits for their sum.
            values, down, up, least = np.transpose(rates)
            if least.sum() <= 1 or self.gated.guards:
                numbers = values.sum() - 1 + np.array([0, -np.hypot(*down), np.hypot(*up)])
                yield _against_baseline(both, numbers, counts)


def _judged(check: Check, by_floor: bool, excused: float) -> tuple[Status, str]:
    """A slice is not called worse before it is judged with the others."""
    least, most = check.gains
    if least > -check.margin:
        return "cleared", "a loss of the margin is ruled out"
    if most < -check.margin and not check.of_slice:
        return "worse", WORSE
    if by_floor:
        return "open", RARE_FAILURES
    if check.loss <= check.margin:
        return "open", "a loss of the margin is neither ruled out nor shown"
    if check.loss <= check.margin + excused:
        return "open", "excused, as it is within the margin of the loss in all rows"
    if most < -check.margin:
        return "open", "it may be chance, among so many slices"
    return "open", "the estimate is a loss beyond the margin, which may be chance"


def _against_baseline(metric: Metric, numbers: Floats, counts: Floats) -> Check:
    difference, lower, upper = numbers.tolist()
    check = Check(metric, None, None, difference, lower, upper, 0.0, counts, against="baseline")
    if math.isnan(lower):
        return replace(check, reason="the candidate has no interval")
    if check.gains[0] > NOISE:
        return replace(
            check, status="cleared", reason="the candidate is shown to beat chance", failed=False
        )
    return replace(check, status="open", reason="the candidate is not shown to beat chance")


def _of_emptied(overall: Check, emptied: Emptied) -> Check:
    group, outcome, dropped, left = emptied
    check = Check(
        overall.metric, group, outcome, math.nan, math.nan, math.nan, overall.margin, left
    )
    reason = f"too few rows of a class are left, after dropping {dropped:,}"
    return replace(check, reason=reason, failed=dropped >= _ROWS_ENOUGH)
