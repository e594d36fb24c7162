"""Draws the training episodes of city@2, and gives its held-out ones."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from citynav_bt.benchmark.episode import Episode
from citynav_bt.benchmark.episode_file import load_episodes
from citynav_bt.errors import CityNavError, InputError
from citynav_bt.sim.city.city import build_city
from citynav_bt.sim.city.episodes import RESERVED, check_request, known
from citynav_bt.sim.city.errands.chains import CHAINS, RETURNS
from citynav_bt.sim.city.errands.choices import CHOICES
from citynav_bt.sim.city.errands.errand import UnfitError
from citynav_bt.sim.city.errands.following import JUNCTIONS
from citynav_bt.sim.city.errands.heights import HEIGHTS
from citynav_bt.sim.city.errands.motion import MOTIONS
from citynav_bt.sim.city.errands.relations import RELATIONS
from citynav_bt.sim.city.scenes import VARIED_TRAINING_SCENES, VARIED_WORLD, seeded

VARIANTS = {  # by the kind of instruction, which is an episode's first tag
    "chain": CHAINS,
    "motion": MOTIONS,
    "relative": RELATIONS,
    "return": RETURNS,
    "junctions": JUNCTIONS,
    "choice": CHOICES,
    "height": HEIGHTS,
}
HELD_OUT = Path(__file__).with_name("held-out.json.gz")
USUAL_COUNT = 84  # twelve of each kind
TRIES = 600  # of one variant, before the next takes its turn


def varied_episodes(
    split: str,
    count: int | None = None,
    kinds: Sequence[str] = (),
    seed: int = 0,
    scenes: Sequence[str] = (),
) -> list[Episode]:
    """Return episodes that take the kinds in turn, and then the scenes."""
    split = known("split", split, RESERVED)
    kinds = [known("kind of instruction", name, VARIANTS) for name in kinds or VARIANTS]
    check_request(split, USUAL_COUNT if count is None else count, scenes, VARIED_TRAINING_SCENES)
    if split == "val_unseen":
        return _held_out(count, kinds, seed, scenes)
    count = count or USUAL_COUNT
    slots = list(dict.fromkeys(product(scenes or VARIED_TRAINING_SCENES, kinds)))
    episodes = {}
    # A scene at a time, so that each city is built once.
    for first, (scene_id, kind) in enumerate(slots):
        for serial, index in enumerate(range(first, count, len(slots))):
            turn = int(scene_id) - 1 + seed + serial
            episodes[index] = draw_episode(split, scene_id, kind, turn, f"{seed}-{serial}")
    return [episodes[index] for index in range(count)]


def draw_episode(split: str, scene_id: str, kind: str, turn: int, serial: str) -> Episode:
    """Return an episode of the variant whose turn it is, or of the next that the scene allows."""
    city, variants = build_city(scene_id, VARIED_WORLD), list(VARIANTS[kind].items())
    for number in range(turn, turn + len(variants)):
        name, draw = variants[number % len(variants)]
        episode_id = f"{split}-{scene_id}-{kind}-{name}-{serial}"
        rng = seeded(episode_id, world=VARIED_WORLD)
        for _ in range(TRIES):
            with suppress(UnfitError):
                return draw(city, rng).finished(episode_id, kind)
    raise CityNavError(f"Scene {scene_id} has no room for a '{kind}' episode. Use another scene.")


def _held_out(
    count: int | None, kinds: Sequence[str], seed: int, scenes: Sequence[str]
) -> list[Episode]:
    fixed = f"The val_unseen episodes of {VARIED_WORLD} are a fixed set"
    if seed:
        raise InputError(f"{fixed}, so --seed can have no effect. Leave it out, or use train.")
    episodes = [each for each in load_episodes(HELD_OUT) if each.tags[0] in kinds]
    theirs = sorted({each.scene_id for each in episodes})
    for scene_id in scenes:
        if scene_id not in theirs:
            raise InputError(
                f"{fixed}, in scenes {', '.join(theirs)} and not in '{scene_id:.100}'."
            )
    episodes = [each for each in episodes if each.scene_id in (scenes or theirs)]
    if count is not None and count > len(episodes):
        raise InputError(f"{fixed}, which has {len(episodes)} of these. Ask for no more.")
    return episodes[:count]
