"""Keeps the built-in city's pictures in the call cache: reading one takes a tenth of drawing it."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple
from pathlib import Path

import numpy as np
import zstandard

from citynav_bt import geometry
from citynav_bt.errors import CityNavError
from citynav_bt.geometry import Pose, View
from citynav_bt.models.cache import CallCache, Worth, call_key
from citynav_bt.policy.code import hash_code
from citynav_bt.sim import Simulator, city
from citynav_bt.sim.city.render import FOV

_ROLE = "city"
_FORMAT = 2
_BATCH = 32  # pictures that are stored together, as each write waits for the disk
_SOURCES = [*sorted(Path(city.__file__).parent.glob("*.py")), Path(geometry.__file__)]
_RENDERER = hash_code(map(Path.read_bytes, _SOURCES))  # now, as a later edit is not what runs


class Drawings:
    """Pictures by what they show, and by the code that drew them.

    Any of them can be drawn again, so a cache that fails is given up, and stops nothing.
    """

    def __init__(self) -> None:
        self._new: dict[str, bytes] = {}
        self._cache: CallCache | None = None
        with self._giving_up_on_a_fault():
            self._cache = CallCache()

    def picture(self, subject: object, draw: Callable[[], bytes]) -> bytes:
        """Return the picture of a subject, which is anything that JSON holds."""
        key = _key(subject)
        stored = self._stored(key)
        if stored is not None:
            with suppress(zstandard.ZstdError, MemoryError):  # damage may overstate its size
                return zstandard.decompress(stored)
        picture = draw()
        packed = zstandard.ZstdCompressor(level=1, write_checksum=True).compress(picture)
        if stored is None:
            self._keep(key, packed)
        else:
            self._replace(key, packed)
        return picture

    def view(self, simulator: city.CitySimulator, camera: Pose) -> View:
        """Return what a camera sees, exactly as the simulator would draw it."""

        def draw() -> bytes:
            view = simulator.drawn_from(camera)
            return view.depth.astype("<f4").tobytes() + view.rgb.tobytes()

        subject = (simulator.showing, [float(each) for each in astuple(camera)])
        pixels, (width, height) = self.picture(subject, draw), simulator.size
        depth = np.frombuffer(pixels, "<f4", count=height * width).reshape(height, width)
        rgb = np.frombuffer(pixels, np.uint8, offset=depth.nbytes).reshape(height, width, 3)
        return View(rgb.copy(), depth.astype(np.float32), camera, FOV)

    def close(self) -> None:
        self._store()
        self._close_cache()

    def _stored(self, key: str) -> bytes | None:
        if self._cache is not None and key not in self._new:
            with self._giving_up_on_a_fault():
                return self._cache.get([key]).get(key)
        return self._new.get(key)

    def _keep(self, key: str, packed: bytes) -> None:
        self._new[key] = packed
        if len(self._new) >= _BATCH:
            self._store()

    def _replace(self, key: str, packed: bytes) -> None:
        if self._cache is not None:
            with self._giving_up_on_a_fault():
                self._cache.replace(key, packed, _ROLE, Worth.DRAWING)

    def _store(self) -> None:
        new, self._new = self._new, {}
        if self._cache is not None and new:
            with self._giving_up_on_a_fault():
                self._cache.put(new, _ROLE, Worth.DRAWING)

    def _close_cache(self) -> None:
        if self._cache is not None:
            self._cache.close()
        self._cache = None

    @contextmanager
    def _giving_up_on_a_fault(self) -> Iterator[None]:
        try:
            yield
        except CityNavError:
            self._close_cache()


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
    return call_key(_ROLE, _FORMAT, _RENDERER, subject)
