"""The prompts commands."""

import typer

commands = typer.Typer()
