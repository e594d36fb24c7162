"""The HTML report of a run, and exports of its flights."""

from citynav_bt.report.animation import animate
from citynav_bt.report.outcome import outcome_of
from citynav_bt.report.ply import cloud_as_ply
from citynav_bt.report.webpage import write_report

__all__ = ["animate", "cloud_as_ply", "outcome_of", "write_report"]
