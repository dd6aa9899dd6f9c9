"""The pictures of cut-offs."""

from collections.abc import Iterator

from rocwise._messages import InputError, arg, listing
from rocwise._ranking.points import points_of
from rocwise._report.document import level_text
from rocwise._report.plots import thresholds
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.curves import Mark
from rocwise._report.plots.lettering import short
from rocwise._results import charts
from rocwise._results.analysis import Analysis
from rocwise._results.cutoffs import Cutoffs

#: With more models, bands hide each other, and a picture for each would bury the tables.
FEW_MODELS = 6


def choose_models(names: list[str], model: str | None) -> list[int]:
    if model is not None and str(model) not in names:
        raise InputError(f"`model` is {model!r}. Choose from {listing(names)}.")
    return [number for number, name in enumerate(names) if model is None or name == str(model)]


def condition(result: Cutoffs, model: int) -> str:
    return short(", ".join(cut.condition(charts.SIGNS) for cut in result._cuts_of(model)), 28)


def marks(result: Cutoffs, model: int, crossed: bool = False) -> list[Mark]:
    rates = (
        [cut.rows[n] for n in ("sensitivity", "specificity")] for cut in result._cuts_of(model)
    )
    columns = "estimate", "lower", "upper"
    return [
        charts.mark([[row[name] for name in columns] for row in rows], crossed) for rows in rates
    ]


def mark_remark(result: Cutoffs) -> str:
    where = " The curves are that subgroup's." if result._derived else ""
    return f"Markers are the cut-offs, {result._description}.{where}"


def on_roc(result: Cutoffs, model: str | None) -> Picture:
    analysis, level, curves = result._analysis, level_text(result.conf_level), []
    for number in choose_models(analysis.names, model):
        first, *others = places = marks(result, number, crossed=True)
        label = f"{short(analysis.names[number])} {condition(result, number)}"
        label += "" if others else f": {first.y:.3f}, {1 - first.x:.3f}"
        curves.append(charts.Traced(label, analysis.traces[number], places))
    heading = f"Cut-off: sensitivity, specificity (cross: {level} CI)"
    remarks = mark_remark(result), f"Crosses are their {level} confidence intervals."
    return charts.Curves("roc", curves, analysis.prevalence, heading, remarks=remarks).picture()


def by_threshold(analysis: Analysis, model: str | None, cutoffs: Cutoffs | None) -> Picture:
    study, number = analysis.rows("thresholds"), choose_models(analysis.names, model)[0]
    if study.folds:
        raise InputError(
            f"`kind` 'thresholds' cannot go with {arg.fold}, since each fold's scores have their "
            "own scale. Draw the `kind` 'roc', or use a held-out set."
        )
    score, ranking, cuts = study.scores[number], study.rankings[number], []
    for cut in cutoffs._cuts_of(number) if cutoffs else ():
        row, level = cut.rows["threshold"], level_text(cutoffs.conf_level)  # type: ignore[union-attr]
        limits = None if row["lower"] is None else (row["lower"], row["upper"])
        label = f"Cut-off {short(cut.condition(charts.SIGNS), 28)}"
        cuts.append(thresholds.Cut(label, row["estimate"], limits, f"Its {level} CI"))
    points = points_of(ranking, score.values, score.lower_is_positive)
    return charts.by_threshold(score, points.weighted(ranking, study.weights), cuts)


def each_by_threshold(result: Cutoffs) -> Iterator[Picture]:
    if len(names := result._analysis.names) <= FEW_MODELS:
        for name in names:
            yield by_threshold(result._analysis, name, result)
