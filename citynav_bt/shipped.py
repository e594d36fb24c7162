"""Where the trees, prompts, sweeps and weights that come with citynav-bt are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

SHIPPED_TREES = _ROOT / "trees"
SHIPPED_PROMPTS = _ROOT / "prompts"
SHIPPED_SWEEPS = _ROOT / "sweeps"
SHIPPED_CALIBRATION = _PACKAGE / "belief" / "calibration.safetensors"
