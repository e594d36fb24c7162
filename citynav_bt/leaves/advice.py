"""Leaves that show a model the objects believed in, and take its answers as evidence."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from citynav_bt.belief.guesses import Belief, Guess, Suspect
from citynav_bt.belief.guessing import TOGETHER_M
from citynav_bt.geometry import Position, ground_distance
from citynav_bt.leaves.leaf import (
    SUCCESS,
    Agent,
    Condition,
    Leaf,
    LeafArgs,
    Outcome,
    Reads,
    Updates,
    failure,
    success,
)
from citynav_bt.leaves.questions import OpenPrompt, QuestionArgs, Questioner
from citynav_bt.models.reply_fields import ReplyField
from citynav_bt.models.roles import UnusableReplyError, can_see, language_of
from citynav_bt.perception import Scene
from citynav_bt.perception.objects import Track
from citynav_bt.perception.testimony import weight_of
from citynav_bt.planning.approach import way_to_vantage
from citynav_bt.planning.exhibits import Album, Exhibit
from citynav_bt.planning.route import Route


class IsFound(Condition):
    """Succeeds when an object is believed to be the next landmark, and looks like it too.

    The belief alone can settle on a poor likeness, for want of a better.
    """

    class Args(LeafArgs):
        min_chance: float = Field(0.25, gt=0, le=1, description="That it is the one meant.")
        min_fit: float = Field(0.4, ge=0, le=1, description="The chance that it fits its phrase.")

    belief = Reads(Belief)
    progress = Reads(int)

    def step(self, agent: Agent) -> Outcome:
        guesses = self.belief.guesses[: self.progress + 1]
        if not guesses or guesses[-1].best_chance < self.args.min_chance:
            return failure("no object is believed in")
        fit = guesses[-1].suspects[0].track.chance
        return (success if fit >= self.args.min_fit else failure)(f"a fit of {fit:.0%}")


class _AdviceArgs(QuestionArgs):
    believe: float = Field(0.8, gt=0.5, lt=1, description="The chance that an answer is right.")
    min_chance: float = Field(
        0.1, gt=0, le=1, description="Objects less likely to be meant are not shown."
    )

    @property
    def shows_pictures(self) -> bool:
        return True


class _Adviser(Questioner):
    scene = Reads(Scene)
    belief = Reads(Belief)
    progress = Reads(int)
    disputed = Updates(tuple[Track, ...], default=())

    def __init__(self) -> None:
        super().__init__()
        self._album = Album()
        self._shown_from: defaultdict[Track, list[Position]] = defaultdict(list)

    def start(self, agent: Agent) -> None:
        assert isinstance(self._args, QuestionArgs)
        # Its server may have turned pictures down since the guard was asked.
        self._sees = can_see(language_of(agent.models, self._args.model))
        self._album.add(self.scene.views)

    def _things_ahead(self) -> Iterator[tuple[int, Guess]]:
        for landmark, guess in enumerate(self.belief.guesses):
            if self._sees and landmark >= self.progress and guess.leg.is_a_thing and guess.suspects:
                yield landmark, guess

    def _new_exhibit(self, track: Track) -> Exhibit | None:
        """The same picture would get the same answer, which is no further evidence."""
        return self._album.exhibit(track, not_from=self._shown_from[track])

    def _show(
        self, agent: Agent, args: QuestionArgs, landmark: int, exhibits: Sequence[Exhibit]
    ) -> dict[str, Any]:
        *earlier, guess = self.belief.guesses[: landmark + 1]
        after = earlier[-1].suspects[0].track if earlier and earlier[-1].best_chance > 0.5 else None
        for each in exhibits:
            self._shown_from[each.track].append(each.taken_from)
        tracks = [each.track for each in exhibits]
        self.disputed = tuple(track for track in self.disputed if track not in tracks)
        pictures = [each.picture(agent.start, after) for each in exhibits]
        return self.ask(agent, args, pictures, guess.leg.place.what)


class SettleCloseCall(_Adviser):
    """Shows the model the rivals for one landmark, each in a box, and asks which is meant.

    It fails where no call is close, or there is no new picture to show.
    """

    class Args(_AdviceArgs):
        prompt: OpenPrompt = Field("settle@1", description="Asks which is meant.")
        close: float = Field(
            0.2, gt=0, le=1, description="The belief in a rival, as a share of that in the best."
        )
        most: int = Field(4, ge=2, le=12, description="The most rivals to show.")

        own_fields: ClassVar = {
            "meant": ReplyField(type="integer", min=0, description="Its picture, or 0 for none.")
        }

    _unsettled: tuple[Track | None, ...] = ()  # asked about until belief and model agree

    def step(self, agent: Agent) -> Outcome:
        for landmark, guess in self._things_ahead():
            if exhibits := self._exhibits(agent, guess):
                return self._settle(agent, landmark, exhibits)
        return failure("there is no close call to show")

    def _exhibits(self, agent: Agent, guess: Guess) -> list[Exhibit]:
        rivals = self._rivals(guess)
        new = [self._new_exhibit(track) for track in rivals] if len(rivals) > 1 else []
        if not any(new):
            return []
        every = [each or self._album.exhibit(it) for each, it in zip(new, rivals, strict=True)]
        exhibits = [each for each in every if each]
        if every[0] is None or len(exhibits) < 2:
            return []
        # Not by belief, since a model favours the first of what it is shown.
        return sorted(exhibits, key=lambda it: math.dist(it.track.position, agent.start.position))

    def _rivals(self, guess: Guess) -> list[Track]:
        """Return the likeliest objects, but only one of those that end the leg at one place."""
        least = max(self.args.min_chance, self.args.close * guess.best_chance)
        ends: dict[Track, tuple[float, float]] = {}
        for suspect in guess.suspects:
            end = suspect.placement.path[-1]
            is_apart = all(math.dist(end, other) > TOGETHER_M for other in ends.values())
            if (suspect.chance >= least or suspect.track in self._unsettled) and is_apart:
                ends[suspect.track] = end
        return list(ends)[: self.args.most]

    def _settle(self, agent: Agent, landmark: int, exhibits: list[Exhibit]) -> Outcome:
        number = self._show(agent, self.args, landmark, exhibits)["meant"]
        if number > len(exhibits):
            raise UnusableReplyError(f"picture {number} shows no rival")
        rivals, weight = [each.track for each in exhibits], weight_of(self.args.believe)
        chosen = rivals[number - 1] if number else None
        for track in [chosen] if chosen else rivals:
            track.testimony.meant[landmark] += weight if chosen else -weight
        first = self.belief.guesses[landmark].suspects[0].track
        self._unsettled = () if chosen is first else (first, chosen)
        if chosen is not first and self.calls_left:
            self.disputed = (*self.disputed, *rivals)
        return success(f"{f'picture {number}' if number else 'none'} of {len(rivals)} is meant")


class ConfirmLandmark(_Adviser):
    """Shows the model the likeliest object in a box, and asks whether it is what is sought.

    It asks again from another place while the answer is in doubt, and fails with nothing to ask.
    """

    class Args(_AdviceArgs):
        prompt: OpenPrompt = Field("confirm@1", description="Asks whether the thing is that.")
        sure: float = Field(
            0.75, gt=0, le=1, description="Below this chance of fitting, a yes leaves a doubt."
        )
        within_m: PositiveFloat = Field(85, description="A yes from further is asked for again.")
        most: PositiveInt = Field(4, description="The most questions about one object.")
        reserve: NonNegativeInt = Field(4, description="The calls kept for the last landmark.")

        own_fields: ClassVar = {
            "is_it": ReplyField(type="boolean", description="Whether the thing is that.")
        }

    def step(self, agent: Agent) -> Outcome:
        for landmark, guess in self._things_ahead():
            track = guess.suspects[0].track
            if guess.best_chance < self.args.min_chance or not self._may_ask(landmark, track):
                continue
            exhibit = self._new_exhibit(track)
            if exhibit and (self._is_in_doubt(track) or self._is_first_from_near(exhibit)):
                return self._confirm(agent, landmark, exhibit)
        return failure("there is nothing new to ask about")

    def _may_ask(self, landmark: int, track: Track) -> bool:
        is_last = not any(each.leg.is_a_thing for each in self.belief.guesses[landmark + 1 :])
        has_calls = self.calls_left > (0 if is_last else self.args.reserve)
        return has_calls and len(self._shown_from[track]) < self.args.most

    def _is_in_doubt(self, track: Track) -> bool:
        answers = track.testimony.fits
        return not answers or answers[-1] < 0 or track.chance < self.args.sure

    def _is_first_from_near(self, exhibit: Exhibit) -> bool:
        track = exhibit.track
        near_m = self.args.within_m + track.width_m / 2
        places = [exhibit.taken_from, *self._shown_from[track]]
        is_near, *were_near = (ground_distance(it, track.position) <= near_m for it in places)
        return is_near and not any(were_near)

    def _confirm(self, agent: Agent, landmark: int, exhibit: Exhibit) -> Outcome:
        track, before = exhibit.track, exhibit.track.chance
        is_it = self._show(agent, self.args, landmark, [exhibit])["is_it"]
        track.testimony.fits.append((1 if is_it else -1) * weight_of(self.args.believe))
        if self._is_in_doubt(track) and self._may_ask(landmark, track):
            self.disputed = (*self.disputed, track)
        answer = "yes" if is_it else "no"
        return success(f"{answer}: '{track.phrase}' goes from {before:.0%} to {track.chance:.0%}")


class LookAgain(Leaf):
    """Turns the route into one to a second look, at an object that a model has just disputed.

    So the drone neither stops at it nor gives it up on one answer.
    """

    class Args(LeafArgs):
        min_fit: float = Field(
            0.3, ge=0, le=1, description="One less likely to fit its phrase may be given up."
        )

    belief = Reads(Belief)
    progress = Reads(int)
    disputed = Updates(tuple[Track, ...], default=())
    route = Updates(Route)
    target = Updates(Suspect | None, default=None)

    def step(self, agent: Agent) -> Outcome:
        if not (disputed := self.disputed):
            return SUCCESS
        self.disputed = ()
        visits = self.route.visits
        guess = self.belief.guesses[visits[-1].landmark if visits else self.progress]
        for suspect in guess.suspects[:2]:
            is_worth_it = bool(visits) or suspect.track.chance >= self.args.min_fit
            if suspect.track in disputed and is_worth_it and suspect is not self.target:
                way = way_to_vantage(agent.pose, suspect)
                self.route = Route(tuple((x, y, agent.pose.z) for x, y in way[1:]))
                self.target = suspect
                return success(f"at '{suspect.track.phrase}', from another place")
        return SUCCESS
