"""Drives a server with the real `airsim` package, in that package's own environment."""

import sys

import airsim
import numpy as np

from citynav_bt.geometry import Pose
from citynav_bt.sim import simulator_from_client

port, out, *start = sys.argv[1:]
x, y, z, yaw = map(float, start)
client = airsim.MultirotorClient("127.0.0.1", int(port), timeout_value=60)
client.confirmConnection()
client.simSetVehiclePose(
    airsim.Pose(airsim.Vector3r(x, y, z), airsim.to_quaternion(0, 0, yaw)), True
)
seen = {"pose": client.simGetVehiclePose().position.to_numpy_array()}

colour, depth = client.simGetImages(
    [airsim.ImageRequest("0", 0, False, False), airsim.ImageRequest("0", 1, True, False)]
)
seen["bgr"] = np.frombuffer(colour.image_data_uint8, np.uint8)
seen["depth"] = airsim.get_pfm_array(depth)
seen["pngs"] = [client.simGetImage("0", kind)[:4] == b"\x89PNG" for kind in range(8)]

client.enableApiControl(True)
client.armDisarm(True)
client.takeoffAsync().join()
client.moveToPositionAsync(x, y, z - 20, 3).join()
client.rotateToYawAsync(90).join()
state = client.getMultirotorState().kinematics_estimated
seen["flown"] = [state.position.z_val, airsim.to_eularian_angles(state.orientation)[2]]
seen["collided"] = client.simGetCollisionInfo().has_collided

borrowed = simulator_from_client(client)
borrowed.reset("1", Pose(x, y, z, yaw))
seen["borrowed"] = borrowed.look([0.0])[0].rgb
np.savez(out, **seen)
