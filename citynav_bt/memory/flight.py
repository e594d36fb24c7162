"""What one flight adds to a memory."""

from dataclasses import dataclass
from typing import Literal

from citynav_bt.geometry import Points, Position
from citynav_bt.memory.clearance import Clearance
from citynav_bt.models.roles import Embeddings

Provenance = Literal["train", "online"]


@dataclass(frozen=True, eq=False)
class Flight:
    """A path that was flown, and where it came from."""

    key: str  # a scene holds one flight of each key
    scene_id: str
    trajectory_id: str
    origin: Provenance  # a training file's reference path, or the agent's own successful flight
    source: str  # the name of that file, or of the run
    path: Points
    streets: str = ""  # its `StreetNotes` as JSON, if it followed streets by sight


@dataclass(frozen=True, eq=False)
class RememberedObject:
    """A grounded object, fused from a flight's sightings of it."""

    name: str  # what the detector found it as
    score: float  # the detector's
    place: Position
    sightings: int
    embedding: Embeddings  # one vector, of its best crop


@dataclass(frozen=True, eq=False)
class Look:
    """A panorama taken on a flight, with the objects that were seen best in it."""

    clearance: Clearance
    views: Embeddings
    thumbnail: bytes  # a JPEG of the views side by side
    objects: tuple[RememberedObject, ...]

    @property
    def position(self) -> Position:
        return self.clearance.position
