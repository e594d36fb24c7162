"""Finds the leaves: those in every module of this package, and those of plug-ins."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from citynav_bt import leaves
from citynav_bt.leaves.repeating import ForEachLandmark, ForEachStep
from citynav_bt.leaves.trained import RunPolicy
from citynav_bt.policy.plugins import leaves_in, load_plugins, plugged_in
from citynav_bt.policy.trained import run_policy_with
from citynav_bt.tree import Registry

_RETIRED = {
    "ChooseMove": "Write Ask with a prompt such as navgpt@2, and put "
    "'Subtree: {tree: parts/move}' in place of FlyToWaypoint, as baselines/navgpt does.",
    "StopChosen": "Write 'Compare: {port: move, equals: stop}' after an Ask. "
    "A Loop that only counts needs no 'until'.",
}


def leaf_registry(plugins: Sequence[str | Path] = ()) -> Registry:
    """Return every node that a tree can name, given these plug-ins and the installed ones."""
    names = [module.name for module in iter_modules(leaves.__path__, f"{leaves.__name__}.")]
    loaded = load_plugins(plugins)
    modules = [*map(import_module, names), *(plugin.module for plugin in loaded)]
    found = [leaf for module in modules for leaf in leaves_in(module) if leaf is not RunPolicy]
    run_policy = run_policy_with(plugged_in(loaded, "POLICIES"))
    return Registry([ForEachLandmark, ForEachStep, run_policy, *found], _RETIRED)
