"""Fits the reader, and the score that lays plans on maps and on what the camera sees."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from citynav_bt.api.plans import read_plans
from citynav_bt.benchmark import Episode, load_episodes
from citynav_bt.calibration import Calibration, read_calibration
from citynav_bt.errors import InputError
from citynav_bt.files import check_output, write_output
from citynav_bt.instruction.plan import Plan
from citynav_bt.models.reader.backend import SHIPPED as SHIPPED_READER
from citynav_bt.option_groups import CALIBRATION, SIMULATOR
from citynav_bt.perception.evidence import SIGHTING
from citynav_bt.runs.options import RunOptions
from citynav_bt.runs.tasks import select
from citynav_bt.sim import Simulator, origin_of
from citynav_bt.training import sentences as shipped

if TYPE_CHECKING:
    pass

__all__ = ["train_calibration", "train_reader"]

Watch = Callable[[float], None]

READER_BASE = "sentence-transformers/all-mpnet-base-v2"
READER_EPOCHS, FURTHER_EPOCHS = 7, 4
REVISED_FOR_EACH, LEAST_REVISED = 3, 1000  # shipped sentences, beside those that are added
FEWEST_EPISODES = 50
_MAP2SEQ = "map2seq's directions (Schumann and Riezler, ACL 2021)"


def train_reader(
    out: str | Path,
    *,
    sentences: Sequence[str | Path] = (),
    map2seq: str | Path | None = None,
    start_from: str | Path | None = None,
    base: str | None = None,
    epochs: int | None = None,
    seed: int = 0,
    force: bool = False,
    watch: Watch = lambda share_done: None,
) -> Path:
    """Fit the reader to the shipped sentences and to more, and write its file.

    `map2seq` is a file of that corpus's episodes, whose text the shipped labels need.
    `start_from` is a reader's file, or "shipped". The fit then goes on from it, with `sentences`
    and a sample of the others, so that it does not forget them.
    """
    from citynav_bt.models.reader.weights import read_fitted, to_bytes
    from citynav_bt.training.reader import fit_reader

    check_output(out, command="train reader", force=force)
    ours = [each for path in shipped.own_files() for each in shipped.read_sentences(path)]
    users = [each for path in sentences for each in shipped.read_sentences(Path(path))]
    peoples = list(shipped.map2seq_sentences(load_episodes(map2seq)).values()) if map2seq else []
    if map2seq and not peoples:
        raise InputError(f"{map2seq}: it has none of the labelled episodes. Give map2seq's.")
    start = None
    if start_from is not None:
        if base or not users:
            raise InputError("--start-from needs --sentences to add, and takes no --base.")
        start = read_fitted(SHIPPED_READER if start_from == "shipped" else Path(start_from))
        share = max(REVISED_FOR_EACH * len(users), LEAST_REVISED) / (len(ours) + len(peoples))
        rng = Random(seed)
        ours, peoples = ([it for it in each if rng.random() < share] for each in (ours, peoples))
    base = start.base if start else base or READER_BASE
    epochs = epochs or (FURTHER_EPOCHS if start else READER_EPOCHS)
    parts = {
        "model-written and model-labelled sentences": ours,
        f"of {_MAP2SEQ}, model-labelled": peoples,
        "sentences from the user's files": users,
    }
    counts = "; ".join(f"{len(part):,} {name}" for name, part in parts.items() if part)
    lessons = [*ours, *users, *peoples]
    members = fit_reader(lessons, base, epochs, seed, watch, start.members if start else ())
    fitted = f"{start.note} Then fitted" if start else "Fitted"
    note = f"{fitted} for {epochs} epochs, with seed {seed}, on {counts}."
    return write_output(out, to_bytes(members, base, note), command="train reader", force=force)


def train_calibration(
    episodes: str | Path | Sequence[str | Path],
    map: str | Path | None = None,
    out: str | Path = "calibration.safetensors",
    *,
    sim: str | Sequence[str] | Simulator | None = None,
    models: str | Path = "local",
    start_from: str | Path | None = None,
    afresh: bool = False,
    credit: str = "",
    seed: int = 0,
    force: bool = False,
    watch: Watch = lambda share_done: None,
    **options: Any,
) -> Path:
    """Fit the score's networks on a map or, with none, the camera's weights in a simulator.

    The file's other parts are those of `start_from`, by default the shipped file. The camera's
    weights stay near that file's where the episodes say little, unless fitted `afresh`. Several
    episode files are pooled, with one `sim` for all or one for each. `options` are those of `run`
    that choose episodes, simulator and models.
    """
    CALIBRATION.check(options)
    checked = RunOptions(**options)
    check_output(out, command="train calibration", force=force)
    kept = read_calibration(None if start_from is None else Path(start_from))
    files = [Path(it) for it in ([episodes] if isinstance(episodes, str | Path) else episodes)]
    if map is None:
        from citynav_bt.training.camera import fit_camera
        from citynav_bt.training.flights import lessons_of, teacher_flights

        lessons = lessons_of(files, "city" if sim is None else sim, checked)
        read = partial(_plans, models=models, options=checked)
        stops = teacher_flights(lessons, read, models, checked, kept.named[SIGHTING], watch)
        fitted = fit_camera(kept, lessons, stops, afresh, credit)
    else:
        idle = [each.flag.name for each in SIMULATOR if each.name in options]
        idle += ["--sim"] * (sim is not None) + ["--afresh"] * afresh
        if idle:
            raise InputError(f"{idle[0]} can have no effect with --map. Leave one of them out.")
        if len(files) != 1:
            raise InputError("The score's networks are fitted on one map. Give --episodes once.")
        fitted = _fit_streets(kept, files[0], Path(map), models, checked, credit, seed, watch)
    return write_output(out, fitted.to_bytes(), command="train calibration", force=force)


def _plans(episodes: Sequence[Episode], models: str | Path, options: RunOptions) -> Iterator[Plan]:
    readings = read_plans(
        episodes,
        models=models,
        llm=options.llm,
        plugins=options.plugins,
        timeout_s=options.timeout_s,
    )
    return (each.plan for each in readings)


def _fit_streets(
    kept: Calibration,
    file: Path,
    map: Path,
    models: str | Path,
    options: RunOptions,
    credit: str,
    seed: int,
    watch: Watch,
) -> Calibration:
    from citynav_bt.belief.roads import is_road
    from citynav_bt.belief.step_words import ALONG_STREETS, fit_words
    from citynav_bt.memory.streets import street_map
    from citynav_bt.osm import CREDIT, check_start, read_extract
    from citynav_bt.training.calibration import cases_of, fit_calibration

    known = [each for each in select(load_episodes(file), options) if each.reference is not None]
    origin = origin_of(known)
    if origin is None or len(known) < FEWEST_EPISODES:
        raise InputError(
            f"{file}: fitting needs a top-level origin, and {FEWEST_EPISODES} or more episodes "
            f"with reference paths. It has {len(known)}."
        )
    extract = read_extract(map, origin)
    for episode in known:
        check_start(extract, episode.start)
    plans = []
    for plan in _plans(known, models, options):
        plans.append(plan)
        watch(0.3 * len(plans) / len(known))
    cases = cases_of(known, plans, street_map(extract), Random(seed))
    if len(cases) < FEWEST_EPISODES:
        raise InputError(f"{file}: too few of its plans go anywhere. See `citynav plan`.")
    fitted = fit_calibration(
        cases, street_map(extract), kept, seed, lambda done: watch(0.3 + 0.7 * done)
    )
    note = (
        f"Fitted with seed {seed} on {len(known):,} episodes of {file.name}, and on "
        f"{extract.path.name}, {CREDIT}. {credit}"
    )
    named = {**kept.named, ALONG_STREETS: fit_words(plans, is_road)}
    return replace(fitted, named=named, notes={**kept.notes, "streets": note.strip()})
