"""Leaves that look at the world."""

import math
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from citynav_bt.geometry import View
from citynav_bt.instruction.landmarks import picked_phrases
from citynav_bt.instruction.plan import NO_PLAN, Plan
from citynav_bt.leaves.agent import Agent
from citynav_bt.leaves.leaf import (
    AskingArgs,
    Leaf,
    Outcome,
    PitchDeg,
    Reads,
    Writes,
    prompt_with,
    success,
)
from citynav_bt.leaves.looking import take_views
from citynav_bt.perception import Scene, perceive
from citynav_bt.perception.scene import Captioning
from citynav_bt.planning.landmark import Landmarks, phrases_to_find
from citynav_bt.planning.search import Gaze
from citynav_bt.sim.simulator import look_tilted_or_level

WHEN_NEEDED = "when_needed"


class Perceive(Leaf):
    """Takes a panorama, and finds the landmarks still ahead and the captioned objects in 3D."""

    class Args(AskingArgs):
        prompt: Annotated[str, prompt_with()] = Field(
            "caption@1", description="Names the objects in each view."
        )
        captions: bool | Literal["when_needed"] = Field(
            True,
            description="False looks for the landmarks alone. `when_needed` does so too, and "
            "leaves the captions until `SelectOROI` has to choose among them.",
        )
        turns_deg: tuple[float, ...] = Field(
            (-90, -45, 0, 45, 90),
            min_length=1,
            max_length=24,
            description="The views, right of the heading, unless `gaze` has been written.",
        )
        pitch_deg: PitchDeg = 0
        passed: bool = Field(False, description="Whether to look for landmarks already reached.")
        min_score: float = Field(0.005, ge=0, le=1, description="Weaker boxes are dropped.")
        boxes: PositiveInt = Field(1, description="The boxes kept of each phrase in each view.")
        like_boxes: PositiveInt | None = Field(
            None, description="The same, for a thing that the plan picks from others like it."
        )

        @property
        def shows_pictures(self) -> bool:
            return bool(self.captions) and self.model is not None  # a captioner always sees

    plan = Reads(Plan, default=NO_PLAN)
    landmarks = Reads(Landmarks, default=())
    progress = Reads(int, default=0)
    gaze = Reads(Gaze, default=Gaze(()))
    scene = Writes(Scene)

    def step(self, agent: Agent) -> Outcome:
        views = self._views(agent)
        sought = self.landmarks if self.args.passed else self.landmarks[self.progress :]
        args, phrases = self.args, phrases_to_find(sought)
        scene = perceive(
            agent.pose,
            views,
            agent.models,
            phrases,
            args.prompt if args.captions is True else None,
            caption_model=args.model,
            min_score=args.min_score,
            boxes_per_phrase=args.boxes,
            boxes_of=dict.fromkeys(picked_phrases(self.plan), args.like_boxes or args.boxes),
        )
        if args.captions == WHEN_NEEDED:
            later = Captioning(args.prompt, args.model, phrases, args.min_score, args.boxes)
            scene = replace(scene, put_off=later)
        self.scene = scene
        return success(f"{len(scene.sightings)} sightings in {len(views)} views")

    def _views(self, agent: Agent) -> list[View]:
        turns = [heading - agent.pose.yaw for heading in self.gaze.headings]
        turns = turns or [math.radians(turn) for turn in self.args.turns_deg]
        if self.args.pitch_deg:
            return take_views(agent, turns, self.args.pitch_deg)
        return look_tilted_or_level(agent.drone, turns, self.gaze.pitch)
