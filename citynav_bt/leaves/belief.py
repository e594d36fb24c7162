"""Leaves that build up, over an episode, a belief about where each landmark is."""

from pathlib import Path

from pydantic import Field, PositiveFloat, PositiveInt

from citynav_bt.belief.air_search import Scale
from citynav_bt.belief.guesses import Belief
from citynav_bt.belief.legs import legs_of, legs_to
from citynav_bt.belief.partial_map import Chart
from citynav_bt.belief.place_clues import KnownPlaces
from citynav_bt.belief.roads import is_road
from citynav_bt.belief.score import Score, Trust
from citynav_bt.belief.search import Search
from citynav_bt.belief.seen_streets import StreetOptions
from citynav_bt.belief.sights import Sights
from citynav_bt.belief.whereabouts import STORIES
from citynav_bt.calibration import read_calibration
from citynav_bt.instruction.plan import NO_PLAN, Plan
from citynav_bt.leaves.leaf import (
    SUCCESS,
    Agent,
    Condition,
    Leaf,
    LeafArgs,
    Outcome,
    Reads,
    Updates,
    Writes,
    failure,
    success,
)
from citynav_bt.memory import PlacePriors, recognise
from citynav_bt.perception import ObjectMap, Scene
from citynav_bt.perception.evidence import SIGHTING
from citynav_bt.perception.objects import Track, judge_crops
from citynav_bt.perception.streets import SeenStreets
from citynav_bt.planning.landmark import Landmarks, phrases_to_find


class StartMap(Leaf):
    """Starts the episode's map of objects and streets, with nothing on it."""

    class Args(LeafArgs):
        calibration: str | None = Field(
            None, description="A file from `citynav train calibration`, in place of ours."
        )

    objects = Writes(ObjectMap)
    streets = Writes(SeenStreets)
    calibration = Writes(Path | None)

    def step(self, agent: Agent) -> Outcome:
        named = self.args.calibration
        self.calibration = Path(named).expanduser() if named else None
        weights = read_calibration(self.calibration).named[SIGHTING]
        self.objects = ObjectMap(agent.start.position, weights)
        self.streets = SeenStreets(agent.start)
        return SUCCESS


class TrackObjects(Leaf):
    """Fuses a scene's sightings of the landmarks into the map, and notes where it looked."""

    class Args(LeafArgs):
        persist: bool = Field(True, description="False forgets the objects of earlier scenes.")

    scene = Reads(Scene)
    landmarks = Reads(Landmarks)
    objects = Updates(ObjectMap)
    streets = Updates(SeenStreets | None, default=None)

    def step(self, agent: Agent) -> Outcome:
        for view in self.scene.views if self.streets else ():
            self.streets.add(view)
        if not self.args.persist:
            self.objects.forget()
        self.objects.add(self.scene, phrases_to_find(self.landmarks))
        return success(repr(self.objects))


class RecallObjects(Leaf):
    """Puts on the map, once, the remembered objects that fit the landmarks. Fails with none."""

    class Args(LeafArgs):
        radius_m: PositiveFloat = Field(800, description="How far from the start to recall.")

    landmarks = Reads(Landmarks)
    objects = Updates(ObjectMap)

    _recalled: int | None = None

    def step(self, agent: Agent) -> Outcome:
        if self._recalled is None:
            self._recalled, embedder = 0, agent.models.embedder
            nearby = agent.memory.objects.within(agent.start.position, self.args.radius_m)
            for phrase in phrases_to_find(self.landmarks):
                for place, log_odds in recognise(nearby, phrase, embedder, self.objects.weights):
                    self.objects.remember(phrase, place, log_odds)
                    self._recalled += 1
        if not self._recalled:
            return failure("memory holds nothing like the landmarks")
        return success(f"{self._recalled} objects")


