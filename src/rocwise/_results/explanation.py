"""What a comparison says of its own tables: the notes, and the methods paragraph."""

from dataclasses import dataclass, replace

import numpy as np

from rocwise._inference.estimates import Pairs
from rocwise._intervals.choose import obstacle_to_tests
from rocwise._intervals.groups import Groups
from rocwise._metrics.confusion import is_required
from rocwise._results import disagreements, slices, tables, wording
from rocwise._results.analysis import Analysis
from rocwise._results.compared import Compared
from rocwise._results.global_tests import chance_tests


@dataclass(frozen=True)
class Explanation:
    result: Compared

    @property
    def _analysis(self) -> Analysis:
        return self.result._analysis

    def notes(self) -> list[str]:
        notes = wording.metric_facts(self._analysis.plan.metrics)
        if self._analysis.folded:
            notes.append(tables.FOLD_CAVEAT)
        elif not self._analysis.study or not self._analysis.study.has_runs:
            notes.append(wording.TRAINING_CAVEAT)
        ours = self.result.interval != "published"
        if (
            ours
            and self.result.cutoffs
            and any(own.rechosen for own in self._analysis.plan.metrics)
        ):
            notes.append(
                "A measure at the requirement says how good each model is there. The table of "
                "cut-offs says how the printed thresholds will do."
            )
        for own in filter(is_required, self._analysis.plan.metrics):
            notes.append(f"{own.title} is set by the requirement, and so is not tested.")
        if self._analysis.by_group:
            notes += slices.notes(self._analysis)
        if self.result._contrasts.margins:
            margin = wording.of_margins(self.result._contrasts.margins, self._analysis.plan.metrics)
            notes.append(
                "A pair's first model is non-inferior if its interval rules out that it is worse "
                f"by {margin}, and superior if it shows it better by as much. Verdicts are not "
                "adjusted."
            )
            if ours:
                notes[-1] += " A limit that is widened for the margin does not move the p-value."
        if self._analysis.gapped and len(self._analysis.names) > 1:
            notes.append(
                "Models have different rows, so a difference need not equal the gap between their "
                "estimates. Ranks follow the differences."
            )
        notes += wording.on_design(self._analysis) + self._disagreements
        return list(
            dict.fromkeys(notes + (self.result.cutoffs._notes() if self.result.cutoffs else []))
        )

    def methods(self) -> str:
        analysis, contrasts = self._analysis, self.result._contrasts
        sentences = [
            *wording.of_estimates(analysis, self.result.interval, self.result.conf_level),
            *wording.of_differences(analysis, contrasts, self._used_for_pairs()),
            *wording.of_recipes("Subgroups were compared by", self._used_for_groups()),
            *wording.of_tests(analysis, contrasts, self.result.tests.to_dicts()),
        ]
        if self.result.cutoffs:
            sentences += self.result.cutoffs._how_found(sentences)
        return wording.paragraph(self.result._cohort, sentences)

    def _used_for_pairs(self) -> list[wording.Use]:
        """Of too many pairs to show, the first stand for all."""
        most, used = None if self.result._shows_differences else 10, []
        pairs = Pairs(*(models[:most] for models in self.result._contrasts.pairs))
        for found in (own for _, each in self._analysis.breakdowns for own in each):
            held = self.result._at_margin(found, pairs)
            if not obstacle_to_tests(found):
                used += wording.uses(found, held.used, ~np.isnan(held.gaps.std_errors))
        return used

    def _used_for_groups(self) -> list[wording.Use]:
        every = (own for _, each in self._analysis.by_group for own in each)
        groups = (Groups(found, self.result.interval, self.result.conf_level) for found in every)
        return [
            (wording.in_a_sentence(own.found.metric.title), own.recipe)
            for own in groups
            if not own.obstacle
        ]

    @property
    def _disagreements(self) -> list[str]:
        own, level, metrics = self.result, self.result.conf_level, self._analysis.plan.metrics
        notes = disagreements.of_chance(own.estimates, own._chance_tests, level)
        if own.interval not in disagreements.OTHER:
            return notes
        interval, which = disagreements.OTHER[own.interval]
        chance = own._chance_tests and chance_tests(self._analysis, interval, level)
        other = replace(own, interval=interval, _chance_tests=chance)
        notes += disagreements.of_tests(own.tests, other.tests, which, level)
        shown = {"differences": own._shows_differences, "group_differences": own._shows_groups}
        for name in filter(shown.get, shown):
            frames = getattr(own, name), getattr(other, name)
            notes += disagreements.of_differences(*frames, which, metrics)
        return notes
