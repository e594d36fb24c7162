"""The `citynav` command. Commands parse and print; `citynav_bt.api` does the work."""

from citynav_bt.cli.app import app, main

__all__ = ["app", "main"]
