"""An OpenStreetMap file as streets, buildings and places, in metres: x north and y east."""

from citynav_bt.osm.buildings import Building
from citynav_bt.osm.extract import CREDIT, Bounds, Extract, read_extract
from citynav_bt.osm.ground import Cover
from citynav_bt.osm.places import Place
from citynav_bt.osm.start import Start, check_start, parse_start, street_start
from citynav_bt.osm.streets import Streets

__all__ = [
    "CREDIT",
    "Bounds",
    "Building",
    "Cover",
    "Extract",
    "Place",
    "Start",
    "Streets",
    "check_start",
    "parse_start",
    "read_extract",
    "street_start",
]
