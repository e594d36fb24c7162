"""The run commands."""

import typer

commands = typer.Typer()
