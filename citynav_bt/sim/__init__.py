"""The worlds that a drone can be flown in."""

from citynav_bt.sim.opening import SimulatorFactory, check_world, open_simulator
from citynav_bt.sim.options import DepthEncoding, SimOptions
from citynav_bt.sim.simulator import Simulator, Step

__all__ = [
    "DepthEncoding",
    "SimOptions",
    "Simulator",
    "SimulatorFactory",
    "Step",
    "check_world",
    "open_simulator",
]
