"""The `oracle` back end, as far as the models know it. A run hands it each episode's truth."""

from collections.abc import Callable
from typing import Any

from pydantic import ConfigDict

from citynav_bt.errors import InputError
from citynav_bt.geometry import Position, View
from citynav_bt.models.plugged import PluginSettings
from citynav_bt.models.roles import Signboard

ORACLE = "oracle"


class OracleSettings(PluginSettings):
    """It takes none."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Oracle:
    """Passes each call on to the truth of the episode that is being flown."""

    sees_images = False
    name = ORACLE  # of its space, as an embedder
    read_boards: Callable[[View], list[Signboard]]  # set by a run that has it as `ocr`
    graph_from: Callable[[Position], object]  # likewise as `streets`

    def __init__(self) -> None:
        self.truth: object | None = None

    def __getattr__(self, name: str) -> Any:
        if self.truth is None:
            raise InputError("An oracle answers only during a run. Give --models another profile.")
        return getattr(self.truth, name)
