"""Runs, macro averages, group differences, repeated folds, the sliced gate and the tied set."""

import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from scipy import special
from simulation import Design, Model, draw
from sklearn.linear_model import LogisticRegression
from tables import print_table

from coverage_study.figures import of_intervals, percent, rejected, summary
from coverage_study.populations import SETS

SPECIFICITY = 0.8
#: Each column's metric, and the option that sets its cut-off.
COLUMNS = {
    "ROC AUC": ("roc_auc", "threshold"),
    "PR AUC": ("pr_auc", "threshold"),
    "Sensitivity, fixed": ("sensitivity", "threshold"),
    f"At specificity {SPECIFICITY}": ("sensitivity", "specificity"),
    "Brier": ("brier", "threshold"),
}
#: Scores are risks for a prevalence of a half, so a threshold of a half suits them all.
CUTOFFS = {"threshold": 0.5, "specificity": SPECIFICITY}
RESAMPLES = 200
_LATENT = Model(lambda z: z, lambda z: z)
_QUANTILES = special.ndtri((np.arange(20_000) + 0.5) / 20_000)


@cache
def as_risks(model):
    """Platt's scaling, which keeps the ranks."""
    scores = np.append(model.negative(_QUANTILES), model.positive(_QUANTILES))
    spread = scores.std()
    fit = LogisticRegression().fit(scores[:, None] / spread, np.repeat([0, 1], _QUANTILES.size))
    slope, intercept = fit.coef_.item() / spread, fit.intercept_.item()
    return model.then(lambda score: special.expit(slope * score + intercept))


def models_of(cell):
    return as_risks(cell.population.model), as_risks(cell.population.rival)


@cache
def truths(model, prevalence, spread=0.0):
    """For each column. Runs shift the positives' latent variable, with this standard deviation."""
    if spread:
        shifts, weights = special.roots_hermitenorm(5)
        runs = (
            Model(model.negative, lambda z, u=u: model.positive(z + u)) for u in spread * shifts
        )
        return weights @ [truths.__wrapped__(run, prevalence) for run in runs] / weights.sum()
    _, fpr, tpr = model.corners
    of_negatives, of_positives = model.negative(_QUANTILES), model.positive(_QUANTILES)
    return np.array(
        [
            model.roc_auc(),
            model.pr_auc(prevalence),
            np.mean(of_positives >= CUTOFFS["threshold"]),
            tpr[fpr <= 1 - SPECIFICITY].max(),
            (1 - prevalence) * np.mean(of_negatives**2)
            + prevalence * np.mean((1 - of_positives) ** 2),
        ]
    )


def analyse(rng, tables, labels, scores, **options):
    """Some of the results' tables, by name, with the column that each row belongs to."""
    import rocwise  # Not before a worker has chosen its checkout.

    found = {name: [] for name in tables}
    for cutoff, value in CUTOFFS.items():
        titles = {metric: title for title, (metric, own) in COLUMNS.items() if own == cutoff}
        chosen = {"metrics": list(titles), cutoff: value, "seed": int(rng.integers(2**31))}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rocwise.RocwiseWarning)
            result = rocwise.compare(
                labels, scores, boot_n=RESAMPLES, threads=1, **chosen, **options
            )
            for name, own in found.items():
                own.append(getattr(result, name).with_columns(pl.col("metric").replace(titles)))
    return {name: pl.concat(own, how="diagonal_relaxed") for name, own in found.items()}


def coverages(rows, truth):
    """Of the rows that have limits: a rare outcome can lack positives, and is then refused."""
    rows = rows.drop_nulls("lower")
    return {
        title: of_intervals(rows.filter(metric=title), own)
        for title, own in zip(COLUMNS, truth, strict=True)
        if title in rows["metric"]
    }


