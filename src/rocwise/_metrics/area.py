"""What all areas share: each is a sum over the steps of a staircase."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from rocwise._arrays import Bools, Floats, Limits, Runs, quietly
from rocwise._inference import intervals
from rocwise._inference.distributions import resampled_p_values, t_value, z_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.hypotheses import Verdict
from rocwise._inference.metric import Metric
from rocwise._inference.pivots import Pivot
from rocwise._inference.resamples import Resamples, Resampling
from rocwise._metrics.influence import Slopes, shifts, tally, write_derivatives
from rocwise._ranking.points import points_of
from rocwise._ranking.ranking import Ranking, Staircase, Steps, unsegmented
from rocwise._study.sizes import Sizes
from rocwise._study.study import Study

if TYPE_CHECKING:
    from rocwise._resampling.sweep import Walk

#: Where one more unit can fall: (is a positive on top, a negative on top, a positive last, a
#: negative last). The first two places lower an area, and the others raise it.
_EXTRA_UNITS = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
_FEW_STEPS = 4000


class ExtraUnits(NamedTuple):
    """Sums of weights, for each of `_EXTRA_UNITS` and each segment."""

    positives_on_top: Floats
    negatives_on_top: Floats
    positives: Floats
    negatives: Floats
    positives_last: Floats


def extra_units(sizes: Sizes) -> ExtraUnits:
    weights = sizes.unseen.T[[1, 0, 1, 0]]
    tp, fp, last_tp, last_fp = _EXTRA_UNITS.T[..., None] * weights[:, None]
    negatives, positives = sizes.classes.weight.T
    return ExtraUnits(tp, fp, positives + tp + last_tp, negatives + fp + last_fp, last_tp)


class Area(Metric):
    two_sample = True
    sums_over = "steps"
    resampled_by_default = True
    #: Whether it tells steps apart that lie on one straight line.
    sees_seams = False

    @property
    @abstractmethod
    def term(self) -> int:
        """Which of the `formulas` the sweep adds up."""

    @property
    def preparation(self) -> Callable[[Floats, Floats, Floats], None] | None:
        """From a resample's positives and negatives, fills in what its term is given."""
        return None

    @abstractmethod
    def terms(self, steps: Steps) -> Floats:
        """What each step adds to the sum."""

    @abstractmethod
    def slopes(self, steps: Steps, terms: Floats) -> Slopes:
        """Derivatives of the terms, with the class totals held still."""

    @abstractmethod
    def scale(self, positives: Any, negatives: Any) -> Any:
        """What the sum is divided by."""

    def value(self, total: Any, positives: Any, negatives: Any) -> Any:
        """The area, from the sum of the terms."""
        least, most = self.bounds
        areas = np.asarray(total / self.scale(positives, negatives))
        areas += least
        return areas.clip(least, most, out=areas)

    @quietly
    def of(self, steps: Steps) -> Floats:
        """Each segment's area."""
        return self.value(steps.segments.sums(self.terms(steps)), steps.positives, steps.negatives)

    def values(self, study: Study) -> Floats:
        return study.remember(self, lambda: self._for_each_model(study, self.of))

    def _for_each_model(self, study: Study, work: Callable[[Steps], Floats]) -> Floats:
        rankings = study.rankings
        found = study.for_each_model(lambda m: work(self._seen(rankings[m]).steps(study.weights)))
        return np.array(found).transpose(*range(1, found[0].ndim + 1), 0)

    def _seen(self, ranking: Ranking) -> Ranking:
        return ranking if self.sees_seams else ranking.seamless

    def influence(self, study: Study, model: int, out: Floats) -> None:
        ranking = self._seen(study.rankings[model])
        steps = ranking.steps(study.weights)
        # A segment without negatives has no area, but must not spoil the others' running sums.
        steps = steps._replace(negatives=np.where(steps.negatives, steps.negatives, 1.0))
        terms, totals = self.terms(steps), (steps.positives, steps.negatives)
        slopes = self.slopes(steps, terms)
        of_later_segments = [
            by[steps.segments.ends] for by in write_derivatives(ranking, slopes, out)
        ]
        shift = shifts(tally(steps, terms, slopes), *totals, self.follows_prevalence)
        study.classes.update(out, np.add, (shift - of_later_segments).T.ravel())
        study.segments.update(out, np.multiply, 1 / self.scale(*totals))

    @property
    def family(self) -> Hashable:
        return Area

    def replicates(self, family: Sequence[Self], study: Study, resamples: Resamples) -> Floats:
        seams = any(area.sees_seams for area in family)
        walks = resamples.walks(study, [own if seams else own.seamless for own in study.rankings])
        return resampled_areas(family, walks, resamples)

    def details(self, study: Study) -> Floats:
        """The area with one more unit in each of four places."""

        extra = extra_units(study.sizes)
        sums = self._for_each_model(study, quietly(lambda steps: self.extended_sums(steps, extra)))
        return self.extended_values(sums, extra)

    def extended_sums(self, steps: Steps, extra: ExtraUnits) -> Floats:
        """The sums of the steps' own terms, given each extra unit: (4, segments)."""
        spread = steps.segments.spread
        # All four at once take fewer calls, and one at a time stay in the cache.
        places: list[Any] = [slice(4)] if steps.tp.size < _FEW_STEPS else [[0], [1], [2], [3]]
        sums = []
        for place in places:
            tp, fp, positives, negatives, _ = (part[place] for part in extra)
            moved = Steps(
                steps.tp + spread(tp),
                steps.fp + spread(fp),
                steps.p,
                steps.q,
                positives,
                negatives,
                steps.segments,
            )
            sums.append(steps.segments.sums(self.terms(moved)))
        return np.concatenate(sums)

    def extended_values(self, sums: Floats, extra: ExtraUnits) -> Floats:
        """From sums: (4, segments, models). An extra positive adds a step of its own."""
        on_top, _, positives, negatives, last = extra
        tp, fp, p = (positives - last) * (last > 0), negatives * (last > 0), on_top + last
        own = Steps(tp, fp, p, 0 * p, positives, negatives, Runs(np.ones(p.shape[1], int)))
        totals = sums + np.where(p > 0, self.terms(own), 0.0)[..., None]
        return self.value(totals, positives[..., None], negatives[..., None])

    def moves(self, estimates: Estimates) -> Floats:
        """How each extra unit would change the estimates. It falls in one of the folds."""
        return (estimates.details - estimates.values) / max(estimates.n_folds, 1)

    def allowances(self, estimates: Estimates, shares: Floats) -> Limits:
        """The most that one more unit could lower and raise the area, on the scale from 0 to 1."""
        moves = self.moves(estimates) / self.span
        return np.maximum(-moves.min(axis=0), 0), np.maximum(moves.max(axis=0), 0)

    def unit_costs(self, estimates: Estimates) -> Floats:
        """A negative on top, or a positive last."""
        sizes = estimates.sizes
        return (-self.moves(estimates)[:2] * (sizes.heavy / sizes.unseen).T[..., None]).max(axis=0)

    def limits(self, estimates: Estimates, conf_level: float) -> Limits:
        """Wilson's form with the observed variance, widened by what one more unit could do."""
        span = self.span
        shares = (estimates.values - self.bounds[0]) / span
        half_widths = t_value(conf_level, estimates.class_df) * estimates.std_errors / span
        binomial = z_value(conf_level) ** 2 / estimates.sizes.fewer
        spread = np.where(
            estimates.without_spread, binomial, half_widths**2 / (shares * (1 - shares))
        )
        (lower, upper), (fall, rise) = (
            intervals.wilson(shares, spread),
            self.allowances(estimates, shares),
        )
        down, up = np.hypot(shares - lower, fall), np.hypot(upper - shares, rise)
        return estimates.values - down * span, estimates.values + up * span

    def interval(self, estimates: Estimates) -> str:
        return "score"

    def interval_sentence(self, sizes: Sizes) -> str:
        return (
            "score intervals (Schüürhuis, Konietschke and Brunner 2025) on Brunner and Munzel's "
            "(2000) degrees of freedom, widened to allow for one unobserved misranked observation"
        )

    def differences(self, estimates: Estimates, pairs: Pairs, conf_level: float) -> Pivot:
        found, sizes, (a, b) = estimates.wald_differences(pairs), estimates.sizes, pairs
        std_errors = np.hypot(found.std_errors, self.unseen_spread(estimates, pairs))
        # Two models without spread get the limits of paired proportions that never disagree.
        z, still = z_value(0.95), estimates.without_spread
        floor = self.span * z / (sizes.fewer + z * z)
        std_errors = np.where(still[:, a] & still[:, b], floor, std_errors)
        df = found.df
        if sizes.clustered or self.region:
            df = np.minimum(estimates.class_df[:, a], estimates.class_df[:, b])
        found = replace(found, std_errors=std_errors, df=df)
        if not (skewed := self.skewed(estimates)).any():
            return found
        # A sample that lacks the worse model's rare bad rows has a small gap and a small spread, so
        # the limit that faces away from zero also answers to the two models' own limits.
        reaches = estimates.reaches(pairs, conf_level) / t_value(conf_level, df)
        down, up = np.fmax(reaches * (skewed[:, a] | skewed[:, b]), std_errors)
        away = (
            np.where(found.values < 0, down, std_errors),
            np.where(found.values > 0, up, std_errors),
        )
        return replace(found, spreads=away)

    def skewed(self, estimates: Estimates) -> Bools:
        """The estimates whose differences may be too lopsided for equal reaches."""
        return estimates.usable

    def differences_sentence(self) -> str:
        return "a Wald test, with the limit away from zero widened for skewness where needed"

    def unseen_spread(self, estimates: Estimates, pairs: Pairs) -> Floats | float:
        """The standard error from one unit, as likely there as not, that moves the models apart."""
        moves = self.moves(estimates)
        apart = np.abs(moves[..., pairs.a] - moves[..., pairs.b]).max(axis=0) / 2
        return np.where(apart < intervals.NOISE, 0.0, apart)

    def against_chance(
        self, estimates: Estimates, study: Study, resampling: Resampling
    ) -> list[Verdict]:
        if not study.sizes.plain:
            return super().against_chance(estimates, study, resampling)
        found = []
        for model, observed in enumerate(estimates.values[0].tolist()):
            score = study.scores[model]
            points = points_of(study.rankings[model], score.values, score.lower_is_positive)
            found.append(self.rank_test(observed, points.tp, points.fp, resampling))
        return found

    def rank_test(self, observed: float, tp: Any, fp: Any, resampling: Resampling) -> Verdict:
        """Deal the labels out anew over the ranked rows, so that any row may be in either class."""
        from rocwise._resampling.draws import Shuffle
        from rocwise._resampling.statistics import plan_walk

        called = tp + fp
        rows = np.arange(called[-1])
        either = unsegmented(rows + rows.size, rows, Staircase(called[1:], called[:-1], called[1:]))
        shuffles = Resamples(Shuffle(rows.size, int(tp[-1]), resampling.seed), None, resampling)
        permuted = resampled_areas([self], [plan_walk(either, None, None)], shuffles).ravel()
        p_value = resampled_p_values((observed - permuted).round(12), "two-sided")
        return Verdict(observed, None, float(p_value), "permutation")


def resampled_areas(areas: Sequence[Area], walks: Sequence["Walk"], resamples: Resamples) -> Floats:
    """(areas, segments, walks, resamples), NaN where a resample lacks a class."""
    from rocwise._resampling.statistics import AreaSums

    preparations = [area.preparation for area in areas if area.preparation]
    sums = resamples.run(AreaSums(walks, [area.term for area in areas], preparations))
    *totals, positives, negatives = sums.transpose(2, 1, 0, 3)
    positives = np.where(positives * negatives > 0, positives, np.nan)
    pairs = zip(areas, totals, strict=True)
    values = [area.value(total, positives, negatives) for area, total in pairs]
    return np.array(values) if values[1:] else values[0][None]
