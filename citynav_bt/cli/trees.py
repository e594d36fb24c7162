"""The trees commands."""

import typer

commands = typer.Typer()
