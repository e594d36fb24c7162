"""Keeps the word that picks among like things out of their phrase, which a detector is given."""

from citynav_bt.instruction.plan import Plan, Step
from citynav_bt.models.phrases import USUAL_ENCODER, phrase_encoder

_SCALES = (
    ("tallest", "lowest"),
    ("largest", "smallest"),
    ("nearest", "farthest"),
    ("leftmost", "rightmost"),
)
_SAME_SENSE = 0.47  # a cosine, which "shorter" passes for height and "tower" does not


def without_picking_words(plan: Plan) -> Plan:
    """Make the "shorter silo" that is the lowest a "silo"."""
    return plan.model_copy(update={"steps": tuple(map(_plainer, plan.steps))})


def _plainer(step: Step) -> Step:
    place = step.to
    if place is None or place.pick is None or place.named or " " not in place.what:
        return step
    first, rest = place.what.split(maxsplit=1)
    scale = next(each for each in _SCALES if place.pick in each)
    senses = phrase_encoder(USUAL_ENCODER)([first.casefold(), *scale])
    if (senses[1:] @ senses[0]).max() < _SAME_SENSE:
        return step
    return step.model_copy(update={"to": place.model_copy(update={"what": rest})})
