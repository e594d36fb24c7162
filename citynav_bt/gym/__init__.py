"""The Gymnasium environment: `gymnasium.make("citynav_bt.gym:CityNav-v0", ...)`."""

import gymnasium

from citynav_bt.gym.environment import CityNavEnv

__all__ = ["CityNavEnv"]

gymnasium.register("CityNav-v0", entry_point="citynav_bt.gym:CityNavEnv")
