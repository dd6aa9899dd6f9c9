"""A gate's checks as people read them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rocwise._report.document import Table, table
from rocwise._report.numbers import count_text, level_text, number, span, with_span
from rocwise._results import wording
from rocwise._results.check import RARE_FAILURES, Check, one_a_slice, worse_slices
from rocwise._results.comparison import Comparison
from rocwise._results.display import intervals_footnote, key_cells, mark, widened_for

_NAMED = 5
_CUTOFFS = {"overall": " at the overall cut-offs", "own": " at its own cut-offs"}
_TEXTS = "Group", "Outcome", "Metric", "Cut-off", "Against", "Status", "Reason"


@dataclass(frozen=True)
class GateWording:
    comparison: Comparison
    checks: Sequence[Check]
    candidate: str
    reference: str

    @property
    def _overall(self) -> list[Check]:
        return [own for own in self.checks if own.against == "reference" and not own.of_slice]

    def verdict(self) -> str:
        cohort, sliced = self.comparison._cohort, any(own.of_slice for own in self.checks)
        differences = " and ".join(map(self._difference, self._overall))
        reasons = widened_for(own.interval for own in self._overall)
        sentences = [
            f"{self._opening()}{'. Overall,' if sliced else ':'} the difference is {differences}, "
            f"{self._rows()}.",
            reasons and f"The limits were widened by rocwise for {reasons}.",
            *self._on_overall(),
            *self._on_slices(),
            *wording.metric_facts(self.comparison._analysis.plan.metrics),
            self._thresholds(),
            cohort.filled,
            cohort.on_sources([self.candidate, self.reference]),
        ]
        return " ".join(filter(None, sentences))

    def _opening(self) -> str:
        margin = _margins([own for own in self.checks if own.against == "reference"])
        new, old, failed = self.candidate, self.reference, [c for c in self.checks if c.failed]
        if not failed:
            return f"PASS: {new} is non-inferior to {old} within {margin}"
        if worse := [own for own in failed if own.status == "worse"]:
            opening = f"FAIL: {new} is shown to be worse than {old} by more than {_margins(worse)}"
            overall = [wording.in_a_sentence(c.metric.title) for c in worse if not c.of_slice]
            if len(overall) == 1 < len(self._overall) and len(worse) == 1:
                opening += f" in {overall[0]}"
            named = wording.first_few(worse_slices(worse), _NAMED, self._in_slice)
            return f"{opening} in {named}" if named else opening
        doubt = "too little data to tell"
        if untested := [own.metric.title for own in self._overall if own.status == "untested"]:
            doubt = f"no interval for the difference in {wording.joined(untested)}"
        elif not any(own.failed for own in self._overall):
            if any(own.against == "baseline" for own in failed):
                return f"FAIL: {new} is within {margin} of {old}, but not shown to beat chance"
            doubt = "slices could not be tested"
        return f"FAIL: {doubt}: {new} is not shown to be non-inferior to {old} within {margin}"

    def _difference(self, check: Check) -> str:
        size = "undefined" if math.isnan(check.difference) else number(check.difference)
        where = _CUTOFFS.get(check.cutoff or "", "") if check.group is not None else ""
        limits = f" ({level_text(self.comparison.conf_level)} CI {span(check.lower, check.upper)})"
        return (
            f"{size} in {check.metric.heading}{where}{'' if check.status == 'untested' else limits}"
        )

    def _in_slice(self, check: Check) -> str:
        text = f"{_name(check)}, by {self._difference(check)}"
        beyond = check.status == "open" and check.loss > check.margin
        return f"{text}: {check.reason}" if beyond else text

    def _rows(self) -> str:
        cohort, study = self.comparison._cohort, self.comparison._analysis.study
        negatives, positives, lacking = cohort.n_negative, cohort.n_positive, ""
        if study and study.gaps is not None:
            new, old = (
                ~np.min(study.gaps[study.models[name]], axis=0)
                for name in (self.candidate, self.reference)
            )
            negatives, positives = study.by_class(new & old)[:, 0].astype(int).tolist()
            lacking = (
                f", the {negatives + positives:,} that both have: {self.candidate} lacks "
                f"{np.count_nonzero(~new):,} of the {len(study):,} rows, and {self.reference} "
                f"{np.count_nonzero(~old):,}"
            )
        dropped = (
            f", after dropping {wording.joined(map(str, cohort.dropped))}" if cohort.dropped else ""
        )
        counts = f"{positives:,} positive ({cohort.positive}) and {negatives:,} negative rows"
        return f"on {counts}{lacking}{dropped}"

    def _thresholds(self) -> str:
        cuts = self.comparison.cutoffs._table.of_models if self.comparison.cutoffs else {}
        each = [f"{name} {cut.condition()}" for name, cut in cuts.items()]
        return f"Positive if: {'; '.join(each)}." if each else ""

    def _on_overall(self) -> Iterator[str]:
        worse = any(own.status == "worse" for own in self.checks)
        for own in (own for own in self.checks if not own.of_slice):
            title = wording.in_a_sentence(own.metric.title)
            if own.against == "baseline":
                yield (
                    f"A model that says nothing could pass in {title}, so chance must be beaten "
                    f"too: {own.reason}, with a difference of {self._difference(own)}."
                )
            elif own.status in ("open", "untested") and not worse:
                yield f"In {title}, {own.reason}."
        failed = [own for own in self.checks if own.failed]
        if failed and all(math.isfinite(own.growth) for own in failed):
            yield self._enough(max(failed, key=lambda own: own.growth))

    def _enough(self, check: Check) -> str:
        study, growth = self.comparison._analysis.study, check.growth
        negatives, positives = map(_about, growth * check.counts)
        size = f"{positives} positive and {negatives} negative rows"
        if n_clusters := self.comparison._cohort.n_clusters:
            size += f" in {_about(growth * n_clusters)} clusters"
        if study and study.has_runs and check.reason != RARE_FAILURES:
            size += f" with {_about(growth * max(map(len, study.models.values())))} runs"
        return f"If the difference stayed as it is, about {size} would be enough."

    def _on_slices(self) -> Iterator[str]:
        """Each slice counts under its gravest check."""
        order = "worse", "untested", "open", "cleared"

        def gravity(check: Check) -> tuple[bool, bool, int, float]:
            excess = 0.0 if check.status == "untested" else check.loss - check.margin
            return not check.failed, excess <= 0, order.index(check.status), -excess

        slices = one_a_slice(sorted(self.checks, key=gravity))
        if not slices:
            return
        by_status = {status: [own for own in slices if own.status == status] for status in order}
        counts = (f"{len(own):,} {status}" for status, own in by_status.items() if own)
        yield f"Slices, allowing for their number: {', '.join(counts)}."
        if open_ones := by_status["open"]:
            named = wording.first_few(open_ones, _NAMED, self._in_slice)
            yield f"Still open, as a loss of the margin is not ruled out: {named}."
        if untested := by_status["untested"]:
            named = wording.first_few(
                untested, _NAMED, lambda own: f"{_name(own)} in {own.metric.title} ({own.reason})"
            )
            yield f"Not tested: {named}."
        if any(own.cutoff == "own" for own in self.checks):
            yield "Slices were tested at their own cut-offs, and at the overall ones."

    def methods(self) -> list[str]:
        if not any(own.of_slice for own in self.checks):
            return []
        adjustment = wording.ADJUSTMENTS[self.comparison._contrasts.adjust]
        return [
            "A slice failed the gate if a one-sided test showed a loss beyond the margin, with "
            f"{adjustment} over all slices and metrics."
        ]

    def table(self) -> Table:
        """What decided comes first."""
        order = sorted(
            self.checks, key=lambda own: (not own.failed, own.of_slice, own.status == "cleared")
        )
        keys = [
            key
            for key in ("group", "outcome")
            if any(getattr(own, key) is not None for own in order)
        ]
        several = any(own.against == "baseline" for own in order)
        cells = (
            {
                **key_cells({key: getattr(own, key) for key in keys}),
                "Metric": own.metric.heading,
                "Cut-off": own.cutoff or "",
                "Against": own.against if several else "",
                "Difference": with_span(own.difference, own.lower, own.upper) + mark(own.interval),
                "Margin": f"{own.margin:g}",
                "Pos.": count_text(own.counts[1]),
                "Neg.": count_text(own.counts[0]),
                "Status": own.status + (", fails" if own.failed else ""),
                "Reason": "" if own.status == "cleared" else own.reason,
            }
            for own in order
        )
        level = level_text(self.comparison.conf_level)
        caption = f"Checks: {self.candidate} - {self.reference} ({level} CI)"
        footnote = intervals_footnote((own.metric.title, own.interval) for own in order)
        return table(caption, cells, _TEXTS, [footnote])


def _margins(checks: Sequence[Check]) -> str:
    margins = {own.metric.name: own.margin for own in checks}
    return f"a margin of {wording.of_margins(margins, (own.metric for own in checks))}"


def _name(check: Check) -> str:
    keys = ("group", check.group), ("outcome", check.outcome)
    return ", ".join(f"{key} {value!r}" for key, value in keys if value is not None)


def _about(count: float) -> str:
    """Up to two digits."""
    step = 10 ** max(len(str(int(count))) - 2, 0)
    return f"{math.ceil(count / step) * step:,}"
