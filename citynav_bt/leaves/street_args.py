"""The arguments of the search along streets, mapped or seen."""

from dataclasses import fields
from typing import TypeVar

from pydantic import Field, PositiveFloat

from citynav_bt.leaves.leaf import LeafArgs

Options = TypeVar("Options")


class StreetSearchArgs(LeafArgs):
    beam: int = Field(40, ge=1, le=1000, description="Along streets: places kept at each step.")
    within_m: PositiveFloat = Field(
        20, description="Along streets: it stops where the goal is likeliest to be this near."
    )
    length_spread: PositiveFloat = Field(
        0.08, description="Along streets: the usual relative error of a length given in metres."
    )


def options_of(args: LeafArgs, kind: type[Options], **others: object) -> Options:
    """Return a dataclass, from each argument that has the name of one of its fields."""
    names = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**args.model_dump(include=names), **others)
