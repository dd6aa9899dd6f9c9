"""The options of figures, in the library and in the command."""

import io

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
from matplotlib.colors import same_color
from PIL import Image

import rocwise as rw
from rocwise._cli import main
from rocwise._report import report


def legend(ax):
    key = ax.get_legend()
    return [text.get_text() for text in key.get_texts()], key.legend_handles


@pytest.mark.parametrize("kind", ["roc", "pr", "calibration", "decision"])
def test_colours_follow_the_legend_and_it_follows_models(studies, ax, kind):
    options = {"models": ["new", "old"], "colors": ["navy", "red"], "title": "$a", "band": None}
    labels, keys = legend(studies["validation"].plot(kind, ax=ax, **options))
    assert [label[:3] for label in labels[:2]] == ["new", "old"]
    assert same_color([key.get_color() for key in keys[:2]], ["navy", "red"])
    assert ax.get_title() == "$a"


def test_a_forest_follows_models_too(studies, ax):
    studies["validation"].plot("forest", ax=ax, models=["new", "old"])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["new", "old"]


def test_bands_by_default_only_for_one_or_two_curves(studies):
    for models, n_bands in (None, 0), (["old", "new"], 2):
        assert len(studies["biomarkers"].plot(models=models).collections) == n_bands


def test_curves_by_group(studies, ax):
    labels, _ = legend(studies["slices"].plot(ax=ax, by_group=True, models="new", band=None))
    assert labels[:2] == ["ios", "web"]


def test_chance_is_true_on_a_log_axis(comparison, ax):
    comparison.plot(ax=ax, log_x=True, band=None)
    (x, y), *_ = (line.get_data() for line in ax.lines if line.get_label() == "Chance")
    assert ax.get_xscale() == "log"
    assert np.array_equal(x, y)
    assert np.count_nonzero((x > 0.001) & (x < 0.01)) > 10


@pytest.mark.parametrize("zone", [None, "Asia/Kolkata"])
def test_dates_go_on_a_time_axis(data, ax, zone):
    weeks = pl.Series(
        np.datetime64("2013-01-07", "us") + np.arange(120) % 6 * np.timedelta64(7, "D")
    )
    rw.compare(*data, by=weeks.dt.replace_time_zone(zone), metrics="roc_auc").plot("forest", ax=ax)
    assert np.allclose(np.diff(ax.lines[0].get_xdata()), [7] * 5)


def test_files_are_fit_for_a_journal(comparison):
    with plt.style.context("dark_background"):
        pdf, tiff = (comparison._rendered(kind, band=None) for kind in (".pdf", ".tiff"))
    assert b"/Type3" not in pdf
    with Image.open(io.BytesIO(tiff)) as image:
        assert image.info["dpi"] == (300, 300)
        assert np.mean(image.convert("L")) > 230


def test_a_constant_model_blocks_no_other_calibration_curve(data, ax):
    risks = {"flat": np.full(120, 0.4), "real": 1 / (1 + np.exp(-data[1]["m1"] / 4))}
    result = rw.compare(data[0], risks, metrics="brier")
    assert legend(result.plot("calibration", ax=ax))[0][0].startswith("real")
    assert "No curve can be fitted for 'flat'." in next(result._pictures()).caption
    built = report.build(result._document(), result._chosen_pictures(models="flat"), "svg")
    assert built.document.notes[-1].startswith("The calibration curves are left out. No calib")


def test_yes_or_no_readers_get_no_pictures_of_thresholds(studies):
    captions = [picture.caption for picture in studies["readers"]._pictures()]
    assert [own.split()[4] for own in captions if "at each threshold" in own] == ["new"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.md", {"title": "a"}, "`title` does not apply to a .md file"),
        ("a.png", {"kind": "roc", "colour": "red"}, "`colour` does not apply"),
        ("a.png", {"metric": "roc_auc"}, "Give `kind` too"),
        ("a.png", {"colors": 3}, "`colors` is 3"),
    ],
)
def test_options_that_cannot_apply(comparison, tmp_path, name, options, message):
    with pytest.raises(ValueError, match=message):
        comparison.save(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def run(data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"y": data[0], **data[1]}).write_csv("data.csv")
    return lambda line: (main([*line.split(), "--label", "y"]), *capsys.readouterr())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("absent.csv --plot pr", "--plot is for a figure. Add one to --output"),
        ("absent.csv --plot pr --output a.html", "--plot is for a figure"),
        ("absent.csv --title a --output a.json", "--title is for a figure"),
        ("absent.csv --plot forest --log-x --output a.png", "--log-x is for the --plot 'roc'"),
        ("absent.csv --plot forest --band pointwise --output a.png", "--band is for the --plot"),
        ("absent.csv --plot-metric roc_auc --output a.png", "Give --plot too"),
        ("absent.csv --colors reddish --output a.png", "--colors is ['reddish']"),
        ("absent.csv --digits 0", "--digits is 0"),
        ("data.csv --by-group --output a.json a.png", "--by-group needs --by"),
        ("data.csv --plot-models m3 --output a.json a.png", "--plot-models"),
    ],
)
def test_the_command_refuses_before_reading_or_writing(run, tmp_path, line, message):
    status, out, err = run(f"compare {line}")
    assert (status, out) == (2, "")
    assert message in err
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_the_command_saves_the_chosen_figure_and_a_whole_report(run, tmp_path):
    options = "--plot forest --plot-metric pr_auc --colors #123456 --title Heading --digits 5"
    status, out, _ = run(f"compare data.csv {options} --format markdown --output a.svg a.html a.md")
    assert status == 0
    assert out == (tmp_path / "a.md").read_text("utf-8")
    figure = (tmp_path / "a.svg").read_text("utf-8")
    assert all(text in figure for text in ("#123456", "Heading", "PR AUC"))
    assert "Figure 1. ROC curves." in (tmp_path / "a.html").read_text("utf-8")


def test_a_gates_report_opens_with_its_verdict(run, tmp_path):
    _, out, _ = run("gate data.csv --candidate m1 --reference m2 --margin 0.05 --output a.md")
    assert (tmp_path / "a.md").read_text("utf-8").splitlines()[0] == f"**{out.strip()}**"
