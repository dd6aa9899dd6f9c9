"""What the page calls each option, so that the command's messages can point at its fields."""

import re
from collections.abc import Mapping

#: No other option can be set from the page.
LABELS = {
    "label": "Outcome column",
    "positive": "Value that means diseased",
    "negative": "Value that means not diseased",
    "one_vs_rest": "All other values are not diseased",
    "scores": "Markers",
    "lower_is_positive": "Low is bad",
    "score_levels": "Grades in order",
    "missing_codes": "Values that mean missing",
    "missing": "If one marker is missing",
    "runs": "Groups of readers",
    "paired_runs": "The groups are the same readers",
    "id": "Case column",
    "run": "Reader column",
    "model": "Method column",
    "metrics": "Question",
    "cutoffs": "Add the best cut-offs",
    "threshold": "Cut-off",
    "sensitivity": "Required sensitivity",
    "specificity": "Required specificity",
    "cluster": "Patient column",
    "by": "Subgroups",
    "weights": "Sampling weights",
    "counts": "Counts",
    "boot_stratified": "Case-control study",
    "tp": "True positives",
    "fp": "False positives",
    "fn": "False negatives",
    "tn": "True negatives",
    "prevalence": "Prevalence",
    "sheet": "Sheet",
    "decimal": "Decimal mark",
    "encoding": "Text encoding",
    "keep_na": "NA is a name",
}

#: Advice that a user of the page cannot follow, and what takes its place.
_ADVICE = {
    r'Invalid value for (\S+): unable to convert "(.*)" into float.*': r"\1 is '\2'. Give a "
    "number such as 0.9, with a point.",
    r"The metric '\w+' needs one cut-off\..*": "Not every test has just two values. Tick only "
    "yes/no tests, or give a --threshold for each.",
    r", and pass logits .*": ", or choose another question.",
    r"set --metrics to sensitivity and specificity": "choose “Compare yes/no tests”",
    r"--model, --run, --outcome or --fold": "--model or --run",
}
#: Messages quote the user's own text, which is left as it is.
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_PARTS = re.compile(
    rf"{_QUOTED}|(?P<verb>\b[Pp]ass(?P<it> it to)? )?--(?P<option>[a-z]+(?:-[a-z]+)*)"
    r"|\b(?P<bare>[Pp]ass) (?=an? |one |the )"
)


def reworded(message: str) -> str:
    """With the page's labels in place of options, and plain verbs in place of "pass"."""

    def reword(found: re.Match[str]) -> str:
        if found["bare"]:
            return _cased("give ", found[0])
        if (name := _field(found)) is None:
            return found[0]
        verb = "add it to " if found["it"] else "use " if found["verb"] else ""
        return f"{_cased(verb, found[0])}“{LABELS[name]}”"

    for advice, instead in _ADVICE.items():
        message = re.sub(advice, instead, message)
    return _PARTS.sub(reword, message)


def fields_of(message: str, columns: Mapping[str, str]) -> list[str]:
    """Those that a message names, by their option or by the column chosen in them, in order."""
    quoted = {repr(column): field for column, field in columns.items()}
    found = (_field(part) or quoted.get(part[0]) for part in _PARTS.finditer(message))
    return [field for field in found if field]


def _field(found: re.Match[str]) -> str | None:
    name = (found["option"] or "").replace("-", "_")
    return name if name in LABELS else None


def _cased(word: str, like: str) -> str:
    return word.capitalize() if like[0].isupper() else word
