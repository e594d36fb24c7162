"""Loads a tree against our leaves, a user's plug-ins and the prompts."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from citynav_bt.errors import InputError
from citynav_bt.leaves.leaf import LeafArgs, PromptOffer
from citynav_bt.leaves.questions import QuestionArgs
from citynav_bt.models.prompts import PromptLibrary, workspace_prompts
from citynav_bt.policy.registry import leaf_registry
from citynav_bt.tree import Registry, TreeSource, TreeSpec, load_spec, shipped_trees
from citynav_bt.tree.ports import Port

RECOMMENDED_TREE = "citynav-plus"


def load_tree(
    tree: TreeSource | None = None,
    *,
    settings: Sequence[str] = (),
    prompts: str | Path | None = None,
    plugins: Sequence[str | Path] = (),
) -> TreeSpec:
    """Load and check a tree, or raise an `InputError` that locates every fault.

    `tree` is a path, a shipped tree's name or a tree as data; left out, the recommended tree.
    `settings` are like `reach_m=30` and `choose.prompt=oroi@2`. `prompts` is a folder of them.
    """
    library = prompts_for(tree, prompts)
    source = RECOMMENDED_TREE if tree is None else tree
    return load_with(source, leaf_registry(plugins), library, settings)


def load_with(
    tree: TreeSource, registry: Registry, library: PromptLibrary, settings: Sequence[str] = ()
) -> TreeSpec:
    """Load a tree against some nodes and prompts."""
    checks = partial(prompt_faults, library), partial(_prompt_ports, library)
    return load_spec(tree, registry, settings, *checks)


def prompts_for(tree: TreeSource | None, folder: str | Path | None) -> PromptLibrary:
    """Return a folder's prompts, or else those of the tree's workspace or the current one."""
    if folder is None and isinstance(tree, str | Path) and str(tree) not in shipped_trees():
        folder = workspace_prompts(Path(tree).expanduser().parent)
    return PromptLibrary(folder)


def prompts_named(spec: TreeSpec) -> tuple[str, ...]:
    """Return each `name@N` that a tree's leaves use."""
    return tuple(sorted({name for node in spec.nodes for _, name, _ in _prompts_of(node.args)}))


def prompt_faults(library: PromptLibrary, args: LeafArgs) -> Iterator[tuple[str, str]]:
    """Yield (argument, fault) for each prompt that is missing, faulty or unfit for its leaf."""
    for argument, name, offer in _prompts_of(args):
        try:
            prompt = library.get(name)
        except InputError as error:
            yield argument, str(error)
            continue
        named = f"{name} ({prompt.path})"
        if isinstance(args, QuestionArgs):
            yield from args.faults_with(prompt)
        elif prompt.reply:
            problem = f"{named} declares a reply, and this leaf has its own."
            yield argument, f"{problem} Remove 'reply', or send the prompt with Ask."
        elif unfilled := sorted(prompt.variables.difference(offer.variables)):
            used = ", ".join(f"{{{variable}}}" for variable in unfilled)
            offered = ", ".join(offer.variables) or "none"
            yield argument, f"{named} uses {used}, which this leaf lacks. Its variables: {offered}."


def _prompt_ports(library: PromptLibrary, args: LeafArgs) -> Iterator[Port[Any]]:
    if isinstance(args, QuestionArgs):
        yield from args.ports_of(library.get(args.prompt))


def _prompts_of(args: LeafArgs) -> Iterator[tuple[str, str, PromptOffer]]:
    for argument, field in type(args).model_fields.items():
        offer = PromptOffer.of(field)
        if offer and (name := getattr(args, argument)) is not None:
            yield argument, name, offer
