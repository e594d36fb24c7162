"""What a trace holds, and how it lies on disk.

An episode's folder has `trace.json` and, where images are kept, a JPEG for each view and
`points.npy`. `trace.json` is written last and whole, so a folder without it holds no trace.
"""

import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from citynav_bt.errors import InputError
from citynav_bt.files import write_whole
from citynav_bt.geometry import Pose, Position
from citynav_bt.tree import Status

FORMAT = 1
TRACE_FILE = "trace.json"
POINTS_FILE = "points.npy"  # float32 rows of x, y, z and an index into `Trace.phrases`

Box = tuple[float, float, float, float]  # left, top, right, bottom
Span = tuple[int, int]  # of the instruction, in code points
Spots = tuple[tuple[float, float], ...]  # x and y
FindingKind = Literal[
    "street", "junction", "open place", "dead end", "frontier", "name", "light", "light seen once"
]


@dataclass(frozen=True)
class TracedNode:
    """A node of the tree. Its number is its place in `Trace.nodes`."""

    type: str
    id: str | None
    depth: int
    arguments: dict[str, Any]


@dataclass(frozen=True)
class NodeStatus:
    """How a node's last tick in a decision came out."""

    status: Status
    reason: str = ""


@dataclass(frozen=True)
class TracedCall:
    """One request to a model."""

    role: str
    model: str
    cached: bool
    seconds: float
    prompt: str | None = None
    messages: tuple[tuple[str, str], ...] = ()  # (speaker, text), exactly as sent
    images: int = 0
    reply: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    fault: str | None = None
    ignored_prompt: bool = False


@dataclass(frozen=True)
class TracedLandmark:
    phrase: str
    span: Span | None = None  # where the instruction names it
    sought: bool = True  # by the detector, unlike a junction or the end of a stretch
    step: int | None = None  # of the plan, where the tree keeps a belief


@dataclass(frozen=True)
class TracedPlan:
    """What the agent made of the instruction."""

    lines: tuple[str, ...]  # a step each, in words
    steps: tuple[dict[str, Any], ...]  # the same, as `citynav plan --json` gives them
    not_understood: tuple[str, ...] = ()
    spans: tuple[tuple[Span, ...], ...] = ()  # each step's words, where its reader tells


@dataclass(frozen=True)
class TracedVisit:
    landmark: int
    position: Position
    spot: Position | None = None  # where the drone was to be, if not at the landmark itself


@dataclass(frozen=True)
class TracedRoute:
    """Waypoints that a leaf planned, and where they were to meet landmarks."""

    waypoints: tuple[Position, ...]
    visits: tuple[TracedVisit, ...] = ()
    remembered: bool = False


@dataclass(frozen=True)
class TracedPlacement:
    step: int  # an index into the plan's steps
    path: Spots
    score: float


@dataclass(frozen=True)
class TracedHypothesis:
    """One way in which the plan could lie on the world."""

    placements: tuple[TracedPlacement, ...]
    chance: float
    unseen_goal: str | None = None  # what it is to end at, if nothing like that was known


@dataclass(frozen=True)
class Finding:
    """A street's centre line, or something at one spot, to the metre."""

    kind: FindingKind
    spots: tuple[tuple[int, int], ...]
    text: str = ""  # as read from a board
    remembered: bool = False
    since: int = 0  # the first decision that knew it
    until: int | None = None  # the first that no longer did


@dataclass(frozen=True)
class StatedStep:
    """A step of the plan that was flown as it is stated, with no search."""

    step: int
    done_row: int | None = None  # of the trajectory; None where it was not finished


@dataclass(frozen=True)
class LeafRun:
    """What one leaf did, from being entered until it ended or the decision did."""

    node: int
    type: str
    status: Status | None  # None where the flight ended inside its step
    reason: str
    actions: int
    calls: tuple[TracedCall, ...] = ()
    writes: tuple[tuple[str, str], ...] = ()  # each key, and its value as short text


@dataclass(frozen=True)
class TracedView:
    """A view. Its image is there only where `Trace.images` says so."""

    file: str
    camera: Pose
    fov: float
    size: tuple[int, int]  # width and height, in the pixels that boxes are measured in


@dataclass(frozen=True)
class TracedMask:
    """A mask, cut down to the box that holds it."""

    box: Box
    png: str  # one bit a pixel, in base64


