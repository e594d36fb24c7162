"""Trains the paper's trained rivals, and the waypoint predictor that it studies."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from citynav_bt.benchmark import Episode
from citynav_bt.errors import InputError, OutageError, did_you_mean
from citynav_bt.files import check_output, write_output
from citynav_bt.models.devices import pick_device
from citynav_bt.option_groups import TRAIN_POLICY, TRAIN_WAYPOINTS
from citynav_bt.policy.trained import POLICY_NAMES
from citynav_bt.runs.assignment import Assignment
from citynav_bt.runs.manifest import hash_episodes
from citynav_bt.runs.options import RunOptions
from citynav_bt.runs.simulators import Simulators
from citynav_bt.training.policies.schedule import MOST_EPOCHS, Schedule, Watch, check_count

if TYPE_CHECKING:
    from citynav_bt.models.policies.encoders import Encoders

__all__ = ["train_policy", "train_waypoints"]

FOLDER = Path("policies")  # where the shipped trees look
MOST_PANORAMAS = 20_000  # they are held in memory: 3 GB

Settings = TypeVar("Settings", bound=BaseModel)


def train_policy(
    network: str,
    episodes: str | Path | Sequence[Episode],
    out: str | Path | None = None,
    *,
    sim: Any = "city",
    epochs: int = Schedule.epochs,
    rounds: int = Schedule.rounds,
    round_flights: int = Schedule.round_flights,
    round_epochs: int = Schedule.round_epochs,
    image_encoder: str | None = None,
    text_encoder: str | None = None,
    frame_px: int | None = None,
    features: str | Path | None = None,
    device: str = "auto",
    seed: int = 0,
    resume: bool = False,
    force: bool = False,
    watch: Watch = lambda stage, share_done: None,
    **options: Any,
) -> Path:
    """Fit `seq2seq`, `cma` or `lingunet` by teacher forcing and then DAgger, and write its file.

    `options` choose the episodes and the simulator, as they do for `run`.
    """
    TRAIN_POLICY.check(options)
    if (kind := network.casefold()) not in POLICY_NAMES:
        raise InputError(f"There is no policy '{network}'. {did_you_mean(network, POLICY_NAMES)}")
    if find_spec("gymnasium") is None:
        raise InputError("Training needs Gymnasium. Install it: pip install 'citynav-bt[train]'")
    schedule = Schedule(epochs, rounds, round_flights, round_epochs, seed)
    path = Path(out or FOLDER / f"{kind}.safetensors").expanduser()
    check_output(path, command="train policy", force=force)

    from citynav_bt.gym import CityNavEnv
    from citynav_bt.models.policies.weights import About, to_bytes
    from citynav_bt.training.policies.checkpoint import Checkpoint
    from citynav_bt.training.policies.dagger import Training
    from citynav_bt.training.policies.lessons import setting_of

    encoders = _encoders(device, image=image_encoder, text=text_encoder, frame_px=frame_px)
    with closing(CityNavEnv(sim, episodes, **options)) as env, _explaining_the_disk():
        _check_references(env.episodes)
        deciding = {"network": kind, "episodes": hash_episodes(env.episodes)}
        about = About(
            network=kind,
            encoders=encoders.names,
            note=f"Fitted on {_described(env.episodes, env.sim_identity['world'])}.",
            details=deciding | setting_of(env, encoders) | asdict(schedule),
        )
        checkpoint = Checkpoint(path.with_name(f"{path.name}.checkpoint"), about)
        shared = Path(features or path.parent / "features").expanduser()
        with checkpoint.held(resume=resume, force=force):
            fitted = Training(env, encoders, schedule, shared, checkpoint, watch).fit(kind)
            content = to_bytes(fitted.state_dict(), about)
            return write_output(path, content, command="train policy", force=force)


def train_waypoints(
    episodes: str | Path | Sequence[Episode],
    out: str | Path | None = None,
    *,
    sim: Any = "city",
    dimensions: int | None = None,
    reach_m: float | None = None,
    panoramas: int = 1000,
    epochs: int = 12,
    image_encoder: str | None = None,
    frame_px: int | None = None,
    device: str = "auto",
    seed: int = 0,
    force: bool = False,
    watch: Watch = lambda stage, share_done: None,
    **options: Any,
) -> Path:
    """Fit the candidate waypoint predictor to where reference paths go on, and write its file."""
    from citynav_bt.models.policies.waypoints import NETWORK, Grid
    from citynav_bt.models.policies.weights import About, to_bytes
    from citynav_bt.training.policies.waypoints import fit_predictor, panoramas_at, stations_on

    TRAIN_WAYPOINTS.check(options)
    check_count("--panoramas", panoramas, 1, MOST_PANORAMAS)
    check_count("--epochs", epochs, 1, MOST_EPOCHS)
    grid = _checked(Grid, dimensions=dimensions, reach_m=reach_m)
    encoders = _encoders(device, image=image_encoder, frame_px=frame_px)
    path = Path(out or FOLDER / f"{NETWORK}.safetensors").expanduser()
    check_output(path, command="train waypoints", force=force)
    chosen, rng = RunOptions(**options), Random(seed)
    assignment = Assignment.of(episodes, Simulators.of(sim, chosen), chosen)
    _check_references(assignment.episodes)
    if not (stations := stations_on(assignment.episodes, panoramas, rng)):
        raise InputError("No reference path leaves its start. Use a training split.")

    with assignment.open_simulator() as simulator:
        seen = panoramas_at(stations, simulator, encoders, watch)
    network = fit_predictor(stations, seen, grid, epochs, rng, watch)
    source = _described(assignment.episodes, assignment.sim_options.world)
    note = f"Fitted for {epochs} epochs, with seed {seed}, on {len(seen):,} panoramas of {source}."
    about = About(network=NETWORK, encoders=encoders.names, note=note, details=grid.model_dump())
    content = to_bytes(network.state_dict(), about)
    return write_output(path, content, command="train waypoints", force=force)


def _encoders(device: str, **given: Any) -> "Encoders":
    import torch

    from citynav_bt.models.policies.encoders import EncoderNames, open_encoders

    try:
        torch.zeros(1, device=pick_device(device) if device == "auto" else device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"torch has no device '{device}' here. Give --device auto.") from None
    for role in ("image", "text"):
        if given.get(role) and (folder := Path(given[role]).expanduser()).is_dir():
            given[role] = str(folder.resolve())  # so that the weights fly from any directory
    return open_encoders(_checked(EncoderNames, **given), pick_device(device))


def _checked(kind: type[Settings], **given: Any) -> Settings:
    try:
        return kind(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        flag = str(fault["loc"][0]).replace("_", "-")
        raise InputError(f"--{flag} is {fault['input']}. {fault['msg']}.") from None


def _check_references(episodes: Sequence[Episode]) -> None:
    for episode in episodes:
        if episode.reference is None:
            raise InputError(
                f"Episode '{episode.episode_id:.100}' has no reference path to learn from. "
                "Use a training split."
            )


def _described(episodes: Sequence[Episode], world: str | None) -> str:
    scenes = {episode.scene_id for episode in episodes}
    return f"{len(episodes):,} episodes in {len(scenes)} scenes of {world}"


@contextmanager
def _explaining_the_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutageError(
            f"The training cannot keep its files: {error}. Make room and add --resume, or give "
            "another --out or --features."
        ) from error
