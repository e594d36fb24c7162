"""Keeps the built-in city's pictures in the call cache: reading one takes a tenth of drawing it."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from functools import cache
from pathlib import Path

import numpy as np
import zstandard

from citynav_bt import geometry
from citynav_bt.geometry import Pose, View
from citynav_bt.models.cache import CallCache, Worth, call_key
from citynav_bt.policy.code import hash_code
from citynav_bt.sim import Simulator, city
from citynav_bt.sim.city.render import FOV

_ROLE = "city"
_FORMAT = 1
_BATCH = 32  # pictures that are stored together, as each write waits for the disk


class Drawings:
    """Pictures by what they show, and by the code that drew them."""

    def __init__(self) -> None:
        self._cache = CallCache()
        self._new: dict[str, bytes] = {}

    def picture(self, subject: object, draw: Callable[[], bytes]) -> bytes:
        """Return the picture of a subject, which is anything that JSON holds."""
        key = _key(subject)
        return self._stored(key) or self._keep(key, draw())

    def view(self, simulator: city.CitySimulator, camera: Pose) -> View:
        """Return what a camera sees, exactly as the simulator would draw it."""
        key = _key(simulator.showing, [float(each) for each in astuple(camera)])
        if packed := self._stored(key):
            pixels, (width, height) = zstandard.decompress(packed), simulator.size
            depth = np.frombuffer(pixels, "<f4", count=height * width).reshape(height, width)
            rgb = np.frombuffer(pixels, np.uint8, offset=depth.nbytes).reshape(height, width, 3)
            return View(rgb.copy(), depth.astype(np.float32), camera, FOV)
        view = simulator.drawn_from(camera)
        pixels = view.depth.astype("<f4").tobytes() + view.rgb.tobytes()
        self._keep(key, zstandard.compress(pixels, level=1))
        return view

    def close(self) -> None:
        with closing(self._cache):
            self._store()

    def _stored(self, key: str) -> bytes | None:
        return self._new.get(key) or self._cache.get([key]).get(key)

    def _keep(self, key: str, picture: bytes) -> bytes:
        self._new[key] = picture
        if len(self._new) >= _BATCH:
            self._store()
        return picture

    def _store(self) -> None:
        new, self._new = self._new, {}
        if new:
            self._cache.put(new, _ROLE, Worth.DRAWING)


@contextmanager
def keeping_views(simulator: Simulator) -> Iterator[None]:
    """Have the built-in city draw only what the cache lacks. A subclass may show anything."""
    if type(simulator) is not city.CitySimulator:
        yield
        return
    with closing(Drawings()) as drawings:
        simulator.view_from = lambda camera: drawings.view(simulator, camera)
        try:
            yield
        finally:
            simulator.view_from = simulator.drawn_from


def _key(*subject: object) -> str:
    return call_key(_ROLE, _FORMAT, _renderer(), subject)


@cache
def _renderer() -> str:
    files = [*sorted(Path(city.__file__).parent.glob("*.py")), Path(geometry.__file__)]
    return hash_code(map(Path.read_bytes, files))
