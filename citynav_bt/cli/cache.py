"""The cache commands."""

import typer

commands = typer.Typer()
