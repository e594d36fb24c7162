"""Reading boards and finding lights along Manhattan's training routes."""

import math
import time
from dataclasses import dataclass, replace
from statistics import fmean, median

import cv2
import numpy as np
import shapely
from rapidfuzz import fuzz, utils

from benchmarks.streets import manhattan
from citynav_bt.benchmark import load_episodes
from citynav_bt.geometry import Pose
from citynav_bt.models.meter import Meter
from citynav_bt.models.ocr import RapidOcr, RapidOcrSettings
from citynav_bt.perception.signs import SeenSigns
from citynav_bt.sim.airsim.wire import VIS_RANGE_M
from citynav_bt.sim.osm import OsmSimulator

ROUTES = 10
NEAR_M = 25  # of the route: the boards that count
MATCH_M, MATCH_PERCENT = 5, 80  # a board is read if a name so like its own is placed so near
SIGNAL_M = 12  # of a signal's node: the lights that are its own


@dataclass(frozen=True)
class Looks:
    turns_deg: tuple = (0, 90, 180, -90)
    every_m: float = 10
    height_m: float = 8
    size_px: int = 512
    coarse: bool = False  # depth with half the pixels a side, and 8 bits
    lighting: str | None = None


def views_along(simulator, route, looks):
    for along_m in np.arange(0, route.length, looks.every_m):
        here, ahead = (route.interpolate(along_m + more_m) for more_m in (0, 3))
        yaw = math.atan2(ahead.y - here.y, ahead.x - here.x)
        simulator.reset("", Pose(here.x, here.y, -looks.height_m, yaw))
        views = simulator.look(np.radians(looks.turns_deg).tolist())
        yield [*map(coarsened, views)] if looks.coarse else views


def coarsened(view):
    step_m = VIS_RANGE_M / 255
    depth = np.where(view.depth < VIS_RANGE_M, np.rint(view.depth / step_m) * step_m, np.inf)
    depth = cv2.resize(depth[::2, ::2], depth.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return replace(view, depth=depth)


def faces(board, route):
    """Whether some of a route passes before a board, within reach."""
    spots = shapely.get_coordinates(route.segmentize(2)) @ (1, 1j) - board.middle
    return bool(((abs(spots) <= NEAR_M) & ((spots / board.facing).real > 2)).any())


def likeness(name, text):
    name, text = (utils.default_process(each).replace(" ", "") for each in (name, text))
    return fuzz.partial_ratio(name, text) if len(text) > len(name) else fuzz.ratio(name, text)


def error_m(board, places):
    """Return how far from a board its name was placed, or None where it was not read."""
    spot = shapely.Point(board.middle.real, board.middle.imag)
    near = [place for place in places if place.outline.distance(spot) <= MATCH_M]
    name = " ".join(board.wording.name)
    read = [place for place in near if likeness(name, place.name) >= MATCH_PERCENT]
    return min((place.outline.distance(spot) for place in read), default=None)


def measure(looks):
    episodes = load_episodes(manhattan("train.json.gz"))
    origin, size_px = episodes[0].origin, looks.size_px
    simulator = OsmSimulator(manhattan("manhattan.osm.pbf"), origin, size_px, None, looks.lighting)
    world, ocr = simulator.world_of(""), RapidOcr(RapidOcrSettings(), Meter())
    signals = shapely.multipoints(world.extract.streets.nodes[world.extract.streets.signals])
    boards = shapely.multipoints([(each.middle.real, each.middle.imag) for each in world.boards])
    errors, names, strays, found, lights, seconds = [], [], [], [], [], []
    all_s = time.process_time()
    for episode in episodes[:ROUTES]:
        route, signs = shapely.LineString(episode.reference[:, :2]), SeenSigns()
        seconds.append(0)
        for views in views_along(simulator, route, looks):
            began = time.process_time()
            signs.add(views, ocr)
            places = signs.places
            seconds[-1] += time.process_time() - began
        near = np.flatnonzero(shapely.dwithin(shapely.get_parts(boards), route, NEAR_M))
        passed = [world.boards[at] for at in near if faces(world.boards[at], route)]
        errors += [error_m(board, places) for board in passed]
        names += [
            any(error_m(it, places) is not None for it in world.boards if it.place is place)
            for place in {id(board.place): board.place for board in passed}.values()
        ]
        strays += [place.outline.distance(boards) > 5 for place in places]
        seen = shapely.multipoints(signs.lights)
        on_route = shapely.get_parts(signals.intersection(route.buffer(3)))
        found += [node.distance(seen) <= SIGNAL_M for node in on_route if not node.is_empty]
        are_true = shapely.dwithin(shapely.get_parts(seen), signals, SIGNAL_M)
        lights += zip(are_true, signs.light_sightings, strict=True)
    read = [each for each in errors if each is not None]
    twice = [is_true for is_true, sightings in lights if sightings > 1]
    print(
        f"{looks}\n  {len(read)} of {len(errors)} boards read ({len(read) / len(errors):.0%}), "
        f"{median(read):.2f} m off at the median and {np.percentile(read, 95):.1f} m at 95%\n"
        f"  {sum(names)} of {len(names)} places read on some board ({fmean(names):.0%}); "
        f"{sum(strays)} of {len(strays)} names have no board\n"
        f"  {sum(found)} of {len(found)} signals found; {sum(each for each, _ in lights)} of "
        f"{len(lights)} lights are true, and {sum(twice)} of the {len(twice)} seen twice\n"
        f"  {fmean(seconds):.1f} s a route, and at most {max(seconds):.1f} s; "
        f"{(time.process_time() - all_s - sum(seconds)) / len(seconds):.1f} s more to draw it",
        flush=True,
    )


def main():
    measure(Looks())
    measure(Looks(size_px=224, coarse=True, lighting="overcast"))
