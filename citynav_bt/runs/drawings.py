"""Keeps the built-in city's pictures in the call cache: reading one takes a tenth of drawing it."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path

import numpy as np

from citynav_bt import geometry
from citynav_bt.geometry import Pose, View
from citynav_bt.models.cache import call_key
from citynav_bt.models.shelf import Shelf
from citynav_bt.policy.code import hash_code
from citynav_bt.sim import Simulator, city
from citynav_bt.sim.city.render import FOV

_ROLE = "city"
_FORMAT = 2
_SOURCES = [*sorted(Path(city.__file__).parent.glob("*.py")), Path(geometry.__file__)]
_RENDERER = hash_code(map(Path.read_bytes, _SOURCES))  # now, as a later edit is not what runs


class Drawings:
    """Pictures by what they show, and by the code that drew them."""

    def __init__(self) -> None:
        self._shelf = Shelf(_ROLE)

    def picture(self, subject: object, draw: Callable[[], bytes]) -> bytes:
        """Return the picture of a subject, which is anything that JSON holds."""
        return self._shelf.fetch(_key(subject), draw)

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
        self._shelf.close()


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
