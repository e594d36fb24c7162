"""Measures the figures in docs/results.md: python -m benchmarks [PART]..."""

import sys
from functools import partial

from benchmarks import (
    city2,
    detection,
    gpu,
    junctions,
    memory_search,
    navigation,
    paper,
    policies,
    report,
    rivals,
    sighting,
    signs,
    speed,
    streets,
    strong_model,
)

PARTS = {
    "reading": streets.reading,
    "manhattan": streets.flights,
    "manhattan-camera": streets.by_camera,
    "manhattan-oracles": streets.with_oracles,
    "manhattan-again": streets.again,
    "junctions": junctions.main,
    "manhattan-clues": streets.clues,
    "manhattan-labels": streets.labels,
    "signs": signs.main,
    "map-size": streets.map_size,
    "plus-24": navigation.indicative,
    "steering": paper.steering,
    "semantic-map": paper.semantic_map,
    "hosted-cost": paper.hosted_cost,
    "rivals-script": rivals.main,
    "plus": navigation.plus,
    "city2": city2.default_tree,
    "city2-oracles": city2.oracles,
    "strong-model": strong_model.main,
    "paper": navigation.paper,
    "seen": navigation.seen,
    **{f"no-{idea}": partial(navigation.ablation, idea) for idea in navigation.IDEAS},
    "chance": navigation.chance,
    **{f"train-{name}": partial(policies.train, name) for name in policies.POLICY_NAMES},
    **{name: partial(policies.score, name) for name in policies.POLICY_NAMES},
    "policies-chance": policies.chance,
    "waypoints": policies.waypoints,
    "speed-release": partial(speed.release_alone, navigation.INDICATIVE),
    "speed": partial(speed.against_the_release, navigation.INDICATIVE),
    "speed-2": partial(speed.against_the_release, 2),
    "gpu": gpu.main,
    "report": partial(report.writing, 10_000),
    "report-1000": partial(report.writing, 1_000),
    "live": report.watching,
    "detection": detection.main,
    "sighting": sighting.main,
    "rival-vectors": sighting.rival_vectors,
    "usual-crop": sighting.usual_crop,
    "memory-search": memory_search.main,
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= PARTS.keys():
        sys.exit(f"The parts are: {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        print(f"== {part}", flush=True)
        PARTS[part]()
