"""Checks all of a run's inputs, before anything is written and before any model loads."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from citynav_bt.benchmark import Episode
from citynav_bt.errors import InputError
from citynav_bt.models import Profile
from citynav_bt.models.roles import Models
from citynav_bt.policy.effects import refuse_idle_changes
from citynav_bt.policy.map_settings import calibration_hashes, refuse_idle_map_settings
from citynav_bt.policy.needs import refuse_unfit_models
from citynav_bt.runs.assignment import Assignment
from citynav_bt.runs.manifest import FORMAT, hash_episodes, versions, with_facts
from citynav_bt.runs.memory.use import RunMemory, open_map, open_run_memory
from citynav_bt.runs.options import RunOptions
from citynav_bt.runs.oracle import SERVED_ORACLE, check_oracles, oracles_of
from citynav_bt.runs.policy import Policy
from citynav_bt.runs.simulators import Simulators
from citynav_bt.runs.tasks import given_plan
from citynav_bt.sim import SimOptions
from citynav_bt.tree import TreeSource


@dataclass(frozen=True)
class PreparedRun:
    """A run that is fit to fly."""

    policy: Policy
    episodes: Sequence[Episode]
    simulators: Simulators
    sim_options: SimOptions
    models: Profile | Models
    memory: RunMemory
    options: RunOptions

    def manifest(self) -> dict[str, Any]:
        """Return what `run.json` holds."""
        protocol = self.options.rules
        asked = {
            "format": FORMAT,
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "tree_name": self.policy.spec.name,
            "tree": self.policy.spec.to_dict(),
            **self.policy.hashes(),
            "episodes": {"count": len(self.episodes), "sha256": hash_episodes(self.episodes)},
            "memory": {
                "source": self.memory.source,
                "sha256": self.memory.sha256,
                "learn": self.memory.learns,
                "calibration": calibration_hashes(self.policy.spec) or None,
            },
            "models": _describe(self.models),
            "sim": self.simulators.describe(self.sim_options),
            "protocol": {"name": protocol.name, "budget": protocol.budget},
            "seed": self.options.seed,
            "oracle": self._oracles(),
            "versions": versions(),
        }
        return with_facts(asked, {"models": self._model_facts()})

    def _oracles(self) -> list[str]:
        roles = oracles_of(self.models)
        if SERVED_ORACLE not in roles and SERVED_ORACLE in _describe(self.models):
            roles = [*roles, SERVED_ORACLE]
        return ["memory", *roles] if self.memory.source == "oracle" else roles

    def _model_facts(self) -> dict[str, Any]:
        """Before a run is taken up again, its servers are asked which models they now hold."""
        if not isinstance(self.models, Profile):
            return {}
        with closing(self.policy.open_models(self.models, self.options)) as opened:
            return opened.survey(ask_servers=self.options.resume)


def prepare_run(
    tree: TreeSource | None,
    source: str | Path | Sequence[Episode] | None,
    sim: object,
    models: str | Path | Models,
    options: RunOptions,
) -> PreparedRun:
    """Return a run that is fit to fly, or raise `InputError`."""
    policy = Policy.load(tree, options)
    refuse_idle_map_settings(policy.spec, has_map=options.map is not None)
    simulators = Simulators.of(sim, options)
    for uri in simulators.uris:
        policy.open_simulator(uri, options.sim_options()).close()  # it connects at its first reset
    chosen_models, embedder = _check_models(models, policy, options)
    assignment = Assignment.of(source, simulators, options)
    episodes, sim_options, options = assignment.episodes, assignment.sim_options, assignment.options
    check_oracles(oracles_of(chosen_models), episodes, simulators.uri, options)
    for episode in episodes:
        given_plan(episode)
    memory = _open_memory(episodes, simulators.uri, embedder, options)
    return PreparedRun(policy, episodes, simulators, sim_options, chosen_models, memory, options)


def _open_memory(
    episodes: Sequence[Episode], sim: str, embedder: str, options: RunOptions
) -> RunMemory:
    if options.map is not None:
        return open_map(options.map, episodes)
    return open_run_memory(
        None if options.memory is None else Path(options.memory),
        episodes,
        sim=sim,
        embedder=embedder,
        learn_in=Path() if options.learn else None,  # moved into the run's folder, once it has one
        oracle=options.oracle,
    )


def _check_models(
    models: str | Path | Models, policy: Policy, options: RunOptions
) -> tuple[Profile | Models, str]:
    """Return the profile or the caller's models, and the name of their embedder."""
    if isinstance(models, str | Path):
        profile = policy.load_profile(models, options)
        refuse_idle_changes(policy.spec, policy.prompts, profile)
        with closing(policy.open_models(profile, options)) as opened:
            refuse_unfit_models(policy.spec, opened)
            opened.survey(ask_servers=False)  # it refuses a temperature that would be dropped
            return profile, opened.embedder.name
    check_given_models(options)
    refuse_unfit_models(policy.spec, models)
    return models, models.embedder.name


def check_given_models(options: RunOptions) -> None:
    """Refuse the options that cannot reach models which the caller has opened."""
    if options.on_cluster:
        raise InputError("Workers load their own models. Give a profile's name or file.")
    if options.llm or options.replay_only or options.reuse_frames or options.is_capped:
        raise InputError(
            "llm, replay_only, reuse_frames and the caps need models that the run opens itself. "
            "Give a profile's name or file."
        )


def _describe(models: Profile | Models) -> dict[str, Any]:
    if isinstance(models, Profile):
        return models.describe()
    return {"object": type(models).__qualname__}
