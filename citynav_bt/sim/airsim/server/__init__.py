"""The built-in city behind AirSim's wire protocol and AerialVLN's scene server."""

from citynav_bt.sim.airsim.server.hosting import SceneHost, SceneServerHost, city_settings

__all__ = ["SceneHost", "SceneServerHost", "city_settings"]
