"""Flies a route a leg at a time, and notes what an instruction has to say about each."""

import math
from dataclasses import dataclass
from itertools import pairwise
from random import Random

import numpy as np

from citynav_bt.geometry import Action, Pose, wrap_angle
from citynav_bt.sim.city.city import START_HEIGHT_M, City
from citynav_bt.sim.city.flight import Flight
from citynav_bt.sim.city.sites import Landmark
from citynav_bt.sim.city.streets import Node, Point, corners_of, heading_of, right_of, unit
from citynav_bt.sim.city.wording import Cue

CORNER = math.radians(42)  # streets bend by less than this, and meet at more
HEADROOM_M = 5.0
SLIM_M = 5.5  # a route may end beside a landmark of this radius, and ends above a wider one
BESIDE = 0.7  # of a landmark's height: the highest that a drone hovers beside it
LOWEST_M, HIGHEST_M = 12, 32  # of flight along streets


@dataclass(frozen=True)
class Leg:
    """The way to a landmark: along streets through some junctions or, with none, straight there."""

    landmark: Landmark
    junctions: tuple[Node, ...] = ()


class Route:
    """A flight from a start on a street, with its landmarks and the cues that describe it."""

    def __init__(self, city: City, start: Pose, behind: Node, rng: Random) -> None:
        self.city = city
        self.flight = Flight(start, city.ground_z)
        self.landmarks: list[Landmark] = []
        self.phrases: list[str] = []
        self.cues: list[Cue] = []
        self.passed = [behind]  # junctions
        self._street_heading: float | None = None  # None unless it arrived along a street
        self._rng = rng

    def take_off(self, height_m: float) -> None:
        self.flight.reach_height(height_m)
        self.cues.append(Cue("take off", height_m=self.flight.height_m))

    def fly(self, leg: Leg, phrase: str, *, last: bool) -> None:
        if leg.junctions:
            self._follow_streets(leg, phrase, last)
        else:
            self._fly_straight(leg.landmark, phrase, last)
        self.landmarks.append(leg.landmark)
        self.phrases.append(phrase)
        self.passed += leg.junctions or [leg.landmark.node]
        if last:
            self._finish(leg.landmark)

    def _follow_streets(self, leg: Leg, phrase: str, last: bool) -> None:
        nodes = self.city.plan.nodes
        if self.landmarks and self._rng.random() < 0.35:
            self._change_height(self._rng.uniform(LOWEST_M, HIGHEST_M))
        runs = self._straight_runs([self.passed[-1], *leg.junctions])
        for run in runs:
            first = run is runs[0]
            self._turn_into(run[0], run[1], announce=first)
            self._note_surroundings(run)
            for a, b in pairwise(run):
                self._street_heading = heading_of(nodes[b] - nodes[a])
                if last and b == leg.landmark.node:
                    self.flight.fly_to(nodes[b], within_m=16)
                else:
                    self.flight.fly_to(nodes[b])
            if run is runs[-1]:
                side = self._side_of(leg.landmark.centre, run[-2], run[-1])
                topic = "reach on one side" if side and self._rng.random() < 0.6 else "reach"
                self.cues.append(Cue(topic, phrase, side, junctions=len(run) - 1))
            else:
                onward = nodes[runs[runs.index(run) + 1][1]]
                side = self._side_of(onward, run[-2], run[-1])
                self.cues.append(Cue("turn at junction", side=side, junctions=len(run) - 1))

    def _straight_runs(self, junctions: list[Node]) -> list[list[Node]]:
        """Split a walk at its corners."""
        runs = [junctions[:2]]
        for a, b, c in zip(junctions, junctions[1:], junctions[2:], strict=False):
            if (b[0] - a[0], b[1] - a[1]) == (c[0] - b[0], c[1] - b[1]):
                runs[-1].append(c)
            else:
                runs.append([b, c])
        return runs

    def _turn_into(self, a: Node, b: Node, *, announce: bool) -> None:
        nodes = self.city.plan.nodes
        degrees = self.flight.face(nodes[b])
        if not announce:
            return
        if self._street_heading is None:
            self._note_turn(degrees)
            return
        bend = wrap_angle(heading_of(nodes[b] - nodes[a]) - self._street_heading)
        if abs(bend) < CORNER:
            self.cues.append(Cue("straight on"))
        else:
            self.cues.append(Cue("turn here", side="right" if bend > 0 else "left"))

    def _note_turn(self, degrees: int) -> None:
        side = "right" if degrees > 0 else "left"
        if abs(degrees) >= 165:
            self.cues.append(Cue("turn round"))
        elif 75 <= abs(degrees) <= 105 and self._rng.random() < 0.6:
            self.cues.append(Cue("quarter turn", side=side))
        elif abs(degrees) > 30:
            self.cues.append(Cue("turn by degrees", side=side, degrees=abs(degrees)))
        elif degrees:
            self.cues.append(Cue("slight turn", side=side))

    def _note_surroundings(self, run: list[Node]) -> None:
        """Mention any bridge on a straight run, and often the river or a park beside it."""
        plan = self.city.plan
        if any(plan.is_bridge(a, b) for a, b in pairwise(run)):
            self.cues.append(Cue("cross bridge"))
            return
        a, b = run[:2]
        beside = [("along park", park) for park in plan.parks]
        beside.append(("along river", (plan.river_row, min(a[1], b[1]))))
        for topic, block in beside:
            if {a, b} <= set(corners_of(block)) and self._rng.random() < 0.6:
                side = self._side_of(plan.outline(block).mean(axis=0), a, b)
                self.cues.append(Cue(topic, side=side))
                return

    def _side_of(self, point: Point, a: Node, b: Node) -> str:
        """Return the side of a street that a point is on; nothing if it is nearly in line."""
        nodes = self.city.plan.nodes
        right_m = float(np.dot(point - nodes[b], right_of(unit(nodes[b] - nodes[a]))))
        if abs(right_m) < 8:
            return ""
        return "right" if right_m > 0 else "left"

    def _change_height(self, height_m: float) -> None:
        if abs(height_m - self.flight.height_m) >= 5:
            climbed_m = self.flight.reach_height(height_m)
            self.cues.append(Cue("climb" if climbed_m > 0 else "descend", height_m=abs(climbed_m)))

    def _fly_straight(self, landmark: Landmark, phrase: str, last: bool) -> None:
        target = landmark.centre if last else self.city.plan.nodes[landmark.node]
        short_m = landmark.radius_m + 12 if last else 3.5
        end = target - unit(target - self.flight.point) * short_m
        over_roofs_m = self._highest_under(self.flight.point, end) + HEADROOM_M
        if over_roofs_m > self.flight.height_m + 1:
            self.flight.reach_height(over_roofs_m)
            self.cues.append(Cue("clear roofs"))
        degrees = self.flight.face(target)
        if abs(degrees) >= 150 and self._rng.random() < 0.6:
            self.cues.append(Cue("head back", phrase))
        elif 60 <= abs(degrees) <= 120 and self._rng.random() < 0.4:
            self.cues.append(Cue("head aside", phrase, "right" if degrees > 0 else "left"))
        else:
            self._note_turn(degrees)
            self.cues.append(Cue("head for", phrase))
        self.flight.fly_to(target, within_m=short_m)
        self._street_heading = None

    def _highest_under(self, start: Point, end: Point) -> float:
        """Return the height of the highest thing in a corridor between two points."""
        line = np.linspace(start, end, 60)
        corridor = np.concatenate([line + right_of(unit(end - start)) * y for y in (-5, 0, 5)])
        return float(self.city.heights_at(corridor).max())

    def _finish(self, landmark: Landmark) -> None:
        flight = self.flight
        if landmark.radius_m <= SLIM_M and self._rng.random() < 0.8:
            flight.fly_to(landmark.centre, within_m=landmark.radius_m + 6.5)
            if self._rng.random() < 0.5:
                flight.reach_height(START_HEIGHT_M)
                self.cues.append(Cue("land beside"))
            else:
                self._change_height(min(flight.height_m, BESIDE * landmark.height_m))
                self.cues.append(Cue("stop beside"))
        else:
            above_m = landmark.height_m + HEADROOM_M
            climbs = above_m > flight.height_m + 1
            if climbs:
                flight.reach_height(above_m)
            flight.fly_to(landmark.centre)
            if flight.height_m > above_m + 5:
                flight.reach_height(above_m)
                self.cues.append(Cue("descend over"))
            else:
                self.cues.append(Cue("climb over" if climbs else "stop over"))
        flight.act(Action.STOP)
