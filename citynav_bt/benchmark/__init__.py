"""Episode files, protocols and metrics: the evaluator's side, which the agent never sees."""

from citynav_bt.benchmark.bootstrap import Interval, bootstrap_interval
from citynav_bt.benchmark.course import Course, Zone
from citynav_bt.benchmark.episode import (
    Difficulty,
    Ending,
    Episode,
    Trajectory,
    TrueLandmark,
    path_length,
)
from citynav_bt.benchmark.episode_file import encode_episodes, load_episodes, write_episodes
from citynav_bt.benchmark.metrics import METRIC_NAMES, Metrics, ndtw, score_flight
from citynav_bt.benchmark.protocol import SUCCESS_RADIUS_M, Protocol, protocol_named
from citynav_bt.benchmark.selection import group_by_scene, select_episodes
from citynav_bt.benchmark.summary import Result, Summary, summarise
from citynav_bt.benchmark.trajectory_file import LoggedFlight, load_flights

__all__ = [
    "METRIC_NAMES",
    "SUCCESS_RADIUS_M",
    "Course",
    "Difficulty",
    "Ending",
    "Episode",
    "Interval",
    "LoggedFlight",
    "Metrics",
    "Protocol",
    "Result",
    "Summary",
    "Trajectory",
    "TrueLandmark",
    "Zone",
    "bootstrap_interval",
    "encode_episodes",
    "group_by_scene",
    "load_episodes",
    "load_flights",
    "ndtw",
    "path_length",
    "protocol_named",
    "score_flight",
    "select_episodes",
    "summarise",
    "write_episodes",
]
