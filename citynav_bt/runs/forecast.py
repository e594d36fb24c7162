"""Says how many calls to hosted models to expect, before the first is made."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from citynav_bt.leaves.exploration import SelectOROI
from citynav_bt.leaves.instruction import ExtractLandmarks, ReadDirections
from citynav_bt.leaves.memory import HasStreetMap, MemoryLookup
from citynav_bt.leaves.perception import WHEN_NEEDED, Perceive
from citynav_bt.leaves.questions import QuestionArgs
from citynav_bt.models import Profile
from citynav_bt.models.language.settings import LanguageSettings
from citynav_bt.models.meter import estimate_tokens
from citynav_bt.models.prompts import Prompt
from citynav_bt.models.roles import role_of
from citynav_bt.runs.folder import RESULTS, read_results
from citynav_bt.runs.preparation import PreparedRun
from citynav_bt.tree import NodeSpec, TreeSpec, controls

# The habits of `citynav` in the built-in city.
ACTIONS_A_PASS = 14  # of a loop
METRES_A_PASS = 30
SHARE_OF_BUDGET = 0.5  # that a flight uses
SHARE_OUT_OF_SIGHT = 0.7  # of looks, in which the landmark is not in view and a model is asked

SHARE_FALLING_BACK = 0.3  # of the times that a branch is tried, in which it fails
TOKENS_A_VARIABLE = 60
TOKENS_A_REPLY = 80
USUAL_PICTURES = 5
USUAL_ITEMS = 3  # the landmarks or steps of an instruction


@dataclass(frozen=True)
class Forecast:
    """Hosted calls, with none taken off for the cache or added for unusable replies."""

    calls: float = 0.0
    calls_at_worst: float = 0.0  # with every branch tried, and every flight's whole budget used
    dollars: float = 0.0
    unpriced: frozenset[str] = frozenset()  # the models whose calls are not in `dollars`

    def __add__(self, other: "Forecast") -> "Forecast":
        return Forecast(
            self.calls + other.calls,
            self.calls_at_worst + other.calls_at_worst,
            self.dollars + other.dollars,
            self.unpriced | other.unpriced,
        )

    def __bool__(self) -> bool:
        return self.calls_at_worst > 0

    def __str__(self) -> str:
        if not self:
            return "Expect no hosted calls."
        said = f"Expect about {self.calls:,.0f} hosted calls"
        if self.dollars:
            said += f" ({dollars(self.dollars)})"
        if self.calls_at_worst >= self.calls + 1:
            said += f", or {self.calls_at_worst:,.0f} if every flight goes badly"
        said += ", less what the cache holds."
        if self.unpriced:
            said += f" The profile gives no price for {', '.join(sorted(self.unpriced))}."
        return said


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.4f}"


def forecast_calls(
    settings: object, prompt: Prompt, pictures: int, calls: float, calls_at_worst: float
) -> Forecast:
    """Return what some calls to one back end come to."""
    if not isinstance(settings, LanguageSettings) or settings.in_process or not calls_at_worst:
        return Forecast()
    if settings.price is None:
        return Forecast(calls, calls_at_worst, unpriced=frozenset([settings.label]))
    words = "".join(text for _, text in prompt.messages)
    read = estimate_tokens(words, 0 if settings.sees is False else pictures)
    read += TOKENS_A_VARIABLE * len(prompt.variables)
    return Forecast(calls, calls_at_worst, calls * settings.price.of(read, TOKENS_A_REPLY))


def forecast_flights(run: PreparedRun, episodes: int) -> Forecast:
    """Return what flying so many of a run's episodes comes to."""
    spec, prompts, profile = run.policy.spec, run.policy.prompts, run.models
    if not isinstance(profile, Profile) or run.options.replay_only:
        return Forecast()
    has_memory = run.memory.source != "none"
    passes = run.options.rules.budget / ACTIONS_A_PASS
    usual = dict(_visits(spec.root, 1, passes * SHARE_OF_BUDGET, SHARE_FALLING_BACK, has_memory))
    worst = dict(_visits(spec.root, 1, passes, 1, has_memory))
    total = Forecast()
    for node in spec.nodes:
        if asking := _asking(node, spec):
            settings = profile.filled().get(asking.role, profile.language)
            calls = episodes * asking.calls
            most = _most_calls(node, settings)
            total += forecast_calls(
                settings,
                prompts.get(node.arguments["prompt"]),
                asking.pictures,
                calls * min(usual[node] * asking.share, most * SHARE_OF_BUDGET),
                calls * min(worst[node], most),
            )
    return total


