"""Names one thing where a step picks or counts among several, or a detector would box them all."""

from citynav_bt.instruction.plan import Plan, Step
from citynav_bt.models.phrases import USUAL_ENCODER, phrase_encoder

_SAME_SENSE = 0.78  # a cosine, which "silos" and "silo" pass, and "cactus" and "cact" do not
_MOST_WORDS = 3  # a longer phrase seldom ends with its own noun


def in_the_singular(plan: Plan) -> Plan:
    """Make a "silo" of the "silos" that a step picks from, there and in any return to it."""
    places = [step.to for step in plan.steps if step.to and not step.to.named]
    singulars = {it.what: _singular(it.what) for it in places if it.pick or it.count}

    def reworded(step: Step) -> Step:
        if step.to is None or step.to.what not in singulars:
            return step
        place = step.to.model_copy(update={"what": singulars[step.to.what]})
        return step.model_copy(update={"to": place})

    return plan.model_copy(update={"steps": tuple(map(reworded, plan.steps))})


def _singular(phrase: str) -> str:
    *before, noun = phrase.split()
    if len(before) >= _MOST_WORDS or "of" in before or len(noun) <= 3 or not noun.endswith("s"):
        return phrase
    stems = [noun[:-1].rstrip("'\u2019"), noun[:-2]]
    senses = phrase_encoder(USUAL_ENCODER)([noun, *stems])
    cosines = senses[1:] @ senses[0]
    return " ".join([*before, stems[cosines.argmax()]]) if cosines.max() >= _SAME_SENSE else phrase
