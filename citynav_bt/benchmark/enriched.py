"""AirVLN-Enriched's own layout: a file for each scene, with `landmarks` and `navigation_tasks`."""

import re
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, field_validator

from citynav_bt.benchmark.episode import Episode
from citynav_bt.benchmark.fields import MAX_ROWS, Coordinate, Id, validated
from citynav_bt.errors import InputError
from citynav_bt.geometry import Pose, yaw_of

_FILE_NAME = re.compile(r"env_(\d+)_data(_w_traj)?\.json(\.gz)?", re.IGNORECASE)


def _check_rotation(pose: list[float]) -> list[float]:
    if not any(pose[3:]):
        raise ValueError("it should end in a quaternion x, y, z, w, such as 0, 0, 0, 1")
    return pose


_Pose = Annotated[
    list[Coordinate], Field(min_length=7, max_length=7), AfterValidator(_check_rotation)
]


class _Landmark(BaseModel):
    name: str
    pose: _Pose


class _Scene(BaseModel):
    landmarks: list[list[Any]]
    navigation_tasks: list[Any]


class _Task(BaseModel):
    task_id: Id
    scene_id: Id
    instruction: str
    start_pose: _Pose
    end_pose: _Pose
    degree: str | None = None
    reference_landmark_idx_route: list[int] = Field(min_length=1, max_length=MAX_ROWS)

    @field_validator("degree")
    @classmethod
    def _in_any_case(cls, degree: str | None) -> str | None:
        return degree and degree.strip().lower()


def scene_files(folder: Path) -> list[Path]:
    """Return a file for each scene. Of a scene's two, the authors' loader reads `_w_traj`."""
    matches = [(_FILE_NAME.fullmatch(path.name), path) for path in folder.iterdir()]
    ranked = sorted((int(match[1]), bool(match[2]), path) for match, path in matches if match)
    if not ranked:
        raise InputError(
            f"{folder}: this folder holds no env_N_data.json of AirVLN-Enriched. "
            "Name an episode file."
        )
    return list({scene: path for scene, _, path in ranked}.values())


def enriched_episodes(document: object, where: str) -> list[Episode]:
    """Return one scene's tasks. The reference path of each joins its landmarks' poses."""
    scene = validated(_Scene, document, where)
    return [
        _episode(entry, scene, f"{where}: task number {number}")
        for number, entry in enumerate(scene.navigation_tasks, start=1)
    ]


def _episode(entry: object, scene: _Scene, where: str) -> Episode:
    task = validated(_Task, entry, where)
    _, *ahead = (_landmark(scene, number, where) for number in task.reference_landmark_idx_route)
    poses = [task.start_pose, *(landmark.pose for landmark in ahead)]
    if poses[-1][:3] != task.end_pose[:3]:
        poses.append(task.end_pose)
    route = [_level_pose(pose) for pose in poses]
    return Episode(
        episode_id=task.task_id,
        trajectory_id=task.task_id,
        scene_id=task.scene_id,
        instruction=task.instruction,
        start=route[0],
        landmarks=tuple(landmark.name for landmark in ahead),
        goal=route[-1].position,
        reference=np.array([(*pose.position, pose.yaw) for pose in route]),
        tags=(f"degree_{task.degree}",) if task.degree else (),
    )


def _landmark(scene: _Scene, number: int, where: str) -> _Landmark:
    if not 1 <= number <= len(scene.landmarks):
        raise InputError(
            f"{where}: 'reference_landmark_idx_route' holds {number}, but the file's landmarks "
            f"are numbered from 1 to {len(scene.landmarks)}."
        )
    named = dict(zip(("name", "pose"), scene.landmarks[number - 1][1:], strict=False))
    return validated(_Landmark, named, f"{where}: landmark {number}")


def _level_pose(pose: list[float]) -> Pose:
    x, y, z, w = pose[3:]
    return Pose(pose[0], pose[1], pose[2], yaw_of(w, x, y, z))
