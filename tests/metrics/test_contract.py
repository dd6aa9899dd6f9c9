"""What every metric must do. A new one is tested once it is registered and has a formula here."""

import json
import warnings

import brute
import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

import rocwise as rw
from rocwise._cli import main
from rocwise._metrics.calibration import of_risks
from rocwise._metrics.registry import METRICS

THRESHOLD, RANGE = 0.35, (0.6, 0.95)
OF_TABLE = {
    "sensitivity": lambda tp, fp, fn, tn: tp / (tp + fn),
    "specificity": lambda tp, fp, fn, tn: tn / (tn + fp),
    "ppv": lambda tp, fp, fn, tn: tp / (tp + fp),
    "npv": lambda tp, fp, fn, tn: tn / (tn + fn),
    "accuracy": lambda tp, fp, fn, tn: tp + tn,
    "balanced_accuracy": lambda tp, fp, fn, tn: (tp / (tp + fn) + tn / (tn + fp)) / 2,
    "youden_j": lambda tp, fp, fn, tn: tp / (tp + fn) + tn / (tn + fp) - 1,
    "f1": lambda tp, fp, fn, tn: 2 / ((tp + fp) / tp + (tp + fn) / tp),
    "mcc": lambda tp, fp, fn, tn: (
        (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    ),
    "lr_pos": lambda tp, fp, fn, tn: tp / (tp + fn) / (fp / (fp + tn)),
    "lr_neg": lambda tp, fp, fn, tn: fn / (tp + fn) / (tn / (fp + tn)),
    "net_benefit": lambda tp, fp, fn, tn: tp - fp * THRESHOLD / (1 - THRESHOLD),
}
#: The weights add up to 1.
OF_ROWS = {
    "brier": lambda y, p, w: w @ (y - p) ** 2,
    "log_loss": lambda y, p, w: -w @ np.log(np.where(y, p, 1 - p)),
    "oe_ratio": lambda y, p, w: w @ y / (w @ p),
    "calibration_intercept": lambda y, p, w: regression(y, w, [p**0], logit(p))[0],
    "calibration_slope": lambda y, p, w: regression(y, w, [p**0, logit(p)], 0)[1],
    "error": lambda y, p, w: w @ abs(y - p),
}
AREAS = "roc_auc", "pr_auc", "average_precision", "partial_auc"


def error(labels, scores, sample_weight=None):
    return np.average(abs(labels - scores), weights=sample_weight)


FUNCTION = rw.metric(error, better="lower")
KINDS = {kind.name: kind for kind in [*METRICS, FUNCTION]}
NAMED = [kind.name for kind in METRICS]
AT_A_CHOSEN_CUT_OFF = [
    name for name in NAMED if KINDS[name].kind.at_cutoff and name != "net_benefit"
]
RULES = [{"sensitivity": 0.7}, {"specificity": 0.7}, {"flagged": 0.4}]


def regression(y, w, predictors, offset):
    x, coefficients = np.array(predictors), np.zeros(len(predictors))
    for _ in range(9):
        p = expit(coefficients @ x + offset)
        coefficients += np.linalg.solve(x * w * p * (1 - p) @ x.T, x @ (w * (y - p)))
    return coefficients


def called(y, p, w, sensitivity=None, specificity=None, flagged=None):
    calls = np.array(
        [p >= threshold for threshold in [2, *np.unique(p if flagged else p[y & (w > 0)])[::-1]]]
    )
    if sensitivity:
        meeting = calls[calls @ (w * y) >= sensitivity * (w @ y) - 1e-12]
        false = meeting @ (w * ~y)
        return meeting[false <= false[0] + 1e-12][-1]
    if specificity:
        return calls[~calls @ (w * ~y) >= specificity * (w @ ~y) - 1e-12][-1]
    return calls[calls @ w <= flagged * w.sum() + 1e-12][-1] if flagged else p >= THRESHOLD


def value(name, y, p, w, prevalence=None, **rule):
    if name in AREAS:
        return brute.area(name, y, p, w, prevalence=prevalence, partial_auc=RANGE)
    if prevalence:
        w = w * np.where(y, prevalence / (w @ y), (1 - prevalence) / (w @ ~y))
    yes = called(y, p, w, **rule) if name in OF_TABLE else None
    w = w / w.sum()
    if name in OF_ROWS:
        return OF_ROWS[name](y, p, w)
    with np.errstate(divide="ignore", invalid="ignore"):
        return OF_TABLE[name](*(w @ cell for cell in (yes & y, yes & ~y, ~yes & y, ~yes & ~y)))


def make_table(n, shifts=(1.3, 0.7)):
    """The model `a` is much the better. `b` has ties."""
    rng = np.random.default_rng(3)
    y = np.arange(n) % 5 < 2
    a, b = (shift * (rng.normal(size=n) + (y - 0.5) * shift) - 0.4 for shift in shifts)
    return {
        "y": y,
        "a": expit(a),
        "b": expit(b.round(1)),
        "w": rng.uniform(0.5, 3, n),
        "user": rng.integers(0, n // 4, n),
        "pure": rng.integers(0, n // 8, n) + n * y,
        "half": np.arange(n) % 2,
    }


DATA = make_table(120)
Y, N = DATA["y"], 120


def compare(names, data=DATA, **options):
    if "partial_auc" in names:
        options["partial_auc"] = RANGE
    if not any(rule.keys() & options.keys() for rule in RULES):
        options["threshold"] = THRESHOLD
    metrics = [FUNCTION if name == "error" else name for name in names]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rw.RocwiseWarning)
        options = {"boot_n": 24, "seed": 1} | options
        return rw.compare("y", ["a", "b"], data=data, metrics=metrics, **options)


def weights_of(options):
    return DATA["w"] if "weights" in options else np.ones(N)


def of_model(frame, model, column="estimate"):
    return dict(frame.filter(model=model).select("metric", column).rows())


def test_every_metric_has_a_formula():
    assert set(KINDS) == {*AREAS, *OF_TABLE, *OF_ROWS}


@pytest.mark.parametrize("prevalence", [None, 0.15])
@pytest.mark.parametrize("design", [{}, {"weights": "w"}], ids=str)
@pytest.mark.parametrize("rule", [{}, *RULES], ids=str)
def test_values(rule, design, prevalence):
    names = AT_A_CHOSEN_CUT_OFF if rule else KINDS
    found = compare(names, prevalence=prevalence, **rule, **design).estimates
    for model in "ab":
        expected = {
            name: value(name, Y, DATA[model], weights_of(design), prevalence, **rule)
            for name in names
        }
        assert of_model(found, model) == pytest.approx(expected, rel=1e-9)
    assert found.select(pl.col("estimate").is_between("lower", "upper").all()).item()
    assert (found["lower"] < found["upper"]).all()


def deviations(name, model, options):
    """Numerical derivatives by each unit's weight, with the design's n / (n - 1)."""
    units, w = (
        DATA[options["cluster"]] if "cluster" in options else np.arange(N),
        weights_of(options),
    )
    members = units == np.unique(units)[:, None]
    up, down = (
        np.array([value(name, Y, DATA[model], own, options.get("prevalence")) for own in nudged])
        for nudged in (w * (1 + 1e-6 * members), w * (1 - 1e-6 * members))
    )
    slopes, positive, count = (up - down) / 2e-6, (members & Y).any(axis=1), len(members)
    if stratified := options.get("boot_stratified"):
        slopes -= np.where(positive, slopes[positive].mean(), slopes[~positive].mean())
    if (stratified or name in AREAS) and "cluster" not in options:
        count = np.where(positive, positive.sum(), (~positive).sum())
    return slopes * np.sqrt(count / (count - 1))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": "w", "cluster": "user"},
        {"weights": "w", "cluster": "pure", "boot_stratified": True},
        {"weights": "w", "cluster": "user", "prevalence": 0.15},
    ],
    ids=str,
)
def test_standard_errors_are_those_of_numerical_derivatives(options):
    # The areas' derivatives are slow to take, and are in tests/core/test_areas.py.
    names = [name for name in NAMED if name not in AREAS[1:]]
    result = compare(names, method="influence", interval="wald", **options)
    a, b = ({name: deviations(name, model, options) for name in names} for model in "ab")
    assert of_model(result.estimates, "b", "std_error") == pytest.approx(
        {name: np.linalg.norm(b[name]) for name in names}, rel=1e-6
    )
    assert dict(result.differences.select("metric", "std_error").rows()) == pytest.approx(
        {name: np.linalg.norm(a[name] - b[name]) for name in names}, rel=1e-6
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"weights": "w", "cluster": "user"}, {"boot_stratified": True, "prevalence": 0.15}],
    ids=str,
)
@pytest.mark.parametrize("rule", [{}, *RULES], ids=str)
def test_replicates_are_the_values_of_the_rows_drawn(rule, options):
    names = [name for name in AT_A_CHOSEN_CUT_OFF if name not in rule] if rule else KINDS
    result = compare(names, method="bootstrap", **rule, **options)
    stratified, cluster = "boot_stratified" in options, DATA.get(options.get("cluster"))
    counts = brute.drawn_counts(Y, 1, stratified=stratified, cluster=cluster)[:, :8]
    for name, found in zip(names, result._analysis.overall, strict=True):
        expected = [
            value(name, Y, DATA["b"], own * weights_of(options), options.get("prevalence"), **rule)
            for own in counts.T
        ]
        assert found.replicates[0, 1, :8] == pytest.approx(expected, rel=1e-8, abs=1e-12), name


