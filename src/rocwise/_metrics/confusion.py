"""The measures of a 2x2 table. Each is written once, for estimates, resamples and plain counts."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from rocwise._arrays import Array, Floats, Limits, quietly
from rocwise._inference.distributions import percentile_limits, t_value, z_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.intervals import wilson
from rocwise._inference.pivots import Pivot, mover, pivot_from_limits
from rocwise._inference.resamples import Resamples
from rocwise._messages import InputError, arg
from rocwise._metrics.cutoff_rules import Best, Chosen, Cutoff, JustMet, Required, Rule
from rocwise._metrics.means import FunctionOfMeans, Sums
from rocwise._metrics.table import Table, rates_of, sums_of, table_of
from rocwise._study.sizes import BOTH_CLASSES, Sizes
from rocwise._study.study import Study


def _modified_wilson(rates: Floats, counts: Floats, conf_level: float) -> Floats:
    """Beside 1 to 3 rows Wilson's limit is too near, and Poisson's serves (Brown et al. 2001)."""
    ends = np.array(wilson(rates, z_value(conf_level) ** 2 / counts))
    rows = np.array([rates, 1 - rates]) * counts
    if (few := (rows > 0) & (rows < 3.5)).any():
        from scipy.special import gammaincinv

        least = np.where(few, gammaincinv(rows, 1 - conf_level) / counts, np.nan)
        return np.array([np.fmin(ends[0], least[0]), np.fmax(ends[1], 1 - least[1])])
    return ends


def _percentiles_of_differences(estimates: Estimates, pairs: Pairs, conf_level: float) -> Limits:
    """As many pairs at a time as there are models, so that memory does not grow with the pairs."""
    replicates = estimates.replicates
    assert replicates is not None
    pieces = (np.array_split(own, 1 + pairs.a.size // replicates.shape[1]) for own in pairs)
    found = [
        percentile_limits(replicates[:, a] - replicates[:, b], conf_level)
        for a, b in zip(*pieces, strict=True)
        if a.size
    ]
    lower, upper = np.concatenate(found, axis=-1)
    return lower, upper


def _behind_rates(of_classes: Array) -> Floats:
    """From each segment's class sizes to the denominators of `rates_of`."""
    negatives, positives = of_classes.T[..., None]
    return np.array([negatives, positives, positives + negatives], float)


