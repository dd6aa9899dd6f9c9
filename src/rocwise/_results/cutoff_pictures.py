"""The pictures of cut-offs."""

from collections.abc import Iterator
from dataclasses import replace

from rocwise._messages import InputError, arg, listing
from rocwise._ranking.points import points_of
from rocwise._report.numbers import level_text
from rocwise._report.plots import thresholds
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.curves import Mark
from rocwise._report.plots.lettering import short
from rocwise._results import charts
from rocwise._results.analysis import Analysis, Series
from rocwise._results.cutoff_table import CutoffTable

#: With more models, bands hide each other, and a picture for each would bury the tables.
FEW_MODELS = 6
_MOST_CURVES = 16


def in_order(analysis: Analysis, kind: str) -> list[Series]:
    """As legends list them: by model, in the order asked for."""
    places = {name: place for place, name in enumerate(analysis.shown)}
    return sorted(analysis.series(kind), key=lambda series: places[series.score.model])


def choose_series(analysis: Analysis, kind: str, model: str | None) -> list[Series]:
    """`model` may also name one of its runs or outcomes, as legends do."""
    everything = in_order(analysis, kind)
    found = [
        own
        for own in everything
        if model is None or str(model) in (own.score.model, own.score.name, own.label)
    ]
    if not found:
        raise InputError(
            f"`model` is {model!r}. Choose from {listing(own.label for own in everything)}."
        )
    return found


def condition(result: CutoffTable, series: Series) -> str:
    return short(", ".join(cut.condition(charts.SIGNS) for cut in result.cuts_of(series)), 28)


def marks(result: CutoffTable, series: Series, crossed: bool = False) -> list[Mark]:
    cuts = (cut for cut in result.cuts_of(series) if "tp" in cut.rows)
    rates = ([cut.rows[name] for name in ("sensitivity", "specificity")] for cut in cuts)
    columns = "estimate", "lower", "upper"
    return [
        charts.mark([[row[name] for name in columns] for row in rows], crossed) for rows in rates
    ]


def mark_remark(result: CutoffTable) -> str:
    where = " The curves are that subgroup's." if result.derived else ""
    return f"Markers are the cut-offs, {result.description}.{where}"


def on_roc(analysis: Analysis, model: str | None, result: CutoffTable) -> Picture:
    level, curves = level_text(result.conf_level), []
    each = choose_series(analysis, "roc", model)
    for series in each[:_MOST_CURVES]:
        places, label = (
            marks(result, series, crossed=True),
            f"{short(series.label)} {condition(result, series)}",
        )
        label += f": {places[0].y:.3f}, {1 - places[0].x:.3f}" if len(places) == 1 else ""
        curves.append(charts.Traced(label, analysis.traces_of(series), places))
    heading = f"Cut-off: sensitivity, specificity (cross: {level} CI)"
    remarks = mark_remark(result), f"Crosses are their {level} confidence intervals."
    rest = (f"The first {_MOST_CURVES} of {len(each):,} are shown.",) if each[_MOST_CURVES:] else ()
    return charts.Curves(
        "roc", curves, analysis.prevalence, heading, remarks=remarks + rest
    ).picture()


def by_threshold(analysis: Analysis, model: str | None, cutoffs: CutoffTable | None) -> Picture:
    study, number, _ = series = choose_series(analysis, "thresholds", model)[0]
    if study.folds:
        raise InputError(
            f"`kind` 'thresholds' cannot go with {arg.fold}, since each fold's scores have their "
            "own scale. Draw the `kind` 'roc', or use a held-out set."
        )
    score, ranking, cuts = study.scores[number], study.rankings[number], []
    for cut in cutoffs.cuts_of(series) if cutoffs else ():
        if "tp" not in cut.rows:
            continue
        row, level = cut.rows["threshold"], level_text(cutoffs.conf_level)  # type: ignore[union-attr]
        limits = None if row["lower"] is None else (row["lower"], row["upper"])
        label = f"Cut-off {short(cut.condition(charts.SIGNS), 28)}"
        cuts.append(thresholds.Cut(label, row["estimate"], limits, f"Its {level} CI"))
    points = points_of(ranking, score.values, score.lower_is_positive)
    return charts.by_threshold(
        replace(score, name=series.label), points.weighted(ranking, study.weights), cuts
    )


def _graded(analysis: Analysis) -> list[Series]:
    """A yes/no test has no other threshold to show."""
    return [own for own in in_order(analysis, "thresholds") if own.score.yes is None]


def each_by_threshold(analysis: Analysis, cutoffs: CutoffTable) -> Iterator[Picture]:
    if not too_many(analysis):
        for series in _graded(analysis):
            yield by_threshold(analysis, series.label, cutoffs)


def too_many(analysis: Analysis) -> list[str]:
    """A note, if there would be too many pictures of thresholds for a report."""
    if (count := len(_graded(analysis))) <= FEW_MODELS:
        return []
    return [f"The {count:,} figures of accuracy against the threshold are left out."]
