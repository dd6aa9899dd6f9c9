"""`rocwise app`: a page that fills in the command's options, runs it, and shows its result.

The browser holds the file and sends it with each request. The server keeps nothing in between.
"""

from importlib.util import find_spec

from rocwise._messages import InputError


def start(*, port: int = 0, no_browser: bool = False) -> None:
    """Work on a page in your browser. The data never leave this computer.

    Parameters
    ----------
    port
        The port to listen on. 0 takes a free one.
    no_browser
        Only print the page's address.
    """
    if not (find_spec("flask") and find_spec("waitress")):
        raise InputError("The page needs an extra. Run: pip install 'rocwise[app]'")
    if not 0 <= port < 2**16:
        raise InputError(f"--port is {port}. Pass one up to 65535, or leave it out.")
    from rocwise._app.server import serve

    serve(port, open_browser=not no_browser)
