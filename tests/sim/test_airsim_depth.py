import io
import math
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from citynav_bt.geometry import Pose
from citynav_bt.sim import SimOptions, open_simulator
from citynav_bt.sim.airsim.server.listener import RpcServer
from citynav_bt.sim.uri import Address

WALL_M = 50.0
ORIGIN = {"x_val": 0.0, "y_val": 0.0, "z_val": 0.0}
LEVEL = {"w_val": 1.0, **ORIGIN}
MARK = (WALL_M, 20.0, -10.0)


def wall_image(request, colour_size, depth_size):
    """Draw, by arithmetic alone, a wall across the x axis with a red mark on it."""
    kind = request["image_type"]
    width, height = colour_size if kind == 0 else depth_size
    right = (np.arange(width) + 0.5 - width / 2) / (width / 2)
    down = (np.arange(height)[:, None] + 0.5 - height / 2) / (width / 2)
    pixels, floats = b"", []
    if kind == 0:
        bgr = np.zeros((height, width, 3), np.uint8)
        bgr[np.hypot(right * WALL_M - MARK[1], down * WALL_M - MARK[2]) < 2, 2] = 255
        pixels = bgr.tobytes()
    elif kind == 3:
        file = io.BytesIO()
        Image.new("RGBA", (width, height), (round(WALL_M * 2.55),) * 4).save(file, "PNG")
        pixels = file.getvalue()
    else:
        along = np.sqrt(1 + right**2 + down**2) if kind == 2 else np.ones((height, width))
        floats = (WALL_M * along).astype(np.float32).ravel()
    camera = {"camera_position": ORIGIN, "camera_orientation": LEVEL}
    data = {"image_data_uint8": pixels, "image_data_float": floats}
    return request | camera | data | {"width": width, "height": height}


@pytest.mark.parametrize("encoding", ["planar", "perspective", "vis"])
@pytest.mark.parametrize("sizes", [((224, 224), (256, 256)), ((320, 180), (256, 144))])
def test_a_wall_is_flat_and_a_mark_lands_where_it_is(encoding, sizes):
    pose = {"position": ORIGIN, "orientation": LEVEL}
    methods = {
        "ping": lambda: True,
        "simSetVehiclePose": lambda pose, ignore, vehicle: None,
        "simGetVehiclePose": lambda vehicle: pose,
        "simGetCameraInfo": lambda camera, vehicle, external: {"pose": pose, "fov": 90.0},
        "simGetImages": lambda asked, vehicle, external: [wall_image(r, *sizes) for r in asked],
    }
    with closing(RpcServer(Address("127.0.0.1", 0), methods)) as server:
        simulator = open_simulator(f"airsim://{server.address}", SimOptions(depth=encoding))
        with closing(simulator):
            simulator.reset("5", Pose(0, 0, 0))
            (view,) = simulator.look([0.0])
    wall = view.lift(*np.indices(view.depth.shape).reshape(2, -1))
    assert len(wall) == view.depth.size
    assert np.abs(wall[:, 0] - WALL_M).max() < 0.25
    assert math.dist(view.lift(*np.nonzero(view.rgb[..., 0])).mean(axis=0), MARK) < 0.5
