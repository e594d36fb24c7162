"""The HTML report of a run, and pictures of its flights."""

from citynav_bt.report.webpage import write_report

__all__ = ["write_report"]
