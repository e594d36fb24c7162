"""Trains a policy: by teacher forcing, and then by rounds of DAgger (Ross et al., 2011)."""

import math
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch
from safetensors.torch import load_file

from citynav_bt.benchmark import select_episodes
from citynav_bt.gym import CityNavEnv
from citynav_bt.models.cache import call_key
from citynav_bt.models.policies.encoders import Encoders
from citynav_bt.models.policies.networks import NETWORKS, PolicyNetwork
from citynav_bt.models.policies.trained import TrainedPolicy
from citynav_bt.runs.manifest import hash_episodes
from citynav_bt.training.policies.checkpoint import Checkpoint
from citynav_bt.training.policies.imitation import (
    descend,
    epoch_of_losses,
    imitation_loss,
    optimiser_for,
    reading_loss,
)
from citynav_bt.training.policies.lessons import (
    PATIENCE,
    Learner,
    fly_lesson,
    save_lesson,
    setting_of,
    steps_in,
)
from citynav_bt.training.policies.schedule import Schedule, Watch

READING_EPOCHS = 8
TEACHERS_SHARE = 0.5  # of the steps in the first round; in round n, its nth power


@dataclass(frozen=True)
class Training:
    """One policy's training. Resumed on the same CPU, it gives the weights that it would have."""

    env: CityNavEnv
    encoders: Encoders
    schedule: Schedule
    features: Path  # the folder of the teacher's flights, which trainings share
    checkpoint: Checkpoint
    watch: Watch

    def fit(self, kind: str) -> PolicyNetwork:
        taught = self._teachers_flights()
        lessons = {path: steps_in(path) for path in taught.values()}
        sample = load_file(next(iter(lessons)))
        torch.manual_seed(self._rng("start").getrandbits(63))
        sizes = sample["words"].shape[-1], sample["colours"].shape[-1]
        network = NETWORKS[kind](*sizes).to(self.encoders.device)
        optimiser = optimiser_for(network)
        done = self.checkpoint.restore(network, optimiser)
        if not done:
            self._learn_to_read(network, lessons)

        for round_number, epochs in enumerate(self.schedule.epochs_by_round()):
            if round_number:
                lessons |= self._learners_flights(network.eval(), round_number, taught)
            stage = f"DAgger round {round_number}: fitting" if round_number else "teacher forcing"
            for epoch in range(max(epochs.start, done), epochs.stop):
                rng = self._rng("epoch", epoch)
                torch.manual_seed(rng.getrandbits(63))
                for loss, share in epoch_of_losses(imitation_loss, network.train(), lessons, rng):
                    descend(optimiser, loss, (epoch + share) / self.schedule.all_epochs)
                    self.watch(stage, (epoch + share - epochs.start) / len(epochs))
                self.checkpoint.save(network, optimiser, epoch + 1)
        return network.eval()

    def _learn_to_read(self, network: PolicyNetwork, lessons: dict[Path, int]) -> None:
        """Give the reader a start, without which the actions are long learnt from sight alone."""
        optimiser, rng = optimiser_for(network), self._rng("reading")
        for epoch in range(READING_EPOCHS):
            for loss, share in epoch_of_losses(reading_loss, network.train(), lessons, rng):
                descend(optimiser, loss, (epoch + share) / READING_EPOCHS)
                self.watch("learning to read", (epoch + share) / READING_EPOCHS)

    def _teachers_flights(self) -> dict[str, Path]:
        """Return each episode's file, having flown those that the folder lacks."""
        self.features.mkdir(parents=True, exist_ok=True)
        setting, paths = setting_of(self.env, self.encoders), {}
        for index, episode in enumerate(self.env.episodes, 1):
            path = self.features / f"{call_key(setting, hash_episodes([episode]))}.safetensors"
            if not steps_in(path):
                save_lesson(path, fly_lesson(self.env, self.encoders, episode))
            paths[episode.episode_id] = path
            self.watch("flying the teacher", index / len(self.env.episodes))
        return paths

    def _learners_flights(
        self, network: PolicyNetwork, round_number: int, taught: dict[str, Path]
    ) -> dict[Path, int]:
        seed = self._rng("round", round_number).getrandbits(63)
        drawn = select_episodes(self.env.episodes, sample=self.schedule.round_flights, seed=seed)
        lessons = {}
        for index, episode in enumerate(drawn, 1):
            path = self.checkpoint.flight(round_number, index)
            if not steps_in(path):
                learner = Learner(
                    TrainedPolicy(network, self.encoders),
                    share=1 - TEACHERS_SHARE**round_number,
                    rng=self._rng("flight", round_number, index),
                    most_actions=math.ceil(PATIENCE * steps_in(taught[episode.episode_id])),
                )
                save_lesson(path, fly_lesson(self.env, self.encoders, episode, learner))
            lessons[path] = steps_in(path)
            self.watch(f"DAgger round {round_number}: flying", index / len(drawn))
        return lessons

    def _rng(self, *purpose: object) -> Random:
        return Random(" ".join(map(str, (self.schedule.seed, *purpose))))
