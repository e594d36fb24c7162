import math
from copy import deepcopy

import pytest

from citynav_bt.belief.score import load_score
from citynav_bt.calibration import read_calibration
from citynav_bt.errors import InputError


@pytest.mark.parametrize("part", ["sighting", "air", "habits"])
@pytest.mark.parametrize("fault", ["missing", "not a number"])
def test_a_calibration_with_a_bad_weight_is_refused_by_name(tmp_path, part, fault):
    score = deepcopy(load_score())
    name, _ = score.named[part].popitem()
    if fault == "not a number":
        score.named[part][name] = math.nan
    (tmp_path / "mine").write_bytes(score.to_bytes())
    with pytest.raises(InputError, match=r"mine is not a whole .*train calibration"):
        read_calibration(tmp_path / "mine")
