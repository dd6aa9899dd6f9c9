"""The default limits of one estimate or difference, worked from docs/methods.md.

A metric is a function of the rows' weights here, and every derivative is a numerical one.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import brute
import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import betaincinv, expit, gammaincinv, logit, ndtri, stdtr, stdtrit

import rocwise as rw

THRESHOLD, PARTIAL, SEED, BOOT_N = 0.405, (0.613, 1), 3, 64
AREAS = "roc_auc", "pr_auc", "average_precision", "partial_auc"
SHARES = "sensitivity", "specificity", "accuracy", "ppv", "npv"
TABLES = *SHARES, "lr_pos", "lr_neg", "youden_j", "f1", "mcc", "net_benefit"
UNSEEN, SKEWNESS, CHOICE = "unseen rows", "skewness", "the choice of cut-off"
BOUNDS = dict.fromkeys(["log_loss", "oe_ratio", "lr_pos", "lr_neg"], (0, np.inf))
BOUNDS |= {"youden_j": (-1, 1), "mcc": (-1, 1), "net_benefit": (-np.inf, 1)}
BOUNDS |= {"partial_auc": (0, 1 - PARTIAL[0]), "calibration_slope": (-np.inf, np.inf)}
SIDES = np.array([-1, 1])


def close(expected):
    return pytest.approx(expected, rel=1e-7, abs=1e-9)


def risks(y, seed, strengths=(1.5, 0.8)):
    """Correlated models, with some ties."""
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=y.size)
    each = (0.7 * (shared + rng.normal(size=y.size)) + k * (y - 0.5) - 0.3 for k in strengths)
    return [expit(own).round(2).clip(0.01, 0.99) for own in each]


def measure(name, fpr, tpr, share):
    tp, fp, fn, tn = tpr * share, fpr * (1 - share), (1 - tpr) * share, (1 - fpr) * (1 - share)
    margins = share * (1 - share) * (tp + fp) * (fn + tn)
    return {
        "sensitivity": lambda: tpr,
        "specificity": lambda: 1 - fpr,
        "accuracy": lambda: tp + tn,
        "ppv": lambda: tp / (tp + fp),
        "npv": lambda: tn / (tn + fn),
        "lr_pos": lambda: tpr / fpr,
        "lr_neg": lambda: (1 - tpr) / (1 - fpr),
        "youden_j": lambda: tpr - fpr,
        "f1": lambda: 2 * tp / (2 * tp + fp + fn),
        "mcc": lambda: (tp * tn - fp * fn) / np.sqrt(margins),
        "net_benefit": lambda: tp - fp * THRESHOLD / (1 - THRESHOLD),
    }[name]()


def rates(y, called, w):
    m, n = w[..., y].sum(-1), w[..., ~y].sum(-1)
    return np.array([w[..., ~y & called].sum(-1) / n, w[..., y & called].sum(-1) / m, m / (m + n)])


def value(name, y, s, w, prevalence=None):
    """For each line of the weights."""
    if prevalence:
        odds = (w @ y) / (w @ ~y) * (1 - prevalence) / prevalence
        w = np.where(y, w, w * odds[..., None])
    m, n = w @ y, w @ ~y
    if name in TABLES:
        return measure(name, *rates(y, s >= THRESHOLD, w))
    if name in AREAS:
        at = s[:, None] == np.unique(s)[::-1]
        p, q = (w * y) @ at, (w * ~y) @ at
        tp, fp, g = p.cumsum(-1) - p, q.cumsum(-1) - q, p + q
        if name == "partial_auc":
            width = np.clip((1 - PARTIAL[0]) * n[..., None] - fp, 0, q)
            return np.nansum(width * (tp + p * width / q / 2), -1) / (m * n)
        if name == "roc_auc":
            return 1 - (p * (fp + q / 2)).sum(-1) / (m * n)
        if name == "average_precision":
            return np.nansum(p * (tp + p) / (tp + fp + g), -1) / m
        curved = np.where(tp + fp > 1e-12, (tp - p * (tp + fp) / g) * np.log1p(g / (tp + fp)), 0)
        return np.nansum(p / g * (p + curved), -1) / m
    if name == "calibration_slope":
        x, beta = np.c_[np.ones(y.size), logit(s)], np.zeros((*w.shape[:-1], 2))
        for _ in range(9):
            p = expit(beta @ x.T)
            information = (x.T * (w * p * (1 - p))[..., None, :]) @ x
            beta += np.linalg.solve(information, ((w * (y - p)) @ x)[..., None])[..., 0]
        return beta[..., 1]
    loss = (s - y) ** 2 if name == "brier" else -np.log(np.where(y, s, 1 - s))
    return m / (w @ s) if name == "oe_ratio" else w @ loss / (m + n)


def roots(holds, inside, ends=(0, 1)):
    """Where a function that is negative at `inside` turns positive, on each side."""
    near = [inside - 1e-13, inside + 1e-13]
    return np.array([
        end if abs(end - inside) < 1e-12 else brentq(holds, own, end - side * 1e-14, xtol=1e-14)
        for own, end, side in zip(near, ends, SIDES, strict=True)
    ])  # fmt: skip


@dataclass
class Worked:
    """An estimate or a difference."""

    value: float
    #: Sums of their products are covariances.
    deviations: np.ndarray
    df: float
    bounds: tuple
    recipe: str = ""
    #: Down and up.
    reach: np.ndarray = None
    additions: frozenset = frozenset()
    #: If it is not that of the deviations.
    se: float = None

    def __post_init__(self):
        if self.se is None:
            self.se = np.linalg.norm(self.deviations).round(14)
            self.se *= self.se > 1e-9

    @property
    def limits(self):
        return np.clip(self.value + SIDES * self.reach, *self.bounds)

    @property
    def label(self):
        reasons = " and ".join(sorted(self.additions))
        return f"{self.recipe}, widened for {reasons}" if reasons else self.recipe

    def between(self, limits, recipe):
        return replace(
            self, reach=SIDES * (np.clip(limits, *self.bounds) - self.value), recipe=recipe
        )

    def reaching(self, reach, addition):
        wider = replace(self, reach=np.fmax(self.reach, reach))
        if np.allclose(wider.limits, self.limits, rtol=0, atol=1e-9):
            return wider
        return replace(wider, additions=self.additions | {addition})

    def holding(self, limits, addition):
        return self.reaching(SIDES * (np.clip(limits, *self.bounds) - self.value), addition)

    def check(self, row):
        found = row.get("estimate", row.get("difference")), row["lower"], row["upper"]
        assert found == close((self.value, *self.limits)), (
            list(row.values())[:3],
            found,
            self.limits,
            self.label,
        )
        assert row.get("std_error", self.se) == close(self.se)
        assert row.get("interval", row.get("method")) == self.label


@dataclass(frozen=True, eq=False)
class Sample:
    y: np.ndarray
    weights: np.ndarray = None
    cluster: np.ndarray = None
    fold: np.ndarray = None
    conf_level: float = 0.95
    prevalence: float = None
    method: str = "influence"

    def compare(self, name, scores=None, **options):
        given = {key: getattr(self, key) for key in self.__dataclass_fields__}
        if name in TABLES and not {"sensitivity", "specificity", "flagged"} & set(options):
            options["threshold"] = THRESHOLD
        if name == "partial_auc":
            options["partial_auc"] = PARTIAL
        options = given | {"boot_n": BOOT_N, "seed": SEED, "threads": 1} | options
        return rw.compare(
            options.pop("y"),
            list(options["runs"]) if scores is None else scores,
            metrics=name,
            **options,
        )

    def take(self, rows):
        columns = {key: getattr(self, key) for key in ("y", "weights", "cluster")}
        return replace(self, fold=None, **{k: x[rows] for k, x in columns.items() if x is not None})

    def __post_init__(self):
        y, clustered = self.y, self.cluster is not None
        w = np.ones(y.size) if self.weights is None else self.weights
        units = np.unique(self.cluster, return_inverse=True)[1] if clustered else np.arange(y.size)
        classes, count = np.array([~y, y]), units.max() + 1
        of_units = np.array([np.bincount(units, w * own) for own in classes])
        typical = (of_units**2).sum(1) / of_units.sum(1)
        unseen = heavy = typical
        if self.weights is not None:
            first, second, third = (classes @ w**power for power in (1, 2, 3))
            least = np.array([w[own].min() for own in classes])
            others = (second / first)[::-1] / np.maximum(least[::-1] / least, 1)
            unseen = np.where(others > 2 * typical, others, typical)
            heavy = np.maximum(unseen, third / second)
        vars(self).update(
            w=w, units=units, classes=classes, totals=classes @ w, clustered=clustered,
            typical=typical, unseen=unseen, heavy=heavy, kish=classes @ w / typical,
            k=(classes @ w / typical).min(), n_units=count, df=count - 1 if clustered else np.inf,
            plain=self.weights is None and not clustered and self.fold is None,
            z=ndtri((1 + self.conf_level) / 2), poisson=-np.log((1 - self.conf_level) / 2),
        )  # fmt: skip

    def t(self, df):
        return self.z if df > 1e9 else stdtrit(df, (1 + self.conf_level) / 2)

    @cached_property
    def folds(self):
        marks = [] if self.fold is None else [self.fold == own for own in np.unique(self.fold)]
        return [(self.take(rows), rows) for rows in marks] or [(self, slice(None))]

    @cached_property
    def resamples(self):
        counts = brute.drawn_counts(self.y, SEED, stratified=False, cluster=self.cluster)
        return counts.T * self.w

    def of(self, name, s, w):
        each = [value(name, own.y, s[at], w[..., at], self.prevalence) for own, at in self.folds]
        return np.mean(each, axis=0) if w.ndim == 1 else np.nanmean(each, axis=0)

    def spread_of(self, replicates):
        factor = self.n_units / (self.n_units - 1) if self.clustered else 1
        kept = np.isfinite(replicates)
        deviations = np.where(kept, replicates - replicates[kept].mean(), 0)
        return deviations * np.sqrt(factor / (kept.sum() - 1))

    def influence(self, name, s):
        nudges = 4e-5 * np.diag(self.w)
        rows = (self.of(name, s, self.w + nudges) - self.of(name, s, self.w - nudges)) / 8e-5
        for own, at in self.folds:
            by_class = name in AREAS and not self.clustered
            count = own.classes.sum(1)[own.y.astype(int)] if by_class else own.n_units
            rows[at] *= np.sqrt(count / (count - 1))
        return rows

    def start(self, name, s):
        """With Satterthwaite's degrees of freedom, and no limits yet."""
        rows, df = self.influence(name, s), self.df
        shares = np.array(
            [np.sum(np.bincount(self.units, rows * own) ** 2) for own in self.classes]
        )
        if shares.sum() > 1e-18:
            df = min(df, shares.sum() ** 2 / np.sum(shares**2 / np.maximum(self.kish - 1, 1)))
        deviations = np.bincount(self.units, rows)
        if self.method == "bootstrap":
            deviations = self.spread_of(self.of(name, s, self.resamples))
        return Worked(self.of(name, s, self.w), deviations, df, BOUNDS.get(name, (0, 1)))

    def on_rows(self, rows, name, s):
        """The estimate from some rows, with deviations for all the units."""
        own = self.take(rows).estimate(name, s[rows])
        own.deviations = np.bincount(np.unique(self.units[rows]), own.deviations, self.n_units)
        return own

    def scaled(self, own, df):
        """On the scale that the bounds give."""
        (least, most), half = own.bounds, SIDES * self.t(df) * own.se
        above = own.value - least
        if least == -np.inf:
            return own.between(own.value + half, "t")
        if most == np.inf:
            return own.between(above * np.exp(half / above), "log")
        share, span = above / (most - least), most - least
        ends = expit(logit(share) + half / span / (share * (1 - share))) if own.se else share
        return own.between(least + span * ends * np.ones(2), "logit")

    def estimate(self, name, s):
        own = self.start(name, s)
        if name in TABLES:
            return self.heavy_rows(name, s, self.no_surer(name, s, self.table(name, s, own)))
        if name == "roc_auc":
            return self._of_roc(s, own)
        if name == "calibration_slope":
            squares = own.deviations**2
            own.df = min(own.df, 2 * squares.sum() ** 2 / (squares.size * squares.var(ddof=1)))
        own, moves = self.scaled(own, own.df), [0]
        if name in AREAS:
            moves = self.moves(name, s, 1 if own.se else self.poisson)
        elif name in ("brier", "log_loss"):
            rise = self.of(name, 1 - s, self.w) - own.value  # As with every label reversed.
            moves = [max(rise, 0) * self.poisson / (self.kish.sum() + self.poisson)]
        return self._allowing(own, moves)

    def _allowing(self, own, moves):
        return own.reaching(np.hypot(own.reach, [min(*moves, 0), max(*moves, 0)]), UNSEEN)

    def moves(self, name, s, count=1):
        """From a negative ranked first, a positive last, a negative last and a positive first."""
        moves = np.zeros(4)
        # A ROC AUC's move follows from its value alone, so folds are not told apart.
        for own, at in [(self, slice(None))] if name == "roc_auc" else self.folds:
            before = value(name, own.y, s[at], own.w, self.prevalence)
            for place, (label, score) in enumerate([(0, 2), (1, -1), (0, -1), (1, 2)]):
                more = (
                    np.r_[own.y, label == 1],
                    np.r_[s[at], score],
                    np.r_[own.w, own.unseen[label]],
                )
                moves[place] += value(name, *more, self.prevalence) - before
        units = np.tile(self.totals / self.unseen, 2)
        if name == "roc_auc":
            return moves - (self.of(name, s, self.w) - before) / (units + 1)
        if name != "partial_auc":
            moves[0] *= np.sqrt(1 - (self.prevalence or self.totals[1] / self.totals.sum()))
        # As in a mean, c units among k weigh c / (k + c).
        return moves / len(self.folds) ** 2 * (count / (units + count)) / (1 / (units + 1))

    def _of_roc(self, s, own):
        a, (n, m) = own.value, self.kish

        def score(x):
            return (a - x) ** 2 - (self.t(own.df) * own.se) ** 2 * x * (1 - x) / (a * (1 - a))

        def newcombe(x):
            q1, q2, mean = x / (2 - x), 2 * x * x / (1 + x), (m + n) / 2
            variance = (x * (1 - x) + (mean - 1) * (q1 + q2 - 2 * x * x)) / (m * n)
            return (a - x) ** 2 - self.z**2 * variance

        if own.se:
            own = self._allowing(own.between(roots(score, a), "score"), self.moves("roc_auc", s))
        else:
            own = own.between(roots(newcombe, a), "Newcombe")
        three = -np.log(1 - self.conf_level)
        return own.holding((self.k * a + three / 2) / (self.k + three), UNSEEN)

    @cached_property
    def levelled(self):
        """The weights of the pooled table, in which each fold's have the same mean."""
        w = self.w.copy()
        for own, at in self.folds:
            w[at] *= self.w.mean() / own.w.mean()
        return w

    def pooled(self, s):
        return rates(self.y, s >= THRESHOLD, self.levelled)

    def measure(self, name, three):
        return measure(name, three[0], three[1], self.prevalence or three[2])

    def slopes(self, name, three):
        nudges = 1e-20j * np.eye(3)
        return np.array([self.measure(name, three + own).imag * 1e20 for own in nudges])

    def exact(self, share, rows):
        hits, misses, tail = share * rows, (1 - share) * rows, (1 - self.conf_level) / 2
        lower = betaincinv(hits, misses + 1, tail) if hits > 1e-9 else 0
        return np.array([lower, betaincinv(hits + 1, misses, 1 - tail) if misses > 1e-9 else 1])

    def denominator(self, name, s):
        """Its rows, their units, and Kish's number of those."""
        called = s >= THRESHOLD
        among = {"sensitivity": self.y, "specificity": ~self.y, "ppv": called, "npv": ~called}
        among = among.get(name, np.ones(s.size, bool))
        weights = np.bincount(self.units, self.w * among)
        return among, np.count_nonzero(weights), weights.sum() ** 2 / np.sum(weights**2)

    def is_share(self, name):
        return name in SHARES[:2] or (name in SHARES and not self.prevalence)

    def effective(self, name, three, own, free=()):
        """The counts behind the three rates, at effective size. The `free` have no cap."""
        counts, most = (np.r_[x, x.sum()] for x in (self.kish, 1.0 * self.classes.sum(1)))
        binomial = np.sum(self.slopes(name, three) ** 2 * three * (1 - three) / counts)
        factor = binomial / (own.se * self.t(own.df) / self.z) ** 2
        most[list(free)] = np.inf
        return np.minimum(counts * (factor if 0 < factor < np.inf else 1), most)

    def of_rates(self, name, three, counts):
        """Koopman's limits or MOVER-Wilson's, and which."""
        if name in ("lr_pos", "lr_neg") or (name in ("ppv", "npv") and self.prevalence):
            (n, m, _), (of_n, of_m, _) = counts, three if name in ("lr_pos", "ppv") else 1 - three
            ends = np.array(brute.koopman(of_m * m, m, of_n * n, n, self.conf_level))
            if name in ("ppv", "npv"):
                risk = expit(np.log(ends) + logit(self.prevalence))
                ends = risk if name == "ppv" else 1 - risk[::-1]
            return ends, "Koopman"
        centre, squares = self.measure(name, three), np.zeros(2)
        for place, (p, n) in enumerate(zip(three, counts, strict=True)):
            ends = roots(lambda x, p=p, n=n: n * (p - x) ** 2 - self.z**2 * x * (1 - x), p)
            if 0 < p * n < 3.5:
                ends[0] = min(ends[0], gammaincinv(p * n, 1 - self.conf_level) / n)
            if 0 < (1 - p) * n < 3.5:
                ends[1] = max(ends[1], 1 - gammaincinv((1 - p) * n, 1 - self.conf_level) / n)
            moved = [self.measure(name, np.where(np.arange(3) == place, x, three)) for x in ends]
            squares += np.square([min(*moved, centre) - centre, max(*moved, centre) - centre])
        return centre + SIDES * np.sqrt(squares), "MOVER-Wilson"

    def table(self, name, s, own, other=None):
        """The published recipe at a given cut-off, or for a table with `other` rates."""
        if self.is_share(name):
            (among, units, _), p = self.denominator(name, s), own.value
            rows = among.sum()
            if own.se and not self.plain:
                rows = p * (1 - p) * (self.t(rows - 1) / self.t(units - 1) / own.se) ** 2
            if other is not None:
                p, called = self.measure(name, other), other[:2] @ self.totals
                rows = (
                    {"ppv": called, "npv": s.size - called}.get(name, rows) if self.plain else rows
                )
            return own.between(self.exact(p, rows), "exact" if self.plain else "Korn-Graubard")
        three = self.pooled(s)
        counts = np.r_[self.kish, s.size] if self.plain else self.effective(name, three, own)
        ends, recipe = self.of_rates(name, three if other is None else other, counts)
        ends = ends + (0 if self.fold is None else own.value - self.measure(name, three))
        return own.between(ends, recipe + ("" if self.plain else " at effective size"))

    def no_surer(self, name, s, own, other=None):
        if own.recipe != "Korn-Graubard":
            return own
        (among, units, rows), p = self.denominator(name, s), own.value
        df = units - 1 if self.clustered else np.inf
        df = min(df, own.df) if self.clustered and name in ("ppv", "npv") else df
        if own.se:
            rows = min(p * (1 - p) * (self.z / self.t(df) / own.se) ** 2, among.sum())
        if other is not None:
            return own.holding(self.exact(self.measure(name, other), rows), CHOICE)
        return own.holding(self.exact(p, rows), UNSEEN)

    def heavy_rows(self, name, s, own):
        y, scores, moves = np.r_[self.y, False, True], np.r_[s, 1, 0], []
        for more in np.diag(self.poisson * (self.unseen - self.typical)):
            after = value(name, y, scores, np.r_[self.levelled, more], self.prevalence)
            moves.append(after - self.measure(name, self.pooled(s)))
        return self._allowing(own, np.nan_to_num(moves, posinf=0, neginf=0))

    def gap(self, a, b, df, recipe):
        span = a.bounds[1] - a.bounds[0]
        own = Worked(
            round(a.value - b.value, 14), a.deviations - b.deviations, df, (-span, span), recipe
        )
        return replace(own, reach=np.full(2, self.t(df) * own.se))

    def difference(self, name, first, second):
        a, b = self.estimate(name, first), self.estimate(name, second)
        if name in TABLES:
            return self._of_tables(name, first, second, a, b)
        df, recipe = min(self.start(name, s).df for s in (first, second)), "t"
        if name == "roc_auc" and not self.clustered:
            df, recipe = np.inf, "DeLong" if self.plain and self.method == "influence" else "wald"
        gap = self.gap(a, b, min(a.df, b.df) if name == "calibration_slope" else df, recipe)
        if name in AREAS[1:]:
            apart = np.abs(self.moves(name, first) - self.moves(name, second)).max()
            gap = gap.reaching(self.t(df) * np.hypot(gap.se, apart / 2), UNSEEN)
        if name in AREAS and not a.se and not b.se:
            gap = gap.reaching(a.bounds[1] * self.z**2 / (self.k + self.z**2), UNSEEN)
        many = all(self.k * min(own.value, 1 - own.value) >= 5 for own in (a, b))
        if name in ("oe_ratio", "calibration_slope") or (name == "roc_auc" and many):
            return gap
        return skewed(gap, a, b, both=name not in AREAS)

    def _of_tables(self, name, first, second, a, b):
        gap = self.gap(a, b, np.inf, "MOVER")
        if self.is_share(name) and name not in ("ppv", "npv"):
            statistic = self.tango(name, first, second, gap)
            ends = roots(lambda x: statistic(x) ** 2 - self.z**2, gap.value, (-1, 1))
            return gap.between(ends, "Tango" + ("" if self.plain else " at effective size"))
        gap.reach = mover(self.table(name, first, a), self.table(name, second, b))
        gap = gap.reaching(mover(a, b), UNSEEN)
        return self.concordant(name, gap, self.pooled(first), self.pooled(second))

    def concordant(self, name, gap, *tables):
        """Tango's limit for no discordant pair of either class, on the measure's scale."""
        none = self.z**2 / (self.classes.sum(1) + self.z**2)
        least = min(np.max(np.abs(self.slopes(name, own)[:2]) * none) for own in tables)
        return gap.reaching(least, UNSEEN)

    def tango(self, name, first, second, gap):
        """The score statistic, as a function of the true difference."""
        among, units, n = self.denominator(name, first)
        a, b = ((s[among] >= THRESHOLD) == self.y[among] for s in (first, second))
        only_a, only_b = (np.average(x, weights=self.w[among]) for x in (a & ~b, b & ~a))
        if gap.se:
            se = gap.se * self.t(units - 1 if self.clustered else np.inf) / self.z
            n = among.sum() if self.plain else min((only_a + only_b - gap.value**2) / se**2, a.size)

        def statistic(x):
            linear = (2 - only_a + only_b) * x - only_a - only_b
            likeliest = np.roots([2, linear, -only_b * x * (1 - x)]).real.max()
            return (gap.value - x) / np.sqrt((2 * likeliest + x * (1 - x)) / n)

        return statistic

    def p_value(self, gap, null=0, side=0):
        """That the limits imply: two-sided, or for the side that the alternative is on."""
        distance = gap.value - null
        statistic = distance and distance / gap.reach[int(distance < 0)] * self.t(gap.df)
        return stdtr(gap.df, -side * statistic) if side else 2 * stdtr(gap.df, -abs(statistic))


