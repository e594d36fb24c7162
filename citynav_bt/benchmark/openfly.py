"""An episode in OpenFly's layout, whose frame has y to the left and z up."""

import numpy as np
from pydantic import BaseModel, ValidationInfo, field_validator

from citynav_bt.benchmark.episode import Episode
from citynav_bt.benchmark.fields import Coordinate, Id, Point
from citynav_bt.geometry import Pose, as_position, wrap_angle


class OpenFlyEpisode(BaseModel):
    """The keys that we read. Its actions are left out, since they do not replay row by row."""

    image_path: Id
    gpt_instruction: str
    pos: list[Point]
    yaw: list[Coordinate]

    @field_validator("pos", mode="before")
    @classmethod
    def _without_fourth_numbers(cls, rows: object) -> object:
        if not isinstance(rows, list) or not rows:
            raise ValueError("it should be one or more rows of x, y, z")
        return [row[:3] if isinstance(row, list) else row for row in rows]

    @field_validator("yaw")
    @classmethod
    def _one_for_each_position(cls, yaws: list[float], info: ValidationInfo) -> list[float]:
        positions = info.data.get("pos", yaws)
        if len(yaws) != len(positions):
            raise ValueError(f"it has {len(yaws)} angles for the {len(positions)} rows of 'pos'")
        return yaws

    def to_episode(self, world: str | None) -> Episode:
        yaws = [wrap_angle(-yaw) for yaw in self.yaw]
        reference = np.column_stack([np.array(self.pos) * (1, -1, -1), yaws])
        return Episode(
            episode_id=self.image_path,
            trajectory_id=self.image_path,
            scene_id=self.image_path.split("/")[0],
            instruction=self.gpt_instruction,
            start=Pose(*reference[0].tolist()),
            world=world,
            goal=as_position(reference[-1]),
            reference=reference,
        )
