"""Fits the reader, and the score that lays plans on maps."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

from citynav_bt.api.plans import read_plans
from citynav_bt.benchmark import load_episodes
from citynav_bt.errors import InputError
from citynav_bt.files import check_output, write_output
from citynav_bt.sim import origin_of
from citynav_bt.training import sentences as shipped

__all__ = ["train_calibration", "train_reader"]

Watch = Callable[[float], None]

READER_BASE = "sentence-transformers/all-mpnet-base-v2"
READER_EPOCHS = 14
PHRASE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FEWEST_EPISODES = 50
_MAP2SEQ = "map2seq's directions (Schumann and Riezler, ACL 2021)"


def train_reader(
    out: str | Path,
    *,
    sentences: Sequence[str | Path] = (),
    map2seq: str | Path | None = None,
    base: str = READER_BASE,
    epochs: int = READER_EPOCHS,
    seed: int = 0,
    force: bool = False,
    watch: Watch = lambda share_done: None,
) -> Path:
    """Fit the reader to the shipped sentences and to more, and write its file.

    `map2seq` is a file of that corpus's episodes, whose text the shipped labels need.
    """
    from citynav_bt.models.reader.weights import to_bytes
    from citynav_bt.training.reader import fit_reader

    check_output(out, command="train reader", force=force)
    ours = [each for path in shipped.own_files() for each in shipped.read_sentences(path)]
    users = [each for path in sentences for each in shipped.read_sentences(Path(path))]
    peoples = list(shipped.map2seq_sentences(load_episodes(map2seq)).values()) if map2seq else []
    if map2seq and not peoples:
        raise InputError(f"{map2seq}: it has none of the labelled episodes. Give map2seq's.")
    parts = {
        "model-written and model-labelled sentences": ours,
        f"of {_MAP2SEQ}, model-labelled": peoples,
        "sentences from the user's files": users,
    }
    counts = "; ".join(f"{len(part):,} {name}" for name, part in parts.items() if part)
    members = fit_reader([*ours, *users, *peoples], base, epochs, seed, watch)
    note = f"Fitted for {epochs} epochs, with seed {seed}, on {counts}."
    return write_output(out, to_bytes(members, base, note), command="train reader", force=force)


def train_calibration(
    episodes: str | Path,
    map: str | Path,
    out: str | Path,
    *,
    models: str | Path = "local",
    llm: str | None = None,
    credit: str = "",
    seed: int = 0,
    force: bool = False,
    watch: Watch = lambda share_done: None,
) -> Path:
    """Fit the score to training episodes on their map, as a reader reads them, and write it."""
    from citynav_bt.memory.streets import street_map
    from citynav_bt.osm import CREDIT, check_start, read_extract
    from citynav_bt.training.calibration import cases_of, fit_calibration

    check_output(out, command="train calibration", force=force)
    known = [each for each in load_episodes(episodes) if each.reference is not None]
    origin = origin_of(known)
    if origin is None or len(known) < FEWEST_EPISODES:
        raise InputError(
            f"{episodes}: fitting needs a top-level origin, and {FEWEST_EPISODES} or more episodes "
            f"with reference paths. It has {len(known)}."
        )
    extract = read_extract(map, origin)
    for episode in known:
        check_start(extract, episode.start)
    plans = []
    for reading in read_plans(known, models=models, llm=llm):
        plans.append(reading.plan)
        watch(0.3 * len(plans) / len(known))
    cases = cases_of(known, plans, street_map(extract), Random(seed))
    if len(cases) < FEWEST_EPISODES:
        raise InputError(f"{episodes}: too few of its plans go anywhere. See `citynav plan`.")
    score = fit_calibration(
        cases, street_map(extract), PHRASE_ENCODER, seed, lambda done: watch(0.3 + 0.7 * done)
    )
    note = (
        f"Fitted with seed {seed} on {len(known):,} episodes of {Path(episodes).name}, and on "
        f"{extract.path.name}, {CREDIT}. {credit}"
    )
    score.notes["streets"] = note.strip()
    return write_output(out, score.to_bytes(), command="train calibration", force=force)