def mover(a, b):
    correlation = a.deviations @ b.deviations / (a.se * b.se) if a.se * b.se else 0
    x, y = abs(a.limits - a.value), abs(b.limits - b.value)[::-1]
    return np.sqrt(np.maximum(x * x + y * y - 2 * correlation * x * y, 0))


def skewed(gap, a, b, both=False):
    reach = gap.se * np.hypot(a.limits - a.value, b.limits[::-1] - b.value) / np.hypot(a.se, b.se)
    return gap.reaching(np.where(both | (SIDES * gap.value > 0), reach, 0), SKEWNESS)


def check_both(result, a, b, gap, where=True):
    for own, row in zip((a, b), result.estimates.filter(where).to_dicts(), strict=True):
        own.check(row)
    (row,) = result.differences.filter(where).to_dicts()
    gap.check(row)
    assert (row["df"] or np.inf) == close(gap.df)
    return row


def labels(seed, n, prevalence=0.4):
    return np.random.default_rng(seed).permutation(n) < n * prevalence


def _designs():
    y, rng = labels(0, 60), np.random.default_rng(1)
    weights, cluster = rng.uniform(0.5, 3, 60), rng.integers(17, size=60)
    heavy = np.where(~y & (np.arange(60) % 3 == 0), 12, weights)
    return {
        "plain": Sample(y),
        "few at 90%": Sample(labels(2, 26, 0.3), conf_level=0.9),
        "many at 99%": Sample(labels(3, 120), conf_level=0.99),
        "weighted": Sample(y, weights),
        "heavy negatives": Sample(y, heavy, conf_level=0.9),
        "heavy positives": Sample(~y, heavy * np.where(y, 1, 1.7)),
        "clustered": Sample(y, cluster=cluster),
        "weighted clusters": Sample(y, weights, cluster, conf_level=0.8),
    }


DESIGNS = _designs()
designs = pytest.mark.parametrize("sample", DESIGNS.values(), ids=DESIGNS.keys())
