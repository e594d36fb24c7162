"""Keeps the built-in city's pictures and collisions in the call cache, to spare building it."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from citynav_bt import geometry
from citynav_bt.geometry import Pose, View
from citynav_bt.models.cache import call_key
from citynav_bt.models.shelf import Shelf
from citynav_bt.policy.code import hash_code
from citynav_bt.sim import Simulator, city, collision
from citynav_bt.sim.city.render import FOV
from citynav_bt.sim.simulator import Step

_ROLE = "city"
_FORMAT = 2
_SOURCES = [
    *sorted(Path(city.__file__).parent.glob("*.py")),
    Path(geometry.__file__),
    Path(collision.__file__),
]
_RENDERER = hash_code(map(Path.read_bytes, _SOURCES))  # now, as a later edit is not what runs


def kept_picture(subject: object, draw: Callable[[], bytes]) -> bytes:
    """Return the picture of a subject, which is anything that JSON holds."""
    with closing(Shelf(_ROLE)) as shelf:
        return shelf.fetch(_key(subject), draw)


class _CityKeeper:
    """Gives exactly what a simulator would."""

    def __init__(self, simulator: city.CitySimulator, shelf: Shelf) -> None:
        self._simulator = simulator
        self._shelf = shelf

    def view(self, camera: Pose) -> View:
        def draw() -> bytes:
            view = self._simulator.drawn_from(camera)
            return view.depth.astype("<f4").tobytes() + view.rgb.tobytes()

        pixels = self._shelf.fetch(self._key_of("view", camera), draw)
        width, height = self._simulator.size
        depth = np.frombuffer(pixels, "<f4", count=height * width).reshape(height, width)
        rgb = np.frombuffer(pixels, np.uint8, offset=depth.nbytes).reshape(height, width, 3)
        return View(rgb.copy(), depth.astype(np.float32), camera, FOV)

    def step(self, start: Pose, end: Pose) -> Step:
        def fly() -> bytes:
            step = self._simulator.flown(start, end)
            return bytes([step.collided, bool(step.contact)])

        collided, contact = self._shelf.fetch(self._key_of("step", start, end), fly)
        return Step(end, bool(collided), bool(contact))

    def _key_of(self, kind: str, *poses: Pose) -> str:
        numbers = [float(each) for pose in poses for each in vars(pose).values()]
        return _key(kind, self._simulator.showing, numbers)


@contextmanager
def keeping_views(simulator: Simulator) -> Iterator[None]:
    """Have the built-in city work out only what the cache lacks. A subclass may show anything."""
    if type(simulator) is not city.CitySimulator:
        yield
        return
    with closing(Shelf(_ROLE)) as shelf:
        simulator.keeper = _CityKeeper(simulator, shelf)
        try:
            yield
        finally:
            simulator.keeper = None


def _key(*subject: object) -> str:
    return call_key(_ROLE, _FORMAT, _RENDERER, subject)
