"""The built-in city: a seeded, ray-cast world with its own episodes."""

from citynav_bt.sim.city.chart import draw_map
from citynav_bt.sim.city.city import NOTHING, City, build_city, default_start, street_plan
from citynav_bt.sim.city.episodes import generate_episodes
from citynav_bt.sim.city.errands.episodes import varied_episodes
from citynav_bt.sim.city.render import Frame, TopDown, render, top_down, top_down_extent
from citynav_bt.sim.city.scenes import (
    TRAINING_SCENES,
    UNSEEN_SCENES,
    VARIED_TRAINING_SCENES,
    VARIED_WORLD,
    WORLD,
    WORLDS,
    world_named,
)
from citynav_bt.sim.city.simulator import CitySimulator
from citynav_bt.sim.city.streets import Junction
from citynav_bt.sim.city.things import Thing

__all__ = [
    "NOTHING",
    "TRAINING_SCENES",
    "UNSEEN_SCENES",
    "VARIED_TRAINING_SCENES",
    "VARIED_WORLD",
    "WORLD",
    "WORLDS",
    "City",
    "CitySimulator",
    "Frame",
    "Junction",
    "Thing",
    "TopDown",
    "build_city",
    "default_start",
    "draw_map",
    "generate_episodes",
    "render",
    "street_plan",
    "top_down",
    "top_down_extent",
    "varied_episodes",
    "world_named",
]
