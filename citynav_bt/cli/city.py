"""The city commands."""

import typer

commands = typer.Typer()
