"""The leaf that says where the camera should point."""

import math
from dataclasses import replace

from pydantic import Field, PositiveFloat

from citynav_bt.belief.guesses import Belief, Suspect
from citynav_bt.geometry import Pose, ground_distance
from citynav_bt.leaves.leaf import Agent, Leaf, LeafArgs, Outcome, Reads, Writes, success
from citynav_bt.perception import ObjectMap
from citynav_bt.planning.search import LATER, Gaze, best_gaze, best_pitch


class AimCamera(Leaf):
    """Chooses the few views worth taking: of the object in doubt, and of the likeliest places.

    From high up it has them tilted, as a level camera would miss what lies near the drone.
    """

    class Args(LeafArgs):
        min_gain: float = Field(
            0.02, ge=0, le=1, description="The chance of finding a landmark that is worth a view."
        )
        far_m: PositiveFloat = Field(
            130, description="While the likeliest object is further than this, less will do."
        )
        max_tilt_deg: float = Field(
            35, ge=0, le=90, description="How far down it may look, if the camera can tilt."
        )

    belief = Reads(Belief)
    progress = Reads(int)
    objects = Reads(ObjectMap)
    ground_z = Reads(float | None, default=None)
    target = Reads(Suspect | None, default=None)
    gaze = Writes(Gaze)

    _last_target: Suspect | None = None

    def step(self, agent: Agent) -> Outcome:
        pose, first, inspected = agent.pose, [], None
        if self.target is not None and self.target is not self._last_target:
            self._last_target, inspected = self.target, self.target.track
            first.append(pose.yaw + pose.bearing_to(inspected.position))
        places, chances = self.belief.unseen(self.progress, LATER)
        gaze = best_gaze(pose, places, chances, first, self.args.min_gain * self._thrift(pose))
        seen_z = self.objects.coverage.ground_z
        pitch = best_pitch(pose, self.ground_z if seen_z is None else seen_z, inspected)
        self.gaze = replace(gaze, pitch=max(pitch, -math.radians(self.args.max_tilt_deg)))
        return success(str(self.gaze))

    def _thrift(self, pose: Pose) -> float:
        """A view is worth more before a long flight, which a nearer find would spare."""
        meant = [each for it in self.belief.guesses[self.progress :][:1] for each in it.suspects]
        range_m = ground_distance(pose.position, meant[0].track.position) if meant else 0.0
        return (self.args.far_m / max(range_m, self.args.far_m)) ** 3
