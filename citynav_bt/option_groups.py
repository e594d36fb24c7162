"""Each option of a run, declared once. Flags, keywords and a sweep file's keys come from here.

To add one, add a field to its group. The command line imports this, so it imports nothing slow.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from citynav_bt.errors import InputError, did_you_mean

Names = Sequence[str]
File = str | Path | None


@dataclass(frozen=True)
class Flag:
    """How an option is spelt and described on the command line. A switch has no `metavar`."""

    name: str
    metavar: str | None
    help: str


@dataclass(frozen=True, kw_only=True)
class Episodes:
    """Which episodes are flown, and under which rules."""

    instruction: Annotated[
        str | None, Flag("--instruction", "TEXT", "Fly one sentence of your own.")
    ] = None
    start: Annotated[
        str | None, Flag("--start", "LAT,LON,HEADING", "Where it begins, in real streets.")
    ] = None
    scenes: Annotated[Names, Flag("--scene", "ID", "Only this scene.")] = ()
    ids: Annotated[Names, Flag("--id", "ID", "Only this episode.")] = ()
    difficulties: Annotated[Names, Flag("--difficulty", "NAME", "easy, normal or hard.")] = ()
    sample: Annotated[int | None, Flag("--sample", "N", "Draw N at random.")] = None
    sample_seed: Annotated[int, Flag("--sample-seed", "N", "Seeds the draw.")] = 0
    limit: Annotated[int | None, Flag("--limit", "N", "Only the first N.")] = None
    protocol: Annotated[
        str | None, Flag("--protocol", "NAME", "aerialvln, citynav or strict, if not the file's.")
    ] = None
    budget: Annotated[
        int | None, Flag("--budget", "N", "Actions allowed, if not the protocol's.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class Policy:
    """What the agent flies by, besides its tree."""

    set: Annotated[Names, Flag("--set", "KEY=VALUE", "A parameter or node.argument.")] = ()
    prompts: Annotated[File, Flag("--prompts", "DIR", "Left out: the workspace's.")] = None
    plugins: Annotated[Names, Flag("--plugin", "MODULE_OR_FILE", "Your own code.")] = ()
    memory: Annotated[File, Flag("--memory", "FILE", "From `citynav memory build`.")] = None
    map: Annotated[File, Flag("--map", "FILE", "An OpenStreetMap file, as the memory.")] = None
    learn: Annotated[bool, Flag("--learn", None, "Remember successes for later episodes.")] = False
    oracle: Annotated[bool, Flag("--oracle", None, "Allow a memory with the answers.")] = False
    seed: Annotated[int, Flag("--seed", "N", "Seeds every random choice.")] = 0


@dataclass(frozen=True, kw_only=True)
class Simulator:
    """How the simulator is flown."""

    settings: Annotated[File, Flag("--settings", "FILE", "AirSim's settings.json.")] = None
    vehicle: Annotated[str | None, Flag("--vehicle", "NAME", "AirSim's vehicle.")] = None
    camera: Annotated[str | None, Flag("--camera", "NAME", "Its front camera.")] = None
    depth: Annotated[
        Literal["planar", "perspective", "vis"] | None,
        Flag("--depth", "NAME", "planar, perspective or vis."),
    ] = None
    reuse_frames: Annotated[
        bool, Flag("--reuse-frames", None, "Record frames by pose, and reuse them.")
    ] = False
    timeout_s: Annotated[
        float, Flag("--timeout", "SECONDS", "For each simulator or model request.")
    ] = 60.0


@dataclass(frozen=True, kw_only=True)
class Models:
    """How the models are used, and what they may spend."""

    llm: Annotated[str | None, Flag("--llm", "PROVIDER:MODEL", "Replace the language model.")] = (
        None
    )
    cache: Annotated[bool, Flag("--no-cache", None, "Neither read nor fill the call cache.")] = True
    replay_only: Annotated[
        bool, Flag("--replay-only", None, "Stop at a call that is not cached.")
    ] = False
    max_calls: Annotated[
        int | None, Flag("--max-calls", "N", "Stop after N language-model calls.")
    ] = None
    max_tokens: Annotated[int | None, Flag("--max-tokens", "N", "Stop after N tokens.")] = None


@dataclass(frozen=True, kw_only=True)
class Workers:
    """Which processes fly."""

    workers: Annotated[int, Flag("--workers", "N", "Fly on N local processes.")] = 1
    scheduler: Annotated[
        str | None, Flag("--scheduler", "ADDRESS", "Fly on an existing Dask cluster.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class TheRun:
    """What becomes of the run's folder."""

    resume: Annotated[bool, Flag("--resume", None, "Finish a run that was cut short.")] = False
    refly_errors: Annotated[
        bool, Flag("--refly-errors", None, "On resuming, fly errors again too.")
    ] = False
    keep_images: Annotated[
        Literal["all", "failures", "none"], Flag("--keep-images", "WHICH", "all, failures or none.")
    ] = "all"


