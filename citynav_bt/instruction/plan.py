"""What an instruction asks for, step by step. It is also the reply schema of the `plan` prompts."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, field_validator, model_validator

from citynav_bt.instruction.sources import Sources

JUNCTION = "junction"
START = "start"
SLIGHT_DEG = 45.0
MOST_STEPS = 200
MOST_THINGS = 50
FARTHEST_M = 100_000
HIGHEST_M = 10_000

Side = Literal["left", "right", "north", "east", "south", "west"]
Relation = Literal[
    "before",
    "beyond",
    "front",
    "behind",
    "beside",
    "over",
    "on",
    "under",
    "between",
    "opposite",
    "around",
    "left_of",
    "right_of",
]
Pick = Literal[
    "tallest", "lowest", "largest", "smallest", "nearest", "farthest", "leftmost", "rightmost"
]
Words = Annotated[str, Field(min_length=1, max_length=500)]


class _Part(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        """A field that is null says nothing, as one that is left out does."""
        if not isinstance(data, dict):
            return data
        return {field: value for field, value in data.items() if value is not None}


class Thing(_Part):
    """Something that the instruction mentions."""

    what: Words = Field(description="The instruction's own words for it, with no article.")
    named: bool = Field(default=False, description="Whether those words are a proper name.")
    side: Side | None = Field(
        default=None, description="The drone's side that it is on, or its own side by the compass."
    )
    crossed: bool = Field(default=False, description="It is wide, and the way goes across it.")


class Place(Thing):
    """Where a step ends: at a thing, at a `junction`, or back at the `start`."""

    count: int | None = Field(default=None, ge=1, le=99, description="Which of its kind, from 1.")
    pick: Pick | None = Field(default=None, description="Which of several like things.")
    relation: Relation | None = Field(default=None, description="Where to be, if not simply at it.")
    offset_m: float | None = Field(
        default=None, ge=0, le=FARTHEST_M, description="How far from it."
    )
    offset_paces: float | None = Field(
        default=None, ge=0, le=1000, description="The same, in steps."
    )
    signal: bool = Field(default=False, description="Only junctions with traffic lights count.")
    tee: bool = Field(default=False, description="It is a T junction.")


Things = Annotated[tuple[Thing, ...], Field(max_length=MOST_THINGS)]


class Step(_Part):
    """One thing to do. Every field but `do` may be left out."""

    do: Literal["climb", "turn", "go", "land"]

    by_m: float | None = Field(
        default=None,
        ge=-HIGHEST_M,
        le=HIGHEST_M,
        description="climb: the change of height; down is < 0.",
    )
    to_m: float | None = Field(
        default=None, ge=0, le=HIGHEST_M, description="climb: the height to reach."
    )
    by_floors: float | None = Field(
        default=None, ge=-500, le=500, description="climb: as by_m, in floors."
    )
    to_floor: float | None = Field(
        default=None, ge=0, le=500, description="climb: the floor to reach."
    )
    level: Words | None = Field(
        default=None, description="climb: the thing whose top gives the height."
    )
    down: bool = Field(default=False, description="climb: downward, where no amount says so.")

    degrees: float | None = Field(
        default=None, ge=-720, le=720, description="turn: right is positive."
    )
    heading_deg: float | None = Field(
        default=None, ge=-360, le=360, description="turn: by the compass."
    )
    toward: Words | None = Field(
        default=None, description="turn: a thing to face, and not to fly to."
    )

    along: Words | None = Field(
        default=None, description="go: the road, river or the like to follow."
    )
    to_end: bool = Field(default=False, description="go: until that ends.")
    distance_m: float | None = Field(default=None, ge=0, le=FARTHEST_M, description="go: how far.")
    blocks: float | None = Field(default=None, ge=0, le=1000, description="go: 0.5 is mid-block.")
    paces: float | None = Field(default=None, ge=0, le=1000, description="go: how many steps.")
    passing: Things = Field(default=(), description="go: what is only passed, in order.")
    avoiding: Things = Field(default=(), description="go: what to keep clear of.")
    to: Place | None = Field(default=None, description="go: where the step ends.")
    near: Things = Field(default=(), description="go: what describes or confirms that place.")
    too_far: Things = Field(default=(), description="go: what is met only after overshooting.")


class Plan(_Part):
    """An instruction's steps, in flying order."""

    steps: tuple[Step, ...] = Field(max_length=MOST_STEPS)
    not_understood: tuple[str, ...] = Field(
        default=(),
        description="Words of the instruction that ask for something which no step holds.",
    )

    _sources: Sources = PrivateAttr(default=Sources())

    @property
    def sources(self) -> Sources:
        """Where the sentence says each step, which only the trained reader tells."""
        return self._sources

    def read_from(self, sources: Sources) -> "Plan":
        plan = self.model_copy()
        plan._sources = sources
        return plan

    @field_validator("steps")
    @classmethod
    def _turn_before_going(cls, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        """A `go` that gives a direction is a turn, and then a `go`."""
        apart: list[Step] = []
        for step in steps:
            if step.do == "go" and (step.degrees or step.heading_deg is not None):
                apart.append(Step(do="turn", degrees=step.degrees, heading_deg=step.heading_deg))
                step = step.model_copy(update={"degrees": None, "heading_deg": None})
            apart.append(step)
        return tuple(apart)

    @property
    def lands(self) -> bool:
        """Whether the flight ends on the ground or on a roof."""
        moves = [step.do for step in self.steps if step.do != "turn"]
        return moves[-1:] == ["land"]

    def to_dict(self) -> dict[str, Any]:
        """Return the plan as JSON data, without the fields that say nothing."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def __repr__(self) -> str:
        from citynav_bt.instruction.wording import describe

        return "; ".join(map(describe, self.steps)) or "no steps"


NO_PLAN = Plan(steps=())
