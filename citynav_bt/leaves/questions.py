"""What the leaves that send a user's own prompt share: its variables, pictures and reply."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import Field, NonNegativeInt, PositiveFloat

from citynav_bt.geometry import View
from citynav_bt.leaves.leaf import Agent, AskingArgs, Leaf, PitchDeg, PromptOffer, Reads, Writes
from citynav_bt.leaves.looking import next_landmark, next_landmark_ports, take_views
from citynav_bt.models.prompts import Prompt
from citynav_bt.models.reply_fields import ReplyField, candidates_of, reply_model
from citynav_bt.models.roles import Question, language_of
from citynav_bt.perception import Scene
from citynav_bt.planning.pictures import Picture, TopDownMap, close_up, labelled
from citynav_bt.planning.verbalising import drone_in_words, value_in_words
from citynav_bt.tree.leaf import Admit, Outcome, PortName, failure
from citynav_bt.tree.ports import Port

MOST_PICTURES = 48
OWN_VARIABLES = ("instruction", "landmark", "drone", "history")
_OWN_PORTS = ("pictures", "scene", "landmarks", "progress", "belief", "disputed")

OpenPrompt = Annotated[str, PromptOffer(OWN_VARIABLES, and_ports=True)]


class _NothingToShowError(Exception):
    """The pictures that a question needs cannot be had."""


class Answer(Writes[Any]):
    """A field of a reply. A prompt may read its own, and so keep notes between calls."""

    def __init__(self, field: ReplyField, is_read: bool) -> None:
        super().__init__(field.python_type)
        self.field, self.is_read, self.default = field, is_read, None


class QuestionArgs(AskingArgs):
    prompt: OpenPrompt = Field(description="What to ask.")
    turns_deg: tuple[float, ...] = Field(
        (), max_length=24, description="Takes a picture at each, right of the heading."
    )
    pitch_deg: PitchDeg = 0
    views_from: tuple[PortName, ...] = Field(
        (), max_length=8, description="Shows the views that these ports hold, such as `scene`."
    )
    earlier: int = Field(0, ge=0, le=24, description="Shows this node's last few pictures again.")
    crop: bool = Field(False, description="Shows the next landmark's best sighting in `scene`.")
    map_m: PositiveFloat | None = Field(
        None, description="Shows a map this wide, from above, of the views that this node has met."
    )
    calls: NonNegativeInt | None = Field(
        None, description="The most times that this node asks in an episode. After that it fails."
    )

    own_fields: ClassVar[Mapping[str, ReplyField]] = {}  # the prompt's file may declare more

    @property
    def shows_pictures(self) -> bool:
        return bool(self.turns_deg or self.views_from or self.crop or self.map_m)

    def fields_of(self, prompt: Prompt) -> dict[str, ReplyField]:
        own = {name: each for name, each in self.own_fields.items() if name not in prompt.reply}
        return {**prompt.reply, **own}

    def faults_with(self, prompt: Prompt) -> Iterator[tuple[str, str]]:
        """Yield (argument, fault) for what does not go together."""
        named = f"{prompt.name} ({prompt.path})"
        if not self.fields_of(prompt):
            cure = "Add one, like 'reply: {answer: text}', or name a later version that has one."
            yield "prompt", f"{named} declares no reply. {cure}"
        for name, field in prompt.reply.items():
            own = self.own_fields.get(name)
            if name in (*OWN_VARIABLES, *_OWN_PORTS, *self.views_from):
                yield "prompt", f"{named} has a field '{name}', which this leaf uses. Rename it."
            elif own and field.model_copy(update={"description": own.description}) != own:
                yield "prompt", f"{named} changes '{name}', this leaf's {own.type}. Remove it."
        for name in ("pitch_deg", "earlier"):
            if getattr(self, name) and not self.turns_deg:
                yield name, f"'{name}' can have no effect with no 'turns_deg'. Add turns_deg: [0]."
        if "pictures" in self.views_from:
            yield (
                "views_from",
                "this node writes 'pictures' itself. Rename the other's with 'ports'.",
            )

    def ports_of(self, prompt: Prompt) -> Iterator[Port[Any]]:
        """Yield the ports that a prompt's variables and fields call for."""
        for name in sorted(prompt.variables.difference(OWN_VARIABLES)):
            yield Reads(Any).called(name)
        if "landmark" in prompt.variables:
            yield from (port for port in next_landmark_ports() if port.name not in prompt.variables)
        for name, field in self.fields_of(prompt).items():
            yield Answer(field, is_read=name in prompt.variables).called(name)


