"""The memory commands."""

import typer

commands = typer.Typer()
