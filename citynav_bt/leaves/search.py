"""Planners that act on the belief: what to fly to and where to search."""

import math
from collections import Counter
from dataclasses import replace

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from citynav_bt.belief.guesses import Belief, Guess, Suspect
from citynav_bt.belief.legs import keep_to_streets
from citynav_bt.geometry import Position, ground_distance
from citynav_bt.instruction.heights import changes_height, climbs_before
from citynav_bt.instruction.plan import NO_PLAN, Plan
from citynav_bt.leaves.leaf import (
    Agent,
    Leaf,
    LeafArgs,
    Outcome,
    Reads,
    Updates,
    Writes,
    failure,
    success,
)
from citynav_bt.perception import ObjectMap
from citynav_bt.perception.objects import PLAIN
from citynav_bt.planning.approach import (
    Confirmation,
    doubt,
    unconfirmed,
    way_to_end,
    way_to_vantage,
)
from citynav_bt.planning.route import Route, Visit
from citynav_bt.planning.search import LATER, best_viewpoint
from citynav_bt.planning.street_looks import way_toward
from citynav_bt.planning.ways import at_height, cut, length_of

SPARE_HEIGHT_M = 14.0  # any higher, and a near object drops out of a level camera's frame
ARMS_SHOW_M = 8.0  # from the last junction, whose arms the next steps count from
OVER_M = 6.0
VIEW_OVER_M = 12.0
STREET_TRIES = 2  # searches along a street, which shows its length from any height
COUNTING_M = 70.0  # at most, between looks, while like things are counted
UNDER_M = 4.0  # the height at which to pass under a thing
LEAST_SETTLED = 0.6  # of `min_chance`: no object is stopped at for less, however long the search
SURE = 0.5  # a stop that is less likely is reported as a guess


def _z_at(height_m: float, agent: Agent, objects: ObjectMap) -> float:
    ground_z = objects.coverage.ground_z
    return agent.pose.z if ground_z is None else ground_z - height_m


def _over_roofs(height_m: float, most_m: float, objects: ObjectMap) -> float:
    """Raise a height until it has a view over the roofs. Among skyscrapers, none would."""
    return max(height_m, min(objects.coverage.roofs_m + VIEW_OVER_M, most_m))


class _Cruising(LeafArgs):
    height_m: PositiveFloat = Field(
        24, description="The least height above the ground, until the plan gives another."
    )
    over_streets_m: PositiveFloat = Field(
        20, description="The height for a plan that goes by roads or blocks, until it gives one."
    )


class _LegPlanner(Leaf):
    belief = Reads(Belief)
    progress = Reads(int)
    plan = Reads(Plan, default=NO_PLAN)
    objects = Updates(ObjectMap)
    route = Writes(Route)

    def __init__(self) -> None:
        self._set_out_at: dict[int, float] = {}  # by landmark, the z before any search for it

    def start(self, agent: Agent) -> None:
        self._set_out_at.setdefault(self.progress, agent.pose.z)

    def _cruising_z(self, agent: Agent, guess: Guess, *, to_see: bool = False) -> float:
        """Keep the drone's height where it will do, since each climb or descent costs actions."""
        assert isinstance(self._args, _Cruising)
        if keep_to_streets(each.leg for each in self.belief.guesses):
            if changes_height(self.plan, guess.leg.index):
                return self._set_out_at[self.progress]
            return _z_at(self._args.over_streets_m, agent, self.objects)
        height_m = self._args.height_m
        lowest_z = _z_at(height_m, agent, self.objects)
        if climbs_before(self.plan, guess.leg.index):
            return min(agent.pose.z, lowest_z + SPARE_HEIGHT_M / 2) if to_see else agent.pose.z
        highest_m = _over_roofs(height_m, 2 * height_m, self.objects) + SPARE_HEIGHT_M
        return min(lowest_z, max(agent.pose.z, _z_at(highest_m, agent, self.objects)))


class FollowDirections(_LegPlanner):
    """Plans a route toward the next landmark if that is a junction, a board or a stretch's end.

    Until it is sure of the place, it flies only a part of the way, so as to look again.
    """

    class Args(_Cruising):
        sure: float = Field(0.6, gt=0, le=1, description="The belief that needs no further look.")
        hop_m: PositiveFloat = Field(60, description="The most to fly between looks.")
        most_hops: PositiveInt = Field(4, description="After so many it takes the likeliest place.")

    def __init__(self) -> None:
        super().__init__()
        self._hops: Counter[int] = Counter()  # by landmark

    def step(self, agent: Agent) -> Outcome:
        ahead = self.belief.guesses[self.progress :]
        if not ahead or (ahead[0].leg.is_a_thing and not ahead[0].is_at_a_board):
            return failure("the next landmark is a thing")
        guess = ahead[0]
        is_sure = guess.best_chance >= self.args.sure
        placement = guess.suspects[0].placement if is_sure else guess.likeliest
        way = way_to_end(agent.pose, guess, placement, self.objects)
        z, what = self._cruising_z(agent, guess, to_see=True), guess.leg.place.what
        self._hops[self.progress] += 1
        # What follows the last junction counts from its arms, which show only from there.
        is_last = len(ahead) == 1 and guess.leg.aim == "junction"
        may_hop = (is_last or not is_sure) and self._hops[self.progress] <= self.args.most_hops
        near_m = ARMS_SHOW_M if is_last else self.args.hop_m / 3
        if may_hop and length_of(way) > near_m:
            hop_m = length_of(way) if is_sure else min(length_of(way), self.args.hop_m)
            self.route = Route(at_height(cut(way, hop_m), z))
            return success(f"toward the {what}")
        waypoints = at_height(way, z)
        self.route = Route(waypoints, (Visit(self.progress, waypoints[-1]),))
        if len(ahead) == 1:
            agent.note_guess(guess.sureness < SURE)
        return success(f"to the {what} ({guess.sureness:.0%})")


