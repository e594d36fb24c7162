"""An episode in AerialVLN's layout, which the built-in city's files share."""

import json
import math
from dataclasses import asdict
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from citynav_bt.benchmark.course import Course, Zone
from citynav_bt.benchmark.episode import Episode, Trajectory, TrueLandmark
from citynav_bt.benchmark.fields import Coordinate, Id, Point, as_rows
from citynav_bt.geometry import Action, Pose, as_position, yaw_of

MOST_ZONES = 200
MOST_CORNERS = 1000

_Outline = Annotated[tuple[tuple[Coordinate, Coordinate], ...], Field(max_length=MOST_CORNERS)]


class _Instruction(BaseModel):
    instruction_text: str
    landmarks: tuple[str, ...] | None = None


class _Goal(BaseModel):
    position: Point


class _TrueLandmark(BaseModel):
    phrase: str
    position: Point
    radius_m: Coordinate
    lookalikes: tuple[Point, ...] = ()


class _Zone(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt height would pass every height

    name: str = Field(default="the place", max_length=500)
    outline: _Outline = Field(min_length=1)
    reach_m: Coordinate = Field(default=0, ge=0, validate_default=True)
    z_range: tuple[Coordinate, Coordinate] | None = None
    hole: _Outline = ()

    @field_validator("reach_m")
    @classmethod
    def _has_an_area(cls, reach_m: float, info: ValidationInfo) -> float:
        if not reach_m and len(info.data.get("outline", ())) in (1, 2):
            raise ValueError("a point or a line needs a reach above 0")
        return reach_m

    def to_zone(self) -> Zone:
        heights = None if self.z_range is None else (min(self.z_range), max(self.z_range))
        return Zone(self.name, self.outline, self.reach_m, heights, self.hole)


class _Course(BaseModel):
    model_config = ConfigDict(extra="forbid")

    goal: _Zone
    passing: tuple[_Zone, ...] = Field(default=(), max_length=MOST_ZONES)
    avoiding: tuple[_Zone, ...] = Field(default=(), max_length=MOST_ZONES)

    def to_course(self) -> Course:
        passing, avoiding = (tuple(map(_Zone.to_zone, it)) for it in (self.passing, self.avoiding))
        return Course(self.goal.to_zone(), passing, avoiding)


class AerialVlnEpisode(BaseModel):
    """The keys that we read. Those from `true_landmarks` on are our own."""

    episode_id: Id
    trajectory_id: Id | None = None
    scene_id: Id
    instruction: _Instruction
    start_position: Point
    start_rotation: tuple[Coordinate, Coordinate, Coordinate, Coordinate]  # w, x, y, z
    goals: list[_Goal] | None = None
    reference_path: Annotated[Any, Field(validate_default=True)] = None
    actions: tuple[Action, ...] | None = None
    true_landmarks: tuple[_TrueLandmark, ...] = ()
    tags: tuple[str, ...] = ()
    plan: Any = None
    true_plan: Any = None
    course: _Course | None = None

    @field_validator("course")
    @classmethod
    def _has_a_path(cls, course: _Course | None, info: ValidationInfo) -> _Course | None:
        if course is not None and info.data.get("reference_path", ()) is None:
            raise ValueError("a course needs a reference_path that flies it")
        return course

    @field_validator("plan", "true_plan")
    @classmethod
    def _as_text(cls, plan: object) -> str | None:
        try:
            return None if plan is None else json.dumps(plan, ensure_ascii=False, allow_nan=False)
        except (TypeError, ValueError):
            raise ValueError('it should be {"steps": [...]}, with finite numbers') from None

    @field_validator("start_rotation")
    @classmethod
    def _is_a_rotation(cls, quaternion: tuple[float, ...]) -> tuple[float, ...]:
        if not any(quaternion):
            raise ValueError("it should be a quaternion w, x, y, z, such as [1, 0, 0, 0]")
        return quaternion

    @field_validator("reference_path")
    @classmethod
    def _as_trajectory(cls, rows: object, info: ValidationInfo) -> Trajectory | None:
        if rows is None or (isinstance(rows, list) and not rows):
            if info.data.get("goals"):
                raise ValueError("a goal needs a path to it. Two rows, start and goal, will do")
            return None
        table = as_rows(rows, widths=(3, 6), layout="x, y, z, pitch, roll, yaw")
        yaws = table[:, 5] if table.shape[1] == 6 else np.zeros(len(table))
        return np.column_stack([table[:, :3], yaws])

    def to_episode(self, world: str | None) -> Episode:
        goal = None if self.reference_path is None else as_position(self.reference_path[-1])
        return Episode(
            episode_id=self.episode_id,
            trajectory_id=self.trajectory_id or self.episode_id,
            scene_id=self.scene_id,
            instruction=self.instruction.instruction_text,
            start=Pose(*self.start_position, yaw_of(*self.start_rotation)),
            landmarks=self.instruction.landmarks,
            world=world,
            goal=self.goals[0].position if self.goals else goal,
            reference=self.reference_path,
            actions=self.actions or None,
            true_landmarks=tuple(TrueLandmark(**vars(mark)) for mark in self.true_landmarks),
            tags=self.tags,
            plan_json=self.plan,
            course=None if self.course is None else self.course.to_course(),
            true_plan_json=self.true_plan,
        )


def aerialvln_entry(episode: Episode) -> dict[str, Any]:
    """Return an episode as its file holds it, with the origin and protocol of the file's head."""
    half_yaw = episode.start.yaw / 2
    entry: dict[str, Any] = {
        "episode_id": episode.episode_id,
        "trajectory_id": episode.trajectory_id,
        "scene_id": aerialvln_scene(episode.scene_id),
        "instruction": {"instruction_text": episode.instruction},
        "start_position": episode.start.position,
        "start_rotation": [math.cos(half_yaw), 0.0, 0.0, math.sin(half_yaw)],
    }
    if episode.landmarks is not None:
        entry["instruction"]["landmarks"] = episode.landmarks
    if episode.goal is not None:
        entry["goals"] = [{"position": episode.goal}]
    if episode.reference is not None:
        rows = episode.reference.tolist()
        entry["reference_path"] = [[x, y, z, 0.0, 0.0, yaw] for x, y, z, yaw in rows]
    if episode.actions is not None:
        entry["actions"] = episode.actions
    if episode.true_landmarks:
        entry["true_landmarks"] = [asdict(landmark) for landmark in episode.true_landmarks]
    if episode.tags:
        entry["tags"] = episode.tags
    if episode.plan_json is not None:
        entry["plan"] = json.loads(episode.plan_json)
    if episode.true_plan_json is not None:
        entry["true_plan"] = json.loads(episode.true_plan_json)
    if episode.course is not None:
        entry["course"] = asdict(episode.course)
    if episode.origin is not None:
        entry["origin"] = asdict(episode.origin)
    if episode.protocol is not None:
        entry["protocol"] = episode.protocol
    return entry


def aerialvln_scene(scene_id: str) -> int | str:
    """Return a scene id as AerialVLN's own code expects it: a number, where it is one."""
    is_number = scene_id.isdecimal() and str(int(scene_id)) == scene_id
    return int(scene_id) if is_number else scene_id
