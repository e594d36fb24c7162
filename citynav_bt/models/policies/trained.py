"""Flies a trained network, a step at a time."""

from pathlib import Path

import torch
from torch import Tensor

from citynav_bt.geometry import Pose
from citynav_bt.models.devices import pick_device
from citynav_bt.models.policies.encoders import EncoderNames, Encoders, nearnesses, open_encoders
from citynav_bt.models.policies.networks import NETWORKS, PolicyNetwork, State, Steps
from citynav_bt.models.policies.observation import Observation
from citynav_bt.models.policies.odometry import Odometer
from citynav_bt.models.policies.reading import Reading
from citynav_bt.models.policies.weights import reading


class TrainedPolicy:
    """One flight of a network, which takes its likeliest action."""

    def __init__(self, network: PolicyNetwork, encoders: Encoders) -> None:
        self._network, self._encoders = network, encoders
        self._begun: tuple[Reading, Odometer] | None = None
        self._state: State = None

    def act(self, observation: Observation) -> int:
        return self.choose(observation, self._encoders.colours([observation["rgb"]]))

    @torch.no_grad()
    def choose(self, observation: Observation, colours: Tensor) -> int:
        """Act, for a caller that has encoded the frame already."""
        device, pose = self._network.action.weight.device, Pose(*observation["pose"])
        if self._begun is None:
            words = self._encoders.words(observation["instruction"]).to(device)
            self._begun = self._network.read([words]), Odometer(pose)
        instruction, odometer = self._begun
        odometry = torch.from_numpy(odometer.read(pose))[None]
        senses = (colours, nearnesses([observation["depth"]]), odometry)
        steps = Steps(*(each[None].to(device) for each in senses))
        scores, _, self._state = self._network(instruction, steps, self._state)
        return int(scores.argmax())


def load_network(path: Path) -> tuple[PolicyNetwork, EncoderNames]:
    """Return the network in a file, on the CPU, and its encoders' names."""
    with reading(path, "Make a policy with `citynav train policy`.") as (tensors, about):
        sizes = tensors["read.word.weight"].shape[1], tensors["colour_cell.weight"].shape[1]
        network = NETWORKS[about.network](*sizes)
        network.load_state_dict(tensors)
    return network.eval(), about.encoders


def load_policy(path: Path, device: str = "auto") -> TrainedPolicy:
    """Return a policy for one flight."""
    (network, names), device = load_network(path), pick_device(device)
    return TrainedPolicy(network.to(device), open_encoders(names, device))
