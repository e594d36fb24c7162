"""Scores trajectories, from this program or any other."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from citynav_bt.benchmark import (
    Episode,
    LoggedFlight,
    Protocol,
    Result,
    Summary,
    load_episodes,
    load_flights,
    protocol_named,
    score_flight,
    select_episodes,
    summarise,
)
from citynav_bt.benchmark.metrics import score_absence
from citynav_bt.benchmark.protocol import protocol_of
from citynav_bt.errors import InputError
from citynav_bt.geometry import Action

__all__ = ["Score", "action_frequencies", "score"]

_START_WITHIN_M = 20.0  # not 0, since some programs log from the first move on


@dataclass(frozen=True)
class Score:
    """The summary of all the episodes of a file, flown or not."""

    protocol: Protocol
    summary: Summary
    not_flown: int  # episodes with no flight, which fail
    over_budget: int  # flights that were cut where their budget ends
    off_start: int  # flights that begin away from their episode's start, which fail

    def to_dict(self) -> dict[str, Any]:
        """Return what `citynav score --json` prints."""
        return {
            "protocol": self.protocol.name,
            "budget": self.protocol.budget,
            "not_flown": self.not_flown,
            "over_budget": self.over_budget,
            "off_start": self.off_start,
            **self.summary.to_dict(),
        }


def score(
    episodes: str | Path,
    trajectories: str | Path,
    protocol: str | None = None,
    budget: int | None = None,
    scenes: Sequence[str] = (),
) -> Score:
    """Score a file of flights against an episode file, or against some of its scenes.

    The file has a JSON object on each line, or is the output of CityNavAgent's own program.
    """
    known = {each.episode_id: each for each in load_episodes(episodes)}
    logged = load_flights(Path(trajectories).expanduser())
    flights = {_episode_of(flight, known, episodes): flight for flight in logged}
    chosen = (
        select_episodes(list(known.values()), scenes=scenes) if scenes else list(known.values())
    )
    flights = {each: flights[each] for each in chosen if each in flights}
    has_endings = all(flight.ending for flight in logged)
    usual = protocol_of(chosen) if has_endings and not protocol else "citynav"
    rules = protocol_named(protocol or usual, budget)
    if rules.must_stop and not has_endings:
        raise InputError(
            f"{trajectories}: CityNavAgent's program does not record whether a flight stopped, "
            f"which {rules.name} requires. Score it with --protocol citynav."
        )
    summary = summarise(_result(each, flights.get(each), rules) for each in chosen)
    return Score(
        protocol=rules,
        summary=summary,
        not_flown=summary.endings.get("not_flown", 0),
        over_budget=sum(_is_over_budget(flight, rules) for flight in flights.values()),
        off_start=summary.endings.get("off_start", 0),
    )


def action_frequencies(episodes: str | Path) -> dict[str, int]:
    """Count each action in a training file, by its name."""
    counts = Counter(action for each in load_episodes(episodes) for action in each.actions or ())
    if not counts:
        raise InputError(f"{episodes}: it holds no AerialVLN actions. Give a training file.")
    return {action.name.lower(): counts[action] for action in Action}


def _result(episode: Episode, flight: LoggedFlight | None, rules: Protocol) -> Result:
    if flight is None or not len(flight.trajectory):
        return Result(episode, "not_flown", score_absence(episode, rules))
    if math.dist(flight.trajectory[0, :3], episode.start.position) > _START_WITHIN_M:
        return Result(episode, "off_start", score_absence(episode, rules))
    ending = "budget" if _is_over_budget(flight, rules) else flight.ending
    if rules.contact_fails and flight.contacts:
        ending = "collision"
    flown = rules.within_budget(flight.trajectory)
    metrics = score_flight(episode, flown, ending or "gave_up", rules)
    return Result(episode, ending or "unrecorded", metrics)


def _is_over_budget(flight: LoggedFlight, rules: Protocol) -> bool:
    return len(rules.within_budget(flight.trajectory)) < len(flight.trajectory)


def _episode_of(flight: LoggedFlight, known: dict[str, Episode], episodes: str | Path) -> Episode:
    if flight.episode_id in known:
        return known[flight.episode_id]
    where = flight.where
    repeated = flight.episode_id.rpartition("#")[0]
    if repeated in known:
        raise InputError(f"{where}: episode '{repeated}' is flown again here. Keep one flight.")
    raise InputError(
        f"{where}: {episodes} has no episode '{flight.episode_id}'. "
        "Give the episode file that these flights were made from."
    )
