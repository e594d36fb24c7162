"""The built-in city's episodes, in splits that keep training and evaluation apart."""

from collections.abc import Collection, Sequence
from itertools import product
from typing import TypeVar, get_args

from citynav_bt.benchmark.episode import Difficulty, Episode, TrueLandmark
from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.sim.city.city import build_city
from citynav_bt.sim.city.legs import Route
from citynav_bt.sim.city.lighting import lighting_of
from citynav_bt.sim.city.routes import draw_route, lookalikes
from citynav_bt.sim.city.scenes import TRAINING_SCENES, UNSEEN_SCENES, WORLD, seeded
from citynav_bt.sim.city.wording import narrate

Name = TypeVar("Name", bound=str)

# Whether a split's routes are those kept from training. Unseen cities may have any.
RESERVED = {"train": False, "val_seen": True, "val_unseen": None}
DIFFICULTIES: tuple[Difficulty, ...] = get_args(Difficulty)
MOST_EPISODES = 100_000
NEW_WORDING_SHARE = 1 / 3  # of val_unseen


def generate_episodes(
    split: str,
    count: int,
    difficulties: Sequence[str] = (),
    seed: int = 0,
    scenes: Sequence[str] = (),
) -> list[Episode]:
    """Return episodes that take the difficulties in turn, and then the scenes.

    An episode depends only on what its id holds: split, scene, difficulty, seed and serial number.
    """
    split = known("split", split, RESERVED)
    named = [known("difficulty", name, DIFFICULTIES) for name in difficulties or DIFFICULTIES]
    scenes = scenes or (UNSEEN_SCENES if split == "val_unseen" else TRAINING_SCENES)
    check_request(split, count, scenes, TRAINING_SCENES)
    slots = list(dict.fromkeys(product(scenes, named)))
    episodes = {}
    # A scene at a time, so that each city is built once.
    for first, (scene_id, difficulty) in enumerate(slots):
        for serial, index in enumerate(range(first, count, len(slots))):
            episodes[index] = _episode(split, scene_id, difficulty, seed, serial)
    return [episodes[index] for index in range(count)]


def known(what: str, name: str, names: Collection[Name]) -> Name:
    for known in names:
        if known == name.casefold():
            return known
    raise InputError(f"There is no {what} '{name}'. {did_you_mean(name, names)}")


def check_request(split: str, count: int, scenes: Sequence[str], training: Sequence[str]) -> None:
    if not 1 <= count <= MOST_EPISODES:
        raise InputError(f"Cannot make {count} episodes. Ask for 1 to {MOST_EPISODES:,}.")
    for scene_id in scenes:
        if (scene_id in training) == (split == "val_unseen"):
            raise InputError(
                f"Scene '{scene_id}' is not in {split}. Scenes {', '.join(training)} are "
                f"for train and val_seen; any other, such as {UNSEEN_SCENES[0]}, is for val_unseen."
            )


def _episode(split: str, scene_id: str, difficulty: Difficulty, seed: int, serial: int) -> Episode:
    episode_id = f"{split}-{scene_id}-{difficulty}-{seed}-{serial}"
    rng = seeded(episode_id, "route")
    route = draw_route(build_city(scene_id), difficulty, rng, reserved=RESERVED[split])
    rng = seeded(episode_id, "wording")
    new_wording = split == "val_unseen" and rng.random() < NEW_WORDING_SHARE
    tags = {
        "new_landmarks": any(landmark.kind.held_out for landmark in route.landmarks),
        "new_wording": new_wording,
        "new_lighting": lighting_of(scene_id).held_out,
    }
    return Episode(
        episode_id=episode_id,
        trajectory_id=episode_id,
        scene_id=scene_id,
        instruction=narrate(route.cues, rng, held_out=new_wording),
        start=route.flight.poses[0],
        world=WORLD,
        goal=route.flight.pose.position,
        reference=route.flight.trajectory[:-1],  # a row for each action, as in AerialVLN
        actions=tuple(route.flight.actions),
        true_landmarks=_true_landmarks(route),
        tags=tuple(tag for tag, applies in tags.items() if applies),
    )


def _true_landmarks(route: Route) -> tuple[TrueLandmark, ...]:
    city = route.city
    return tuple(
        TrueLandmark(
            phrase,
            city.middle_of(landmark),
            landmark.radius_m,
            tuple(map(city.middle_of, lookalikes(city, landmark, phrase))),
        )
        for landmark, phrase in zip(route.landmarks, route.phrases, strict=True)
    )
