"""An episode as it is drawn: its flight, its course, its plan and its words grow together."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import Any, TypeVar

import numpy as np
import shapely

from citynav_bt.benchmark.course import Course, Zone
from citynav_bt.benchmark.episode import Episode, TrueLandmark
from citynav_bt.benchmark.strict import judge
from citynav_bt.geometry import CLIMB_M, Action, Pose
from citynav_bt.sim.city.city import START_HEIGHT_M, City
from citynav_bt.sim.city.errands import finding, places
from citynav_bt.sim.city.errands.finding import Mention
from citynav_bt.sim.city.flight import Flight
from citynav_bt.sim.city.streets import Point, heading_of
from citynav_bt.sim.city.things import Thing

MOST_ACTIONS = 220  # which leaves over half of the budget for searching
HEADROOM_M = 6.0
LEAST_CLEARANCE_M = 1.3
HIDDEN_SHARE = 0.1
_ROUND_ABOUT = np.array([(x, y) for x in (-3, 0, 3) for y in (-3, 0, 3)])
_WATERS = ("river", "pond", "swimming pool")
_LINKS = (", then ", ", then ", " and ", ". Then ", ". Next, ", ". After that, ", " and then ")

Choice = TypeVar("Choice")


class UnfitError(Exception):
    """What was drawn makes no fair episode, so another is to be drawn."""


def require(condition: object) -> None:
    if not condition:
        raise UnfitError


def first(choices: Iterable[Choice]) -> Choice:
    for choice in choices:
        return choice
    raise UnfitError


class Errand:
    """A draft of an episode."""

    def __init__(self, city: City, rng: Random, start: Pose) -> None:
        self.city = city
        self.rng = rng
        self.flight = Flight(start, city.ground_z)
        self.zones: list[Zone] = []  # to be at, in order
        self.avoided: list[Zone] = []
        self.mentions: list[Mention] = []  # each step's own place last
        self._steps: list[dict[str, Any]] = []
        self._clauses: list[str] = []

    @classmethod
    def on_a_street(cls, city: City, rng: Random) -> "Errand":
        """Start on the ground facing along a street, or over one facing any way."""
        lines = city.plan.street_lines
        start, end = lines[rng.randrange(len(lines))][:: rng.choice([1, -1])]
        point = start + (end - start) * rng.uniform(0.3, 0.7)
        if rng.random() < 0.5:
            pose = Pose(*city.above(point, START_HEIGHT_M), heading_of(end - start))
        else:
            height_m = round(finding.lookout_m(city) + rng.uniform(-8, 8))
            pose = Pose(*city.above(point, height_m), math.radians(15 * rng.randrange(-11, 13)))
        return cls(city, rng, pose)

    @property
    def here(self) -> Point:
        return self.flight.point

    @property
    def is_on_the_ground(self) -> bool:
        return self.flight.height_m < START_HEIGHT_M + 1

    def step(self, do: str, **fields: Any) -> None:
        """Add a step to the true plan."""
        self._steps.append({"do": do, **fields})

    def say(self, *wordings: str) -> None:
        """Add one of some clauses to the instruction."""
        self._clauses.append(self.rng.choice(wordings))

    def mention(self, thing: Thing) -> Mention:
        """Name a thing, with its colour where that is what tells it apart, and at times besides."""
        by_colour = thing.sort == "plain" or self.rng.random() < 0.6
        return Mention(thing, thing.name if by_colour else thing.kind)

    def unmentioned(self, wanted: Callable[[Thing], bool]) -> Iterator[Mention]:
        """Yield the things of a kind that the instruction has not named yet, in a random order."""
        named = {each.thing.kind for each in self.mentions}
        things = [it for it in finding.nameable(self.city) if it.kind not in named]
        for thing in self.rng.sample(things, len(things)):
            if wanted(thing):
                yield self.mention(thing)

    def in_sight(self, wanted: Callable[[Thing], bool], least_m: float = 50) -> Iterator[Mention]:
        """Yield those of them that can be found from here without doubt."""
        for mention in self.unmentioned(wanted):
            if (
                mention.thing.gap_m(self.here) >= least_m
                and finding.is_in_sight(self.city, mention.thing, self.here)
                and finding.is_unrivalled(self.city, mention, self.here)
            ):
                yield mention

    def spot(self, name: str, reach_m: float, point: Point | None = None) -> Zone:
        """Return the zone round a point, or round where the flight is."""
        centre = shapely.Point(self.here if point is None else point)
        return places.zone(self.city, name, centre, reach_m)

    def cruise_to(self, target: Point) -> None:
        """Fly to a point, after climbing to the lookout and above all that is in the way."""
        trial = Flight(self.flight.pose, self.city.ground_z)
        trial.fly_to(target)
        track = trial.trajectory[:, :2]
        tops_m = [self.city.heights_at((track[:, None] + _ROUND_ABOUT).reshape(-1, 2)).max()]
        for landmark in self.city.landmarks:  # rays slip through their lattices
            if np.linalg.norm(track - landmark.centre, axis=1).min() < landmark.radius_m + 3:
                tops_m.append(landmark.height_m)
        needed_m = max(max(tops_m) + HEADROOM_M, finding.lookout_m(self.city))
        self.flight.reach_height(max(needed_m, self.flight.height_m))
        self.flight.fly_to(target)

    def land(self, surface_m: float = 0.0) -> None:
        """Come down where the flight is. The last zone is then the place to land in."""
        below_m = self.city.heights_at(self.here + _ROUND_ABOUT * 0.7)
        require(np.abs(below_m - surface_m).max() < 0.3)
        require(all(it.gap_m(self.here) > 2 for it in self.city.things if it.kind in _WATERS))
        self.flight.act(Action.DOWN, int((self.flight.height_m - surface_m - 1.5) / CLIMB_M))
        landed = (surface_m, surface_m + places.LANDED_M)
        self.zones[-1] = places.at_heights(self.city, self.zones[-1], landed)
        self.step("land")

    def finished(self, episode_id: str, kind: str) -> Episode:
        """Return the episode, if its flight touches nothing and does all that it asks."""
        city, flight = self.city, self.flight
        path = flight.trajectory
        require(len(flight.actions) <= MOST_ACTIONS and not city.solids.crossed_by(path[:, :3]))
        require(city.solids.clearance_m(path[:, :3]) >= LEAST_CLEARANCE_M)
        episode = Episode(
            episode_id=episode_id,
            trajectory_id=episode_id,
            scene_id=city.scene_id,
            instruction=self._instruction(),
            start=flight.poses[0],
            world=city.world,
            protocol="strict",
            goal=flight.pose.position,
            reference=path,
            actions=(*flight.actions, Action.STOP),
            true_landmarks=tuple(map(self._true_landmark, self.mentions)),
            tags=(kind, *self._tags()),
            course=Course(self.zones[-1], tuple(self.zones[:-1]), tuple(self.avoided)),
            true_plan_json=json.dumps({"steps": self._steps}),
        )
        require(judge(episode, path).fault is None)
        require(not all(zone.holds(path[:1])[0] for zone in self.zones))
        return episode

    def _instruction(self) -> str:
        text = self._clauses[0]
        for clause in self._clauses[1:]:
            text += self.rng.choice(_LINKS) + clause
        return f"{text[0].upper()}{text[1:]}."

    def _true_landmark(self, mention: Mention) -> TrueLandmark:
        middle, *others = (
            self.city.above(thing.centre, thing.top_m / 2)
            for thing in (mention.thing, *finding.lookalikes(self.city, mention))
        )
        return TrueLandmark(mention.words, middle, mention.thing.radius_m, tuple(others))

    def _tags(self) -> Iterator[str]:
        start = self.flight.trajectory[0, :2]
        for goal in self.mentions[-1:]:
            is_goal = goal.thing.gap_m(self.here) < goal.thing.gap_m(start)
            if is_goal and finding.share_in_sight(self.city, goal.thing, start) < HIDDEN_SHARE:
                yield "hidden_goal"
        held_out = {kind.name for kind in self.city.style.sights.kinds if kind.held_out}
        if any(each.thing.kind in (*held_out, "tennis court") for each in self.mentions):
            yield "new_landmarks"
        if self.city.style.held_out:
            yield "new_style"
