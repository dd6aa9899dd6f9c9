"""Each question in Chromium, from the upload to the download, beside the command."""

import shlex

import docx
import polars as pl
import pytest
from app.page import until
from selenium.webdriver import ActionChains, Keys

from rocwise._app.upload import MOST_BYTES
from rocwise._cli import main

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")


@pytest.fixture
def agrees(page, capsys):
    """Check that the page gives this command, and that it and the Python call print its tables."""

    def check(command):
        tables = page.tables()
        shell, python = page.each("pre")
        assert shlex.split(shell) == ["rocwise", *shlex.split(command)]
        if "read_parquet" in python:
            page.download("[data-download=parquet]")
        capsys.readouterr()
        assert main(shlex.split(command)) == 0
        by_command = capsys.readouterr().out
        exec(python, {})
        for printed in by_command, capsys.readouterr().out:
            lines = {" ".join(line.split()) for line in printed.splitlines()}
            rows = {" ".join(" ".join(row).split()) for rows in tables for row in rows}
            assert rows - lines == set()
        return tables

    return check


def start(page, file):
    page.upload(file)
    page.choose("Outcome column", "ill")


def test_from_a_messy_workbook_to_the_word_report(page, workbook, agrees, scratch, tmp_path):
    page.upload(workbook)
    assert "Took row 3 as the header" in page.each("#reading-notes")[0]
    page.choose("Outcome column", "CRP")
    assert "different values" in page.faults()["label"]
    page.choose("Outcome column", "Outcome at 30 days")
    assert (page.faults(), page.status) == ({}, "Next: Choose the value that means diseased.")
    assert page.each("#positive", "e.length") == [3]  # "poor " is no third class.
    page.choose("Value that means diseased", "Poor")
    assert page.each(".marker small")[-1].endswith(" to 999")
    page.tick("Troponin (ng/L)", "Albumin", low=["Albumin"])
    page.settle()
    assert "Row 9 of column 'Albumin' holds 'not done'" in page.faults()["scores"]
    assert "add it to “Values that mean missing”" in page.faults()["scores"]
    page.type("Values that mean missing", "999, not done")
    command = (
        "compare 'ward 3.xlsx' --label 'Outcome at 30 days' --positive Poor --scores "
        "'Troponin (ng/L)' Albumin --lower-is-positive Albumin --missing-codes 999 'not done'"
    )
    agrees(command)
    assert "Dropped 2 rows" in page.each(".warnings")[0]
    page.settle()
    assert set(page.each("figure img", "e.naturalWidth > 0 && e.alt > ''")) == {True}

    def contents(file):
        word = docx.Document(file)
        cells = [cell.text for table in word.tables for row in table.rows for cell in row.cells]
        return [paragraph.text for paragraph in word.paragraphs], cells, len(word.inline_shapes)

    main([*shlex.split(command), "--output", "own.docx", "own.svg"])
    assert contents(page.download("[data-download=docx]")) == contents("own.docx")
    figure = page.download("[data-download='svg?figure=1']")
    assert figure.read_bytes() == (tmp_path / "own.svg").read_bytes()
    assert list(scratch.iterdir()) == []

    for width in 1366, 800:
        page.browser.set_window_size(width, 768)
        assert page.each("html", "e.scrollWidth <= e.clientWidth") == [True]
    fetched = page.browser.execute_script("return performance.getEntriesByType('resource')")
    assert all(entry["name"].startswith(page.browser.current_url) for entry in fetched)


def test_cutoffs(page, study, agrees):
    start(page, study)
    page.click("Find or check a cut-off")
    page.tick("old", "new")
    command = "cutoffs study.csv --label ill --positive yes --scores old new"
    agrees(command)
    page.click("Find one to rule out")
    assert page.each(".answer") == []
    page.type("Required sensitivity", "95")
    page.settle()
    assert page.faults()["sensitivity"].startswith("“Required sensitivity” is 95")
    page.type("Required sensitivity", "0.95")
    agrees(f"{command} --sensitivity 0.95")
    page.click("Check one that I already have")
    page.type("old", "0.3")
    assert page.settle() == "Next: Give a cut-off for each marker."
    page.type("new", "0.5")
    agrees(command := f"{command} --threshold old=0.3 new=0.5")
    page.check_excel(command)


def test_risks_and_then_tests_with_clusters_and_subgroups(page, study, agrees):
    start(page, study)
    page.click("Validate risk predictions")
    page.type("Cut-off", "0.3")
    page.tick("old", "new")
    command = "compare study.csv --label ill --positive yes --scores"
    metrics = "roc_auc brier oe_ratio calibration_intercept calibration_slope net_benefit"
    agrees(risks := f"{command} old new --metrics {metrics} --threshold 0.3")
    page.check_excel(risks)
    page.click("Compare yes/no tests")
    page.settle()
    assert page.faults()["threshold"].startswith("Not every test has just two values.")
    page.tick("old", "new", "swab", "pcr")
    page.click("Several rows for a patient, subgroups, weights, counts and more")
    page.choose("Patient column", "patient")
    page.choose("Subgroups", "site")
    tests = f"{command} swab pcr --metrics sensitivity specificity ppv npv"
    agrees(tests := f"{tests} --cluster patient --by site")
    page.check_excel(tests)


