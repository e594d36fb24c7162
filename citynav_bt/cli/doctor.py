"""The doctor commands."""

import typer

commands = typer.Typer()
