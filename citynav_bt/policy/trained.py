"""Checks, before take-off, the weights and the plugged-in policies that a tree names."""

import hashlib
import inspect
from collections.abc import Mapping
from pathlib import Path

from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.leaves.trained import PredictWaypoint, RunPolicy
from citynav_bt.models.policies.observation import PolicyFactory
from citynav_bt.tree import NodeSpec, TreeSpec

POLICY_NAMES = ("seq2seq", "cma", "lingunet")


class UntrainedError(InputError):
    """A tree names weights that have not been made."""


def run_policy_with(policies: Mapping[str, PolicyFactory]) -> type[RunPolicy]:
    """Return the leaf `RunPolicy`, knowing some plug-ins' policies."""
    members = {"plugged_in": policies, "__doc__": RunPolicy.__doc__, "__module__": __name__}
    return type(RunPolicy.__name__, (RunPolicy,), members) if policies else RunPolicy


def checked_weights(spec: TreeSpec) -> list[str]:
    """Return the hash of each file of weights, or raise `InputError` for what cannot be flown."""
    hashes = []
    for node in spec.nodes:
        try:
            if isinstance(node.args, RunPolicy.Args) and node.args.policy:
                _check_plugged_in(node, node.args.policy, node.args.options)
            elif isinstance(node.args, RunPolicy.Args | PredictWaypoint.Args):
                path = Path(str(node.args.weights)).expanduser()
                _check_file(path, is_policy=isinstance(node.args, RunPolicy.Args))
                hashes.append(hashlib.sha256(path.read_bytes()).hexdigest())
        except InputError as error:
            raise type(error)(f"{node.where}: {node.label}: {error}") from None
    return hashes


def _check_plugged_in(node: NodeSpec, name: str, options: Mapping[str, object]) -> None:
    policies = getattr(node.kind, "plugged_in", {})
    if name not in policies:
        advice = did_you_mean(name, policies) if policies else "Name its file with --plugin."
        raise InputError(f"no plug-in has '{name}' in its POLICIES. {advice}")
    try:
        inspect.signature(policies[name]).bind(None, **options)
    except TypeError as error:
        raise InputError(
            f"the policy '{name}' cannot be made as factory(rng, **options): {error}. "
            "Mend 'options', or the plug-in."
        ) from None


def _check_file(path: Path, *, is_policy: bool) -> None:
    if not path.exists():
        network = path.stem if path.stem in POLICY_NAMES else "|".join(POLICY_NAMES)
        command = f"policy {network}" if is_policy else "waypoints"
        raise UntrainedError(
            f"there are no weights at {path}. "
            f"Make them: citynav train {command} --episodes train.json --out {path}"
        )
    from citynav_bt.models.policies.trained import load_network  # it imports torch
    from citynav_bt.models.policies.waypoints import load_predictor

    (load_network if is_policy else load_predictor)(path)