def test_a_reader_study_in_one_file_and_then_in_a_second(page, study, agrees, tmp_path):
    start(page, study)
    page.click("A reader study")
    readers = ["a1", "a2", "b1", "b2"]
    page.tick(*readers, low=readers[:3])
    for name in readers:
        page.type(name, name[0])
    page.settle()
    assert "for all of 'b', or for none" in page.faults()["lower_is_positive"]
    page.tick(low=["b2"])
    command = "compare study.csv --label ill --positive yes --lower-is-positive a b"
    agrees(f"{command} --runs a=a1,a2 b=b1,b2")
    page.click("The groups are the same readers")
    wide = agrees(command := f"{command} --paired-runs --runs a=a1,a2 b=b1,b2")
    page.check_excel(command)

    long = pl.read_csv(study).with_row_index("case").unpivot(readers, index=["case", "ill"])
    parts = pl.col("variable").str
    long.with_columns(how=parts.head(1), who=parts.tail(1)).write_csv(tmp_path / "long.csv")
    assert page.upload(tmp_path / "long.csv") == "Next: Choose the outcome column."
    assert page.each(".answer, input:checked:not([type=radio])") == []
    page.choose("Outcome column", "ill")
    page.click("A reader study")
    page.click("Each reading has a row")
    page.tick("value", low=["value"])
    for label, column in (
        ("Case column", "case"),
        ("Method column", "how"),
        ("Reader column", "who"),
    ):
        page.choose(label, column)
    command = "compare long.csv --label ill --positive yes --scores value --lower-is-positive"
    assert agrees(f"{command} --id case --run who --model how")[:2] == wide[:2]


def test_the_demo_and_the_calculator_by_keyboard(page, agrees):
    def press(*keys):
        ActionChains(page.browser).send_keys(*keys).perform()

    def tab_to(name):
        for _ in range(30):
            press(Keys.TAB)
            if page.browser.switch_to.active_element.accessible_name.startswith(name):
                return
        pytest.fail(f"Tab does not reach {name!r}.")

    tab_to("Try the demo data")
    press(Keys.ENTER)
    until(lambda: page.status == "Next: Choose the outcome column.")
    tab_to("Outcome column")
    press("d")
    until(lambda: page.status == "Next: Tick at least one marker.")
    tab_to("size")
    press(" ")
    assert "0.937" in str(page.tables()[0])
    unnamed = "!(e.labels.length || e.ariaLabel) && e.outerHTML"
    fields = page.browser.execute_script(
        f"return [...document.querySelectorAll('input, select')].map(e => {unnamed})"
    )
    assert set(fields) == {False}

    page.named("button", "2x2 calculator").send_keys(Keys.ENTER)
    press(*(key for count in ["26", "14", "1.x", "58"] for key in (Keys.TAB, count)))
    page.settle()
    assert page.faults() == {"fn": "“False negatives” is '1.x'. Give a count."}
    page.type("False negatives", "15")
    agrees("table --tp 26 --fp 14 --fn 15 --tn 58")


def test_names_stay_text_and_a_corrected_file_keeps_the_choices(page, agrees, tmp_path):
    name, file = "-<img src=x> --by", tmp_path / "R&amp;D.csv"
    rows = [f"{['<i>ill', 'well', 'unsure'][at % 3]},{at % 7}" for at in range(30)]
    file.write_text("\n".join([f"ill,{name}", *rows, "well,<u>"]))
    start(page, file)
    page.choose("Value that means diseased", "<i>ill")
    page.click("All other values are not diseased")
    page.tick(name)
    page.settle()
    assert f"{name!r} holds '<u>'" in page.faults()["scores"]
    file.write_text("\n".join([f"ill,{name}", *rows]))
    page.upload(file)
    agrees(f"compare 'R&amp;D.csv' --label ill --positive '<i>ill' --one-vs-rest '--scores={name}'")
    assert page.each("i, u, img[src=x], .answer b") == []


def test_a_dropped_file_and_files_that_are_refused(page, study, tmp_path):
    drop = """const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([arguments[0]], "dropped.csv"));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));"""
    page.browser.execute_script(drop, study.read_text())
    until(lambda: page.each("#size") == ["dropped.csv has 120 rows. It starts:"])
    page.choose("Outcome column", "ill")
    page.tick("old")
    page.tables()
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    page.upload(tmp_path / "large.csv")
    assert page.faults()["file"].startswith("large.csv is larger than 50 MB.")
    assert page.each(".answer, #steps, #preview") == []
    (tmp_path / "empty.csv").touch()
    page.upload(tmp_path / "empty.csv")
    assert page.faults() == {"file": "'empty.csv' is empty. Export the data again."}


@pytest.mark.parametrize("name", ["old\nrisk", 'old "risk" \\'])
def test_a_typed_cut_off_is_used_whatever_the_header(page, study, name):
    pl.read_csv(study).rename({"old": name}).write_csv(study)
    start(page, study)
    page.click("Find or check a cut-off")
    page.tick(name)
    page.click("Check one that I already have")
    page.type(name, "0.3125")
    assert "0.3125" in str(page.tables()[0])


def test_the_calculator_refuses_what_is_no_count(page):
    page.named("button", "2x2 calculator").click()
    for label in "False positives", "False negatives", "True negatives":
        page.type(label, "20")
    for count in "1.200", "63.4":
        page.type("True positives", count)
        page.settle()
        assert page.faults()["tp"].startswith(f"“True positives” is '{count}'")


@pytest.mark.parametrize("question", ["Find or check a cut-off", "Compare yes/no tests"])
def test_a_case_control_study_has_predictive_values_only_at_a_prevalence(page, study, question):
    start(page, study)
    page.click(question)
    page.tick("swab")
    page.click("Several rows for a patient, subgroups, weights, counts and more")
    page.click("Case-control study")
    assert "PV" not in str(page.tables())
    page.type("Prevalence", "0.05")
    shown = str(page.tables())
    assert shown.count("PV") == shown.count("PV at 5% prevalence") >= 2
