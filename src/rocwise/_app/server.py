"""Listens on the loopback address, and answers only the page that knows the secret."""

import logging
import secrets
import socket
import threading
import webbrowser

from flask import Flask, Response, request
from waitress.server import create_server

from rocwise._app import pages
from rocwise._app.upload import MOST_BYTES

_LOOPBACK = "127.0.0.1"
#: For the choices that come with the file.
_SPARE_BYTES = 2**20
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = "Open the address that `rocwise app` printed. It is new at every start."


def serve(port: int, open_browser: bool) -> None:
    """Until interrupted."""
    with socket.create_server((_LOOPBACK, port)) as listener:
        host, secret = f"{_LOOPBACK}:{listener.getsockname()[1]}", secrets.token_urlsafe(24)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(
            _guarded(host, secret),
            sockets=[listener],
            threads=8,
            max_request_body_size=MOST_BYTES + _SPARE_BYTES,
            channel_request_lookahead=1,  # So that it sees when the page has stopped waiting.
        )
        address = f"http://{host}/{secret}/"
        print(f"rocwise is at {address}", flush=True)
        print("Keep this window open while you work. Ctrl+C stops it.", flush=True)
        threading.Thread(target=pages.warm_up, daemon=True).start()
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()


def _guarded(host: str, secret: str) -> Flask:
    site = Flask("rocwise._app", static_url_path=f"/{secret}/static")
    site.register_blueprint(pages.routes, url_prefix=f"/{secret}")

    @site.before_request
    def admit() -> Response | None:
        own = f"http://{host}"
        # A browser names the origin of all requests but plain GETs.
        origin = request.headers.get("Origin", own if request.method == "GET" else None)
        knows = secrets.compare_digest(request.path.split("/")[1].encode(), secret.encode())
        if knows and request.headers.get("Host") == host and origin == own:
            return None
        return Response(_REFUSAL, 403, mimetype="text/plain")

    @site.after_request
    def confine(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return site
