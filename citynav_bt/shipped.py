"""Where the trees and prompts that come with citynav-bt are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

SHIPPED_TREES = _ROOT / "trees"
SHIPPED_PROMPTS = _ROOT / "prompts"
