"""`citynav view`, and the page of `citynav run --live`."""

import os
import sys
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from citynav_bt.cli.terminal import err

if TYPE_CHECKING:
    from citynav_bt.report.server import Viewer
    from citynav_bt.runs.progress import Progress

commands = typer.Typer()

Port = Annotated[int, typer.Option(min=0, max=65535, help="The page's port; 0 is any free one.")]


@commands.command()
def view(
    run: Annotated[Path, typer.Argument(help="A run's folder, finished or still flying.")],
    port: Port = 0,
) -> None:
    """Serve a run's report on this machine, and follow its flights as they happen."""
    with _shown(run, port), suppress(KeyboardInterrupt):
        err.print("Ctrl-C stops serving it.")
        while True:
            time.sleep(1)


@contextmanager
def live_page(port: int) -> Iterator[Callable[["Progress"], None]]:
    """Give a watcher that serves the run from when it has a folder."""
    from citynav_bt.report.server import check_port

    check_port(port)
    viewers: list[Viewer] = []
    with ExitStack() as opened:

        def watch(progress: "Progress") -> None:
            if not viewers:
                viewers.append(opened.enter_context(_shown(progress.folder, port)))

        yield watch
        if err.is_terminal and viewers and viewers[0].is_watched:
            err.print("The run is done. Its page is served until you close it, or press Ctrl-C.")
            with suppress(KeyboardInterrupt):
                while viewers[0].is_watched:
                    time.sleep(0.2)


@contextmanager
def _shown(run: Path, port: int) -> Iterator["Viewer"]:
    from citynav_bt.api.report import serve_report

    with serve_report(run, port) as viewer, TemporaryDirectory() as private:
        err.print(f"Watch it at {viewer.url}")
        if "SSH_CONNECTION" in os.environ:
            tunnel = f"{viewer.port}:127.0.0.1:{viewer.port}"
            err.print(f"On your own machine, first run: ssh -N -L {tunnel} THIS_HOST")
        # Other users can read a browser's command line, so the token goes there in a file.
        pointer = Path(private) / "citynav.html"
        pointer.write_text(f'<meta http-equiv="refresh" content="0;url={viewer.url}">')
        if _has_a_browser():
            threading.Thread(target=webbrowser.open, args=[pointer.as_uri()], daemon=True).start()
        yield viewer


def _has_a_browser() -> bool:
    """With no desktop, `webbrowser` would start one in this very terminal."""
    desktop = {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()
    return sys.platform != "linux" or bool(desktop)