@dataclass(frozen=True)
class Option:
    """One option. `name` is its keyword in Python, and its key in a sweep file."""

    name: str
    type: Any
    default: Any
    flag: Flag
    group: str


def _group(title: str, declared: type, **subjects: tuple[Any, Any, Flag]) -> tuple[Option, ...]:
    """Return a group's options. Its subject is no field, as Python may give an object for it."""
    options = [Option(name, *subject, title) for name, subject in subjects.items()]
    for field in fields(declared):
        kind, flag = get_args(field.type)
        options.append(Option(field.name, kind, field.default, flag, title))
    return tuple(options)


_EPISODES = Flag("--episodes", "FILE", "Left out: three in the built-in city.")
_SIM = Flag("--sim", "URI", "city, osm:FILE, airsim://HOST:PORT or airvln://HOST:PORT.")
_MODELS = Flag("--models", "PROFILE", "local, paper, oracle or a YAML file.")
_OUT = Flag("--out", "DIR", "Left out: a folder under runs/.")

EPISODES = _group("Episodes", Episodes, episodes=(File, None, _EPISODES))
POLICY = _group("Policy", Policy)
SIMULATOR = _group("Simulator", Simulator, sim=(str | Names, "city", _SIM))
MODELS = _group("Models and spending", Models, models=(str, "local", _MODELS))
WORKERS = _group("Workers", Workers)
THE_RUN = _group("The run", TheRun, out=(File, None, _OUT))
ALL = (*EPISODES, *POLICY, *SIMULATOR, *MODELS, *WORKERS, *THE_RUN)


@dataclass(frozen=True)
class Offer:
    """The options that a command takes: whole groups, but for those that it has no use for."""

    command: str
    groups: tuple[Option, ...]
    but: Collection[str] = ()

    def __iter__(self) -> Iterator[Option]:
        return (option for option in self.groups if option.name not in self.but)

    def check(self, names: Iterable[str]) -> None:
        """Refuse a keyword that is unknown, or that can have no effect on this command."""
        taken = [option.name for option in self]
        for name in names:
            if name in taken:
                continue
            if name in (option.name for option in ALL):
                raise InputError(f"'{name}' can have no effect on {self.command}. Leave it out.")
            raise InputError(f"{self.command} has no option '{name}'. {did_you_mean(name, taken)}")


RUN = Offer("run()", ALL)
SWEEP = Offer("sweep()", ALL, but={"resume"})  # it always resumes
MEMORY_BUILD = Offer(
    "build_memory()",
    (*EPISODES, *POLICY, *SIMULATOR, *MODELS, *WORKERS),
    # It follows reference paths with no tree, and only the captioner is prompted.
    but={"instruction", "start", "protocol", "budget", "llm"}
    | {option.name for option in POLICY if option.name not in ("prompts", "plugins")},
)
CALIBRATION = Offer(
    "train_calibration()",
    (*EPISODES, *POLICY, *SIMULATOR, *MODELS),
    # It follows reference paths with no tree.
    but={"instruction", "start", "protocol", "budget", "max_calls", "max_tokens"}
    | {option.name for option in POLICY if option.name != "plugins"},
)
DOCTOR = Offer(
    "diagnose()",
    (*SIMULATOR, *MODELS),
    but={"reuse_frames", "cache", "replay_only"},  # it asks the simulator and the models themselves
)
ENVIRONMENT = Offer(
    "CityNav-v0",
    (*EPISODES, *POLICY, *SIMULATOR),
    but={option.name for option in POLICY if option.name != "plugins"},  # it flies no tree
)
TRAIN_POLICY = Offer("train_policy()", tuple(ENVIRONMENT), but={"instruction", "start"})
TRAIN_WAYPOINTS = Offer("train_waypoints()", tuple(TRAIN_POLICY), but={"protocol", "budget"})
