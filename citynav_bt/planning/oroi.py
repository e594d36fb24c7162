"""Chooses the object or region of interest (OROI): the thing in view to fly toward."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from citynav_bt.geometry import Image, Pose, Position, ground_distance
from citynav_bt.models.roles import Candidates, LanguageModel, Question, UnusableReplyError
from citynav_bt.perception import Sighting

OROI_VARIABLES = ("instruction", "landmark", "objects", "object_details")


@dataclass(frozen=True)
class Oroi:
    """A thing to fly toward."""

    phrase: str
    position: Position
    landmark: int | None = None  # its index, where the thing is itself a landmark


class Choice(BaseModel):
    """The visible object or region most likely to lead to the landmark."""

    choice: str = Field(description="One of the listed names, exactly as it is written.")


def best_of_each(sightings: Sequence[Sighting]) -> list[Sighting]:
    """Return each phrase's best sighting, best first."""
    best: dict[str, Sighting] = {}
    for sighting in sorted(sightings, key=lambda each: -each.score):
        best.setdefault(sighting.phrase.casefold(), sighting)
    return list(best.values())


def describe(sighting: Sighting, pose: Pose) -> str:
    """Put a sighting's bearing, height and range into words."""
    bearing = round(math.degrees(pose.bearing_to(sighting.position)))
    side = f"{abs(bearing)} degrees {'right' if bearing > 0 else 'left'}" if bearing else "ahead"
    rise_m = round(pose.z - sighting.position[2])
    height = f"{abs(rise_m)} m {'above' if rise_m > 0 else 'below'}" if rise_m else "level"
    range_m = ground_distance(pose.position, sighting.position)
    return f"{sighting.phrase}: {side}, {height}, {range_m:.0f} m away"


def ask_for_lead(
    model: LanguageModel,
    prompt: str,
    instruction: str,
    landmark: str,
    details: Mapping[str, str],
    images: Sequence[Image] = (),
) -> str:
    """Ask which object, of those described by name, leads to a landmark that is out of sight."""
    variables = {
        "instruction": instruction,
        "landmark": landmark,
        "objects": ", ".join(details),
        "object_details": "\n".join(details.values()),
    }
    candidates = Candidates("choice", tuple(details))
    choice = model.ask(Question(prompt, variables, Choice, images, candidates)).choice
    for name in details:
        if name.casefold() == choice.strip().casefold():
            return name
    raise UnusableReplyError(f"{prompt} chose '{choice}', which is not in view")
