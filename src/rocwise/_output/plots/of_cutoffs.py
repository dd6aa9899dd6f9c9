"""The pictures of cut-offs, and of a 2x2 table."""

from typing import TYPE_CHECKING, Any, Literal

from rocwise._messages import InputError, listing
from rocwise._options import check_choice
from rocwise._output.plots import style, thresholds
from rocwise._output.plots.canvas import Picture
from rocwise._output.plots.curves import Chart, Curve, Mark
from rocwise._output.plots.forest import Entry, Forest
from rocwise._output.plots.lettering import short
from rocwise._output.summary import level_text

if TYPE_CHECKING:
    from rocwise._results.cutoffs import Cutoffs
    from rocwise._results.source import Source
    from rocwise._results.two_by_two import DiagnosticTests

Block = dict[str, dict[str, Any]]


def picture(result: "Cutoffs", kind: str, model: str | None) -> Picture:
    check_choice("kind", kind, Literal["roc", "thresholds"])
    source = result._source
    models = choose_models(source, model)
    if kind == "thresholds":
        return by_threshold(source, models[0], result)
    curves = []
    for index in models:
        place = mark(result, index, crossed=True)
        label = f"{short(source.names[index])} {condition(result, index)}"
        label += f": {place.tpr:.3f}, {1 - place.fpr:.3f}"
        curves.append(Curve(label, source.traces[index], place))
    heading, remark = "Cut-off: sensitivity, specificity", mark_remark(result)
    if place.fpr_limits:
        level = level_text(result.conf_level)
        heading += f" (cross: {level} CI)"
        remark += f" Crosses are their {level} confidence intervals."
    return Chart("roc", curves, source.prevalence, heading, remarks=(remark,)).picture()


def choose_models(source: "Source", model: str | None) -> list[int]:
    if model is not None and str(model) not in source.names:
        raise InputError(f"`model` is {model!r}. Choose from {listing(source.names)}.")
    return [i for i, name in enumerate(source.names) if model is None or name == str(model)]


def _block(result: "Cutoffs", model: int) -> Block:
    """The whole sample's blocks come first, before any subgroup's."""
    return result._blocks[model]


def _limits(row: dict[str, Any]) -> tuple[float, float] | None:
    return None if row["lower"] is None else (row["lower"], row["upper"])


def condition(result: "Cutoffs", model: int) -> str:
    """Rounded for the eye. The tables give every digit."""
    row, sample = _block(result, model)["threshold"], result._source.sample
    assert sample is not None
    value = short(row["category"], 20) if row.get("category") else f"{row['estimate']:.5g}"
    return f"{thresholds.sign(sample.scores[model])} {value}"


def mark(result: "Cutoffs", model: int, crossed: bool = False) -> Mark:
    block = _block(result, model)
    if "sensitivity_at_threshold" in block:
        # The measures with limits are interpolated, so they belong to no real threshold.
        real = (
            block[f"{name}_at_threshold"]["estimate"] for name in ("specificity", "sensitivity")
        )
        return Mark(1 - next(real), next(real))
    sensitivity, specificity = block["sensitivity"], block["specificity"]
    place = Mark(1 - specificity["estimate"], sensitivity["estimate"])
    if not crossed:
        return place
    fpr_limits = 1 - specificity["upper"], 1 - specificity["lower"]
    return place._replace(fpr_limits=fpr_limits, tpr_limits=_limits(sensitivity))


def mark_remark(result: "Cutoffs") -> str:
    return f"Markers are the cut-offs, {result._rule_text()}."


def by_threshold(source: "Source", model: int, cutoffs: "Cutoffs | None") -> Picture:
    if source.sample is None:
        raise InputError(
            "`kind` 'thresholds' needs the rows, which stayed in the Dask data frame. Pass "
            "`data=frame.compute()` if the columns fit in memory, or draw the `kind` 'roc'."
        )
    if source.ranked is None:
        raise InputError(
            "`kind` 'thresholds' cannot go with `fold`, since each fold's scores have their own "
            "scale. Draw the `kind` 'roc', or use a held-out set."
        )
    score, ranking = source.sample.scores[model], source.ranked.rankings[model]
    points = score.points(ranking)
    cut = None
    if cutoffs:
        row = _block(cutoffs, model)["threshold"]
        label, level = f"Cut-off {condition(cutoffs, model)}", level_text(cutoffs.conf_level)
        cut = thresholds.Cut(label, row["estimate"], _limits(row), f"Its {level} CI")
    return thresholds.picture(score, points.weighted(ranking, source.sample.weights), cut)


def two_by_two(result: "DiagnosticTests") -> Picture:
    rows = {row["measure"]: row for row in result._tables()["estimates"]}
    shown = ["sensitivity", "specificity", "ppv", "npv", "accuracy"]
    shown += [name for name in rows if name.endswith("_at_prevalence")]
    entries = [
        Entry(result._title(name), *(rows[name][key] for key in ("estimate", "lower", "upper")))
        for name in shown
    ]
    level = level_text(result.conf_level)
    forest = Forest([("", entries)], "Proportion", f"Estimate ({level} CI)", x_range=style.UNIT)
    return forest.picture(f"Measures of accuracy, with {level} confidence intervals.")
