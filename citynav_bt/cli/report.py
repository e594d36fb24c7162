"""The report commands."""

import typer

commands = typer.Typer()
