"""From the page's fields to the command's arguments."""

import re
from typing import NamedTuple

from werkzeug.datastructures import MultiDict

from rocwise._app.terms import LABELS


class Question(NamedTuple):
    title: str
    hint: str
    command: str
    metrics: str = ""


QUESTIONS = {
    "markers": Question(
        "Compare markers", "How well does each tell the groups apart, and which is best?", "compare"
    ),
    "cutoff": Question(
        "Find or check a cut-off", "With sensitivity, specificity and predictive values.", "cutoffs"
    ),
    "risks": Question(
        "Validate risk predictions",
        "Are predicted risks, from 0 to 1, well calibrated?",
        "compare",
        "roc_auc brier oe_ratio calibration_intercept calibration_slope",
    ),
    "tests": Question(
        "Compare yes/no tests",
        "Tests that are positive or negative, in the same patients.",
        "compare",
        "sensitivity specificity ppv npv",
    ),
    "readers": Question("A reader study", "Several readers rated the same cases.", "compare"),
}

_FLAGS = "keep_na", "one_vs_rest", "boot_stratified", "cutoffs"
#: What parts the values in a typed list. A comma between digits may be a decimal mark.
_SEPARATORS = {
    "missing_codes": r";|(?<!\d),|,(?!\d)|(?<=\d)\s|\s(?=-?\d)",
    "score_levels": r"[;,]",
}


class Choices:
    """Fields are named as options are. One for a single marker is named as in `threshold:crp`."""

    def __init__(self, form: "MultiDict[str, str]") -> None:
        question = QUESTIONS.get(form.get("question", ""))
        self.command = question.command if question else "table"
        values = {name: form.getlist(name) for name in LABELS}
        for name, separator in _SEPARATORS.items():
            values[name] = [part.strip() for part in re.split(separator, form.get(name, ""))]

        markers = values["scores"]
        values["threshold"] += [
            f"{name}={at}" for name in markers if (at := form.get(f"threshold:{name}", "").strip())
        ]
        groups: dict[str, list[str]] = {}
        for name in markers:
            if group := form.get(f"runs:{name}", "").strip():
                groups.setdefault(group, []).append(name)
        values["runs"] = [f"{group}={','.join(names)}" for group, names in groups.items()]
        grouped = {name for names in groups.values() for name in names}
        values["scores"] = [name for name in markers if name not in grouped]

        values["metrics"] = question.metrics.split() if question else []
        if question is QUESTIONS["risks"] and any(values["threshold"]):
            values["metrics"].append("net_benefit")
        self.markers = markers
        self.options = {name: [*filter(None, own)] for name, own in values.items() if any(own)}

    def one(self, name: str) -> str | None:
        return self.options[name][0] if name in self.options else None

    def arguments(self, path: str) -> list[str]:
        words = [self.command] if self.command == "table" else [self.command, path]
        for name, values in self.options.items():
            option = "--" + name.replace("_", "-")
            if name in _FLAGS:
                words.append(option)
            elif any(value.startswith("-") for value in values):
                words += [f"{option}={value}" for value in values]
            else:
                words += [option, *values]
        return words

    def columns(self) -> dict[str, str]:
        """The field in which each column was chosen."""
        roles = "label", "cluster", "by", "weights", "counts", "id", "run", "model"
        chosen = {column: role for role in roles for column in self.options.get(role, ())}
        return dict.fromkeys(self.markers, "scores") | chosen
