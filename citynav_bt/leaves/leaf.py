"""All that the author of a leaf imports."""

from dataclasses import dataclass

from citynav_bt.leaves.agent import Agent
from citynav_bt.models.roles import UnusableReplyError
from citynav_bt.tree.leaf import RUNNING, SUCCESS, BaseLeaf, LeafArgs, Outcome, failure, success
from citynav_bt.tree.ports import Reads, Updates, Writes

__all__ = [
    "RUNNING",
    "SUCCESS",
    "Agent",
    "Condition",
    "Leaf",
    "LeafArgs",
    "Outcome",
    "Reads",
    "Updates",
    "Writes",
    "failure",
    "prompt_with",
    "success",
]


class Leaf(BaseLeaf[Agent]):
    """A step of a strategy. Subclass it, declare `Args` and ports, and write `step`."""

    def _tick(self, agent: Agent, entering: bool) -> Outcome:
        try:
            return super()._tick(agent, entering)
        except UnusableReplyError as error:
            agent.count("unusable_replies")
            return failure(f"unusable reply: {error}")


class Condition(Leaf):
    """A leaf that only asks: it succeeds or fails at once, and makes no action."""

    is_condition = True


@dataclass(frozen=True)
class PromptOffer:
    """The variables that a leaf can fill in its prompt."""

    variables: tuple[str, ...]


def prompt_with(*variables: str) -> PromptOffer:
    """Mark an argument as naming a prompt: `Annotated[str, prompt_with("instruction")]`."""
    return PromptOffer(variables)
