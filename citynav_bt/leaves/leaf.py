"""All that the author of a leaf imports."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import get_args

from pydantic.fields import FieldInfo

from citynav_bt.leaves.agent import Agent
from citynav_bt.leaves.budgeted import budgeted
from citynav_bt.models.roles import UnusableReplyError
from citynav_bt.tree.leaf import (
    RUNNING,
    SUCCESS,
    Admit,
    BaseLeaf,
    LeafArgs,
    Outcome,
    failure,
    success,
)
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

    def _tick(self, agent: Agent, entering: bool, admit: Admit | None) -> Outcome:
        try:
            with budgeted(agent, admit) if admit else nullcontext():
                return super()._tick(agent, entering, admit)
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

    @staticmethod
    def of(argument: FieldInfo) -> "PromptOffer | None":
        """Return the offer that marks an argument, inside or outside its `| None`."""
        nested = [mark for part in get_args(argument.annotation) for mark in get_args(part)]
        offers = [mark for mark in argument.metadata + nested if isinstance(mark, PromptOffer)]
        return offers[0] if offers else None


def prompt_with(*variables: str) -> PromptOffer:
    """Mark an argument as naming a prompt: `Annotated[str, prompt_with("instruction")]`."""
    return PromptOffer(variables)