class ApproachLandmark(_LegPlanner):
    """Plans a route to the first landmark left that is believed in, or to a second look at it.

    The route ends where the plan says: beyond the thing, beside it, on top of it and so on.
    A landmark that nothing fits is passed over for a later one that something does.
    """

    class Args(_Cruising):
        min_chance: float = Field(
            0.25,
            gt=0,
            le=1,
            description="The belief in an object that is worth a closer look. "
            "It falls as searches find nothing.",
        )
        max_doubt: NonNegativeFloat = Field(
            0.3,
            description="The chance that more looking finds another, as a share of the belief in "
            "this one, that the drone will stop with. Each look that changes nothing allows as "
            "much again. It passes a likely landmark with three times as much.",
        )
        patience: NonNegativeInt = Field(
            3, description="The searches for a landmark before it may be passed over."
        )
        reserve: NonNegativeInt = Field(
            90,
            description="The actions to keep for each landmark. While it has more to spare, it "
            "searches on rather than take a poor likeness.",
        )
        places: PositiveInt = Field(2, description="It is confirmed when seen from this many.")
        within_m: PositiveFloat = Field(
            85, description="One must be this near: less for a poor likeness, more for a sure one."
        )
        standoff_m: NonNegativeFloat = Field(
            0, description="How far short of the place that the plan names the route ends."
        )

    target = Writes(Suspect | None)

    def __init__(self) -> None:
        super().__init__()
        self._doubted: Counter[int] = Counter()  # by landmark, once it was confirmed
        self._searches: Counter[int] = Counter()

    def step(self, agent: Agent) -> Outcome:
        confirmation = Confirmation(self.args.places, self.args.within_m)
        for landmark in range(self.progress, len(self.belief.guesses)):
            guess = self.belief.guesses[landmark]
            if not guess.leg.is_a_thing or self._is_too_soon_for(landmark) or self._is_idle(guess):
                continue
            if self._is_settled(landmark, confirmation, agent.drone.actions_left):
                due = self.belief.guesses[self.progress]  # a fair match is better than none
                is_fair = due.leg.is_a_thing and due.best_chance >= self.args.min_chance
                is_fair &= not self._is_idle(due)
                return self._visit(agent, self.progress if is_fair else landmark)
            # A later landmark must be likelier, since going there gives up on those before it.
            needed = self._least_chance() * (1 if landmark == self.progress else 2)
            if suspect := unconfirmed(guess, confirmation, needed):
                return self._inspect(agent, guess, suspect)
            if guess.leg.aim == "paired":
                break
        self._searches[self.progress] += 1
        return failure("no object is likely enough")

    def _least_chance(self) -> float:
        return self.args.min_chance / (1 + min(self._searches[self.progress], 6) / 3)

    def _is_idle(self, guess: Guess) -> bool:
        """Say whether a thing is not worth a detour: the streets lead past it, seen or not."""
        is_plain = any(each.track.chance >= SURE for each in guess.suspects[:1])
        is_by_streets = keep_to_streets(each.leg for each in self.belief.guesses)
        return guess.leg.aim == "passed" and is_by_streets and not is_plain

    def _is_too_soon_for(self, landmark: int) -> bool:
        """Say whether those before it deserve more search. A return to one is no find."""
        guesses = self.belief.guesses
        skipped = [it.leg.aim for it in guesses[self.progress : landmark] if not self._is_idle(it)]
        patience = self.args.patience if set(skipped) - {"passed"} else min(len(skipped), 1)
        visited = [each.track for it in guesses[: self.progress] for each in it.suspects[:1]]
        if any(each.track in visited for each in guesses[landmark].suspects[:1]):
            patience *= 3
        return self._searches[self.progress] < patience

    def _is_settled(self, landmark: int, confirmation: Confirmation, actions_left: int) -> bool:
        guess = self.belief.guesses[landmark]
        if guess.best_chance < max(self._least_chance(), LEAST_SETTLED * self.args.min_chance):
            return False
        confirmed = confirmation.holds(guess.suspects[0].track)
        is_last = landmark + 1 == len(self.belief.guesses)
        if not confirmed:  # passing a landmark commits the belief to nothing
            is_exact = is_last or guess.leg.place.relation or guess.leg.place.pick
            is_plain = guess.suspects[0].track.chance >= SURE
            return is_plain and not is_exact and doubt(guess, confirmation) <= self.args.max_doubt
        self._doubted[landmark] += 1
        likeness = guess.suspects[0].track.chance
        allowed = self.args.max_doubt * self._doubted[landmark]
        reserve = self.args.reserve * (len(self.belief.guesses) - landmark + 1)
        if not is_last and likeness >= SURE:
            allowed *= 3
        elif likeness < PLAIN and actions_left > reserve:
            allowed *= (likeness / PLAIN) ** 2
        return doubt(guess, confirmation) <= allowed

    def _visit(self, agent: Agent, landmark: int) -> Outcome:
        guess = self.belief.guesses[landmark]
        suspect, relation = guess.suspects[0], guess.leg.place.relation
        way = way_to_end(agent.pose, guess, suspect.placement, self.objects)
        way = cut(way, length_of(way) - self.args.standoff_m)
        z = self._cruising_z(agent, guess)
        if relation in ("over", "on"):
            z = min(z, suspect.track.top_z - OVER_M)
        elif relation == "under":
            z = _z_at(UNDER_M, agent, self.objects)
        waypoints = at_height(way, z)
        self.route = Route(waypoints, (Visit(landmark, suspect.track.position, waypoints[-1]),))
        self.target = None
        if landmark + 1 == len(self.belief.guesses):
            agent.note_guess(min(suspect.chance, 2 * suspect.track.chance) < SURE)
        return success(f"to '{suspect.track.phrase}' ({suspect.chance:.0%})")

    def _inspect(self, agent: Agent, guess: Guess, suspect: Suspect) -> Outcome:
        z = self._cruising_z(agent, guess, to_see=True)
        way = way_to_vantage(agent.pose, suspect)
        if guess.leg.counts_things and length_of(way) > COUNTING_M:
            self.route, self.target = Route(at_height(cut(way, COUNTING_M), z)), None
            return success(f"toward '{suspect.track.phrase}', counting on the way")
        suspect.track.inspections += 1
        self.route, self.target = Route(at_height(way, z)), suspect
        return success(f"for a closer look at '{suspect.track.phrase}' ({suspect.chance:.0%})")


