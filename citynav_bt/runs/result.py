"""What came of one episode: a line of `episodes.jsonl`."""

import json
from itertools import chain

import numpy as np
from pydantic import BaseModel, ConfigDict

from citynav_bt.benchmark import Difficulty, Ending, Metrics, Trajectory
from citynav_bt.models import ModelSet
from citynav_bt.models.roles import Call, Models
from citynav_bt.trace.causes import Cause


class Cost(BaseModel):
    """What the calls to one prompt, or to one vision role, came to."""

    calls: int = 0  # not served by the cache
    cache_hits: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    unusable_replies: int = 0
    ignored_prompt: int = 0  # calls to a back end that takes no notice of the prompt
    dollars: float = 0.0  # by the profile's prices, where it gives any

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(**{name: amount + getattr(other, name) for name, amount in self})


def cost_of(call: Call, models: Models) -> Cost:
    """Return what a call came to, at the prices of its models' profile."""
    return Cost(
        calls=int(not call.cached),
        cache_hits=int(call.cached),
        input_tokens=call.input_tokens,
        output_tokens=call.output_tokens,
        seconds=call.seconds,
        unusable_replies=int(call.fault is not None),
        ignored_prompt=int(call.ignored_prompt),
        dollars=models.profile.dollars_for(call) if isinstance(models, ModelSet) else 0.0,
    )


class EpisodeResult(BaseModel):
    """A finished episode."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    episode_id: str
    trajectory_id: str
    scene_id: str
    difficulty: Difficulty | None
    tags: tuple[str, ...]
    ending: Ending
    error: str | None  # in one line; the trace has the traceback
    limit: str | None = None  # the tree's own limit that ended the flight, if one did
    metrics: Metrics | None  # None without ground truth
    actions: int
    views: int
    contacts: int | None  # None where the simulator cannot tell
    seconds: float
    ticking_seconds: float
    tracing_seconds: float
    events: dict[str, int]
    cost: dict[str, Cost]  # by prompt, or by role for calls with no prompt
    cause: Cause | None = None  # of a failure; version 0.1.0 stored none
    trajectory: list[tuple[float, float, float, float]]

    @classmethod
    def of_line(cls, line: bytes) -> "EpisodeResult":
        try:
            return cls.model_validate_json(line)
        except ValueError:  # a BOM or half of a surrogate pair, or else a fault to be named
            return cls.model_validate(json.loads(line))

    @property
    def flown(self) -> Trajectory:
        """The trajectory as an array."""
        numbers = chain.from_iterable(self.trajectory)  # twice as quick as rows
        return np.fromiter(numbers, np.float64, 4 * len(self.trajectory)).reshape(-1, 4)

    @property
    def succeeded(self) -> bool | None:
        return None if self.metrics is None else bool(self.metrics.sr)

    @property
    def failed(self) -> bool:
        """An error or a collision is a failure even where there is no goal to miss."""
        return self.ending in ("error", "collision") if self.metrics is None else not self.succeeded

    @property
    def total_cost(self) -> Cost:
        return sum(self.cost.values(), Cost())