def numbers(frame):
    return frame.select(pl.selectors.float()).drop("p_adjusted", strict=False).to_numpy()


def half(which):
    return {name: column[DATA["half"] == which] for name, column in DATA.items()}


DESIGNS = pytest.mark.parametrize(
    ("names", "options"),
    [
        (KINDS, {}),
        (KINDS, {"weights": "w", "cluster": "user", "prevalence": 0.15}),
        (KINDS, {"weights": "w", "method": "bootstrap", "boot_stratified": True}),
        *((AT_A_CHOSEN_CUT_OFF, {"weights": "w", **rule}) for rule in RULES),
    ],
    ids=lambda given: str(given) if len(given) < 5 else "",
)


@DESIGNS
def test_a_subgroup_is_analysed_as_if_alone(names, options):
    if "prevalence" in options:  # Calibration refuses it.
        names = [name for name in names if not of_risks(KINDS[name])]
    grouped, alone = compare(names, by="half", **options), compare(names, half(1), **options)
    for table in "estimates", "differences":
        found = getattr(grouped, table).filter(group=1)
        np.testing.assert_allclose(numbers(found), numbers(getattr(alone, table)), 1e-7, 1e-12)
    assert grouped.tests["p_value"].is_between(0, 1).all()


@DESIGNS
def test_folds_are_measured_alone_and_averaged(names, options):
    folded = compare(names, fold="half", **options)
    first, second = (compare(names, half(which), **options).estimates for which in (0, 1))
    np.testing.assert_allclose(numbers(folded.folds.filter(fold=1)), numbers(second), 1e-7, 1e-12)
    found = folded.estimates
    np.testing.assert_allclose(found["estimate"], (first["estimate"] + second["estimate"]) / 2)
    assert found.select(pl.col("estimate").is_between("lower", "upper").all()).item()
    if not options:
        independent = np.hypot(first["std_error"], second["std_error"]) / 2
        exact = found["method"] != "bootstrap"
        np.testing.assert_allclose(found["std_error"].filter(exact), independent.filter(exact))


