"""The leaf that reads the instruction."""

from typing import Annotated

from pydantic import Field

from citynav_bt.leaves.agent import Agent
from citynav_bt.leaves.leaf import Leaf, LeafArgs, Outcome, Writes, failure, prompt_with, success
from citynav_bt.planning.landmark import Landmarks
from citynav_bt.planning.landmarks import extract_landmarks, locate_landmarks, without_waysides


class ExtractLandmarks(Leaf):
    """Lists the instruction's landmarks in flying order, and fails when it has none."""

    class Args(LeafArgs):
        prompt: Annotated[str, prompt_with("instruction")] = Field(
            "landmarks@1", description="The prompt that asks for the landmarks."
        )
        given: bool = Field(
            False, description="Take the episode file's ready landmarks, and ask no model."
        )
        waysides: bool = Field(
            False,
            description="Whether to keep junctions, and rivers, parks and the like that the "
            "route only follows or crosses.",
        )

    landmarks = Writes(Landmarks)
    progress = Writes(int)

    def step(self, agent: Agent) -> Outcome:
        if self.args.given:
            landmarks = locate_landmarks(agent.given_landmarks or (), agent.instruction)
            why_none = "the episode file gives no landmarks for this episode"
        elif agent.instruction.strip():
            landmarks = extract_landmarks(
                agent.instruction, agent.models.language, self.args.prompt
            )
            why_none = "found no landmark in the instruction"
        else:
            landmarks, why_none = (), "the instruction is empty"
        if not landmarks:
            agent.count("no_landmarks")
            return failure(why_none)
        if not self.args.waysides:
            landmarks = without_waysides(landmarks, agent.instruction)
        self.landmarks = landmarks
        self.progress = 0
        return success(" > ".join(landmark.phrase for landmark in landmarks))
