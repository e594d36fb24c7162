"""Makes the phrase of a thing that is picked or counted name one such thing, for the detector."""

from citynav_bt.instruction.plan import JUNCTION, Plan, Step
from citynav_bt.models.phrases import USUAL_ENCODER, phrase_encoder

_SCALES = (
    ("tallest", "lowest"),
    ("largest", "smallest"),
    ("nearest", "farthest"),
    ("leftmost", "rightmost"),
)
_SAME_SCALE = 0.47  # a cosine, which "shorter" passes for height and "tower" does not
_SAME_WORD = 0.78  # which "silos" and "silo" pass, and "cactus" and "cact" do not


def with_plain_phrases(plan: Plan) -> Plan:
    """Make a "silo" of the "shorter silo" or the "silos" that a step picks from."""
    return plan.model_copy(update={"steps": tuple(map(_plainer, plan.steps))})


def _plainer(step: Step) -> Step:
    place = step.to
    if place is None or place.named or place.what == JUNCTION or not (place.pick or place.count):
        return step
    words = place.what.split()
    scale = next((each for each in _SCALES if place.pick in each), None)
    if scale and len(words) > 1 and _nearest(words[0], *scale)[1] >= _SAME_SCALE:
        del words[0]
    if len(words[-1]) > 3 and words[-1].endswith("s") and "of" not in words:
        stem, likeness = _nearest(words[-1], words[-1][:-1].rstrip("'\u2019"), words[-1][:-2])
        words[-1] = stem if likeness >= _SAME_WORD else words[-1]
    return step.model_copy(update={"to": place.model_copy(update={"what": " ".join(words)})})


def _nearest(word: str, *others: str) -> tuple[str, float]:
    """Return the one of some words that is most like another in sense, and its cosine."""
    senses = phrase_encoder(USUAL_ENCODER)([word, *others])
    cosines = senses[1:] @ senses[0]
    return others[cosines.argmax()], float(cosines.max())