class LocateLandmarks(Leaf):
    """Weighs all that has been seen against the whole plan, for every landmark at once."""

    class Args(LeafArgs):
        stretch_m: PositiveFloat | None = Field(
            None,
            description="The usual length of a straight stretch, where none is stated. "
            "Left out, it follows the length of a block.",
        )
        block_m: PositiveFloat | None = Field(
            None,
            description="The usual length of a city block. Left out, that of those seen.",
        )
        stories: int = Field(
            STORIES,
            ge=50,
            le=20_000,
            description="Fewer are quicker and rougher.",
        )

    landmarks = Reads(Landmarks)
    plan = Reads(Plan, default=NO_PLAN)
    objects = Reads(ObjectMap)
    streets = Reads(SeenStreets | None, default=None)
    calibration = Reads(Path | None, default=None)
    ruled_out = Reads(tuple[Track, ...], default=())
    street_options = Reads(StreetOptions | None, default=None)
    chart = Reads(Chart | None, default=None)
    street_steps = Updates(int | None, default=None)
    belief = Writes(Belief)
    priors = Writes(PlacePriors)

    _seed: int | None = None  # one for the episode, so that only new evidence moves the belief

    def step(self, agent: Agent) -> Outcome:
        if self._seed is None:
            self._seed = int(agent.rng.integers(2**32))
        args, streets = self.args, self.street_options
        scale = Scale(args.block_m, args.stretch_m)
        score = self._score(agent)
        search = Search(self.plan, agent.start, score, self._seed, streets, scale, args.stories)
        self.belief = search.belief(self.street_steps)
        if streets and self.street_steps != self.belief.street_steps:
            self.street_steps = self.belief.street_steps
        self.priors = PlacePriors(tuple(guess.chance_at for guess in self.belief.guesses))
        return success(repr(self.belief))

    def _score(self, agent: Agent) -> Score:
        calibration, chart = read_calibration(self.calibration), self.chart
        places = chart and KnownPlaces(
            chart.findings.places, agent.start, calibration.encoder, whole=False
        )
        sights = Sights(self.objects, self.streets, self.ruled_out, places, chart)
        legs = legs_to([each.phrase for each in self.landmarks], legs_of(self.plan, is_road))
        trust = self.street_options.trust if self.street_options else Trust()
        return Score(calibration, sights, legs, trust)


class CheckCrops(Leaf):
    """Asks the embedder whether the likeliest objects look like their phrases, colour included."""

    class Args(LeafArgs):
        most: PositiveInt = Field(4, description="The most crops to check at a time.")
        min_chance: float = Field(
            0.008, ge=0, le=1, description="Objects less likely to be meant are not checked."
        )
        min_likeness: float = Field(
            0.015, ge=0, le=1, description="Nor are those whose boxes fit their phrase less well."
        )

    belief = Reads(Belief)
    objects = Updates(ObjectMap)

    def step(self, agent: Agent) -> Outcome:
        chances: dict[Track, float] = {}
        for guess in self.belief.guesses:
            chances |= {it: max(it.chance, chances.get(it, 0)) for it in guess.clues}
            chances |= {it.track: max(it.chance, chances.get(it.track, 0)) for it in guess.suspects}
        worth = [it for it in chances if it.crop and chances[it] >= self.args.min_chance]
        worth = [it for it in worth if it.chance >= self.args.min_likeness]
        checked = sorted(worth, key=lambda track: -chances[track])[: self.args.most]
        judge_crops(checked, agent.models.embedder)
        verdicts = ", ".join(f"{track.phrase} {track.chance:.0%}" for track in checked)
        return success(verdicts or "nothing new to check")


class IsSure(Condition):
    """Succeeds when one object is likely enough to be the next landmark, or the last if reached."""

    class Args(LeafArgs):
        min_chance: float = Field(0.5, gt=0, le=1, description="How likely.")

    belief = Reads(Belief)
    progress = Reads(int)

    def step(self, agent: Agent) -> Outcome:
        guesses = self.belief.guesses[: self.progress + 1]
        chance = guesses[-1].best_chance if guesses else 0.0
        return (success if chance >= self.args.min_chance else failure)(f"{chance:.0%} sure")


class RuleOut(Leaf):
    """Gives up on the object likeliest to be the next landmark, or the last if that was reached.

    The landmark is then to be found again, and `LocateLandmarks` puts the next best first.
    """

    belief = Reads(Belief)
    progress = Updates(int)
    ruled_out = Updates(tuple[Track, ...], default=())

    def step(self, agent: Agent) -> Outcome:
        guesses = self.belief.guesses[: self.progress + 1]
        if not guesses or not guesses[-1].suspects:
            return failure("no object is believed in")
        suspect = guesses[-1].suspects[0]
        self.ruled_out = (*self.ruled_out, suspect.track)
        self.progress = len(guesses) - 1
        return success(repr(suspect))
