"""A whole city, built from its scene id."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import product
from random import Random

import numpy as np
import shapely
from numpy.typing import NDArray

from citynav_bt.errors import InputError
from citynav_bt.geometry import Points, Pose, Position, View
from citynav_bt.sim.city import scenery
from citynav_bt.sim.city.buildings import add_buildings, plan_lots
from citynav_bt.sim.city.kinds import Kind, model_of
from citynav_bt.sim.city.lighting import Lighting
from citynav_bt.sim.city.scenes import UNSEEN_SCENES, WORLD, seeded, world_named
from citynav_bt.sim.city.sites import Landmark, place_landmarks
from citynav_bt.sim.city.solids import SKY, Floats, Solids
from citynav_bt.sim.city.streets import (
    Junction,
    Point,
    StreetPlan,
    distances_to_lines,
    heading_of,
    plan_streets,
)
from citynav_bt.sim.city.style import Style
from citynav_bt.sim.city.styles import style_of
from citynav_bt.sim.city.things import Inventory, Thing

START_HEIGHT_M = 1.7
CEILING_M = 100.0  # above every roof
CLEAR_M = 0.5  # nothing stands so near to the middle of a street
NOTHING = -1  # the number of the thing in the sky, or on bare ground
SIGHT_LINES = 200  # to each landmark
_UP_AND_AROUND = [(0, 0, -1), *((x, y, 0) for x, y in product((-1, 0, 1), repeat=2) if x or y)]


@dataclass(frozen=True, eq=False)
class City:
    """A city's plan and solids. Landmark i is object i + 1."""

    world: str
    scene_id: str
    style: Style
    ground_z: float
    plan: StreetPlan
    landmarks: tuple[Landmark, ...]
    things: tuple[Thing, ...]  # the landmarks first, in their order
    solids: Solids
    ceiling_m: float = CEILING_M

    @property
    def lighting(self) -> Lighting:
        return self.style.lighting

    @property
    def junctions(self) -> tuple[Junction, ...]:
        return self.plan.junctions

    def things_in(self, view: View) -> NDArray[np.intp]:
        """Return the index in `things` of what each pixel shows, or `NOTHING`."""
        rays = view.rays(*np.indices(view.depth.shape).reshape(2, -1))
        hits = self.solids.cast(view.camera.position, rays)
        objects = self.solids.object_ids[hits.triangle]
        shown = self._thing_by_object[objects]
        for number, park in self._parks.items():
            pixels = np.flatnonzero(objects == park.object_id)
            x, y, _ = (view.camera.position + rays[pixels] * hits.distance[pixels, None]).T
            shown[pixels[shapely.contains_xy(park.footprint, x, y)]] = number
        # The renderer can miss a thin part, and the picture then shows what lies behind it.
        shown[~np.isclose(view.depth.ravel(), hits.distance, rtol=0.005, atol=0.3)] = NOTHING
        return np.asarray(shown.reshape(view.depth.shape))

    @cached_property
    def _parks(self) -> dict[int, Thing]:
        return {number: it for number, it in enumerate(self.things) if it.kind == "park"}

    @cached_property
    def _thing_by_object(self) -> NDArray[np.intp]:
        numbers = np.full(self.solids.object_ids.max() + 1, NOTHING)
        for number, thing in enumerate(self.things):
            if number not in self._parks:
                numbers[thing.object_id] = number
        return numbers

    def shadows_round(self, eye: Position) -> tuple[float, float]:
        return (float(self.plan.centre[0]), float(self.plan.centre[1]))

    def paints_at(
        self, triangles: NDArray[np.intp], points: Floats
    ) -> tuple[Floats, NDArray[np.bool_]]:
        return self.solids.paints.take(triangles, axis=0).T, np.zeros(len(triangles), dtype=bool)

    def check_start(self, start: Pose) -> None:
        """Refuse a start that one object shuts in, overhead and on every side."""
        met = self.solids.object_ids[self.solids.cast(start.position, _UP_AND_AROUND).triangle]
        if met[0] == SKY or (met != met[0]).any():
            return
        names = dict(enumerate((f"the {each.name}" for each in self.landmarks), start=1))
        raise InputError(
            f"The start at x = {start.x:g}, y = {start.y:g}, z = {start.z:g} is inside "
            f"{names.get(int(met[0]), 'a building')} of scene {self.scene_id}. Move it to a "
            f"street: citynav city map --world {self.world} --scene {self.scene_id}"
        )

    def above(self, point: Point, height_m: float) -> Position:
        return (float(point[0]), float(point[1]), self.ground_z - height_m)

    def middle_of(self, landmark: Landmark) -> Position:
        return self.above(landmark.centre, landmark.height_m / 2)

    def heights_at(self, points: Point) -> Floats:
        """Return the height of whatever stands at each point."""
        origins = np.column_stack([points, np.full(len(points), self.ground_z - CEILING_M)])
        return CEILING_M - self.solids.cast(origins, (0, 0, 1)).distance

    def share_in_sight(self, landmark: Landmark, eye: Position) -> float:
        """Return the share of a landmark that nothing else hides from a point."""
        hits = self.solids.cast(eye, self._surfaces[landmark] - np.array(eye))
        seen = self.solids.object_ids[hits.triangle] == self.landmarks.index(landmark) + 1
        return float(seen.mean())

    @cached_property
    def kept_share_in_sight(self) -> Callable[[Landmark, Position], float]:
        """`share_in_sight`, for the few points that are asked about again and again."""
        return cache(self.share_in_sight)

    @cached_property
    def _surfaces(self) -> dict[Landmark, Points]:
        return {
            each: self._in_world(each, _surface_points(each.kind, each.colour) * each.size)
            for each in self.landmarks
        }

    @cached_property
    def landmark_boxes(self) -> NDArray[np.float64]:
        """The eight corners of a box round each landmark."""
        boxes = []
        for landmark in self.landmarks:
            points = landmark.model.corners.reshape(-1, 3)
            ranges = zip(points.min(axis=0), points.max(axis=0), strict=True)
            boxes.append(self._in_world(landmark, np.array(list(product(*ranges)))))
        return np.array(boxes)

    def _in_world(self, landmark: Landmark, points: Points) -> Points:
        """Return where some points of a landmark's model lie."""
        frame = Pose(*self.above(landmark.centre, 0), yaw=landmark.yaw)
        return np.asarray((points * (1, 1, -1)) @ frame.rotation.T + frame.position)

    @property
    def default_start(self) -> Pose:
        """A pose on the street nearest the middle of the city, facing along it."""
        lines = self.plan.street_lines
        start, end = lines[np.linalg.norm(lines.mean(axis=1) - self.plan.centre, axis=1).argmin()]
        return Pose(*self.above((start + end) / 2, START_HEIGHT_M), yaw=heading_of(end - start))


