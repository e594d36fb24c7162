"""What a user can say about a simulator besides its URI."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

DepthEncoding = Literal["planar", "perspective", "vis"]  # AirSim's image types 1, 2 and 3

UNREAL = "unreal"  # the world of episode files and servers that name none


@dataclass(frozen=True)
class SimOptions:
    """How to fly an AirSim server. Whatever is None is read from its settings."""

    timeout_s: float = 60.0  # for each request
    vehicle: str | None = None
    camera: str | None = None
    settings: Path | None = None  # a settings.json, read in place of the server's own
    depth: DepthEncoding | None = None
    world: str | None = None  # from `check_world`: a server that shows another world is refused
