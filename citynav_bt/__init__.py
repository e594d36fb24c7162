"""Fly a drone through a city from a sentence. The Python API is `citynav_bt.api`."""

__version__ = "0.1.0"
