"""The back ends that fill each model role, the profiles that choose them, and the call cache."""

from citynav_bt.models.modelset import ModelOptions, ModelSet, open_models
from citynav_bt.models.profile import Profile, load_profile

__all__ = ["ModelOptions", "ModelSet", "Profile", "load_profile", "open_models"]
