"""Serves a run's page on loopback, to whoever has its address, and tells it what changes."""

import asyncio
import json
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, HTTPError, RequestHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from citynav_bt.errors import InputError
from citynav_bt.report.site import Site
from citynav_bt.runs.folder import Run
from citynav_bt.trace.live import Control, withdraw_control, write_control

HOST = "127.0.0.1"
BEAT_S = 0.25
RENEW_S = 3.0  # how often flights are told that a page is still open
RELOAD_S = 3.0  # a pause outlasts its page by this long
LONGEST_MESSAGE = 100  # bytes
TIMEOUT_S = 30


def check_port(port: int) -> None:
    """Raise `InputError` if a port is taken, so that a run can be refused before it begins."""
    for each in _listen(port):
        each.close()


def _listen(port: int) -> list[socket.socket]:
    try:
        return bind_sockets(port, HOST)
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} cannot be used ({error}). Give another.") from None


class Viewer:
    """A run's server. `url` holds its token."""

    def __init__(self, run: Run, port: int) -> None:
        self.site = Site(run)
        self.pages: set[_Socket] = set()
        self.token = secrets.token_urlsafe(24)
        self._sockets = _listen(port)
        self.port: int = self._sockets[0].getsockname()[1]
        self.url = f"http://{HOST}:{self.port}/{self.token}/"
        self.closing = threading.Event()
        self._control = Control()
        self._renewed = self._last_seen = -RENEW_S

    @property
    def is_watched(self) -> bool:
        """Whether a page is open, or may only be reloading."""
        return time.monotonic() < self._last_seen + RELOAD_S

    def obey(self, command: str | bytes) -> None:
        if command in ("pause", "go"):
            self._control = replace(self._control, paused=command == "pause")
        elif command == "step":
            self._control = Control(paused=True, steps=self._control.steps + 1)
        self._renewed = -RENEW_S
        self.beat()

    def beat(self) -> None:
        """Tell the flights what the pages want, and the pages what the flights have done."""
        now, site = time.monotonic(), self.site
        if not self.pages:
            if self._renewed > 0 and not self.is_watched:
                self._let_go()
            return
        self._last_seen = now
        finished = site.finished
        with suppress(OSError, ValueError, InputError):  # a folder that is being rewritten
            site.catch_up()
            if not finished and now > self._renewed + RENEW_S:
                write_control(site.run.path, self._control)
                self._renewed = now
        state = {
            "paused": self._control.paused,
            "finished": finished,
            "flying": site.flying(),
            "summed": site.summary["episodes"],
            "edition": site.edition,
        }
        for page in self.pages:
            page.tell(state)

    def _let_go(self) -> None:
        self._control, self._renewed = replace(self._control, paused=False), -RENEW_S
        withdraw_control(self.site.run.path)

    async def serve(self) -> None:
        routes: Any = [
            (r"/([^/]+)/socket", _Socket, {"viewer": self}),
            (r"/([^/]+)/(.*)", _File, {"viewer": self}),
        ]
        application = Application(
            routes,
            log_function=lambda handler: None,  # a request's line holds the token
            websocket_max_message_size=LONGEST_MESSAGE,
            websocket_ping_interval=TIMEOUT_S,
        )
        server = HTTPServer(
            application, max_body_size=LONGEST_MESSAGE, idle_connection_timeout=TIMEOUT_S
        )
        server.add_sockets(self._sockets)
        try:
            while not self.closing.is_set():
                await asyncio.sleep(BEAT_S)
                self.beat()
            if self.pages:
                await asyncio.sleep(4 * BEAT_S)  # they fetch how the run ended
        finally:
            if self._renewed > 0:
                self._let_go()
            server.stop()
            for page in tuple(self.pages):
                page.close()
            await server.close_all_connections()


@contextmanager
def serving(run: Run, port: int = 0) -> Iterator[Viewer]:
    """Serve a run from a thread, until the block ends. Port 0 is any free one."""
    viewer = Viewer(run, port)
    thread = threading.Thread(target=lambda: asyncio.run(viewer.serve()), daemon=True)
    thread.start()
    try:
        yield viewer
    finally:
        viewer.closing.set()
        thread.join(TIMEOUT_S)


class _Guarded(RequestHandler):
    def initialize(self, viewer: Viewer) -> None:
        self.viewer = viewer

    def prepare(self) -> None:
        if not secrets.compare_digest(self.path_args[0].encode(), self.viewer.token.encode()):
            raise HTTPError(404)

    def set_default_headers(self) -> None:
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Cache-Control", "no-cache")


class _File(_Guarded):
    def get(self, token: str, name: str) -> None:
        try:
            content = self.viewer.site.file(name)
        except InputError as fault:
            self.set_status(500)
            name, content = "fault.txt", str(fault).encode(errors="replace")
        if content is None:
            raise HTTPError(404)
        self.set_header("Content-Type", f"{_TYPES[name.rpartition('.')[2]]}; charset=utf-8")
        self.write(content)


_TYPES = {"": "text/html", "js": "text/javascript", "jpg": "image/jpeg", "txt": "text/plain"}


class _Socket(_Guarded, WebSocketHandler):
    _told: dict[str, Any] | None = None
    _rows_told = 0

    def open(self, *_: str, **__: str) -> None:
        self.viewer.pages.add(self)
        self.viewer.beat()

    def on_message(self, message: str | bytes) -> None:
        self.viewer.obey(message)

    def on_close(self) -> None:
        self.viewer.pages.discard(self)

    def tell(self, state: dict[str, Any]) -> None:
        if self._told and self._told["edition"] != state["edition"]:
            self._rows_told = 0
        rows = list(self.viewer.site.rows.values())[self._rows_told :]
        if rows or state != self._told:
            self._told, self._rows_told = state, self._rows_told + len(rows)
            with suppress(WebSocketClosedError):
                self.write_message(json.dumps(state | {"rows": rows}))
