"""A checked tree, with the prompts and plug-ins that it runs on."""

from dataclasses import dataclass
from typing import Any

from citynav_bt.leaves.leaf import AskingArgs
from citynav_bt.policy.code import package_hash
from citynav_bt.policy.loading import load_tree, prompts_for, prompts_named
from citynav_bt.policy.plugins import load_plugins, plugin_hashes
from citynav_bt.policy.trained import checked_weights
from citynav_bt.runs.equipment import Equipment
from citynav_bt.runs.options import RunOptions
from citynav_bt.tree import TreeSource, TreeSpec


@dataclass(frozen=True)
class Policy(Equipment):
    """A user's files, as one process has loaded them."""

    spec: TreeSpec
    weights: list[str]  # the hash of each trained network that it names

    @classmethod
    def load(cls, tree: TreeSource | None, options: RunOptions) -> "Policy":
        spec = load_tree(
            tree, settings=options.set, prompts=options.prompts, plugins=options.plugins
        )
        prompts = prompts_for(tree, options.prompts)
        return cls(prompts, load_plugins(options.plugins), spec, checked_weights(spec))

    def models_named(self) -> list[str]:
        asking = [node.args for node in self.spec.nodes if isinstance(node.args, AskingArgs)]
        return [args.model for args in asking if args.model]

    def hashes(self) -> dict[str, Any]:
        return {
            "prompts": {name: self.prompts.get(name).sha256 for name in prompts_named(self.spec)},
            "plugins": plugin_hashes(self.plugins),
            "weights": self.weights or None,
            "code": package_hash(),
        }
