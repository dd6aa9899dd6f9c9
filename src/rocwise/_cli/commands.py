"""The subcommands. They import the library only when they run, which keeps `--help` quick."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter

import rocwise
from rocwise._cli import console
from rocwise._cli.margins import Margins, read_margin, spread_margins
from rocwise._cli.options import (
    Areas,
    Classes,
    Columns,
    Count,
    Cutoff,
    Cutoffs,
    File,
    Models,
    Output,
    Repeatable,
    Several,
    Uncertainty,
)
from rocwise._messages import InputError, spelling_arguments
from rocwise._options import Adjust, CutoffInterval, Missing, ProportionMethod

app = App(
    name="rocwise",
    help="How good is a classifier or diagnostic test, how sure can you be, and does it beat "
    "another? Start with: rocwise demo",
    version=rocwise.__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    print_error=False,
    exit_on_error=False,
    suppress_keyboard_interrupt=False,
    result_action="return_int_as_exit_code_else_zero",
)

Sources = Annotated[
    list[str],
    Parameter(
        name="FILE",
        json_list=False,
        allow_leading_hyphen=True,
        help="A CSV, Excel, Parquet, JSON Lines, SPSS, Stata or SAS file; a folder or glob of "
        "Parquet files; or - for standard input. Several are joined by --id.",
    ),
]
Metrics = Annotated[tuple[str, ...] | None, Several, Parameter(group="Metrics")]

_DEMO = Path(rocwise.__file__).with_name("_data") / "breast_cancer.csv"
_FILE, _CLASSES, _MODELS, _AREAS = File(), Classes(), Models(), Areas()
_CUTOFF, _CUTOFFS, _UNCERTAINTY, _OUTPUT = Cutoff(), Cutoffs(), Uncertainty(), Output()


def run(arguments: Sequence[str] | None) -> int:
    try:
        with warnings.catch_warnings(), spelling_arguments(console.as_option):
            # Results hold their warnings, and the command prints them from there.
            warnings.simplefilter("ignore", rocwise.RocwiseWarning)
            return app(spread_margins(sys.argv[1:] if arguments is None else arguments))
    except CycloptsError as error:
        lacks_file = isinstance(error, MissingArgumentError) and "FILE" in str(error)
        hint = (
            " Put it first: options such as --by and --scores take several words."
            if lacks_file
            else ""
        )
        raise InputError(f"{error}{hint} See --help.") from None


def _library_options(areas: Areas, uncertainty: Uncertainty) -> dict[str, Any]:
    options = asdict(areas) | asdict(uncertainty)
    del options["scheduler"]
    return options


@app.command(sort_key=1)
def compare(
    files: Sources,
    /,
    *,
    columns: Columns,
    models: Models = _MODELS,
    missing: Annotated[Missing, Parameter(group="Columns")] = "drop",
    fold: Annotated[list[str] | None, Repeatable, Parameter(group="Columns")] = None,
    classes: Classes = _CLASSES,
    metrics: Metrics = None,
    areas: Areas = _AREAS,
    reference: Annotated[str | None, Parameter(group="Tests")] = None,
    margin: Annotated[list[str] | None, Margins, Parameter(group="Tests")] = None,
    against_chance: Annotated[bool, Parameter(group="Tests")] = False,
    adjust: Annotated[Adjust, Parameter(group="Tests")] = "holm",
    cutoffs: Annotated[bool, Parameter(group="Cut-off")] = False,
    cutoff: Cutoffs = _CUTOFFS,
    uncertainty: Uncertainty = _UNCERTAINTY,
    reading: File = _FILE,
    output: Output = _OUTPUT,
) -> None:
    """Estimate each model's metrics with intervals, and compare the models in pairs.

    Parameters
    ----------
    missing
        What to do about missing values.
    fold
        The column of cross-validation folds.
    metrics
        By default roc_auc and pr_auc, after sensitivity and specificity for yes/no tests. Also
        average_precision; at a cut-off: ppv, npv, accuracy, balanced_accuracy, youden_j, f1, mcc,
        lr_pos, lr_neg, net_benefit; and of probabilities: brier, log_loss, oe_ratio,
        calibration_intercept, calibration_slope.
    reference
        Compare each other score with this one only.
    margin
        Test non-inferiority and superiority by this margin, or by one for each: roc_auc=0.01.
    against_chance
        Test each model against chance.
    adjust
        How p-values are adjusted: by Holm's method, or for the false discovery rate.
    cutoffs
        Add the best cut-offs. Any other cut-off option implies this.
    """
    from rocwise._cli.inputs import Input

    console.check_outputs(output, files)
    source = Input(files, reading, columns, models, classes, fold)
    with source.placed(models.scores, areas) as data:
        result = rocwise.compare(
            **_library_options(areas, uncertainty),
            **data,
            **source.cutoff_arguments(cutoff, data),
            missing=missing,
            metrics=metrics,
            reference=reference,
            adjust=adjust,
            margin=read_margin(margin) if margin else None,
            against_chance=against_chance,
            cutoffs=cutoffs,
        )
    console.deliver(source.accounted(result), output, source.origin)


@app.command(sort_key=2)
def cutoffs(
    files: Sources,
    /,
    *,
    columns: Columns,
    models: Models = _MODELS,
    missing: Annotated[
        Missing, Parameter(group="Columns", help="What to do about missing values.")
    ] = "drop",
    classes: Classes = _CLASSES,
    cutoff: Cutoffs = _CUTOFFS,
    interval: Annotated[CutoffInterval, Parameter(group="Uncertainty")] = "auto",
    uncertainty: Uncertainty = _UNCERTAINTY,
    reading: File = _FILE,
    output: Output = _OUTPUT,
) -> None:
    """Find each model's cut-off, with its 2x2 table and measures of accuracy.

    Parameters
    ----------
    interval
        How limits are made. published gives R's, without rocwise's additions.
    """
    from rocwise._cli.inputs import Input

    console.check_outputs(output, files)
    source = Input(files, reading, columns, models, classes)
    data = source.in_memory(models.scores)
    options = source.cutoff_arguments(cutoff, data) | asdict(uncertainty)
    result = rocwise.cutoffs(**data, **options, missing=missing, interval=interval)
    console.deliver(source.accounted(result), output, source.origin)


@app.command(sort_key=3, version_flags=())
def gate(
    files: Sources,
    /,
    *,
    margin: Annotated[list[str], Margins],
    reference: str | None = None,
    candidate: str | None = None,
    columns: Columns,
    models: Models = _MODELS,
    missing: Annotated[Missing, Parameter(group="Columns")] = "raise",
    classes: Classes = _CLASSES,
    metrics: Metrics = None,
    areas: Areas = _AREAS,
    cutoff: Cutoff = _CUTOFF,
    uncertainty: Uncertainty = _UNCERTAINTY,
    reading: File = _FILE,
    output: Output = _OUTPUT,
) -> int:
    """Decide whether a candidate model is non-inferior to the reference.

    The exit status is 0 if it is shown to be, 1 if it is not, 2 on bad input and 3 on a crash.
    With --by or --outcome, it is also 1 if a slice is shown to be worse, or none can be tested.

    Parameters
    ----------
    reference
        The model in use. Of two files, by default the first.
    candidate
        The new model.
    margin
        The loss that is acceptable, such as 0.01. Or one for each: roc_auc=0.01 brier=0.005.
    missing
        What to do about missing values. Dropping them could hide a model that fails on hard rows.
    metrics
        As in compare. The candidate must pass on each. By default the ROC AUC or, if their option
        is given, the partial area or the measures that a cut-off leaves free.
    """
    from rocwise._cli.inputs import Input

    console.check_outputs(output, files)
    margins, scores = read_margin(margin), models.scores
    source = Input(files, reading, columns, models, classes)
    reference, candidate = map(source.model_called, (reference, candidate))
    if source.is_wide:
        if reference is None or candidate is None:
            raise InputError("Name the two models, with --reference and --candidate.")
        if scores:
            raise InputError("--reference and --candidate name the scores. Leave out --scores.")
        scores = [reference, candidate]
    with source.placed(scores or source.columns_named(reference, candidate), areas, True) as data:
        if source.is_wide and len(set(data["scores"])) < 2:
            raise InputError("--candidate and --reference are one column. Name two models.")
        if reference is None and candidate is None and len(source.scoring_files) == 2:
            reference = source.scoring_files[0]
        result = rocwise.gate(
            **_library_options(areas, uncertainty),
            **data,
            **source.cutoff_arguments(cutoff, data),
            margin=margins,
            reference=reference,
            candidate=candidate,
            metrics=metrics,
            missing=missing,
        )
    console.deliver(source.accounted(result), output, source.origin)
    return 0 if result.passed else 1


@app.command(sort_key=4)
def table(
    *,
    tp: Count,
    fp: Count,
    fn: Count,
    tn: Count,
    method: ProportionMethod = "exact",
    conf_level: float = 0.95,
    prevalence: float | None = None,
    output: Output = _OUTPUT,
) -> None:
    """Find the measures of accuracy of a 2x2 table.

    Parameters
    ----------
    tp
        True positives: test positive, with the disease.
    fp
        False positives: test positive, without it.
    fn
        False negatives: test negative, with the disease.
    tn
        True negatives: test negative, without it.
    method
        Of the intervals for proportions.
    conf_level
        The confidence level.
    prevalence
        Add the predictive values at this prevalence.
    """
    console.check_outputs(output)
    result = rocwise.diagnostic_tests(
        tp=tp, fp=fp, fn=fn, tn=tn, method=method, conf_level=conf_level, prevalence=prevalence
    )
    console.deliver(result, output)


# By name, as the page is built on these commands.
app.command("rocwise._app:start", name="app", help="Work on a page in your browser.", sort_key=5)


@app.command(sort_key=0)
def demo(*, write_data: Path | None = None, output: Output = _OUTPUT) -> None:
    """Compare three models on the Wisconsin diagnostic breast cancer data.

    Parameters
    ----------
    write_data
        Only copy the data to this CSV file.
    """
    if write_data:
        from rocwise._report.save import check_destination, write_whole

        if write_data.suffix.lower() != ".csv":
            raise InputError(f"--write-data is {str(write_data)!r}. Pass a name that ends in .csv.")
        if write_data.exists() and write_data.read_bytes() != _DEMO.read_bytes():
            raise InputError(f"{str(write_data)!r} exists. Give --write-data a new file's name.")
        write_whole(check_destination(write_data), _DEMO.read_bytes())
        return
    console.tell(
        [
            "Out-of-fold predictions of three models on the Wisconsin diagnostic breast cancer "
            "data (Wolberg, Mangasarian, Street and Street; CC BY 4.0).",
            "On your own file: rocwise compare FILE --label COLUMN --scores A B",
        ]
    )
    models = Models(scores=["combined", "size", "texture"])
    compare([str(_DEMO)], columns=Columns(label="diagnosis"), models=models, output=output)
