"""The control nodes as a tree file sees them. `behaviours.py` ticks them."""

from typing import ClassVar, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from citynav_bt.tree.leaf import LeafArgs

Slot = Literal["until", "do", "repair"]
SLOTS: tuple[Slot, ...] = ("until", "do", "repair")  # in the order of a node's children


class Control:
    """A node that runs other nodes, which a tree file lists under its slots."""

    Args: ClassVar[type[LeafArgs]] = LeafArgs
    slots: ClassVar[tuple[Slot, ...]] = ("do",)


class Sequence(Control):
    """Runs its children in order until one fails. It resumes at the child that was running."""


class Fallback(Control):
    """Tries its children in order until one succeeds. It resumes at the child that was running."""


class ReactiveSequence(Control):
    """A Sequence that starts over each tick, so that a guard which fails halts what follows it."""


class ReactiveFallback(Control):
    """A Fallback that starts over each tick, so that an earlier child can pre-empt a later one."""


class Loop(Control):
    """Repeats `do` until the condition `until` holds, which it checks before each pass.

    A failed pass counts, and the loop goes on.
    """

    class Args(LeafArgs):
        limit: PositiveInt = Field(description="The most passes to make.")
        on_limit: Literal["fail", "succeed"] = Field(
            "fail", description="What the loop does on reaching its limit."
        )

    slots = ("until", "do")


class Retry(Control):
    """Runs `do` again when it fails."""

    class Args(LeafArgs):
        attempts: PositiveInt = Field(description="The most tries, counting the first.")


class Recovery(Control):
    """Runs `do`. When that fails, runs `repair` and tries again. It fails if the repair does."""

    class Args(LeafArgs):
        attempts: PositiveInt = Field(2, description="The most tries of `do`, counting the first.")

    slots = ("do", "repair")


class Invert(Control):
    """Succeeds when `do` fails, and fails when it succeeds."""


class Budget(Control):
    """Runs `do`, but halts it and fails when it asks for more actions or model calls than allowed.

    The count starts afresh each time that the tree enters the node.
    """

    class Args(LeafArgs):
        actions: PositiveInt | None = Field(None, description="The most simulator actions.")
        model_calls: PositiveInt | None = Field(
            None, description="The most calls to any model, counting those served by the cache."
        )

        @model_validator(mode="after")
        def _limits_something(self) -> Self:
            if self.actions is None and self.model_calls is None:
                raise ValueError("Budget limits nothing. Give it 'actions' or 'model_calls'")
            return self


class Subtree(Control):
    """Runs another tree file as a Sequence. Further arguments set that file's parameters."""

    class Args(LeafArgs):
        tree: str = Field(description="A shipped tree's name, or a path relative to this file.")

    slots = ()


CONTROLS: dict[str, type[Control]] = {
    control.__name__: control
    for control in (
        Sequence,
        Fallback,
        ReactiveSequence,
        ReactiveFallback,
        Loop,
        Retry,
        Recovery,
        Invert,
        Budget,
        Subtree,
    )
}
