"""Puts a failure down to a cause, and to the first decision that went wrong.

An agent is judged by what it believed, and not by what its path happened to cross. With the true
landmarks, its places are set beside those. Elsewhere they are set beside the reference path, which
shows the decision but leaves the kind of cause a guess.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import shapely

from citynav_bt.benchmark import (
    SUCCESS_RADIUS_M,
    Ending,
    Episode,
    Metrics,
    Trajectory,
    TrueLandmark,
)
from citynav_bt.geometry import Position, ground_distance
from citynav_bt.trace.choices import (
    Choice,
    is_last_resort,
    last_laid,
    last_streets,
    places_taken_for,
)
from citynav_bt.trace.format import Decision, Trace, TracedHypothesis
from citynav_bt.trace.truth import astray, ends_plan, gaps_m, is_on, meant_by

SIGHT_M = 100.0  # a landmark this near, in a view's field, may well have been in the picture
BESIDE_PATH_M = 50.0  # an instruction's landmarks are taken to be this near its reference path
PASSED_M = 25.0  # a side street or a board that is passed this near should have been seen
ON_STREET_M = 15.0  # of its centre line
STRIDE_M = 5.0  # between the spots of a reference path that are looked at
CLOSE_RIVAL = 0.5  # of the chosen route's chance

# The paper's three, then two that end a flight whatever the agent believed.
Kind = Literal["ambiguous instruction", "perception", "reasoning", "collision", "error"]


@dataclass(frozen=True)
class Cause:
    """Why an episode failed, and a sentence of evidence."""

    kind: Kind
    evidence: str
    decision: int | None = None  # the first that went wrong, from 0; None where no leaf ran
    source: Literal["found", "guess", "user"] = "found"

    @property
    def label(self) -> str:
        return self.kind + {"found": "", "guess": " (a guess)", "user": " (yours)"}[self.source]


def cause_of(
    episode: Episode,
    flown: Trajectory,
    ending: Ending,
    metrics: Metrics | None,
    trace: Trace,
    *,
    every_place: bool = False,
) -> Cause | None:
    """Return a failure's cause. A success has none, nor has a sound flight with no goal.

    With `every_place`, finding a later landmark does not make up for one that was not passed.
    """
    if metrics is not None and metrics.sr:
        return None
    last = len(trace.decisions) - 1 if trace.decisions else None
    if ending == "error":
        return Cause("error", "A leaf raised an error, which ended the flight.", last)
    if ending == "collision":
        return Cause("collision", f"It hit something at action {len(flown) - 1}.", last)
    if metrics is None or episode.reference is None:
        return None
    if last is None:
        return Cause("reasoning", "The tree ended before any leaf ran.")
    return _Inquiry(episode, flown, episode.reference, metrics, trace).cause(every_place)


class _Inquiry:
    def __init__(
        self,
        episode: Episode,
        flown: Trajectory,
        reference: Trajectory,
        metrics: Metrics,
        trace: Trace,
    ) -> None:
        self._episode = episode
        self._truths = episode.true_landmarks
        self._flown = flown
        self._reference = reference
        self._ended = f"ended {metrics.ne:.0f} m from the goal"
        self._trace = trace
        self._places = places_taken_for(trace)
        line = shapely.LineString(np.vstack([reference[:1, :2], reference[:, :2]]))
        self._way = shapely.get_coordinates(line.segmentize(STRIDE_M) if line.length else line)

    def cause(self, every_place: bool) -> Cause:
        trace = self._trace
        if (laid := last_laid(trace)) is not None:
            hypotheses = trace.decisions[laid].hypotheses
            unseen = trace.decisions[laid].by_camera and self._by_what_was_unseen(hypotheses[0])
            return unseen or self._by_route(self._settled_on(laid), hypotheses)
        only_moves = not trace.landmarks and not self._truths and trace.plan and trace.plan.steps
        if trace.progress is None or only_moves:
            return self._by_departure("reasoning")
        if not trace.landmarks:
            kind: Kind = "reasoning" if self._truths else "ambiguous instruction"
            evidence = "No landmark was read from the instruction."
            return Cause(kind, evidence, 0, "found" if self._truths else "guess")
        if self._truths:
            return self._by_true_landmarks(every_place)
        return self._by_reference(range(len(trace.landmarks)))

    def _by_what_was_unseen(self, chosen: TracedHypothesis) -> Cause | None:
        """Judge a flight by camera that never found the goal's street, or never read its name."""
        if self._arrives(chosen):
            return None
        streets = shapely.MultiLineString(last_streets(self._trace))
        is_found = np.asarray(shapely.dwithin(shapely.points(self._way), streets, ON_STREET_M))
        if not is_found[-1]:
            spot = self._way[is_found.argmin()]
            lacking = "It found no street where the reference path goes on"
        elif chosen.unseen_goal:
            spot, lacking = (
                self._way[-1],
                f"It read nothing like '{chosen.unseen_goal}' at the goal",
            )
        else:
            return None
        gaps = np.linalg.norm(self._flown[:, :2] - spot, axis=1)
        if gaps.min() > PASSED_M:
            never = f"{lacking}, as it came no nearer than {gaps.min():.0f} m. "
            return self._by_departure("reasoning", never)
        evidence = f"{lacking}, though it came within {gaps.min():.0f} m. It {self._ended}."
        return Cause("perception", evidence, self._flying(int(gaps.argmin())), "guess")

    def _settled_on(self, laid: int) -> int:
        """Return the decision from which the best route ended where that of a later one did."""
        ends = {
            number: decision.hypotheses[0].placements[-1].path[-1]
            for number, decision in enumerate(self._trace.decisions[: laid + 1])
            if decision.hypotheses
        }
        others = [n for n, end in ends.items() if math.dist(end, ends[laid]) > SUCCESS_RADIUS_M]
        return min(number for number in ends if number > max(others, default=-1))

    def _by_route(self, number: int, hypotheses: Sequence[TracedHypothesis]) -> Cause:
        """Judge the route that it chose among the streets that it knew."""
        chosen, *rivals = hypotheses
        if self._arrives(chosen):
            evidence = f"The route that it chose leads to the goal, but it {self._ended}."
            return Cause("reasoning", evidence, self._departure()[0])
        strays = (
            each.step
            for each in chosen.placements
            if gaps_m(each.path, self._reference).max() > SUCCESS_RADIUS_M
        )
        step = next(strays, None)
        evidence = "The route that it chose " + (
            f"keeps to the reference path, but {self._ended}."
            if step is None
            else f"leaves the reference path at step {step + 1}."
        )
        right = next(filter(self._arrives, rivals), None)
        if right is None:
            return Cause("reasoning", f"{evidence} No rival ends at the goal.", number, "guess")
        evidence += f" A rival ends at the goal: {right.chance:.0%} against {chosen.chance:.0%}."
        close = right.chance >= CLOSE_RIVAL * chosen.chance
        return Cause("ambiguous instruction" if close else "reasoning", evidence, number, "guess")

    def _arrives(self, hypothesis: TracedHypothesis) -> bool:
        end = hypothesis.placements[-1].path[-1]
        return bool(gaps_m(end, self._reference[-1:])[0] <= SUCCESS_RADIUS_M)

    def _by_true_landmarks(self, every_place: bool) -> Cause:
        meant = meant_by(self._trace, self._truths)
        if not any(truth is self._truths[-1] for truth in meant.values()):
            unread = f"'{self._truths[-1].phrase}' is not among the landmarks that it read."
            return Cause("reasoning", unread, 0)

        def is_right(index: int, choice: Choice) -> bool:
            return is_on(choice.position, meant[index])

        doubtful = self._since_last_right(sorted(meant), is_right)
        for index in sorted(meant) if every_place else ():
            was_passed = any(is_on(row, meant[index]) for row in self._flown.tolist())
            if index in doubtful or was_passed:
                continue
            if index not in self._places:
                return self._never_found(meant[index], index)
            if not is_right(index, self._places[index][1]):
                return self._misplaced(meant[index], index)
        if not doubtful:
            later = range(max(meant) + 1, len(self._trace.landmarks))
            if places := [index for index in later if not self._trace.landmarks[index].sought]:
                return self._by_reference(places)
            return self._arrived_and_failed(max(meant), "found")
        if placed := [index for index in doubtful if index in self._places]:
            number = self._places[placed[0]][0]
            if placed[0] != doubtful[0] and is_last_resort(self._trace.decisions[number]):
                return self._never_found(meant[doubtful[0]], doubtful[0])
            return self._misplaced(meant[placed[0]], placed[0])
        earlier = [i for i in range(doubtful[0]) if not self._trace.landmarks[i].sought]
        if wrong := self._astray(self._since_last_right(earlier, self._is_by_reference)):
            return wrong  # it searched from the wrong junction
        # An agent that is stuck on an earlier landmark never looks for the later ones.
        sought = min(self._trace.progress or 0, doubtful[-1])
        if not self._trace.landmarks[sought].sought:
            return self._by_departure("perception", f"It never found the {self._phrase(sought)}. ")
        if sought not in meant:
            evidence = f"It kept seeking '{self._phrase(sought)}', which is none of the landmarks."
            return Cause("reasoning", evidence, self._seeking(sought)[0])
        if sought in self._places:
            evidence = f"It placed '{self._phrase(sought)}' rightly, but never reached it."
            return Cause("reasoning", evidence, self._places[sought][0])
        return self._never_found(meant[sought], sought)

    def _misplaced(self, truth: TrueLandmark, landmark: int) -> Cause:
        number, choice = self._places[landmark]
        away = f"{ground_distance(choice.position, truth.position):.0f} m from the one meant"
        if not any(is_on(choice.position, truth, other) for other in truth.lookalikes):
            others = (f"the {it.phrase}" for it in self._truths if is_on(choice.position, it))
            taken = next(others, "something else")
            return Cause("perception", f"It took {taken} for '{truth.phrase}', {away}.", number)
        if self._is_singled_out(landmark):
            evidence = f"The instruction says which '{truth.phrase}', and it chose another, {away}."
            return Cause("reasoning", evidence, number)
        evidence = f"It made for another object that '{truth.phrase}' also fits, {away}."
        return Cause("ambiguous instruction", evidence, number)

    def _is_singled_out(self, landmark: int) -> bool:
        """Tell whether the plan picks one of its kind, such as the tallest or the second."""
        index, plan = self._trace.landmarks[landmark].step, self._trace.plan
        step = plan.steps[index] if plan and index is not None and index < len(plan.steps) else {}
        place = step.get("to", {})
        is_picked = bool(place.get("pick") or place.get("count") or step.get("near"))
        return is_picked and place.get("what") == self._phrase(landmark)

    def _is_by_reference(self, landmark: int, choice: Choice) -> bool:
        within_m = BESIDE_PATH_M if self._trace.landmarks[landmark].sought else SUCCESS_RADIUS_M
        return astray(self._episode, self._trace, landmark, choice)[0] <= within_m

    def _astray(self, doubtful: Sequence[int]) -> Cause | None:
        """Blame the first of some landmarks that was placed."""
        for index in doubtful:
            if index in self._places:
                number, choice = self._places[index]
                where = astray(self._episode, self._trace, index, choice)[1]
                what = self._phrase(index)
                if self._trace.landmarks[index].sought:
                    evidence = f"It took something for '{what}' that is {where}."
                else:
                    evidence = f"The place that it took for the {what} is {where}."
                return Cause("perception", evidence, number, "guess")
        return None

    def _by_reference(self, landmarks: Sequence[int]) -> Cause:
        doubtful = self._since_last_right(landmarks, self._is_by_reference)
        if not doubtful:
            return self._arrived_and_failed(landmarks[-1], "guess")
        if wrong := self._astray(doubtful):
            return wrong
        looked = self._trace.findings or any(each.views for each in self._trace.decisions)
        never = f"It never found '{self._phrase(doubtful[0])}'. "
        return self._by_departure("perception" if looked else "reasoning", never)

    def _since_last_right(
        self, landmarks: Iterable[int], is_right: Callable[[int, Choice], bool]
    ) -> list[int]:
        """Return the landmarks after the last that was rightly placed, which mends all before."""
        doubtful: list[int] = []
        for index in landmarks:
            right = index in self._places and is_right(index, self._places[index][1])
            doubtful = [] if right else [*doubtful, index]
        return doubtful

    def _arrived_and_failed(self, landmark: int, source: Literal["found", "guess"]) -> Cause:
        number, choice = self._places[landmark]
        is_goal = ends_plan(self._trace, landmark)
        near = "near the goal" if is_goal else "beside the reference path"
        placed = f"It placed '{self._phrase(landmark)}' {'rightly' if source == 'found' else near}"
        gap_m, where = astray(self._episode, self._trace, landmark, choice)
        if is_goal and choice.spot and gap_m > SUCCESS_RADIUS_M:
            return Cause("reasoning", f"{placed}, but made for a spot {where}.", number, source)
        number = max(number, self._departure()[0])
        return Cause("reasoning", f"{placed}, but {self._ended}.", number, source)

    def _never_found(self, truth: TrueLandmark, sought: int) -> Cause:
        phrase, decisions = self._phrase(sought).casefold(), self._trace.decisions
        seeking = self._seeking(sought)
        for number in seeking:
            for sighting in decisions[number].sightings:
                if sighting.phrase.casefold() == phrase and is_on(sighting.position, truth):
                    boxed = f"The detector boxed '{truth.phrase}', scoring {sighting.score:.2f}"
                    return Cause("reasoning", f"{boxed}, but it was never taken for it.", number)
        for number in seeking:
            if _faces(decisions[number], truth.position):
                # A trace keeps no depth, so it cannot tell whether something stood in the way.
                evidence = f"A view faced '{truth.phrase}' from nearby, and it was not detected."
                return Cause("perception", evidence, number, "guess")
        evidence = f"While seeking '{truth.phrase}', it never faced it from within {SIGHT_M:.0f} m."
        return Cause("reasoning", evidence, max(seeking[0], self._departure()[0]))

    def _by_departure(self, kind: Kind, before: str = "") -> Cause:
        number, left = self._departure()
        how = "left the reference path for good" if left else "got no further along the reference"
        evidence = f"{before}At decision {number + 1} it {how}, and it {self._ended}."
        return Cause(kind, evidence, number, "guess")

    def _departure(self) -> tuple[int, bool]:
        """Return the decision after which it got no further along the reference, and if it left."""
        on_path = gaps_m(self._flown, self._reference) <= SUCCESS_RADIUS_M
        reached = farthest = 0
        for row in np.flatnonzero(on_path).tolist():
            # Only the first stretch that is near counts, as a return passes each place twice.
            gaps = np.linalg.norm(self._way[reached:] - self._flown[row, :2], axis=1)
            is_near = gaps <= SUCCESS_RADIUS_M + STRIDE_M
            is_first = is_near & (np.cumsum(np.diff(is_near, prepend=False)) == 1)
            if onward := int(np.where(is_first, gaps.round(), np.inf).argmin()):
                reached, farthest = reached + onward, row
        off = np.flatnonzero(~on_path[farthest:])
        return self._flying(farthest + (int(off[0]) if off.size else 1)), bool(off.size)

    def _flying(self, row: int) -> int:
        """Return the decision that took the drone to a row of its trajectory."""
        decisions = self._trace.decisions
        flying = (number for number, each in enumerate(decisions) if each.end_row >= row)
        return next(flying, len(decisions) - 1)

    def _seeking(self, landmark: int) -> list[int]:
        """Return the decisions from which a landmark was the next, or else was passed over."""
        counts = [decision.progress or 0 for decision in self._trace.decisions]
        latest = max((count for count in counts if count <= landmark), default=counts[0])
        return [number for number, count in enumerate(counts) if count == latest]

    def _phrase(self, landmark: int) -> str:
        return self._trace.landmarks[landmark].phrase


def _faces(decision: Decision, position: Position) -> bool:
    return any(
        ground_distance(view.camera.position, position) <= SIGHT_M
        and abs(view.camera.bearing_to(position)) <= view.fov / 2
        for view in decision.views
    )
