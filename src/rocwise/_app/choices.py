"""From the page's fields to the command's arguments."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from werkzeug.datastructures import MultiDict

from rocwise._app.terms import LABELS
from rocwise._messages import InputError


class Question(NamedTuple):
    title: str
    hint: str
    command: str
    metrics: str = ""
    #: Those that are added, unless it is a case-control study without a prevalence.
    with_prevalence: str = ""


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
        "sensitivity specificity",
        "ppv npv",
    ),
    "readers": Question("A reader study", "Several readers rated the same cases.", "compare"),
}

_FLAGS = "keep_na", "one_vs_rest", "boot_stratified", "cutoffs", "paired_runs"
#: The fields that set an option of another name.
_OPTIONS = {"boot_stratified": "case_control"}
#: What parts the values in a typed list. A comma between digits may be a decimal mark.
_SEPARATORS = {"missing_codes": r";|(?<!\d),|,(?!\d)|(?<=\d)\s|\s(?=-?\d)", "score_levels": r"[;,]"}


class Choices:
    """Fields are named as options are. One for a single marker is named as in `threshold:crp`."""

    def __init__(self, form: "MultiDict[str, str]") -> None:
        question = QUESTIONS.get(form.get("question", ""))
        self.command = question.command if question else "table"
        values = {
            name: [own.replace("\r\n", "\n") for own in form.getlist(name)] for name in LABELS
        }
        for name, separator in _SEPARATORS.items():
            values[name] = [part.strip() for part in re.split(separator, form.get(name, ""))]

        self._markers = values["scores"]
        values["threshold"] += map("=".join, self._for_each(form, "threshold").items())
        self._groups = self._for_each(form, "runs")
        values["metrics"] = question.metrics.split() if question else []
        if question is QUESTIONS["risks"] and any(values["threshold"]):
            values["metrics"].append("net_benefit")
        if question and (any(values["prevalence"]) or not any(values["boot_stratified"])):
            values["metrics"] += question.with_prevalence.split()
        self.options = {name: [*filter(None, own)] for name, own in values.items() if any(own)}

    def _for_each(self, form: "MultiDict[str, str]", option: str) -> dict[str, str]:
        """The page encodes the marker in a field's name, as a browser would alter it."""
        fields = ((field.partition(":"), own) for field, own in form.items() if own)
        return {unquote(name): own for (kind, _, name), own in fields if kind == option and name}

    def one(self, name: str) -> str | None:
        return self.options[name][0] if name in self.options else None

    def arguments(self, path: str) -> list[str]:
        words = [self.command] if self.command == "table" else [self.command, path]
        for name, values in (self.options | self._for_readers()).items():
            option = "--" + _OPTIONS.get(name, name).replace("_", "-")
            if name in _FLAGS or (name == "lower_is_positive" and "model" in self.options):
                words.append(option)  # Long data have one column of scores, for all models.
            elif any(value.startswith("-") for value in values):
                words += [f"{option}={value}" for value in values]
            elif values:
                words += [option, *values]
        return words

    def _for_readers(self) -> dict[str, list[str]]:
        """The options in which a group stands for its readers' columns."""
        if not self._groups:
            return {}
        low = self.options.get("lower_is_positive", [])
        alone = [name for name in self._markers if name not in self._groups]
        runs: dict[str, list[str]] = {}
        for name, group in self._groups.items():
            runs.setdefault(group, []).append(name)
        for group, names in runs.items():
            if group in alone or "=" in group:
                raise InputError(f"--runs cannot use the name {group!r}. Choose another.")
            if "," in "".join(names):
                raise InputError("--runs cannot hold a column with a comma in its name. Rename it.")
            if len({name in low for name in names}) > 1:
                raise InputError(
                    f"--lower-is-positive must hold for all of {group!r}, or for none."
                )
        return {
            "scores": alone,
            "runs": [f"{group}={','.join(names)}" for group, names in runs.items()],
            "lower_is_positive": [*dict.fromkeys(self._groups.get(name, name) for name in low)],
        }

    def columns(self) -> dict[str, str]:
        """The field in which each column was chosen."""
        roles = "label", "cluster", "by", "weights", "counts", "id", "run", "model"
        chosen = {column: role for role in roles for column in self.options.get(role, ())}
        return dict.fromkeys(self._markers, "scores") | chosen