class Questioner(Leaf):
    """Sends a prompt with pictures, and writes each field of the reply to the port of its name."""

    pictures = Writes(Scene)

    def __init__(self) -> None:
        self._calls = 0
        self._history: list[str] = []
        self._earlier: deque[View] = deque(maxlen=24)
        self._map = TopDownMap()
        self._mapped: dict[str, Scene] = {}

    @classmethod
    def ports_for(cls, args: QuestionArgs) -> Iterator[Port[Any]]:
        if args.map_m:
            yield Reads(Scene | None, default=None).called("scene")
        for name in (*args.views_from, *(["scene"] if args.crop else [])):
            yield Reads(Scene).called(name)
        if args.crop:
            yield from next_landmark_ports()

    @property
    def calls_left(self) -> float:
        assert isinstance(self._args, QuestionArgs)
        return math.inf if self._args.calls is None else self._args.calls - self._calls

    def _tick(self, agent: Agent, entering: bool, admit: Admit | None) -> Outcome:
        if not self.calls_left:
            return failure(f"its {self._calls} calls are spent")
        try:
            return super()._tick(agent, entering, admit)
        except _NothingToShowError as error:
            return failure(str(error))

    def ask(
        self,
        agent: Agent,
        args: QuestionArgs,
        first: Sequence[Picture] = (),
        landmark: str | None = None,
    ) -> dict[str, Any]:
        """Return the reply's fields. Where there are none to be had, the leaf fails.

        A leaf may show pictures of its own `first`, and ask about a `landmark` beyond the next.
        """
        pictures = [*first, *self._pictures(agent, args)]
        if len(pictures) > MOST_PICTURES:
            raise _NothingToShowError(
                f"{len(pictures)} pictures are over the limit of {MOST_PICTURES}"
            )
        self.pictures = Scene(agent.pose, tuple(each.view for each in pictures), ())
        ports = self._wiring.ports.items()
        fields = {name: port.field for name, port in ports if isinstance(port, Answer)}
        question = Question(
            args.prompt,
            self._variables(agent, landmark),
            reply_model(fields),
            [each.view.rgb for each in pictures],
            candidates_of(fields),
            [each.label for each in pictures],
        )
        self._calls += 1
        reply = language_of(agent.models, args.model).ask(question).model_dump()
        for name, value in reply.items():
            self.write_port(name, value)
        brief = [name for name, field in fields.items() if field.python_type is not str]
        self._history.append(
            " ".join(value_in_words(reply[it], agent.pose) for it in brief or reply)
        )
        return reply

    def _variables(self, agent: Agent, landmark: str | None) -> dict[str, str]:
        ports = self._wiring.ports
        values: dict[str, object] = {
            "instruction": agent.instruction,
            "drone": drone_in_words(agent.drone.path),
            "history": self._history,
        }
        if {"landmarks", "progress"} <= ports.keys():
            values["landmark"] = landmark or next_landmark(self)
        for name, port in ports.items():
            if port.is_read if isinstance(port, Answer) else port.reads:
                values[name] = self.read_port(name)
        return {name: value_in_words(value, agent.pose) for name, value in values.items()}

    def _pictures(self, agent: Agent, args: QuestionArgs) -> list[Picture]:
        turns = [*map(math.radians, args.turns_deg)]
        fresh = take_views(agent, turns, args.pitch_deg) if turns else []
        held = [view for name in args.views_from for view in self.read_port(name).views]
        earlier = list(self._earlier)[::-1][: args.earlier]
        if args.earlier:
            self._earlier.extend(fresh)
        pictures = [labelled(view, agent.pose) for view in (*fresh, *held, *earlier)]
        if args.crop:
            scene, phrase = self.read_port("scene"), next_landmark(self) or ""
            if not (found := scene.sightings_of(phrase)):
                raise _NothingToShowError(f"there is no sighting of '{phrase}' to crop")
            pictures.append(close_up(scene, found[0], agent.pose))
        if args.map_m:
            self._map.add(Scene(agent.pose, tuple(fresh), ()))
            for name in ("scene", *args.views_from):
                if (scene := self.read_port(name)) is not self._mapped.get(name):
                    self._map.add(scene)
                    self._mapped[name] = scene
            pictures.append(self._map.picture(agent.drone.path, args.map_m))
        return pictures
