import math
from dataclasses import replace

import pytest

from citynav_bt.calibration import read_calibration
from citynav_bt.errors import InputError


def is_refused(calibration, folder):
    (folder / "mine").write_bytes(calibration.to_bytes())
    with pytest.raises(InputError) as refusal:
        read_calibration(folder / "mine")
    return refusal.match(r"mine is not a whole .*train calibration")


@pytest.mark.parametrize("part", ["sighting", "sights", "habits"])
@pytest.mark.parametrize("fault", ["missing", "not a number"])
def test_a_calibration_with_a_bad_weight_is_refused_by_name(tmp_path, part, fault):
    shipped = read_calibration()
    weights = dict(shipped.named[part])
    name, _ = weights.popitem()
    if fault == "not a number":
        weights[name] = math.nan
    assert is_refused(replace(shipped, named={**shipped.named, part: weights}), tmp_path)


@pytest.mark.parametrize("name", ["match.hidden.weight", "turn.output.weight"])
@pytest.mark.parametrize("fault", ["missing", "not a number", "narrow"])
def test_a_calibration_with_a_bad_network_is_refused_by_name(tmp_path, name, fault):
    networks = dict(read_calibration().networks)
    tensor = networks.pop(name)
    if fault != "missing":
        networks[name] = tensor[:, 1:].copy() if fault == "narrow" else tensor * math.nan
    assert is_refused(replace(read_calibration(), networks=networks), tmp_path)