def forecast_rest(run: PreparedRun, folder: Path | None) -> Forecast:
    """Return what the episodes that a run's folder lacks come to."""
    results = read_results(folder / RESULTS) if folder and run.options.resume else ()
    done = {
        result.episode_id
        for result, _, _ in results
        if not (run.options.refly_errors and result.ending == "error")
    }
    return forecast_flights(run, sum(each.episode_id not in done for each in run.episodes))


@dataclass(frozen=True)
class _Asking:
    """What a leaf asks at a visit, and at what share of its visits."""

    role: str
    calls: int = 1
    pictures: int = 0
    share: float = 1.0


def _asking(node: NodeSpec, spec: TreeSpec) -> _Asking | None:
    given = node.arguments
    if not given.get("prompt") or given.get("given") or given.get("captions") is False:
        return None
    named = role_of(given["model"]) if given.get("model") else None
    views = len(given.get("turns_deg") or ())
    if issubclass(node.kind, Perceive):
        share = _share_captioned(spec) if given["captions"] == WHEN_NEEDED else 1.0
        return _Asking(named or "captioner", views, 1, share)
    if issubclass(node.kind, ExtractLandmarks | ReadDirections):
        return _Asking(named or "reader")
    if issubclass(node.kind, SelectOROI):
        pictures = 0 if given["images"] is False else USUAL_PICTURES
        return _Asking(named or "language", 1, pictures, SHARE_OUT_OF_SIGHT)
    shows_pictures = getattr(node.args, "shows_pictures", False)
    return _Asking(named or "language", 1, max(views, 1) if shows_pictures else 0)


def _most_calls(node: NodeSpec, settings: object) -> float:
    """A question with pictures is never reached with a model that cannot see."""
    if not isinstance(args := node.args, QuestionArgs):
        return math.inf
    if args.shows_pictures and getattr(settings, "sees", None) is False:
        return 0
    return math.inf if args.calls is None else args.calls


def _share_captioned(spec: TreeSpec) -> float:
    gaps_m = [node.arguments.get("recaption_m", 0) for node in spec.nodes]
    return SHARE_OUT_OF_SIGHT * METRES_A_PASS / max([METRES_A_PASS, *gaps_m])


def _visits(
    node: NodeSpec, visits: float, passes: float, falling_back: float, has_memory: bool
) -> Iterator[tuple[NodeSpec, float]]:
    """Yield how often one flight comes to each node, where its loops make so many passes in all."""
    yield node, visits
    if isinstance(node.args, controls.Loop.Args):
        visits = min(visits * node.args.limit, max(visits, min(visits, 1) * passes))
    elif issubclass(node.kind, controls.ForEach):
        visits *= USUAL_ITEMS
    elif node.kind is controls.Once:
        visits = min(visits, 1)
    for child in node.children:
        yield from _visits(child, visits, passes, falling_back, has_memory)
        is_branch = node.kind in (controls.Fallback, controls.ReactiveFallback)
        if is_branch and (has_memory or not _needs_memory(child)):
            visits *= falling_back


def _needs_memory(branch: NodeSpec) -> bool:
    leaves = branch.children or (branch,)
    return any(leaf.kind in (MemoryLookup, HasStreetMap) for leaf in leaves)
