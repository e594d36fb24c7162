"""Leaves that put any prompt to a model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

from pydantic import Field

from citynav_bt.leaves.leaf import (
    SUCCESS,
    Agent,
    AskingArgs,
    Condition,
    Outcome,
    Updates,
    Writes,
    failure,
    success,
)
from citynav_bt.leaves.looking import next_landmark, next_landmark_ports
from citynav_bt.leaves.questions import OpenPrompt, QuestionArgs, Questioner
from citynav_bt.models.prompts import Prompt
from citynav_bt.models.reply_fields import ReplyField
from citynav_bt.models.roles import UnusableReplyError, can_see, language_of
from citynav_bt.perception import ObjectMap
from citynav_bt.perception.testimony import weight_of
from citynav_bt.planning.pictures import sighting_at
from citynav_bt.planning.places import Place
from citynav_bt.tree.ports import Port

_LONGEST_REASON = 400


def _in_brief(reply: dict[str, Any]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in reply.items())[:_LONGEST_REASON]


class Ask(Questioner):
    """Sends any prompt, and writes each field that its file declares to the port of that name."""

    class Args(QuestionArgs):
        pass

    def step(self, agent: Agent) -> Outcome:
        return success(_in_brief(self.ask(agent, self.args)))


class AskWhether(Questioner, Condition):
    """Sends any prompt, and succeeds when the model replies `{"answer": true}`."""

    class Args(QuestionArgs):
        turns_deg: tuple[float, ...] = Field(
            (0,), max_length=24, description="Takes a picture at each, right of the heading."
        )

        own_fields: ClassVar = {"answer": ReplyField(type="boolean")}

    def step(self, agent: Agent) -> Outcome:
        reply = self.ask(agent, self.args)
        return (success if reply["answer"] else failure)(_in_brief(reply))


class Point(Questioner):
    """Has the model mark a place in a picture, and lifts that into the world by its depth.

    It fails where the model finds nothing, or points at the sky.
    """

    class Args(QuestionArgs):
        prompt: OpenPrompt = Field("point@1", description="Says what to point at.")
        turns_deg: tuple[float, ...] = Field(
            (0,), max_length=24, description="Takes a picture at each, right of the heading."
        )
        believe: float | None = Field(
            None,
            gt=0.5,
            lt=1,
            description="Makes it evidence of the next landmark, with this chance of being right.",
        )

        own_fields: ClassVar = {
            "found": ReplyField(type="boolean", description="Whether a picture shows it."),
            "picture": ReplyField(type="integer", min=0, description="Which picture, from 1."),
            "x": ReplyField(type="number", min=0, max=100, description="Percent from the left."),
            "y": ReplyField(type="number", min=0, max=100, description="Percent from the top."),
        }

        def faults_with(self, prompt: Prompt) -> Iterator[tuple[str, str]]:
            yield from super().faults_with(prompt)
            if not (self.turns_deg or self.views_from or self.map_m):
                yield "turns_deg", "there is no picture to point in. Give turns_deg: [0]."

    pointed = Writes(Place)

    @classmethod
    def ports_for(cls, args: Any) -> Iterator[Port[Any]]:
        yield from super().ports_for(args)
        if args.believe:
            yield from next_landmark_ports()
            yield Updates(ObjectMap).called("objects")

    def step(self, agent: Agent) -> Outcome:
        if self.args.believe and not self._has_a_thing_to_find():
            return failure("the next landmark is no thing to point at")
        reply = self.ask(agent, self.args)
        if not reply["found"]:
            return failure("the model found nothing to point at")
        scene, index, chance = self.pictures, reply["picture"] - 1, self.args.believe
        if index not in range(len(scene.views)):
            raise UnusableReplyError(f"there is no picture {reply['picture']}")
        phrase = (next_landmark(self) if chance else None) or "pointed"
        sighting = sighting_at(
            scene.views[index], index, reply["x"] / 100, reply["y"] / 100, phrase
        )
        if sighting is None:
            return failure("the model pointed where there is no depth")
        self.pictures = replace(scene, sightings=(sighting,))
        self.pointed = Place(sighting.position, solid=True)
        if chance:
            track = self.read_port("objects").track_at(phrase, sighting.position)
            track.testimony.fits.append(weight_of(chance))
        return success(f"at {self.pointed!r}")

    def _has_a_thing_to_find(self) -> bool:
        so_far = self.read_port("landmarks")[: self.read_port("progress") + 1]
        return bool(so_far and so_far[-1].sought)


class ModelCanSee(Condition):
    """Succeeds when a model takes pictures. A branch that it guards may then show it some."""

    class Args(AskingArgs):
        pass

    def step(self, agent: Agent) -> Outcome:
        sees = can_see(language_of(agent.models, self.args.model))
        return SUCCESS if sees else failure("the model cannot see")
