"""Puts a step into one short line, for the terminal and the report."""

from collections.abc import Iterator

from citynav_bt.instruction.plan import JUNCTION, Place, Step, Thing

_RELATIONS = {"front": "in front of", "left_of": "left of", "right_of": "right of"}


def describe(step: Step) -> str:
    """Return a line such as `go 80 m, passing school (left), to 30 m before gate`."""
    details = {"climb": _climb, "turn": _turn, "go": _go, "land": _go}[step.do](step)
    descends = step.down or (step.by_m or step.by_floors or 0) < 0
    return f"{'descend' if descends else step.do} {', '.join(details)}".strip()


def _climb(step: Step) -> Iterator[str]:
    if step.by_m is not None:
        yield f"{abs(step.by_m):.0f} m"
    if step.by_floors is not None:
        yield _so_many(abs(step.by_floors), "floor")
    if step.to_m is not None:
        yield f"to {step.to_m:.0f} m"
    if step.to_floor is not None:
        yield f"to floor {step.to_floor:g}"
    if step.level:
        yield f"to the level of {step.level}"


def _turn(step: Step) -> Iterator[str]:
    if step.degrees is not None:
        yield f"{'left' if step.degrees < 0 else 'right'} {abs(step.degrees):.0f}"
    if step.heading_deg is not None:
        yield f"to heading {step.heading_deg:.0f}"
    if step.toward:
        yield f"toward {step.toward}"


def _go(step: Step) -> Iterator[str]:
    if step.distance_m is not None:
        yield f"{step.distance_m:.0f} m"
    if step.blocks is not None:
        yield _so_many(step.blocks, "block")
    if step.paces is not None:
        yield _so_many(step.paces, "pace")
    if step.along:
        yield f"along {step.along}"
    for thing in step.passing:
        yield f"{'crossing' if thing.crossed else 'passing'} {_thing(thing)}"
    for thing in step.avoiding:
        yield f"avoiding {_thing(thing)}"
    if step.to_end:
        yield "to its end"
    if step.to:
        yield f"to {_place(step.to)}"
    for thing in step.near:
        yield f"by {_thing(thing)}"
    for thing in step.too_far:
        yield f"short of {_thing(thing)}"


def _place(place: Place) -> str:
    is_junction = place.what == JUNCTION
    words = [
        f"{place.offset_m:.0f} m" if place.offset_m else "",
        _so_many(place.offset_paces, "pace") if place.offset_paces else "",
        _RELATIONS.get(place.relation or "", place.relation or ""),
        "from" if (place.offset_m or place.offset_paces) and not place.relation else "",
        "T" if place.tee else "",
        "light" if is_junction and place.signal else _thing(place),
        f"no. {place.count}" if place.count else "",
        f"(the {place.pick})" if place.pick else "",
    ]
    return " ".join(filter(None, words))


def _thing(thing: Thing) -> str:
    what = f'"{thing.what}"' if thing.named else thing.what
    return f"{what} ({thing.side})" if thing.side else what


def _so_many(number: float, unit: str) -> str:
    return f"{number:.3g} {unit}{'' if number == 1 else 's'}"
