"""What must hold of every episode of city@2."""

import math

import numpy as np

from citynav_bt.benchmark import protocol_named, score_flight
from citynav_bt.instruction.landmarks import things_met
from citynav_bt.instruction.plan import JUNCTION, START, Plan
from citynav_bt.runs.flight import Flight
from citynav_bt.runs.oracle.words import meaning_of
from citynav_bt.sim.city import CitySimulator, build_city


def check_episode(episode):
    __tracebackhide__ = True  # its argument may hold a held-out sentence
    rules, simulator = protocol_named("strict"), CitySimulator(size=8, world="city@2")
    simulator.reset(episode.scene_id, episode.start)
    flight = Flight(simulator, episode.start, rules)
    for action in episode.actions:
        flight.act(action)
    assert np.allclose(flight.trajectory[:-1, :3], episode.reference[:, :3], atol=0.01)
    metrics = score_flight(episode, flight.trajectory, flight.ending, rules)
    assert (metrics.sr, flight.contacts) == (1, 0)

    twitch = np.array([episode.reference[0], episode.reference[0] - (0, 0, 2, 0)])
    assert score_flight(episode, twitch, "stop", rules).osr == 0

    phrases = {landmark.phrase for landmark in episode.true_landmarks}
    for step in Plan.model_validate_json(episode.true_plan_json).steps:
        for thing in (*things_met(step), *step.near, *step.avoiding, *step.too_far):
            assert thing.what in {*phrases, JUNCTION, START, step.along}
    things = build_city(episode.scene_id, "city@2").things
    for landmark in episode.true_landmarks:
        is_said = landmark.phrase.casefold() in episode.instruction.casefold()
        assert is_said, episode.episode_id
        fitting = filter(meaning_of(landmark.phrase).fits, things)
        gaps_m = [math.dist(thing.centre, landmark.position[:2]) for thing in fitting]
        assert min(gaps_m) < 0.01
        assert len(gaps_m) <= 1 + len(landmark.lookalikes)
