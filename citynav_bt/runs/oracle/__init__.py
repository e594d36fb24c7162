"""The `oracle` back end: ground truth in a model's role, to measure what the rest can do."""

from collections.abc import Callable, Sequence
from typing import Any

from citynav_bt.benchmark import Episode
from citynav_bt.errors import InputError
from citynav_bt.geometry import Image, View
from citynav_bt.leaves.agent import Drone
from citynav_bt.models import ModelSet, Profile
from citynav_bt.models.roles import Box, Detection, Embeddings, Mask, Models, Question, Reply
from citynav_bt.runs.options import RunOptions
from citynav_bt.runs.oracle.choice import true_choice
from citynav_bt.runs.oracle.reading import READINGS, true_plan, true_reading
from citynav_bt.runs.oracle.sight import CitySight
from citynav_bt.sim.city import WORLDS
from citynav_bt.sim.uri import scheme_of

SERVED_ORACLE = "models.oracle"  # a further model of this name is said to answer from the truth
_SIGHT = ("captioner", "detector", "segmenter", "embedder")
_OF_STREETS = ("ocr", "streets")


class Truth:
    """One episode's oracle. The agent flies its `drone`, so that it knows each picture."""

    def __init__(self, episode: Episode, drone: Drone) -> None:
        self._episode = episode
        self._sight = CitySight(episode.scene_id, str(episode.world))
        self.drone = _WatchedDrone(drone, self._sight.noted) if episode.world in WORLDS else drone

    def ask(self, question: Question[Reply]) -> Reply:
        if question.reply in READINGS:
            return true_reading(question, self._episode)
        return true_choice(question, self._episode, self.drone.path[-1])

    def caption(self, images: Sequence[Image], prompt: str) -> list[tuple[str, ...]]:
        return [self._sight.names(image) for image in images]

    def detect(self, image: Image, phrases: Sequence[str]) -> list[Detection]:
        return self._sight.detect(image, phrases)

    def segment(self, view: View, boxes: Sequence[Box]) -> list[Mask]:
        return self._sight.segment(view, boxes)

    def embed_images(self, images: Sequence[Image]) -> Embeddings:
        return self._sight.embed_images(images)

    def embed_texts(self, texts: Sequence[str]) -> Embeddings:
        return self._sight.embed_texts(texts)


class _WatchedDrone:
    """The drone itself, with every kind of look passed through a function."""

    def __init__(self, drone: Drone, noted: Callable[[list[View]], list[View]]) -> None:
        vars(self).update(_drone=drone, _noted=noted)

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._drone, name)
        if name.startswith("look"):
            return lambda *arguments: self._noted(member(*arguments))
        return member

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._drone, name, value)


def oracles_of(models: Profile | Models) -> list[str]:
    """Return the roles that ground truth fills."""
    profile = models.profile if isinstance(models, ModelSet) else models
    return profile.oracles if isinstance(profile, Profile) else []


def check_oracles(
    roles: Sequence[str], episodes: Sequence[Episode], sim: str, options: RunOptions
) -> None:
    """Refuse an oracle that would have no truth to give."""
    sight = ", ".join(role for role in roles if role in _SIGHT)
    if sight and any(episode.world not in WORLDS for episode in episodes):
        raise InputError(f"The oracle sees only in the built-in city. Give a model as {sight}.")
    of_streets = " and ".join(role for role in roles if role in _OF_STREETS)
    if of_streets and scheme_of(sim) != "osm":
        raise InputError(f"As {of_streets}, the oracle needs --sim osm:FILE. Leave that role out.")
    if of_streets and options.map is not None:
        raise InputError(
            f"--map already gives what the oracle would as {of_streets}. Give only one."
        )
    if (sight or of_streets) and options.learn:
        raise InputError("--learn would put what the oracle sees in a memory. Leave it out.")
    for episode in episodes if "reader" in roles else ():
        true_plan(episode)
    if set(roles) - {*_SIGHT, *_OF_STREETS, "reader"} and any(
        episode.goal is None for episode in episodes
    ):
        raise InputError(
            "The oracle chooses by the goal, which an episode here lacks. Use a model."
        )
