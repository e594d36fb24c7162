"""A plug-in with a leaf, a simulator, a back end and a policy: --plugin examples/plugin.py"""

import numpy as np
from pydantic import Field

from citynav_bt.geometry import Action
from citynav_bt.leaves.leaf import RUNNING, Agent, Leaf, LeafArgs, Outcome, success
from citynav_bt.sim.city import CitySimulator


class ClimbUntilClear(Leaf):
    """Climbs until nothing near is straight ahead."""

    class Args(LeafArgs):
        clear_m: float = Field(60, gt=0, description="How far ahead must be free.")

    is_motion = True

    def step(self, agent: Agent) -> Outcome:
        (view,) = agent.look()
        height, width = view.depth.shape
        if view.depth[height // 2, width // 2] >= self.args.clear_m:
            return success(f"clear at {agent.start.z - agent.pose.z:.0f} m")
        agent.act(Action.UP)
        return RUNNING


class BoxSegmenter:
    """Takes the middle of each box for its mask."""

    def __init__(self, margin: float = 0.25) -> None:
        self._margin = margin

    def segment(self, view, boxes):
        masks = np.zeros((len(boxes), *view.depth.shape), dtype=bool)
        for mask, (left, top, right, bottom) in zip(masks, boxes, strict=True):
            across, down = self._margin * (right - left), self._margin * (bottom - top)
            mask[int(top + down) : int(bottom - down), int(left + across) : int(right - across)] = 1
        return list(masks)


class Cruise:
    """Flies on until something is near, and stops."""

    def __init__(self, rng: np.random.Generator, near_m: float = 15) -> None:
        self._near_m = near_m

    def act(self, observation):
        height, width = observation["depth"].shape
        is_clear = observation["depth"][height // 2, width // 2] > self._near_m
        return Action.FORWARD if is_clear else Action.STOP


SIMULATORS = {"letterbox": lambda uri, options: CitySimulator(size=320, height=180)}
BACKENDS = {"box": BoxSegmenter}
POLICIES = {"cruise": Cruise}
