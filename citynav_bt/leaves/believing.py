"""Leaves that build up, over an episode, a belief about where each landmark is."""

from pydantic import Field, PositiveFloat, PositiveInt

from citynav_bt.leaves.leaf import (
    SUCCESS,
    Agent,
    Leaf,
    LeafArgs,
    Outcome,
    Reads,
    Updates,
    Writes,
    success,
)
from citynav_bt.perception import ObjectMap, Scene
from citynav_bt.perception.appearance import log_odds_of
from citynav_bt.perception.evidence import Verdict
from citynav_bt.planning.belief import Belief, weigh_evidence
from citynav_bt.planning.directions import Directions, read_directions
from citynav_bt.planning.landmark import Landmarks
from citynav_bt.planning.whereabouts import Scale


class ReadDirections(Leaf):
    """Reads the turns, distances and landing that the instruction gives between landmarks."""

    landmarks = Reads(Landmarks)
    directions = Writes(Directions)

    def step(self, agent: Agent) -> Outcome:
        self.directions = read_directions(agent.instruction, self.landmarks)
        return success(str(self.directions))


class StartMap(Leaf):
    """Starts the episode's map of objects, with nothing on it."""

    objects = Writes(ObjectMap)

    def step(self, agent: Agent) -> Outcome:
        self.objects = ObjectMap(agent.start.position)
        return SUCCESS


class TrackObjects(Leaf):
    """Fuses a scene's sightings of the landmarks into the map, and notes where it looked."""

    class Args(LeafArgs):
        persist: bool = Field(True, description="False forgets the objects of earlier scenes.")

    scene = Reads(Scene)
    landmarks = Reads(Landmarks)
    objects = Updates(ObjectMap)

    def step(self, agent: Agent) -> Outcome:
        if not self.args.persist:
            self.objects.forget()
        self.objects.add(self.scene, [landmark.phrase for landmark in self.landmarks])
        return success(repr(self.objects))


class LocateLandmarks(Leaf):
    """Weighs the map's objects against the directions, for every landmark at once."""

    class Args(LeafArgs):
        stretch_m: PositiveFloat = Field(
            75, description="The usual length of a straight stretch, where none is stated."
        )
        block_m: PositiveFloat = Field(90, description="The usual length of a city block.")

    landmarks = Reads(Landmarks)
    directions = Reads(Directions, default=Directions())
    objects = Reads(ObjectMap)
    belief = Writes(Belief)

    _seed: int | None = None  # one for the episode, so that only new evidence moves the belief

    def step(self, agent: Agent) -> Outcome:
        if self._seed is None:
            self._seed = int(agent.rng.integers(2**32))
        phrases = [landmark.phrase for landmark in self.landmarks]
        scale = Scale(self.args.stretch_m, self.args.block_m)
        self.belief = weigh_evidence(
            agent.start, phrases, self.directions, self.objects, scale, self._seed
        )
        return success(repr(self.belief))


class CheckCrops(Leaf):
    """Asks the embedder whether the likeliest objects look like their phrases, colour included."""

    class Args(LeafArgs):
        most: PositiveInt = Field(3, description="The most crops to check at a time.")
        min_chance: float = Field(
            0.05, ge=0, le=1, description="Objects less likely to be meant are not checked."
        )

    belief = Reads(Belief)
    objects = Updates(ObjectMap)

    def step(self, agent: Agent) -> Outcome:
        suspects = [each for guess in self.belief.guesses for each in guess.suspects]
        checked = []
        for suspect in sorted(suspects, key=lambda each: -each.chance):
            track, crop = suspect.track, suspect.track.unjudged_crop
            if len(checked) == self.args.most or suspect.chance < self.args.min_chance:
                break
            if crop is not None:
                embedder = agent.models.embedder
                (log_odds,) = log_odds_of(
                    track.phrase, embedder.embed_images([crop.image]), embedder
                )
                track.verdict = Verdict(float(log_odds), crop.side_px)
                checked.append(f"{track.phrase} {self.objects.chance(track):.0%}")
        return success(", ".join(checked) or "nothing new to check")
