"""Flies the default tree through the held-out episodes of city@2, with and without oracles."""

from benchmarks.navigation import compare, fly, profile

TREE = "citynav-plus"
# Each leaves one real role, so that its loss against `oracle` is that role's.
PROFILES = {
    "reading": {"extends": "oracle", "reader": {"backend": "trained"}},
    "seeing": {"extends": "local", "reader": {"backend": "oracle"}},
}


def default_tree():
    return fly(TREE, "city2")


def oracles():
    runs = [fly(TREE, "city2", "searching", models="oracle")]
    runs += [fly(TREE, "city2", name, models=profile(name, **it)) for name, it in PROFILES.items()]
    compare(*runs)
