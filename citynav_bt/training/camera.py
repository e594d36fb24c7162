"""Fits the parts of a calibration that weigh what the camera sees, from teacher flights."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from citynav_bt.belief.roads import is_road
from citynav_bt.belief.score import SIGHTS
from citynav_bt.belief.step_words import THROUGH_THE_AIR, fit_words
from citynav_bt.calibration import Calibration
from citynav_bt.errors import InputError
from citynav_bt.perception.evidence import SIGHTING
from citynav_bt.training.flights import Lesson, Stop
from citynav_bt.training.open_air import Stories, fit_habits, fit_weights, stories_at
from citynav_bt.training.sightings import Labeller, fit_sightings

FEWEST_OBJECTS = 10  # that fit their phrase, and as many that do not


def fit_camera(
    kept: Calibration, lessons: Sequence[Lesson], stops: Iterable[Stop], afresh: bool, credit: str
) -> Calibration:
    """Return a calibration with those parts refitted, and a note of what they were fitted on."""
    named, notes = dict(kept.named), dict(kept.notes)
    labeller, plans = Labeller(), {}
    drawn: list[Stories] = []
    for stop in stops:
        labeller.add(stop)
        drawn += filter(None, [stories_at(stop, kept)])
        plans[id(stop.episode)] = (stop.episode, stop.plan)
    examples = labeller.examples()
    right = round(sum(each.share for each in examples if each.fits))
    wrong = round(sum(each.share for each in examples)) - right
    if min(right, wrong) < FEWEST_OBJECTS:
        raise InputError(
            f"{', '.join(each.name for each in lessons)}: the flights saw {right} objects that fit "
            f"their phrase and {wrong} that do not, and fitting needs {FEWEST_OBJECTS} of each. "
            "Give more episodes. The call cache keeps what was seen so far."
        )
    fitted = fit_sightings(examples, {} if afresh else named[SIGHTING])
    named[SIGHTING] = {**named[SIGHTING], **fitted}
    sources = "; ".join(
        f"{len(each.episodes):,} episodes of {each.name} in {each.sim_options.world}"
        for each in lessons
    )
    note = (
        f"Fitted on {right:,} right and {wrong:,} wrong objects, from {sources}. {credit}".strip()
    )
    notes[SIGHTING] = note if afresh else f"{note} Before that: {notes[SIGHTING]}"

    named[SIGHTS] = fit_weights(drawn, named[SIGHTS])
    named["habits"] = fit_habits(plans.values(), named["habits"])
    named[THROUGH_THE_AIR] = fit_words((plan for _, plan in plans.values()), is_road)
    earlier = notes[SIGHTS]
    notes[SIGHTS] = f"Fitted on {sources}. {credit}".strip() + f" Before that: {earlier}"
    return replace(kept, named=named, notes=notes)
