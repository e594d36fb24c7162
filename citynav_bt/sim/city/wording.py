"""Puts a route's cues into words, in the manner of AerialVLN's instructions."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from citynav_bt.sim.city.buildings import STOREY_M
from citynav_bt.sim.city.patterns import HELD_OUT, OPENERS, SLIPS, SYNONYMS, USUAL

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
BLOCK_COUNTS = ("one block", "two blocks", "three blocks")
SLIP_CHANCE = 0.12


@dataclass(frozen=True)
class Cue:
    """One thing that an instruction says. Its topic is a key of the sentence patterns."""

    topic: str
    landmark: str = ""
    side: str = ""
    junctions: int = 1  # reached in a straight run
    degrees: int = 0
    height_m: float = 0


def narrate(cues: Sequence[Cue], rng: Random, *, held_out: bool) -> str:
    """Return an instruction, in the usual patterns or in those held out of training."""
    patterns = HELD_OUT if held_out else USUAL
    text = ""
    clauses = 0  # in the sentence so far
    for cue in cues:
        clause = _fill(rng.choice(patterns[cue.topic]), cue, rng)
        if not text:
            text, clauses = clause, 1
        elif clauses >= 3 or rng.random() < 0.3 * clauses:
            text, clauses = f"{text}. {rng.choice(OPENERS)}{clause}", 1
        else:
            links = (", ", " then ") if " and " in clause else (" and ", " and ", ", ", " then ")
            text, clauses = f"{text}{rng.choice(links)}{clause}", clauses + 1
    for right, wrong in SLIPS.items():
        if rng.random() < SLIP_CHANCE:
            text = text.replace(right, wrong, 1)
    return f"{text}."


def _fill(pattern: str, cue: Cue, rng: Random) -> str:
    floor = max(1, min(int(cue.height_m / STOREY_M), len(ORDINALS)))
    return pattern.format(
        landmark=cue.landmark,
        side=cue.side,
        degrees=cue.degrees,
        nth=ORDINALS[cue.junctions - 1],
        blocks=BLOCK_COUNTS[cue.junctions - 1],
        metres=5 * round(cue.height_m / 5),
        floor=ORDINALS[floor - 1],
        **{slot: rng.choice(words) for slot, words in SYNONYMS.items()},
    )
