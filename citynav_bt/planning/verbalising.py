"""Puts a scene into words, for agents that leave each move to a language model."""

import math
from collections.abc import Sequence

from citynav_bt.geometry import Pose, ground_distance, wrap_angle
from citynav_bt.perception import Scene, Sighting
from citynav_bt.planning.oroi import best_of_each

_SIDES = ("ahead", "to the right", "behind", "to the left")


def side_of(bearing: float) -> str:
    return _SIDES[round(wrap_angle(bearing) / (math.pi / 2)) % len(_SIDES)]


def views_in_words(scene: Scene, most: int) -> str:
    """Return a line for each view, with the names of its surest objects."""
    lines = []
    for index, view in enumerate(scene.views):
        seen = best_of_each([each for each in scene.sightings if each.view == index])
        names = ", ".join(each.phrase for each in seen[:most]) or "nothing"
        lines.append(f"{side_of(view.camera.yaw - scene.pose.yaw).capitalize()}: {names}.")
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
        f"Place {number} ({ground_distance(pose.position, place.position):.0f} m "
        f"{side_of(pose.bearing_to(place.position))}): {seen}."
        for number, (place, seen) in enumerate(places, start=1)
    )


def map_as_matrix(sightings: Sequence[Sighting], pose: Pose, cell_m: float, cells: int) -> str:
    """Return a legend, and a top-down grid with the drone in its middle and ahead at the top."""
    grid: dict[tuple[int, int], str] = {}
    for sighting in sorted(sightings, key=lambda each: each.score):
        bearing = pose.bearing_to(sighting.position)
        reach = ground_distance(pose.position, sighting.position) / cell_m
        row, column = round(-reach * math.cos(bearing)), round(reach * math.sin(bearing))
        if 0 < max(abs(row), abs(column)) <= cells // 2:
            grid[row, column] = sighting.phrase
    numbers = {phrase: str(n) for n, phrase in enumerate(sorted(set(grid.values())), start=1)}
    marks = {cell: numbers[phrase] for cell, phrase in grid.items()} | {(0, 0): "X"}
    span = range(-(cells // 2), cells // 2 + 1)
    rows = [" ".join(marks.get((row, column), "0") for column in span) for row in span]
    legend = ", ".join(["X drone", "0 unknown", *(f"{n} {name}" for name, n in numbers.items())])
    return "\n".join([legend, *rows])