@dataclass(frozen=True)
class TracedSighting:
    """A phrase grounded in a view."""

    phrase: str
    score: float
    view: int  # an index into the decision's views
    box: Box
    position: Position
    mask: TracedMask | None = None  # kept with the images


@dataclass(frozen=True)
class Target:
    """The object or region that was chosen to fly toward."""

    phrase: str
    position: Position
    landmark: int | None = None  # its index, where the agent took it for a landmark


@dataclass(frozen=True)
class TracedSuspect:
    """An object, and the chance that it is the one meant by a landmark."""

    landmark: int
    position: Position
    chance: float
    width_m: float = 0.0
    footprint: Spots = ()  # the outline of a landmark's likeliest object


@dataclass(frozen=True)
class Decision:
    """The work between two stretches of flying, and the stretch that came of it."""

    row: int  # of the trajectory: where it was made
    end_row: int  # where its stretch of flying ended
    progress: int | None  # the index of the landmark being sought, if the tree keeps one
    leaves: tuple[LeafRun, ...]
    statuses: dict[int, NodeStatus]  # by node number; nodes that were not ticked are left out
    views: tuple[TracedView, ...] = ()
    sightings: tuple[TracedSighting, ...] = ()
    oroi: Target | None = None
    route: TracedRoute | None = None
    hypotheses: tuple[TracedHypothesis, ...] = ()  # the one that was flown, then its rivals
    suspects: tuple[TracedSuspect, ...] = ()  # the likeliest few for each landmark
    inspected: Target | None = None  # an object that it flew to see better
    by_camera: bool = False  # its hypotheses lie on streets that it saw, and not on a map
    likeliest: TracedHypothesis | None = None  # in the open air, when it planned its route


@dataclass(frozen=True)
class Trace:
    """What the agent saw, asked and chose in one episode."""

    format: int
    nodes: tuple[TracedNode, ...]  # the tree, parents before children
    landmarks: tuple[TracedLandmark, ...]
    progress: int | None  # how many landmarks the agent had counted as reached by the end
    decisions: tuple[Decision, ...]
    images: bool
    phrases: tuple[str, ...] = ()  # the labels of the kept points
    traceback: str | None = None
    plan: TracedPlan | None = None
    findings: tuple[Finding, ...] = ()
    stated: tuple[StatedStep, ...] = ()


_ADAPTER = TypeAdapter(Trace)
_DECODER = msgspec.json.Decoder(Trace)  # three times as fast, and less forgiving


def trace_as_json(trace: Trace) -> dict[str, Any]:
    """Return a trace as JSON-able data, without the fields that have their default value."""
    data: dict[str, Any] = _ADAPTER.dump_python(trace, exclude_defaults=True)
    return data


def write_trace(folder: Path, trace: Trace, files: Mapping[str, bytes]) -> None:
    """Write a trace and its files, in place of any that an earlier attempt left."""
    if folder.exists():
        (folder / TRACE_FILE).unlink(missing_ok=True)
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    write_whole(folder / TRACE_FILE, json.dumps(trace_as_json(trace), separators=(",", ":")))


def read_trace(folder: Path) -> Trace:
    """Read the trace in an episode's folder."""
    path = folder / TRACE_FILE
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. This episode has no trace.") from error
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        if (trace := _DECODER.decode(content)).format <= FORMAT:
            return trace
    return _read_slowly(path, content)


def _read_slowly(path: Path, content: bytes) -> Trace:
    """Name a fault, or read what the decoder refuses: a BOM, or half of a surrogate pair."""
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: the trace is damaged: {error}.") from error
    found = data.get("format") if isinstance(data, dict) else None
    if isinstance(found, int) and found > FORMAT:
        raise InputError(
            f"{path}: the trace has format {found}, and this version reads up to {FORMAT}. "
            "Upgrade citynav-bt."
        )
    try:
        return _ADAPTER.validate_python(data)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"])) or "the top level"
        raise InputError(f"{path}: the trace is damaged at {field}: {fault['msg']}.") from error


def read_points(folder: Path, trace: Trace) -> NDArray[np.float32]:
    """Read a trace's points: rows of x, y, z and an index into its phrases."""
    path = folder / POINTS_FILE
    try:
        points = np.load(path, allow_pickle=False).reshape(-1, 4)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path}: the points are missing or damaged. Fly it again.") from error
    if not np.isin(points[:, 3], range(len(trace.phrases))).all():
        raise InputError(f"{path}: the points belong to another trace. Fly it again.")
    return np.asarray(points, dtype=np.float32)
