"""The command's groups of options. Their fields are named as the library's arguments are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter, Token

from rocwise._messages import BadInputError
from rocwise._options import BandKind, BestMethod, Focus, Interval, Method, PlotKind

Several = Parameter(consume_multiple=1, json_list=False)
Repeatable = Parameter(json_list=False)
Figure = Parameter(group="Figures")
Signed = Parameter(allow_leading_hyphen=True)


def _whole_number(what: str, _: Any, tokens: Sequence[Token]) -> int:
    """Cyclopts would round 63.4, and take 1.200 for 1."""
    text = tokens[0].value.strip()
    if not re.fullmatch(r"[+-]?\d[\d_]{0,30}(\.00?|[eE]\d)?", text):
        how = ", without decimals or separators" if re.fullmatch(r"[\d.,' ]+", text) else ""
        # No `ValueError`, which Cyclopts would wrap in words of its own.
        raise BadInputError(f"{tokens[0].keyword} is {text[:40]!r}. Pass {what}{how}.")
    return int(Decimal(text))


_WHOLE = Parameter(converter=partial(_whole_number, "a whole number"))
Whole = Annotated[int, _WHOLE]
Count = Annotated[int, Parameter(converter=partial(_whole_number, "a count"))]


@Parameter(name="*", group="File")
@dataclass(frozen=True, kw_only=True)
class File:
    sheet: str | None = None
    """The sheet of a workbook."""
    encoding: str | None = None
    """Of a text file, if it is not Unicode or Windows-1252."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where a file leaves it in doubt."""
    missing_codes: Annotated[list[str] | None, Several] = None
    """Numbers or words that mean missing, such as 999 -9 unknown. Not for clusters and folds."""
    keep_na: bool = False
    """Among labels, groups and ids, NA and the like are names, as for North America."""


@Parameter(name="*", group="Columns")
@dataclass(frozen=True, kw_only=True)
class Columns:
    label: str
    """The column of true classes."""
    weights: str | None = None
    """The column of sampling weights."""
    cluster: str | None = None
    """The column of the patient or user that each row belongs to."""
    counts: str | None = None
    """In a table of frequencies, the column of how many cases each row stands for."""
    score_levels: Annotated[list[str] | None, Several] = None
    """For scores that are words: the categories from lowest to highest."""


@Parameter(name="*", group="Classes")
@dataclass(frozen=True, kw_only=True)
class Classes:
    positive: Annotated[str | None, Signed] = None
    """The positive label. 0 and 1, and words such as yes and no, need none."""
    negative: Annotated[str | None, Signed] = None
    """The negative label, if there are more than two."""
    one_vs_rest: bool = False
    """Count every other label as negative."""
    lower_is_positive: Annotated[list[str] | None, Several, Parameter(consume_multiple=True)] = None
    """The scores for which lower means positive. Without names, all."""


@Parameter(name="*", group="Columns")
@dataclass(frozen=True, kw_only=True)
class Models:
    scores: Annotated[list[str] | None, Several] = None
    """The columns of scores. By default, all other numeric ones."""
    by: Annotated[list[str] | None, Several] = None
    """The column of subgroups. Several are crossed."""
    id: Annotated[list[str] | None, Repeatable] = None
    """The column that names the case, and so joins rows and files."""
    model: str | None = None
    """In long data, the column that says whose score a row holds."""
    run: str | None = None
    """In long data, the column of readers or training seeds."""
    outcome: str | None = None
    """In long data, the column that says which of several outcomes a row is of."""
    runs: Annotated[list[str] | None, Several] = None
    """In wide data, a model and the columns of its runs, as in readers=r1,r2,r3."""


@Parameter(name="*", group="Metrics")
@dataclass(frozen=True, kw_only=True)
class Areas:
    partial_auc: tuple[float, float] | None = None
    """Add the ROC area over this range, such as 0.9 1."""
    focus: Focus = "specificity"
    """What the partial area's range is of."""
    correct: bool = False
    """Apply McClish's correction to the partial area."""
    method: Method = "auto"
    """Where standard errors come from. influence is DeLong's for the ROC AUC."""
    interval: Interval = "auto"
    """How limits are made. published gives R's, without rocwise's additions for small samples."""
    scheduler: str | None = None
    """Work on a Dask cluster: its address, or local to start one."""
    paired_runs: Annotated[bool, Parameter(group="Columns")] = False
    """The models of --runs have the same readers or seeds, in the same order."""


@Parameter(name="*", group="Cut-off")
@dataclass(frozen=True, kw_only=True)
class Cutoff:
    threshold: Annotated[list[str] | None, Several] = None
    """A fixed threshold or category. As many as there are scores, or each as MODEL=VALUE, are one
    for each. Otherwise several are all tried. 20% is 0.2."""
    sensitivity: float | None = None
    """The required sensitivity."""
    specificity: float | None = None
    """The required specificity."""
    flagged: float | None = None
    """The greatest share of the rows that may be called positive."""


@Parameter(name="*", group="Cut-off")
@dataclass(frozen=True, kw_only=True)
class Cutoffs(Cutoff):
    derive_in: Annotated[str | None, Signed] = None
    """The subgroup of --by that chooses the cut-off for the others."""
    best_method: BestMethod = "youden"
    """What the best cut-off is best at."""
    best_weights: tuple[float, float] = (1, 0.5)
    """The relative cost of a false negative, and the prevalence."""


@Parameter(name="*", group="Uncertainty")
@dataclass(frozen=True, kw_only=True)
class Uncertainty:
    prevalence: float | None = None
    """Restate precision and predictive values for this prevalence."""
    case_control: bool = False
    """The classes were sampled apart, so what depends on the prevalence needs --prevalence."""
    conf_level: float = 0.95
    """The confidence level of two-sided intervals."""
    boot_n: Whole = 1000
    """The number of resamples."""
    boot_stratified: bool = False
    """The class counts were fixed by design."""
    seed: Whole = 1
    """The seed of the resamples."""
    threads: Annotated[int | None, _WHOLE] = None
    """How many cores to use. By default, all."""


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    format: Literal["text", "json", "csv", "markdown"] = "text"
    """What to print."""
    output: Annotated[list[Path], Several, Parameter(show_default=False)] = field(
        default_factory=list
    )
    """Files to write too: .html, .docx, .md, .tex, .xlsx, .json, .csv, .png, .svg, .pdf, .tiff."""
    digits: Annotated[int | None, _WHOLE] = None
    """The decimals to show. By default 3, or more for narrow intervals."""
    plot: Annotated[PlotKind | None, Figure] = None
    """The figure to save. By default, the report's first."""
    plot_metric: Annotated[str | None, Figure] = None
    """The metric of a forest plot or a distribution."""
    plot_models: Annotated[list[str] | None, Several, Figure] = None
    """The models to draw."""
    band: Annotated[BandKind | Literal["none"] | None, Figure] = None
    """The band around curves. By default, pointwise for one or two curves."""
    by_group: Annotated[bool, Figure] = False
    """Draw a curve for each subgroup."""
    log_x: Annotated[bool, Figure] = False
    """Put the false-positive rate on a log axis."""
    colors: Annotated[list[str] | None, Several, Figure] = None
    """A colour for each model or curve, such as navy or '#D55E00'."""
    title: Annotated[str | None, Figure] = None
    """The figure's title."""