def test_a_result_is_printed_and_saved(tmp_path):
    result = compare(KINDS, against_chance=True)
    for extension in "json", "csv":
        result.save(tmp_path / f"result.{extension}")
    assert json.loads((tmp_path / "result.json").read_text())["estimates"] == (
        result.estimates.to_dicts()
    )
    saved = pl.read_csv(tmp_path / "result.csv", infer_schema_length=None).filter(table="estimates")
    assert saved["upper"].to_list() == result.estimates["upper"].to_list()
    for metric in result._analysis.plan.metrics:
        assert metric.title in str(result)
        assert metric.title.replace("'", "&#39;") in result._repr_html_()
        assert metric.definition in result.methods


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    pl.DataFrame(make_table(1500, (2.6, 1.2))).write_parquet(
        path := tmp_path_factory.mktemp("gate") / "a.parquet"
    )
    return path


def command(capsys, verb, path, names, line):
    line += f" --label y --metrics {' '.join(names)} --boot-n 24 --seed 1 --format json"
    if "partial_auc" in names:
        line += f" --partial-auc {RANGE[0]} {RANGE[1]}"
    if any(KINDS[name].kind.at_cutoff for name in names):
        line += f" --threshold {THRESHOLD}"
    return main([verb, str(path), *line.split()]), *capsys.readouterr()


def test_the_command_gives_the_librarys_numbers(capsys, large):
    status, out, _ = command(capsys, "compare", large, NAMED, "--scores a b")
    expected = compare(NAMED, pl.read_parquet(large))
    assert status == 0
    assert json.loads(out)["differences"] == expected.differences.to_dicts()


def test_the_gate_follows_each_metrics_direction(capsys, large):
    names = [name for name in NAMED if KINDS[name].better]
    for models, status, verdict in ("ab", 0, "non_inferior"), ("ba", 1, "inferior"):
        line = "--candidate {} --reference {} --margin 0.002".format(*models)
        found, out, err = command(capsys, "gate", large, names, line)
        assert found == status, err
        assert [row["metric"] for row in json.loads(out)["differences"] if row[verdict]] == names


@pytest.mark.parametrize("name", [name for name in NAMED if not KINDS[name].better])
def test_the_gate_refuses_a_metric_without_a_direction(capsys, large, name):
    line = "--candidate a --reference b --margin 0.01"
    status, _, err = command(capsys, "gate", large, [name], line)
    assert status == 2
    assert "no such direction" in " ".join(err.split())