@cache
def _surface_points(kind: Kind, colour: str) -> Points:
    """Return points spread over a model by area."""
    corners = model_of(kind, colour).corners
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.cumsum(np.linalg.norm(normals, axis=1))
    rng = seeded(kind.name, "surface")
    chosen = np.searchsorted(areas, [rng.uniform(0, areas[-1]) for _ in range(SIGHT_LINES)])
    weights = np.array([[rng.expovariate(1) for _ in range(3)] for _ in chosen])
    weights /= weights.sum(axis=1, keepdims=True)
    return np.asarray((corners[chosen] * weights[..., None]).sum(axis=1))


def build_city(scene_id: str, world: str = WORLD) -> City:
    """Return the city that a scene id seeds."""
    return _built(scene_id, world_named(world))


def check_city_start(scene_id: str, world: str, start: Pose) -> None:
    """Refuse a start inside something. A city is built only for one that is off its streets."""
    plan = street_plan(scene_id, world)
    if distances_to_lines(np.array(start.position[:2]), plan.street_lines)[0] > CLEAR_M:
        build_city(scene_id, world).check_start(start)


def street_plan(scene_id: str, world: str) -> StreetPlan:
    """Return a city's streets, without building it."""
    return _laid_out(scene_id, world_named(world))[-1]


def _laid_out(scene_id: str, world: str) -> tuple[Style, Random, float, StreetPlan]:
    """Return a city's style, its generator as it then stands, its ground's z and its streets."""
    style, rng = style_of(scene_id, world), seeded(scene_id, "city", world=world)
    ground_z = rng.uniform(-40, 40)
    if world != WORLD:
        ground_z = 2.5 * ground_z + math.copysign(10, ground_z)  # never near 0
    return style, rng, round(ground_z, 1), plan_streets(style.layout, rng)


@lru_cache(maxsize=len(UNSEEN_SCENES))
def _built(scene_id: str, world: str) -> City:
    style, rng, ground_z, plan = _laid_out(scene_id, world)
    landmarks = place_landmarks(plan, style.sights, rng)
    lots = plan_lots(plan, style, landmarks, rng)
    offset = np.array([rng.uniform(-150, 150), rng.uniform(-150, 150)]) * style.layout.scale
    built = Inventory()
    for landmark in landmarks:
        built.add_thing(landmark.shape, landmark.kind.name, "landmark", landmark.colour)
    scenery.add_ground(built, plan, style.terrain, landmarks, rng)
    scenery.add_river(built, plan, style.terrain)
    scenery.add_roads(built, plan, style.terrain)
    scenery.add_bridges(built, plan, style.sights, rng)
    scenery.add_grounds(built, plan)
    add_buildings(built, lots, style, plan.centre + offset, rng)
    scenery.add_vehicles(built, plan, style.sights, rng)
    scenery.add_tree_rows(built, plan, style.sights, rng)
    scenery.add_trees(built, plan, style.sights, landmarks, lots, rng)
    solids = Solids(built.objects, ground_z)
    return City(world, scene_id, style, ground_z, plan, landmarks, tuple(built.things), solids)


def default_start(scene_id: str, world: str = WORLD) -> Pose:
    """Return where a flight starts when it has an instruction but no episode."""
    return build_city(scene_id, world).default_start
