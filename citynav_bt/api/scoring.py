"""Scores trajectories, from this program or any other."""

import math
from collections import Counter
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
    summarise,
)
from citynav_bt.errors import InputError
from citynav_bt.geometry import STEP_M, Action

__all__ = ["Score", "action_frequencies", "score"]

_START_WITHIN_M = STEP_M + 1  # some programs log from the first move on


@dataclass(frozen=True)
class Score:
    """The summary of the episodes that a trajectory file names."""

    protocol: Protocol
    summary: Summary
    not_flown: int  # the episode file's other episodes, which are left out of the means
    over_budget: int  # flights scored as they stand, though the protocol would have cut them short
    off_start: int  # flights that begin away from their episode's start, as in another frame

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
    protocol: str = "aerialvln",
    budget: int | None = None,
) -> Score:
    """Score a file of flights, a JSON object on each line, against an episode file."""
    rules = protocol_named(protocol, budget)
    known = {episode.episode_id: episode for episode in load_episodes(episodes)}
    flights = load_flights(Path(trajectories))
    pairs = [(_episode_of(flight, known, trajectories, episodes), flight) for flight in flights]
    results = [
        Result(
            episode, flight.ending, score_flight(episode, flight.trajectory, flight.ending, rules)
        )
        for episode, flight in pairs
    ]
    return Score(
        protocol=rules,
        summary=summarise(results),
        not_flown=len(known) - len(flights),
        over_budget=sum(rules.actions_charged(each.trajectory) > rules.budget for each in flights),
        off_start=sum(_starts_elsewhere(flight, episode) for episode, flight in pairs),
    )


def action_frequencies(episodes: str | Path) -> dict[str, int]:
    """Count each action in a training file, by its name."""
    counts = Counter(action for each in load_episodes(episodes) for action in each.actions or ())
    if not counts:
        raise InputError(f"{episodes}: it holds no AerialVLN actions. Give a training file.")
    return {action.name.lower(): counts[action] for action in Action}


def _starts_elsewhere(flight: LoggedFlight, episode: Episode) -> bool:
    return math.dist(flight.trajectory[0, :3], episode.start.position) > _START_WITHIN_M


def _episode_of(
    flight: LoggedFlight, known: dict[str, Episode], trajectories: str | Path, episodes: str | Path
) -> Episode:
    if flight.episode_id in known:
        return known[flight.episode_id]
    where = f"{trajectories}:{flight.line}"
    repeated = flight.episode_id.rpartition("#")[0]
    if repeated in known:
        raise InputError(f"{where}: episode '{repeated}' is flown again here. Keep one flight.")
    raise InputError(
        f"{where}: {episodes} has no episode '{flight.episode_id}'. "
        "Give the episode file that these flights were made from."
    )
