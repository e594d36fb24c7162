"""Flies the default tree through the held-out episodes of city@2, with and without oracles."""

from benchmarks.navigation import OUT, compare, fly

TREE = "citynav-plus"
# Each leaves one real role, so that its loss against `oracle` is that role's.
PROFILES = {
    "reading": "extends: oracle\nreader: {backend: trained}\n",
    "seeing": "extends: local\nreader: {backend: oracle}\n",
}


def default_tree():
    return fly(TREE, "city2")


def oracles():
    runs = [fly(TREE, "city2", "searching", models="oracle")]
    for name, text in PROFILES.items():
        profile = OUT / f"{name}.yaml"
        profile.write_text(text, encoding="utf-8")
        runs.append(fly(TREE, "city2", name, models=profile))
    compare(*runs)
