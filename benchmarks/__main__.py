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
    "speed": speed.main,
    "gpu": gpu.main,
    "report": report.writing,
    "live": report.watching,
    "detection": detection.main,
    "sighting": sighting.main,
    "memory-search": memory_search.main,
}
# These rewrite files of the package, so they run only when named.
FITS = {"rival-vectors": sighting.rival_vectors, "usual-crop": sighting.usual_crop}

if __name__ == "__main__":
    known = PARTS | FITS
    if not set(sys.argv[1:]) <= known.keys():
        sys.exit(f"The parts are: {', '.join(known)}")
    for part in sys.argv[1:] or PARTS:
        print(f"== {part}", flush=True)
        known[part]()