class SearchUnseen(Leaf):
    """Plans a route to where the most of the landmarks' likely places can be seen.

    It looks from over the roofs, and from higher each time that the same landmark needs it. Along
    a street, it first keeps the height that it has.
    """

    class Args(LeafArgs):
        height_m: PositiveFloat = Field(24, description="The least height, above the ground.")
        climb_m: NonNegativeFloat = Field(6, description="How much higher each further try is.")
        max_height_m: PositiveFloat = Field(48, description="The highest to search from.")
        min_chance: float = Field(
            0.01, ge=0, le=1, description="It fails when less than this is left to uncover."
        )

    belief = Reads(Belief)
    progress = Reads(int)
    objects = Reads(ObjectMap)
    route = Writes(Route)

    def __init__(self) -> None:
        self._searched: list[tuple[int, Position]] = []  # the progress, and the viewpoint

    def step(self, agent: Agent) -> Outcome:
        places, chances = self.belief.unseen(self.progress, LATER / 2)
        if chances.sum() <= self.args.min_chance:
            return failure("every likely place has been seen")
        earlier = [place for progress, place in self._searched if progress == self.progress]
        height_m = _over_roofs(self.args.height_m, self.args.max_height_m, self.objects)
        height_m += len(earlier) * self.args.climb_m
        leg = self.belief.guesses[self.progress].leg
        most_m = COUNTING_M if leg.counts_things else math.inf
        viewpoint = best_viewpoint(agent.pose, places, chances, earlier, most_m)
        z = _z_at(min(height_m, self.args.max_height_m), agent, self.objects)
        if leg.is_by_street and len(earlier) < STREET_TRIES:
            z = min(agent.pose.z, _z_at(self.args.height_m / 2, agent, self.objects))
        waypoint = replace(viewpoint, z=z).position
        self._searched.append((self.progress, waypoint))
        self.route = Route((waypoint,))
        return success(f"{ground_distance(agent.pose.position, waypoint):.0f} m to a viewpoint")


class PlanBestGuess(Leaf):
    """Plans a route to where the plan is likeliest to end, however unlikely that is."""

    class Args(LeafArgs):
        standoff_m: NonNegativeFloat = Field(0, description="How far short of it the route ends.")

    belief = Reads(Belief)
    route = Writes(Route)

    def step(self, agent: Agent) -> Outcome:
        if not self.belief.hypotheses:
            return failure("the instruction has no landmark")
        agent.note_guess(True)
        best, pose = self.belief.hypotheses[0], agent.pose
        way = [(pose.x, pose.y), best.end]
        if self.belief.ends_on_streets and (streets := self.belief.streets):
            best = streets.hypotheses[0]
            way[1:] = way_toward(streets, way[0], best)
        waypoints = at_height(cut(way, length_of(way) - self.args.standoff_m), pose.z)
        self.route = Route(waypoints, (Visit(len(self.belief.guesses) - 1, waypoints[-1]),))
        return success(repr(best))
