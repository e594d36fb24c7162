"""The choices of a run, beyond its tree, episodes, simulator and models."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args, get_origin

from citynav_bt import option_groups as groups
from citynav_bt.benchmark import Protocol, protocol_named
from citynav_bt.benchmark.protocol import DEFAULT_PROTOCOL
from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.origin import Origin
from citynav_bt.sim import SimOptions

MOST_WORKERS = 256


@dataclass(frozen=True, kw_only=True)
class RunOptions(
    groups.Episodes, groups.Policy, groups.Simulator, groups.Models, groups.Workers, groups.TheRun
):
    """Every group of options, checked each by itself and against the others."""

    def __post_init__(self) -> None:
        self._check_values()
        self._check_combinations()

    @property
    def on_cluster(self) -> bool:
        return self.workers > 1 or self.scheduler is not None

    @property
    def is_capped(self) -> bool:
        return self.max_calls is not None or self.max_tokens is not None

    @property
    def rules(self) -> Protocol:
        return protocol_named(self.protocol or DEFAULT_PROTOCOL, self.budget)

    def sim_options(self, world: str | None = None, origin: Origin | None = None) -> SimOptions:
        settings = None if self.settings is None else Path(self.settings).resolve()
        return SimOptions(
            self.timeout_s, self.vehicle, self.camera, settings, self.depth, world, origin
        )

    def _check_values(self) -> None:
        for option in groups.ALL:
            if option.name in vars(self):
                _check_form(option, getattr(self, option.name))
        if not (math.isfinite(self.timeout_s) and self.timeout_s > 0):
            raise InputError(f"--timeout is {self.timeout_s}. Give a number of seconds above 0.")
        if not 1 <= self.workers <= MOST_WORKERS:
            raise InputError(f"--workers is {self.workers}. Give 1 to {MOST_WORKERS}.")
        for flag, cap in (("--max-calls", self.max_calls), ("--max-tokens", self.max_tokens)):
            if cap is not None and cap < 0:
                raise InputError(f"{flag} is {cap}. Give 0 or more, or leave it out.")
        protocol_named(self.protocol or DEFAULT_PROTOCOL, self.budget)

    def _check_combinations(self) -> None:
        if self.workers > 1 and self.scheduler is not None:
            raise InputError("--workers starts a cluster and --scheduler joins one. Give only one.")
        if self.sample_seed and self.sample is None:
            raise InputError("--sample-seed can have no effect without a draw. Add --sample N.")
        if self.start is not None and self.instruction is None:
            raise InputError("--start is where a sentence of your own begins. Add --instruction.")
        if self.map is not None and (self.memory is not None or self.learn):
            raise InputError("--map is the run's memory, so it takes no --memory and no --learn.")
        if self.refly_errors and not self.resume:
            raise InputError("--refly-errors goes back to an earlier run. Add --resume.")
        if not self.cache and (self.replay_only or self.reuse_frames):
            flag = "--replay-only" if self.replay_only else "--reuse-frames"
            raise InputError(f"{flag} reads the cache that --no-cache turns off. Give only one.")


def _check_form(option: groups.Option, value: object) -> None:
    if option.type == groups.Names and isinstance(value, str):
        raise InputError(f"'{option.name}' takes a list, not one string. Put it in brackets.")
    kinds = (option.type, *get_args(option.type))
    choices = [each for kind in kinds if get_origin(kind) is Literal for each in get_args(kind)]
    if choices and value not in (*choices, option.default):
        advice = did_you_mean(str(value), choices)
        raise InputError(f"{option.flag.name} cannot be '{value}'. {advice}")
