"""What lies under the map of a flight: the built-in city, real streets, or nothing."""

import io
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from citynav_bt.benchmark import Episode
from citynav_bt.osm import Bounds
from citynav_bt.report.backdrop import CityScene, city_backdrop, city_scene
from citynav_bt.report.streets import Label, RunStreets, draw_labels, draw_streets, labels_of
from citynav_bt.trace.format import Trace
from citynav_bt.trace.streets import Tile

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MIN_SPAN_M = 140.0
MARGIN = 1.35  # a map's side, over that of what it must hold
BLANK = "#eef1f0"


@dataclass(frozen=True)
class Ground:
    frame: Bounds  # a square
    city: CityScene | None
    tiles: dict[str, Tile]
    labels: list[Label]

    @classmethod
    def under(
        cls,
        episode: Episode,
        places: ArrayLike,
        flown: ArrayLike,
        trace: Trace | None,
        streets: RunStreets,
    ) -> "Ground":
        """Return the ground under some places. The flight and its plan choose the labels."""
        held = Bounds.of(places)
        side_m = max(MARGIN * max(held.north - held.south, held.east - held.west), MIN_SPAN_M)
        frame = Bounds(*held.centre, *held.centre).widened(side_m / 2)
        tiles = streets.around(places) if episode.origin else {}
        labels = labels_of(tiles.values(), frame, flown, trace) if tiles else []
        return cls(frame, city_scene(episode), tiles, labels)

    @property
    def side_m(self) -> float:
        return self.frame.east - self.frame.west

    def draw(self, axes: "Axes", side_pt: float) -> None:
        """Draw it on square axes, whose x is east and whose y is north."""
        axes.set(xticks=[], yticks=[], facecolor=BLANK)
        if self.city is not None:
            city = city_backdrop(self.city)
            extent = (city.west, city.east, city.south, city.north)
            axes.imshow(np.asarray(city.image), extent=extent, alpha=0.8, interpolation="bicubic")
        if self.tiles:
            draw_streets(axes, self.tiles.values(), side_pt / self.side_m)
            draw_labels(axes, self.labels, side_pt / 48)
        south, west, north, east = self.frame
        axes.set(xlim=(west, east), ylim=(south, north), aspect="equal")

    @property
    def scale_m(self) -> int:
        """A round length for a scale bar."""
        power = int(10 ** np.floor(np.log10(self.side_m / 5)))
        return next(step * power for step in (5, 2, 1) if step * power <= self.side_m / 5)


def saved(figure: "Figure", kind: str, dpi: int = 72) -> bytes:
    """Return a figure as a file of some kind."""
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in another script
        figure.savefig(content, format=kind, dpi=dpi)
    return content.getvalue()
