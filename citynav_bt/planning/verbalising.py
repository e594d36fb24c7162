"""Puts scenes and other values into words, for prompts."""

import math
from collections.abc import Collection, Sequence

from citynav_bt.belief.guesses import Belief, Suspect
from citynav_bt.geometry import Pose, Position, ground_distance, wrap_angle
from citynav_bt.instruction.plan import Step
from citynav_bt.instruction.wording import describe
from citynav_bt.perception import Scene, Sighting
from citynav_bt.planning.landmark import Landmark
from citynav_bt.planning.oroi import Oroi, best_of_each
from citynav_bt.planning.places import Place

_SIDES = (
    "ahead",
    "ahead and right",
    "to the right",
    "behind and right",
    "behind",
    "behind and left",
    "to the left",
    "ahead and left",
)


def side_of(bearing: float) -> str:
    return _SIDES[round(wrap_angle(bearing) / (math.pi / 4)) % len(_SIDES)]


def views_in_words(scene: Scene, most: int) -> str:
    """Return a line for each view, with its surest objects and where they are."""
    lines = []
    for index, view in enumerate(scene.views):
        seen = best_of_each([each for each in scene.sightings if each.view == index])
        names = ", ".join(
            f"{each.phrase} ({_place_in_words(each.position, scene.pose)})" for each in seen[:most]
        )
        lines.append(
            f"{side_of(view.camera.yaw - scene.pose.yaw).capitalize()}: {names or 'nothing'}."
        )
    return "\n".join(lines)


def sightings_in_words(sightings: Sequence[Sighting], pose: Pose) -> str:
    """Return a sentence for each sighting, with its side and range."""
    return " ".join(
        f"There is a {each.phrase} {side_of(pose.bearing_to(each.position))}, "
        f"{ground_distance(pose.position, each.position):.0f} m away."
        for each in sightings
    )


def places_in_words(places: Sequence[tuple[Pose, str]], pose: Pose) -> str:
    """Return a line for each place visited, from the first, with what was seen there."""
    return "\n".join(
        f"Place {number} ({_place_in_words(place.position, pose)}): {seen}."
        for number, (place, seen) in enumerate(places, start=1)
    )


def map_as_matrix(
    sightings: Sequence[Sighting],
    pose: Pose,
    cell_m: float,
    cells: int,
    first: Collection[str] = (),
) -> str:
    """Return a legend, and a top-down grid with the drone in its middle and ahead at the top.

    Where things share a cell, it shows one of `first`, or else the surest.
    """
    grid: dict[tuple[int, int], str] = {}
    for sighting in sorted(sightings, key=lambda each: (each.phrase in first, each.score)):
        bearing = pose.bearing_to(sighting.position)
        reach = ground_distance(pose.position, sighting.position) / cell_m
        row, column = round(-reach * math.cos(bearing)), round(reach * math.sin(bearing))
        if max(abs(row), abs(column)) <= cells // 2:
            grid[row, column] = sighting.phrase
    numbers = {phrase: str(n) for n, phrase in enumerate(sorted(set(grid.values())), start=1)}
    marks = {cell: numbers[phrase] for cell, phrase in grid.items()}
    marks[0, 0] = "X" + marks.get((0, 0), "")
    span = range(-(cells // 2), cells // 2 + 1)
    rows = [" ".join(marks.get((row, column), "0") for column in span) for row in span]
    legend = ", ".join(["X drone", "0 unknown", *(f"{n} {name}" for name, n in numbers.items())])
    return "\n".join([f"A cell is {cell_m:g} m wide. {legend}", *rows])


def drone_in_words(path: Sequence[Pose]) -> str:
    """Return where the drone is and how it faces, against its start."""
    start, pose = path[0], path[-1]
    heading_deg = round(math.degrees(pose.yaw)) % 360
    words = f"{start.z - pose.z:.0f} m above the start, heading {heading_deg} degrees"
    if ground_distance(pose.position, start.position) >= 1:
        words += f", with the start {_place_in_words(start.position, pose)}"
    return words


def value_in_words(value: object, pose: Pose) -> str:
    """Return any value of the blackboard as a prompt is given it."""
    match value:
        case None | "" | [] | ():
            return "none"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:g}"
        case Landmark():
            return value.phrase
        case Step():
            return describe(value)
        case Place():
            return _place_in_words(value.position, pose)
        case Oroi():
            return f"{value.phrase}, {_place_in_words(value.position, pose)}"
        case Scene():
            return sightings_in_words(best_of_each(value.sightings), pose) or "Nothing is in view."
        case Belief():
            return value_in_words(
                [next(iter(each.suspects), "unseen") for each in value.guesses], pose
            )
        case Suspect(track=track):
            return (
                f"{track.phrase} {_place_in_words(track.position, pose)} ({value.chance:.0%} sure)"
            )
        case list() | tuple():
            return ", ".join(value_in_words(each, pose) for each in value)
    return str(value)


def _place_in_words(place: Position, pose: Pose) -> str:
    return f"{ground_distance(pose.position, place):.0f} m {side_of(pose.bearing_to(place))}"