@dataclass(frozen=True)
class Shape:
    name: str
    rows: Design
    #: Data sets in a call.
    batch = 250
    #: The share of the study's data sets that it draws.
    share = 1

    def measure(self, cell):
        rng, count = cell.rng(), int(cell.data_sets * self.share)
        sizes = np.diff([*range(0, count, self.batch), count])
        batches = [self.tables(rng, cell, size) for size in sizes]
        joined = (
            pl.concat([own[name] for own in batches], how="vertical_relaxed") for name in batches[0]
        )
        return self.figures(cell, *joined)

    def latent(self, rng, count, width, correlation):
        """Labels of the shape (data sets, rows), and `width` latent variables like them."""
        samples = draw(rng, self.rows, [_LATENT] * width, correlation, count)
        return samples.labels, samples.scores

    def numbers(self, count):
        return np.arange(count).repeat(self.rows.size)


def _mixed(share, common, own):
    return share**0.5 * common + (1 - share) ** 0.5 * own


def _of_estimate_and_difference(title, estimates, differences, truth, true_difference):
    estimates, differences = (rows.drop_nulls("group") for rows in (estimates, differences))
    return {
        title: coverages(estimates.filter(model="model"), truth),
        f"{title}: difference": coverages(
            differences.filter(model_a="model", model_b="rival"), true_difference
        ),
    }


@dataclass(frozen=True)
class Runs(Shape):
    """As in Roe and Metz (1997), cases and runs have effects, alone and with the model."""

    runs: int
    #: With as many, they are the same readers. With one, it is a fixed model.
    rival_runs: int
    #: Of the runs' skill, on the latent scale.
    spread: float
    #: The share of a score's latent variance that a model's runs have in common.
    agreement: float

    def tables(self, rng, cell, count):
        (model, rival), scores, runs = models_of(cell), {}, {}
        recipes = [("model", model, self.runs), ("rival", rival, self.rival_runs)]
        recipes.append(("twin", model, self.rival_runs))
        labels, of_cases = self.latent(rng, count, 3, 0.5)
        shape = self.runs, count, self.rows.size + 1  # The last is the run's skill.
        of_readers = rng.normal(size=shape)
        for (name, own, n_runs), shared in zip(recipes, of_cases, strict=True):
            effects = rng.normal(size=(n_runs, *shape[1:]))
            if self.runs == self.rival_runs:
                effects = _mixed(0.5, of_readers, effects)
            latent = _mixed(self.agreement, shared, effects[..., :-1])
            latent += labels * effects[..., -1:] * self._spread(n_runs)
            runs[name] = [f"{name} {run}" for run in range(n_runs)]
            scores.update(
                zip(runs[name], own.scores(latent, labels).reshape(n_runs, -1), strict=True)
            )
        data = pl.DataFrame({"label": labels.ravel(), "set": self.numbers(count), **scores})
        paired = self.runs == self.rival_runs
        options = {"data": data, "runs": runs, "paired_runs": paired, "by": "set"}
        return analyse(rng, ["estimates", "differences"], "label", list(runs), **options)

    def _spread(self, n_runs):
        return self.spread if n_runs > 1 else 0.0

    def figures(self, cell, estimates, differences):
        (model, rival), prevalence = models_of(cell), self.rows.prevalence
        truth = truths(model, prevalence, self.spread)
        gap = truth - truths(rival, prevalence, self._spread(self.rival_runs))
        found = _of_estimate_and_difference("Runs", estimates, differences, truth, gap)
        if self.rival_runs > 1:
            twins = differences.drop_nulls("group").filter(model_a="model", model_b="twin")
            found["A recipe beats itself"] = {
                title: {"rate": rejected(twins.filter(metric=title))} for title in COLUMNS
            }
        return found


@dataclass(frozen=True)
class Outcomes(Shape):
    """Prevalences fall evenly on the log scale, from the design's to the rarest's."""

    outcomes: int
    rarest: float

    @property
    def prevalences(self):
        return np.geomspace(self.rows.prevalence, self.rarest, self.outcomes)

    def tables(self, rng, cell, count):
        shape = 3, count * self.rows.size, self.outcomes
        illness, *errors = _mixed(0.4, rng.normal(size=(*shape[:2], 1)), rng.normal(size=shape))
        labels = illness < special.ndtri(self.prevalences)
        (model, rival), shared = models_of(cell), cell.population.correlation**2
        scores = {
            "model": model.scores(errors[0], labels),
            "rival": rival.scores(_mixed(shared, *errors), labels),
        }
        found = analyse(rng, ["estimates", "differences"], labels, scores, by=self.numbers(count))
        return {name: rows.filter(pl.col("outcome").is_null()) for name, rows in found.items()}

    def figures(self, cell, *tables):
        truth, rival = (
            np.mean([truths(own, prevalence) for prevalence in self.prevalences], axis=0)
            for own in models_of(cell)
        )
        return _of_estimate_and_difference("Macro average", *tables, truth, truth - rival)


