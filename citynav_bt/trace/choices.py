"""The object that each decision chose, whichever leaves chose it, and the picture that shows it."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from citynav_bt.geometry import Position, ground_distance
from citynav_bt.trace.format import Decision, Trace, TracedHypothesis, TracedLandmark, TracedVisit

SAME_WITHIN_M = 15.0  # two places this near are taken for one object
_UNLISTED = TracedLandmark("landmark")


class Choice(Struct, frozen=True):
    """A struct, as a long run's report makes hundreds of thousands."""

    phrase: str
    position: Position
    landmark: int | None = None  # its index, where the agent took the object for that landmark
    seen: tuple[int, int] | None = None  # the latest decision with a box on it, and that sighting
    spot: Position | None = None  # where the drone was to be, if not at the object itself
    kind: Literal["object", "place", "last resort"] = "object"  # a junction is a place


def choices_of(trace: Trace) -> list[Choice | None]:
    """Return each decision's choice."""
    choices = [next(_chosen(decision, trace), None) for decision in trace.decisions]
    return [
        choice and replace(choice, seen=_last_seen(choice, trace.decisions[: number + 1]))
        for number, choice in enumerate(choices)
    ]


def places_taken_for(trace: Trace) -> dict[int, tuple[int, Choice]]:
    """Return what each landmark was last taken to be, with the decision that first said so."""
    places: dict[int, tuple[int, Choice]] = {}
    for number, decision in enumerate(trace.decisions):
        for choice in _chosen(decision, trace):
            if choice.landmark is None:
                continue
            since, earlier = places.get(choice.landmark, (number, choice))
            moved = ground_distance(earlier.position, choice.position) > SAME_WITHIN_M
            places[choice.landmark] = (number if moved else since, choice)
    return places


def last_laid(trace: Trace) -> int | None:
    """Return the last decision that laid the plan along streets, unless it then left them."""
    for number, decision in reversed(list(enumerate(trace.decisions))):
        if decision.hypotheses or decision.likeliest:
            return number if decision.hypotheses else None
    return None


def left_streets(trace: Trace) -> int | None:
    """Return the last decision that made for where the plan leaves the streets."""
    leaving = (n for n, decision in enumerate(trace.decisions) if _leaves_streets(decision, trace))
    return max(leaving, default=None)


def last_streets(trace: Trace) -> list[tuple[tuple[int, int], ...]]:
    """Return the centre lines that were known when the flight ended."""
    return [it.spots for it in trace.findings if it.kind == "street" and it.until is None]


def is_last_resort(decision: Decision) -> bool:
    """Tell whether a decision gave up the search, and made for the likeliest goal."""
    return any(leaf.type == "PlanBestGuess" and leaf.writes for leaf in decision.leaves)


def _leaves_streets(decision: Decision, trace: Trace) -> bool:
    visits = decision.route.visits if decision.route and decision.by_camera else ()
    return any(visit.landmark + 1 < len(trace.landmarks) for visit in visits)


def _chosen(decision: Decision, trace: Trace) -> Iterator[Choice]:
    """Yield the object that a decision made for, then the landmarks on the way there."""
    if decision.hypotheses and not _leaves_streets(decision, trace):  # it chose a whole route
        return
    if target := decision.oroi or decision.inspected:
        yield Choice(target.phrase, target.position, target.landmark)
    if decision.route is None:
        return
    if decision.likeliest and is_last_resort(decision):
        yield from _last_resort(decision.route.visits, decision.likeliest, trace)
        return
    for visit in reversed(decision.route.visits):
        is_listed = 0 <= visit.landmark < len(trace.landmarks)
        landmark = trace.landmarks[visit.landmark] if is_listed else _UNLISTED
        choice = Choice(landmark.phrase, visit.position, visit.landmark, spot=visit.spot)
        is_an_object = landmark.sought and not decision.hypotheses
        yield choice if is_an_object else replace(choice, kind="place")


def _last_resort(
    visits: Sequence[TracedVisit], likeliest: TracedHypothesis, trace: Trace
) -> Iterator[Choice]:
    """It takes an object for the goal only if the likeliest hypothesis ends by one."""
    beliefs = (each.suspects for each in reversed(trace.decisions) if each.suspects)
    suspects = () if likeliest.unseen_goal else next(beliefs, ())
    for visit, landmark in zip(visits[-1:], trace.landmarks[-1:], strict=False):
        choice = Choice(landmark.phrase, visit.position, spot=visit.position, kind="last resort")
        own = [each.position for each in suspects if each.landmark == visit.landmark]
        if not landmark.sought:
            yield replace(choice, landmark=visit.landmark)
        elif own:
            nearest = min(own, key=lambda position: ground_distance(position, visit.position))
            yield replace(choice, landmark=visit.landmark, position=nearest)
        else:
            yield choice


def _last_seen(choice: Choice, decisions: Sequence[Decision]) -> tuple[int, int] | None:
    phrase = choice.phrase.casefold()
    for number in reversed(range(len(decisions))):
        gaps_m = {
            index: ground_distance(sighting.position, choice.position)
            for index, sighting in enumerate(decisions[number].sightings)
            if sighting.phrase.casefold() == phrase
        }
        if gaps_m and min(gaps_m.values()) <= SAME_WITHIN_M:
            return number, min(gaps_m, key=gaps_m.__getitem__)
    return None
