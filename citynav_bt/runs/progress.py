"""How far a run has come, for whoever watches it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from citynav_bt.runs.result import EpisodeResult


@dataclass(frozen=True)
class Progress:
    """A run's state, and what has just happened. Estimates are None until an episode ends."""

    folder: Path
    done: int
    total: int
    running: str = ""  # the leaf that is running or, on a cluster, how many episodes are
    seconds_to_go: float | None = None
    tokens_to_go: int | None = None
    finished: EpisodeResult | None = None  # the episode that has just ended
    notice: str | None = None  # something that the user should know


Watcher = Callable[[Progress], None]


class Tracker:
    """Tells a watcher of a run's progress, estimating from the episodes flown since it began."""

    def __init__(self, watcher: Watcher | None, folder: Path, done: int, total: int) -> None:
        self._watcher = watcher
        self.state = Progress(folder, done, total)
        self._began = time.monotonic()
        self._flown = 0
        self._tokens = 0
        self._tell(self.state)

    def notice(self, text: str) -> None:
        self._tell(replace(self.state, notice=text))

    def running(self, what: str) -> None:
        if what != self.state.running:
            self.state = replace(self.state, running=what)
            self._tell(self.state)

    def finished(self, result: EpisodeResult) -> None:
        self._flown += 1
        self._tokens += result.total_cost.tokens
        done = self.state.done + 1
        share_to_go = (self.state.total - done) / self._flown
        self.state = replace(
            self.state,
            done=done,
            seconds_to_go=(time.monotonic() - self._began) * share_to_go,
            tokens_to_go=round(self._tokens * share_to_go),
        )
        self._tell(replace(self.state, finished=result))

    def _tell(self, progress: Progress) -> None:
        if self._watcher:
            self._watcher(progress)
