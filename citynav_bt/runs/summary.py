"""Sums a run's episodes into `summary.json`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from citynav_bt.benchmark import Episode, Result, summarise
from citynav_bt.runs.result import Cost, EpisodeResult

_SUMMED = ("views", "actions", "seconds", "ticking_seconds", "tracing_seconds")


def summarise_run(
    manifest: Mapping[str, Any], episodes: Mapping[str, Episode], results: Iterable[EpisodeResult]
) -> dict[str, Any]:
    """Return the metrics, counts and cost of results, keeping no trajectory in memory."""
    scores = []
    contacts = []
    totals = dict.fromkeys(_SUMMED, 0)
    events: Counter[str] = Counter()
    limits: Counter[str] = Counter()
    causes = []
    amounts: defaultdict[str, defaultdict[str, Any]] = defaultdict(lambda: defaultdict(int))
    for result in results:
        scores.append(Result(episodes[result.episode_id], result.ending, result.metrics))
        if result.contacts is not None:
            contacts.append(result.contacts)
        for name in _SUMMED:
            totals[name] += getattr(result, name)
        events.update(result.events)
        if result.cause is not None:
            causes.append(result.cause)
        limits.update(filter(None, [result.limit]))
        for name, cost in result.cost.items():
            for unit, amount in vars(cost).items():
                amounts[name][unit] += amount

    costs = {name: Cost(**each) for name, each in amounts.items()}
    spent = sum(costs.values(), Cost())
    return {
        "format": manifest["format"],
        "protocol": manifest["protocol"]["name"],
        "budget": manifest["protocol"]["budget"],
        "memory_source": manifest["memory"]["source"],
        "oracle": manifest["oracle"],
        "unfinished": len(episodes) - len(scores),
        **totals,
        "contacts": sum(contacts) if contacts else None,
        "episodes_with_contacts": sum(map(bool, contacts)) if contacts else None,
        "model_calls": spent.calls,
        "cache_hits": spent.cache_hits,
        "tokens": spent.tokens,
        "dollars": spent.dollars,
        "limits": dict(sorted(limits.items())),
        "unusable_replies": spent.unusable_replies,
        "events": dict(sorted(events.items())),
        "causes": dict(sorted(Counter(cause.kind for cause in causes).items())),
        "cause_sources": dict(sorted(Counter(cause.source for cause in causes).items())),
        "cost": {name: costs[name].model_dump() for name in sorted(costs)},
        **summarise(scores).to_dict(),
    }
