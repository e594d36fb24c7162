import math
import os
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.sim import open_simulator
from citynav_bt.sim.city import default_start

ROOT = Path(__file__).parents[2]
PYTHON = ROOT / ".venv-airsim" / "bin" / "python"


@pytest.mark.skipif(not PYTHON.exists(), reason="run .ci/airsim-env to install the airsim package")
def test_the_real_package_drives_our_server_and_sees_what_our_client_sees(tmp_path):
    start = default_start("1")
    with api.serve_city("1", port=0, size=64, multirotor=True) as uri:
        arguments = [uri.rpartition(":")[2], tmp_path / "seen.npz", *start.position, start.yaw]
        command = [PYTHON, Path(__file__).with_name("with_airsim.py"), *map(str, arguments)]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True, timeout=120)
        with closing(open_simulator(uri)) as ours:
            ours.reset("1", start)
            (view,) = ours.look([0.0])

    seen = np.load(tmp_path / "seen.npz")
    assert seen["pose"] == pytest.approx(start.position, abs=1e-3)
    assert np.array_equal(seen["bgr"].reshape(64, 64, 3)[..., ::-1], view.rgb)
    assert np.array_equal(np.where(seen["depth"] > 1e4, np.inf, seen["depth"]), view.depth)
    assert seen["pngs"].all()
    assert seen["flown"] == pytest.approx([start.z - 20, math.pi / 2], abs=1e-3)
    assert not seen["collided"]
    assert np.array_equal(seen["borrowed"], view.rgb)
