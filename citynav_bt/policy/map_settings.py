"""Checks a tree's settings for street maps against whether the run has one."""

import hashlib
from pathlib import Path

from citynav_bt.calibration import read_calibration
from citynav_bt.errors import InputError
from citynav_bt.leaves.belief import StartMap
from citynav_bt.leaves.flying import TakeOff
from citynav_bt.leaves.memory import DijkstraTraverse
from citynav_bt.tree import TreeSpec

_Arguments = dict[type, tuple[str, ...]]
_NEED_A_MAP: _Arguments = {
    DijkstraTraverse: ("calibration", "beam", "within_m", "length_spread", "clearance_m", "sure"),
    TakeOff: ("street_m",),
}
_NEED_NO_MAP: _Arguments = {TakeOff: ("unstated_m",)}


def refuse_idle_map_settings(spec: TreeSpec, has_map: bool) -> None:
    """Raise `InputError` for a changed argument that this run would never read."""
    idle, why = (_NEED_NO_MAP, "with --map") if has_map else (_NEED_A_MAP, "without --map")
    for node in spec.nodes:
        for name in idle.get(node.kind, ()):
            if getattr(node.args, name) != type(node.args).model_fields[name].default:
                raise InputError(
                    f"{node.where}: {node.label}: '{name}' has no effect {why}. Undo it."
                )


def calibration_hashes(spec: TreeSpec) -> list[str]:
    """Return the hash of each calibration file that a tree names, having checked that it loads."""
    takers = DijkstraTraverse.Args | StartMap.Args
    arguments = [node.args for node in spec.nodes if isinstance(node.args, takers)]
    paths = [Path(each.calibration).expanduser() for each in arguments if each.calibration]
    for path in paths:
        read_calibration(path)
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]
