"""The commands for writing trees."""

from pathlib import Path
from typing import Annotated

import typer

from citynav_bt.cli.terminal import err, out
from citynav_bt.errors import InputError

commands = typer.Typer()

_TREE_HELP = "A path, or a shipped tree's name."
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Set a parameter (reach_m=30) or an ID.ARGUMENT."
    ),
]
Prompts = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A folder of prompts.", show_default="the workspace's"),
]
Plugins = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="MODULE_OR_FILE", help="Load your own leaves."),
]


@commands.command()
def validate(
    trees: Annotated[list[str], typer.Argument(metavar="TREE...", help=_TREE_HELP)],
    settings: Settings = None,
    prompts: Prompts = None,
    plugins: Plugins = None,
) -> None:
    """Check trees and the prompts that they name, without loading a model."""
    from citynav_bt.api.trees import load_tree

    status = 0
    for tree in trees:
        try:
            spec = load_tree(tree, settings=settings or (), prompts=prompts, plugins=plugins or ())
        except InputError as error:
            err.print(str(error))
            status = error.exit_status
        else:
            out.print(f"{tree}: ok, {len(spec.nodes)} nodes")
    raise typer.Exit(status)


@commands.command()
def show(
    tree: Annotated[
        str | None, typer.Argument(help=f"{_TREE_HELP} Left out, the recommended tree.")
    ] = None,
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Draw it for Mermaid.")] = False,
    settings: Settings = None,
    prompts: Prompts = None,
    plugins: Plugins = None,
) -> None:
    """Draw the resolved tree, marking what overlays and --set changed."""
    from citynav_bt.api.trees import draw_mermaid, draw_text, load_tree

    spec = load_tree(tree, settings=settings or (), prompts=prompts, plugins=plugins or ())
    out.print(draw_mermaid(spec) if mermaid else draw_text(spec))


@commands.command()
def nodes(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Give these nodes' arguments and ports."),
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Describe them all in full, as Markdown.")
    ] = False,
    plugins: Plugins = None,
) -> None:
    """List the nodes that a tree can use."""
    from citynav_bt.api.trees import describe_nodes

    out.print(describe_nodes(names or (), markdown=markdown, plugins=plugins or ()))


@commands.command()
def schema(plugins: Plugins = None) -> None:
    """Print the JSON Schema with which an editor completes and checks trees."""
    from citynav_bt.api.trees import tree_schema

    out.print(tree_schema(plugins=plugins or ()))


@commands.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Copy the shipped trees and prompts into a folder, for you to edit."""
    from citynav_bt.api.trees import init_workspace

    starter = init_workspace(folder)
    out.print(f"Copied the shipped trees and prompts. Edit {starter}, then:")
    out.print(f"  citynav run {starter}")
