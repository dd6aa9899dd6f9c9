"""A running `rocwise app`, and its page as a user handles it."""

import os
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager

import fastexcel
import numpy as np
import xlsxwriter
from selenium.webdriver.support.select import Select

from rocwise._cli import main


@contextmanager
def running(scratch):
    """The address of a server whose temporary files go to `scratch`."""
    command = [sys.executable, "-m", "rocwise", "app", "--no-browser"]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def until(condition):
    deadline = time.monotonic() + 40
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Page:
    def __init__(self, browser, address, downloads):
        self.browser, self.downloads = browser, downloads
        saving = {"behavior": "allow", "downloadPath": str(downloads)}
        browser.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
        browser.get(address)

    def each(self, selector, value="e.innerText"):
        """For each visible element."""
        script = "return [...document.querySelectorAll(arguments[0])]"
        script += f".filter(e => e.checkVisibility()).map(e => {value})"
        return self.browser.execute_script(script, selector)

    def named(self, selector, text):
        texts = "[e, (e.querySelector('b, span') ?? e).firstChild.textContent.trim()]"
        (found,) = [element for element, own in self.each(selector, texts) if own == text]
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", found)
        return found

    def field(self, label):
        return self.named("label:not(.marker *)", label).get_property("control")

    def click(self, text):
        self.named("button, summary, .tick", text).click()

    def type(self, label, text):
        self.field(label).clear()
        self.field(label).send_keys(text)

    def choose(self, label, value):
        Select(self.field(label)).select_by_value(value)
        self.settle("Reading|Working")

    def tick(self, *markers, low=()):
        for name in markers:
            self.click(name)
        for name in low:
            Select(self.each(f"[aria-label='Direction of {name}']", "e")[0]).select_by_index(1)

    def upload(self, path):
        self.browser.find_element("id", "file").send_keys(str(path))
        return until(lambda: path.name in "".join(self.each("#size, .fault")) and self.settle())

    @property
    def status(self):
        return self.each("[role=status]")[0]

    def settle(self, busy="Reading|Working|Calculating|The tables|Making"):
        return until(
            lambda: (now := self.status) and not now.startswith((*busy.split("|"),)) and now
        )

    def tables(self):
        """Their rows, as soon as they are there."""
        self.settle("Reading|Working|Calculating")
        cells = "[...e.rows].map(row => [...row.cells].map(cell => cell.textContent))"
        found = self.each(".answer table", cells)
        assert found, (self.status, self.faults())
        return found

    def faults(self):
        return dict(self.each(".fault", "[e.dataset.fault, e.innerText]"))

    def download(self, selector):
        (button,) = self.each(selector, "e")
        file = self.downloads / button.get_attribute("data-name")
        file.unlink(missing_ok=True)
        button.send_keys(" ")
        until(lambda: file.exists() and file.stat().st_size)
        return file

    def check_excel(self, command):
        """Every sheet of the download equals the command's."""
        main([*shlex.split(command), "--output", str(own := self.downloads / "own.xlsx")])
        files = self.download("[data-download=xlsx]"), own
        found, expected = (
            {name: book.load_sheet(name).to_polars().rows() for name in book.sheet_names}
            for book in map(fastexcel.read_excel, files)
        )
        assert len(found) > 1
        assert found == expected


def write_messy_workbook(path, n=120):
    """With a cover sheet, a title, units, odd spellings, limits, codes, a total and a footnote."""
    rng = np.random.default_rng(7)
    poor = rng.random(n) < 0.35
    columns = {
        "Patient no.": list(range(1, n + 1)),
        "Outcome at 30 days ": np.where(poor, "Poor", "Good").tolist(),
        "Sex": rng.choice(["F", "M"], n).tolist(),
        "Troponin (ng/L)": rng.lognormal(2 + 1.3 * poor).round(1).tolist(),
        "CRP": rng.lognormal(1 + 0.6 * poor).round(1).tolist(),
        "Albumin": rng.normal(40 - 4 * poor, 4).round().tolist(),
    }
    columns["Outcome at 30 days "][3] = columns["Outcome at 30 days "][3].lower() + " "
    columns["CRP"] = ["<0.5" if value < 0.5 else value for value in columns["CRP"]]
    columns["Albumin"][5], columns["Albumin"][9] = "not done", 999
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("About").write("A1", "Chest pain study")
        sheet = book.add_worksheet("Data")
        sheet.write("A1", "Ward 3, exported in May")
        for at, (name, values) in enumerate(columns.items()):
            sheet.write_column(2, at, [name, *values])
        sheet.write_row(n + 3, 0, ["Total", n])
        sheet.write(n + 5, 0, "Source: central laboratory")
    return path