@dataclass(frozen=True)
class Folds(Shape):
    """Five repeats of five stratified folds. A case's scores differ a little between repeats."""

    share = 0.5

    def tables(self, rng, cell, count):
        labels, of_cases = self.latent(rng, count, 1, 0.0)
        latent = _mixed(0.9, of_cases, rng.normal(size=(5, *labels.shape)))
        places = (labels + rng.random((5, *labels.shape))).argsort().argsort()
        scores = models_of(cell)[0].scores(latent, labels).ravel()
        options = {
            "id": np.tile(np.arange(labels.size), 5),
            "fold": (places % 5 + 5 * np.arange(5)[:, None, None]).ravel(),
            "by": np.tile(self.numbers(count), 5),
        }
        return analyse(rng, ["estimates"], np.tile(labels.ravel(), 5), scores, **options)

    def figures(self, cell, rows):
        truth = truths(models_of(cell)[0], self.rows.prevalence)
        return {"Repeated folds": coverages(rows.drop_nulls("group"), truth)}


@dataclass(frozen=True)
class TwoGroups(Shape):
    """The model's scores and the rival's, in groups that share clusters and runs."""

    runs: int = 1
    batch = 50

    @property
    def spread(self):
        return 0.25 if self.runs > 1 else 0.0

    def tables(self, rng, cell, count):
        labels, latent = self.latent(rng, count, self.runs, 0.6)
        second = np.arange(self.rows.size) >= self.rows.size // 2
        skills = rng.normal(size=(3, self.runs, count, 1))
        latent += labels * self.spread * _mixed(0.5, skills[0], np.where(second, *skills[1:]))
        model, rival = (own.scores(latent, labels) for own in models_of(cell))
        names, numbers = [f"run {run}" for run in range(self.runs)], self.numbers(count)
        scores = np.where(second, rival, model).reshape(self.runs, -1)
        data = pl.DataFrame({"label": labels.ravel(), **dict(zip(names, scores, strict=True))})
        options = {"runs": {"model": names}, "by": 2 * numbers + np.tile(second, count)}
        if self.rows.clusters:
            options["cluster"] = np.tile(self.rows.units, count) + numbers * self.rows.clusters
        (rows,) = analyse(
            rng, ["group_differences"], "label", ["model"], data=data, **options
        ).values()
        a, b = (pl.col(name).cast(int) for name in ("group_a", "group_b"))
        return {"group_differences": rows.filter(a // 2 == b // 2)}

    def figures(self, cell, rows):
        first, second = (truths(own, self.rows.prevalence, self.spread) for own in models_of(cell))
        return {"Group difference": coverages(rows, first - second)}


@dataclass(frozen=True)
class Gate(Shape):
    """Twenty slices of the design's size, and a margin of next to nothing."""

    batch, share = 50, 0.25

    def tables(self, rng, cell, count):
        labels, latent = self.latent(rng, 20 * count, 2, cell.population.correlation)
        old, new = models_of(cell)[0].scores(latent, labels).reshape(2, -1)
        options = {"by": self.numbers(20 * count), "reference": "old", "margin": 1e-6}
        (rows,) = analyse(
            rng, ["differences"], labels.ravel(), {"old": old, "new": new}, **options
        ).values()
        gates = rows.drop_nulls("group").group_by("metric", gate=pl.col("group").cast(int) // 20)
        # By Holm's method, some slice fails if the least p-value does.
        p = pl.col("p_inferior")
        verdicts = [(key[0], own.select(p.min() * p.count() < 0.025).item()) for key, own in gates]
        return {"verdicts": pl.DataFrame(verdicts, ["metric", "failed"], orient="row")}

    def figures(self, cell, rows):
        return {"A slice fails equal models": _rates(rows, "failed")}


@dataclass(frozen=True)
class Ranking(Shape):
    """The hardest case: the others are all but as good as the best, so each stands for it."""

    models: int
    batch, share = 1, 0.1

    def tables(self, rng, cell, count):
        labels, latent = self.latent(rng, count, self.models, cell.population.correlation)
        scores = models_of(cell)[0].scores(latent, labels)[:, 0]
        named = {f"model {number}": own for number, own in enumerate(scores)}
        return analyse(rng, ["ranking"], labels[0], named)

    def figures(self, cell, rows):
        return {"The best is tied for best": _rates(rows, "tied_for_best")}


def _rates(rows, column):
    return {
        title: {"rate": percent(rows.filter(metric=title)[column].fill_null(False).to_numpy())}
        for title in COLUMNS
    }


def _rows(positives, negatives, **options):
    return Design("", positives, negatives, **options)


SHAPES = [
    Runs("3 paired readers, 25 + 25", _rows(25, 25), 3, 3, 0.15, 0.6),
    Runs("5 paired readers, 50 + 50", _rows(50, 50), 5, 5, 0.33, 0.6),
    Runs("10 paired readers, 25 + 25", _rows(25, 25), 10, 10, 0.15, 0.2),
    Runs("3 and 5 seeds, 60 + 140", _rows(60, 140), 3, 5, 0.15, 0.9),
    Runs("4 readers and an AI, 50 + 50", _rows(50, 50), 4, 1, 0.33, 0.6),
    Outcomes("2 outcomes, 60 and 10 in 200", _rows(60, 140), 2, 0.05),
    Outcomes("5 outcomes, 50 to 15 in 100", _rows(50, 50), 5, 0.15),
    Outcomes("14 outcomes, 90 to 9 in 300", _rows(90, 210), 14, 0.03),
    Folds("5 x 5 folds, 25 + 25", _rows(25, 25)),
    Folds("5 x 5 folds, 60 + 140", _rows(60, 140)),
    TwoGroups("groups of 25 + 25", _rows(50, 50)),
    TwoGroups("groups of 50 + 50 in the same 20 clusters", _rows(100, 100, clusters=20)),
    TwoGroups("groups of 50 + 50 with 4 readers", _rows(100, 100), 4),
    Gate("slices of 10 + 20", _rows(10, 20)),
    Gate("slices of 30 + 70", _rows(30, 70)),
    Ranking("3 models, 25 + 25", _rows(25, 25), 3),
    Ranking("20 models, 60 + 140", _rows(60, 140), 20),
    Ranking("100 models, 25 + 25", _rows(25, 25), 100),
]
#: The least and the greatest figure that is aimed at, where it is not a coverage's.
AIMS = {
    "A recipe beats itself": (0, 7.5),
    "A slice fails equal models": (0, 5),
    "The best is tied for best": (93, 100),
}


def measure(cell):
    return cell.design.measure(cell)


def _headline(figures):
    return figures.get("coverage", figures.get("rate"))


def _print_misses(cell, row, columns):
    least, most = AIMS.get(row, (92, 100))
    for title, figures in columns.items():
        if not least <= _headline(figures) <= most:
            shown = ", ".join(f"{name} {value:.3g}" for name, value in figures.items())
            print(f"Outside {least}-{most}% in {cell}: {row}, {title}: {shown}")


def report(study):
    names, by_row = list(SETS[study.population_set]())[::3], {}
    for cell, found in study.measure(measure, study.cells(SHAPES, names)).items():
        for row, columns in found.items():
            for title, figures in columns.items():
                by_row.setdefault(row, {}).setdefault(title, []).append(figures)
            _print_misses(cell, row, columns)

    def spread(cells):
        return summary(list(map(_headline, cells)), np.min, np.median, np.max)

    def tails(cells):
        return " / ".join(
            summary([own[side] for own in cells], np.median) for side in ("below", "above")
        )

    rows = [[row, *(spread(own[title]) for title in COLUMNS)] for row, own in by_row.items()]
    print_table(["Least / median / greatest", *COLUMNS], rows)
    rows = [
        [row, *(tails(own[title]) for title in COLUMNS)]
        for row, own in by_row.items()
        if row not in AIMS
    ]
    print_table(["Median tails: below / above", *COLUMNS], rows)