@dataclass(frozen=True, kw_only=True)
class Measure(FunctionOfMeans):
    """By default, limits combine Wilson's for the table's three rates, as Newcombe (1998) did."""

    uses_cutoff = True
    rule: Rule
    #: Whether the cut-off is chosen again in each resample, and not taken as it came out.
    rechosen: bool = False

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        rules = list(options["cutoffs"].values())
        if len(rules) != 1 or isinstance(rules[0], Best):
            raise InputError(
                f"The metric {cls.name!r} needs one cut-off. Give one {arg.threshold}, or one of "
                f"{arg.sensitivity}, {arg.specificity} and {arg.flagged}."
            )
        return cls(
            rule=rules[0], prevalence=options["prevalence"], rechosen=isinstance(rules[0], Chosen)
        )

    @classmethod
    def of_table(cls, t: Table) -> Any:
        """A measure that has options of its own defines `formula` instead."""
        raise NotImplementedError

    @property
    def sums_over(self) -> Literal["rows"] | None:
        return None if self.rechosen else "rows"

    @property
    def has_influence(self) -> bool:
        return not self.rechosen

    @property
    def feature_key(self) -> Hashable:
        return self.rule

    @property
    def family(self) -> Hashable:
        return self.rule if self.rechosen else super().family

    def values(self, study: Study) -> Floats:
        values = super().values(study)
        if isinstance(self.rule, Chosen):  # The choice needs both classes.
            return np.where(study.sizes.holds(1, BOTH_CLASSES), values, np.nan)
        return values

    def details(self, study: Study) -> Floats:
        """The table that the limits surround.

        A population meets a required rate exactly, unless its scores are tied there. A sample
        overshoots it, which flatters the measure, so that rate is moved back.
        """
        sums, rule = self.sums(study), self.rule
        if not (self.rechosen and isinstance(rule, Required)):
            return sums
        just_met = replace(self, rule=JustMet(rule.measure, rule.level))
        place, moved = int(not rule.of_fp), sums.copy()
        reached, total = just_met.sums(study)[place], sums[2 + place]
        row = total / study.sizes.classes.effective[:, [place]]
        moved[place] = np.clip(rule.share_called() * total, reached - row, reached + row)
        return moved

    def replicates(self, family: Sequence[Self], study: Study, resamples: Resamples) -> Floats:
        if not (self.rechosen and isinstance(self.rule, Chosen)):
            return super().replicates(family, study, resamples)
        found = self.rule.resampled(study, resamples)
        sums = sums_of(found.corner_fpr, found.corner_tpr, found.prevalence)
        return np.array([measure.of(sums) for measure in family])

    @quietly
    def baseline(self, sizes: Sizes) -> Floats | float:
        """Where the rule does not settle the share that is called, the best of all and none."""
        shares = [0.0, 1.0] if np.isnan(share := self.rule.share_called()) else [share]
        values = [
            self.of(sums_of(np.array(own), np.array(own), sizes.prevalence)) for own in shares
        ]
        return np.fmax.reduce(values)

    def feature(self, study: Study, model: int) -> Array:
        return self.rule.called(study, model)

    def formula(self, sums: Sums) -> Any:
        return self.of_table(table_of(sums))

    def limits(self, estimates: Estimates, conf_level: float) -> Limits:
        sums = Sums(*estimates.details)
        lower, upper = self.limits_at(sums, estimates, conf_level)
        if estimates.sizes.weighted and estimates.sizes.may_lack_heavy.any():
            lower, upper = self._with_heavy_errors((lower, upper), estimates, conf_level)
        if self.rechosen:  # The cut-off moves in jumps, which only the percentiles follow.
            assert estimates.replicates is not None
            least, most = percentile_limits(estimates.replicates, conf_level)
            return np.fmin(lower, least), np.fmax(upper, most)
        if not estimates.n_folds:
            return lower, upper
        shift = estimates.values - self.of(sums)  # from the pooled table to the folds' mean
        return lower + shift, upper + shift

    def _with_heavy_errors(self, limits: Limits, estimates: Estimates, conf_level: float) -> Limits:
        """By the rule of three, so many heavy rows that are called wrongly may have been missed."""
        sizes, sums = estimates.sizes, Sums(*estimates.details)
        weights = (sizes.unseen - sizes.typical).T[..., None] / max(estimates.n_folds, 1)
        fp, fn = -np.log1p(-conf_level) * weights
        tables = (
            sums._replace(of_negatives=sums.of_negatives + fp, negatives=sums.negatives + fp),
            sums._replace(positives=sums.positives + fn),
        )
        value = self.of(sums)
        moves = np.nan_to_num([self.of(table) - value for table in tables], posinf=0, neginf=0)
        fall, rise = np.minimum(moves, 0).min(axis=0), np.maximum(moves, 0).max(axis=0)
        lower = np.fmin(limits[0], value - np.hypot(value - limits[0], fall))
        return lower, np.fmax(limits[1], value + np.hypot(limits[1] - value, rise))

    def unit_costs(self, estimates: Estimates) -> Floats:
        """A unit that is called wrongly and, if the cut-off is chosen, moves it."""
        sizes, sums = estimates.sizes, estimates.details
        costs = np.abs(self.gradient(sums)[:2]) * sizes.heavy.T[..., None]
        costs = np.nan_to_num(costs, posinf=0.0).max(axis=0) / max(estimates.n_folds, 1)
        if not (self.rechosen and isinstance(self.rule, Required)):
            return costs
        # If each of the k units that set the cut-off moves the measure by c, the standard error is
        # at least c sqrt(k level (1 - level)).
        place, level = [int(not self.rule.of_fp)], self.rule.level
        count = sizes.classes.effective[:, place] * level * (1 - level)
        moves = estimates.std_errors / np.sqrt(np.maximum(count, 1))
        return np.fmax(costs, moves * (sizes.heavy / sizes.typical)[:, place])

    def _binomial(self, estimates: Estimates) -> bool:
        """Whether the table's rows are all there is to its uncertainty."""
        return estimates.sizes.plain and not self.rechosen and not estimates.n_folds

    def limits_at(self, sums: Sums, estimates: Estimates, conf_level: float) -> Limits:
        """For any table of the same study, such as the observed one less its optimism."""
        counts = self._effective_counts(estimates, conf_level)
        return self.limits_of_rates(rates_of(sums), counts, conf_level)

    def _effective_counts(self, estimates: Estimates, conf_level: float) -> Floats:
        """The independent rows behind each rate that would make this measure as sure as it is."""
        classes = estimates.sizes.classes
        counts = _behind_rates(classes.effective)
        if self._binomial(estimates):
            return counts
        rates = rates_of(Sums(*estimates.details))
        by = Sums(*self.gradient(np.array(sums_of(*rates))))
        of_prevalence = by.positives - by.negatives + by.of_positives * rates[1]
        of_prevalence -= by.of_negatives * rates[0]
        slopes = np.array(
            [by.of_negatives * (1 - rates[2]), by.of_positives * rates[2], of_prevalence]
        )
        binomial = (slopes**2 * rates * (1 - rates) / counts).sum(axis=0)
        factor = binomial / widened_variances(estimates, estimates.class_df, conf_level)
        counts = counts * np.where((factor > 0) & (factor < np.inf), factor, 1.0)
        # As for a proportion, no rate is surer than its rows make it, unless the rule holds it.
        most = _behind_rates(classes.rows)
        if self.rechosen:
            most[int(not self.rule.of_fp) if isinstance(self.rule, Required) else slice(2)] = np.inf
        return np.minimum(counts, most)

    def limits_of_rates(self, rates: Floats, counts: Floats, conf_level: float) -> Limits:
        value, ends = self.of(sums_of(*rates)), _modified_wilson(rates, counts, conf_level)
        changes = np.array(
            [self.of(sums_of(*rates[:i], ends[:, i], *rates[i + 1 :])) - value for i in range(3)]
        )
        falls, rises = np.fmin(changes, 0).min(axis=1), np.fmax(changes, 0).max(axis=1)
        return value - np.linalg.norm(falls, axis=0), value + np.linalg.norm(rises, axis=0)

    def differences(self, estimates: Estimates, pairs: Pairs, conf_level: float) -> Pivot:
        found, (a, b) = estimates.wald_differences(pairs), pairs
        own = pivot_from_limits(
            estimates.values, self.limits_to_combine(estimates, conf_level), conf_level
        )
        spreads = estimates.std_errors[:, a] * estimates.std_errors[:, b]
        correlations = np.where(spreads > 0, estimates.covariances.matrix[:, a, b] / spreads, 0.0)
        least = self._spread_if_concordant(estimates, conf_level)
        down, up = np.maximum(
            mover(own.take(a, 1), own.take(b, 1), correlations),
            np.minimum(least[:, a], least[:, b]),
        )
        if self.rechosen:  # As for an estimate, only the percentiles follow a cut-off that jumps.
            limits = _percentiles_of_differences(estimates, pairs, conf_level)
            jumps = pivot_from_limits(found.values, limits, conf_level)
            down, up = np.fmax(down, jumps.below), np.fmax(up, jumps.above)
        return replace(found, df=own.df, spreads=(down, up), method="MOVER")

    def _spread_if_concordant(self, estimates: Estimates, conf_level: float) -> Floats:
        """Models that agree on every row may yet differ, by as much as Tango's limits allow."""
        z, sums = z_value(conf_level), estimates.details
        of_rates = np.abs(self.gradient(sums)[:2]) * sums[2:]
        spreads = of_rates * z / (estimates.sizes.classes.rows.T[..., None] + z * z)
        return np.nan_to_num(spreads, posinf=0.0).max(axis=0)

    def limits_to_combine(self, estimates: Estimates, conf_level: float) -> Limits:
        return estimates.limits("score", conf_level)

    def differences_sentence(self) -> str:
        held = ", widened to hold the bootstrap percentile interval" if self.rechosen else ""
        return f"the MOVER method, which combines each one's own limits (Zou and Donner 2008){held}"

    def interval(self, estimates: Estimates) -> str:
        name = self.table_interval(estimates)
        return f"{name} and percentile" if self.rechosen else name

    def interval_sentence(self, sizes: Sizes) -> str:
        sentence = self.table_sentence(sizes)
        if not self.rechosen:
            return sentence
        return f"{sentence}, widened to hold the bootstrap percentile intervals"

    def table_interval(self, estimates: Estimates) -> str:
        """The name of `limits_at`."""
        return "Newcombe"

    def table_sentence(self, sizes: Sizes) -> str:
        return (
            "Newcombe's (1998) combinations of modified Wilson intervals (Brown, Cai and DasGupta "
            f"2001){self._at_effective_size(sizes)}"
        )

    def _at_effective_size(self, sizes: Sizes) -> str:
        return "" if sizes.plain and not self.rechosen else " at the effective sample size"

    def facts(self) -> list[str]:
        if not isinstance(self.rule, Cutoff):
            return super().facts()
        again = ", for each model and again in each resample" if self.rechosen else ""
        return [f"Cut-offs were {self.rule.description}{again}.", *super().facts()]


def widened_variances(estimates: Estimates, df: Floats, conf_level: float) -> Floats:
    """With these, normal limits reach as far as Student's."""
    return (estimates.std_errors * t_value(conf_level, df) / z_value(conf_level)) ** 2
