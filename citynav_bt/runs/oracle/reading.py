"""The oracle as `reader`: an episode's true plan, whatever the prompt."""

from citynav_bt.benchmark import Episode
from citynav_bt.errors import InputError
from citynav_bt.instruction.landmarks import landmark_phrases
from citynav_bt.instruction.plan import Plan
from citynav_bt.instruction.reading import LandmarkList
from citynav_bt.models.roles import Question, Reply
from citynav_bt.runs.tasks import checked_plan

READINGS = (Plan, LandmarkList)


def true_plan(episode: Episode) -> Plan:
    if episode.true_plan_json is None:
        raise InputError(
            f"Episode '{episode.episode_id:.100}' has no true_plan for the oracle. Those of "
            "city@2 have: citynav city episodes --world city@2. Or give a profile with "
            "'extends: oracle' and 'reader: {backend: trained}'."
        )
    return checked_plan(episode, "true_plan", episode.true_plan_json)


def true_reading(question: Question[Reply], episode: Episode) -> Reply:
    plan = true_plan(episode)
    answer = plan.to_dict() if question.reply is Plan else {"landmarks": landmark_phrases(plan)}
    return question.reply.model_validate(answer)
