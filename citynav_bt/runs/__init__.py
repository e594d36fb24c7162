"""Flies episodes into a run's folder, and reads one back."""

from citynav_bt.runs.folder import Run, open_run
from citynav_bt.runs.result import Cost, EpisodeResult

__all__ = ["Cost", "EpisodeResult", "Run", "open_run"]
