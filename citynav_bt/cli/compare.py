"""The compare commands."""

import typer

commands = typer.Typer()
