"""Who gets an answer, and how the page's fields and the command's words are translated."""

import http.client
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from werkzeug.datastructures import MultiDict

from rocwise._app.choices import Choices
from rocwise._app.terms import fields_of, reworded
from rocwise._app.upload import MOST_BYTES, Upload
from rocwise._cli import main


def ask(address, method="GET", path=None, **headers):
    url = urlsplit(address)
    with closing(http.client.HTTPConnection(url.netloc, timeout=60)) as connection:
        connection.request(method, path or url.path, headers=headers)
        with connection.getresponse() as response:
            return response.status, response.headers


def test_only_its_own_page_is_answered(address):
    url = urlsplit(address)
    own, describe = f"http://{url.netloc}", f"{url.path}describe"
    assert url.hostname == "127.0.0.1"
    status, headers = ask(address)
    assert status == 200
    assert headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert ask(address, "POST", describe, Origin=own)[0] == 200
    refused = [
        ask(address, path="/"),
        ask(address, path="/static/page.js"),
        ask(address, path=url.path[:-2] + "/"),
        ask(address, Host=f"example.test:{url.port}"),
        ask(address, Origin="http://example.test"),
        ask(address, "POST", describe),
        ask(address, "POST", describe, Origin="null"),
    ]
    assert {status for status, _ in refused} == {403}
    too_long = {"Origin": own, "Content-Length": str(2 * MOST_BYTES)}
    assert ask(address, "POST", describe, **too_long)[0] == 413


def test_a_port_in_use(address, capsys):
    assert main(["app", "--no-browser", "--port", str(urlsplit(address).port)]) == 2
    assert "in use" in capsys.readouterr().err


def test_without_the_extra():
    code = "import sys; sys.modules['flask'] = None; import rocwise._cli as c; sys.exit(c.main())"
    done = subprocess.run([sys.executable, "-c", code, "app"], capture_output=True, text=True)
    message = "rocwise: error: The page needs an extra. Run: pip install 'rocwise[app]'\n"
    assert (done.returncode, done.stderr) == (2, message)


def arguments(**fields):
    return Choices(MultiDict({"question": "markers"} | fields)).arguments("f")[2:]


def test_only_the_page_s_options_reach_the_command():
    assert arguments(output="x.csv", scheduler="local") == []
    assert arguments(scores=["a", "--output"]) == ["--scores=a", "--scores=--output"]


@pytest.mark.parametrize("typed", ["999, -9, not done", "999 -9 not done", "999,-9;not done,"])
def test_lists_as_people_type_them(typed):
    codes = Choices(MultiDict({"missing_codes": typed})).options["missing_codes"]
    assert codes == ["999", "-9", "not done"]


def test_a_group_of_readers_cannot_hide_a_marker():
    with pytest.raises(ValueError, match="cannot use the name 'ai'"):
        arguments(scores=["ai", "r1"], **{"runs:r1": "ai"})


@pytest.mark.parametrize("name", ["../../x.csv", "..", "", "é [1].sav"])
def test_an_upload_stays_in_its_folder_and_goes_with_it(name, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with Upload(name, b"data").on_disk() as path:
        assert [str(file) for file in tmp_path.glob("*/*")] == [path]
    assert list(tmp_path.iterdir()) == []


def test_messages_name_fields_and_leave_the_user_s_words():
    message = "Column 'crp' holds 'pass --by'. Pass --score-levels, or pass one number."
    assert reworded(message) == (
        "Column 'crp' holds 'pass --by'. Use “Grades in order”, or give one number."
    )
    assert fields_of(message, {"crp": "scores"}) == ["scores", "score_levels"]
