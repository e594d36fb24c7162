"""The leaves that read the instruction."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from citynav_bt.belief.legs import legs_of
from citynav_bt.belief.roads import is_road
from citynav_bt.instruction.landmarks import landmark_phrases, plan_of_places
from citynav_bt.instruction.plan import Plan
from citynav_bt.instruction.reading import read_landmarks, read_plan
from citynav_bt.leaves.agent import Agent
from citynav_bt.leaves.leaf import (
    AskingArgs,
    Leaf,
    Outcome,
    Reads,
    Updates,
    Writes,
    failure,
    prompt_with,
    success,
)
from citynav_bt.models.roles import reader_of
from citynav_bt.planning.landmark import Landmarks, locate_landmarks


class ExtractLandmarks(Leaf):
    """Lists the instruction's landmarks in flying order, and fails when it has none.

    Its plan goes to each of them, and says nothing of the way.
    """

    class Args(AskingArgs):
        prompt: Annotated[str, prompt_with("instruction")] = Field(
            "landmarks@1", description="The prompt that asks a chat model for the landmarks."
        )
        given: bool = Field(
            False, description="Take the episode file's ready landmarks, and ask no model."
        )
        waysides: bool = Field(
            False,
            description="Whether to keep junctions, and rivers, parks and the like that the "
            "route only follows, crosses or keeps to one side. A chat model's list is kept whole.",
        )
        required: bool = Field(True, description="False succeeds with no landmark too.")

    landmarks = Writes(Landmarks)
    plan = Writes(Plan)
    progress = Writes(int)

    def step(self, agent: Agent) -> Outcome:
        args, why_none = self.args, "found no landmark in the instruction"
        if args.given:
            phrases = [phrase for phrase in agent.given_landmarks or () if phrase.strip()]
            why_none = "the episode file gives no landmarks for this episode"
        elif agent.given_plan is not None:
            agent.events["given_plans"] = 1
            phrases = landmark_phrases(agent.given_plan, waysides=args.waysides)
        else:
            reader = reader_of(agent.models, args.model)
            phrases = read_landmarks(agent.instruction, reader, args.prompt, waysides=args.waysides)
        if not phrases and args.required:
            agent.count("no_landmarks")
            return failure(why_none)
        located = locate_landmarks(phrases, agent.instruction)
        self.landmarks = tuple(replace(each, given=args.given) for each in located)
        self.plan = plan_of_places(phrases)
        self.progress = 0
        return success(" > ".join(phrases) or why_none)


class ReadDirections(Leaf):
    """Reads the whole plan: its turns, distances, heights and landing, and its places.

    An episode that carries a `plan` is flown by that.
    """

    class Args(AskingArgs):
        prompt: Annotated[str, prompt_with("instruction", "landmarks")] = Field(
            "plan@1", description="The prompt that asks a chat model for the plan."
        )

    landmarks = Reads(Landmarks, default=())
    plan = Writes(Plan)

    def step(self, agent: Agent) -> Outcome:
        phrases = [landmark.phrase for landmark in self.landmarks]
        self.plan = plan = agent.given_plan or read_plan(
            agent.instruction, reader_of(agent.models, self.args.model), self.args.prompt, phrases
        )
        if agent.given_plan is not None:
            agent.events["given_plans"] = 1  # once, whichever leaves use it
        if not plan.not_understood:
            return success(repr(plan))
        agent.count("words_not_understood")
        return success(f"{plan!r}. Not understood: {'; '.join(plan.not_understood)}")


class ListPlaces(Leaf):
    """Makes the plan's own places the landmarks, so that the whole plan is flown.

    They are its things, its junctions, and the ends of stretches that something guides. Landmarks
    that the episode file gave are kept, and so are any where no plan could be read.
    """

    plan = Reads(Plan)
    landmarks = Updates(Landmarks)

    def step(self, agent: Agent) -> Outcome:
        if self.plan.steps and not any(landmark.given for landmark in self.landmarks):
            legs = legs_of(self.plan, is_road)
            located = locate_landmarks([leg.place.what for leg in legs], agent.instruction)
            self.landmarks = tuple(
                replace(landmark, sought=leg.is_a_thing, clues=leg.clues)
                for landmark, leg in zip(located, legs, strict=True)
            )
        return success(" > ".join(each.phrase for each in self.landmarks) or "none")
