"""Puts a question to a chat model: render, look in the cache, ask, validate, ask again."""

import base64
import io
import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, zip_longest
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Any

import numpy as np

from citynav_bt.errors import OutageError
from citynav_bt.geometry import Image
from citynav_bt.models.arithmetic import FULL_PRECISION, precision_as_run, precision_on
from citynav_bt.models.devices import device_for
from citynav_bt.models.language.replies import read_reply
from citynav_bt.models.language.served import Served
from citynav_bt.models.language.settings import (
    HUGGING_FACE,
    SCORING,
    SCORING_PRECISION,
    LanguageSettings,
)
from citynav_bt.models.language.stored import StoredReply
from citynav_bt.models.meter import Facts, Meter, estimate_tokens
from citynav_bt.models.prompts import Message, PromptLibrary
from citynav_bt.models.roles import Call, Question, Reply, UnusableReplyError

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage, BaseMessage

    from citynav_bt.models.language.backend import Backend
    from citynav_bt.models.language.hosted import HostedBackend

_LONGEST_ECHO = 1000  # characters of an unusable reply that are shown to the model again


class ChatLanguageModel:
    """The `LanguageModel` of every back end. It loads nothing until the cache misses."""

    def __init__(
        self,
        settings: LanguageSettings,
        prompts: PromptLibrary,
        meter: Meter,
        timeout_s: float,
        role: str,
    ) -> None:
        self._settings = settings
        self._prompts = prompts
        self._meter = meter
        self._timeout_s = timeout_s
        self._role = role

    def ask(self, question: Question[Reply]) -> Reply:
        """Return the validated reply, or raise `UnusableReplyError` or `OutageError`."""
        started = time.perf_counter()
        call = self._first_call(question)
        if not call.images:
            question = replace(question, images=(), labels=())
        if self._hosted:
            self._hosted.identify()
        messages, as_taken = call.messages, question
        side_px = self._settings.image_px
        question = replace(question, images=[_shrunk(image, side_px) for image in question.images])
        text, fault = self._stored(question, messages).read()
        if text is None and fault is None and self._meter.replay_only:
            text, fault = self._stored(as_taken, messages).read()  # as version 0.1.0 sent them
        hit = replace(call, cached=True, seconds=time.perf_counter() - started)
        if text is not None:
            self._meter.found(self._role, self._facts())
            self._meter.report(replace(hit, reply=text))
            return read_reply(text, question.reply)
        # A server deserves another try. A replay may not ask, and a local model repeats itself.
        if fault is not None and (self._meter.replay_only or self._settings.in_process):
            self._meter.report(replace(hit, fault=fault))
            raise self._unusable(question, fault)

        for _ in range(1 if self._settings.backend == SCORING else self._settings.attempts):
            call, reply = self._attempt(call, question)
            self._meter.report(call)
            if reply is not None:
                self._stored(question, messages).write(call.reply or "", self._role)
            if call.reply is None:  # the question itself was turned down, and would be again
                break
            self._meter.found(self._role, self._facts())
            if reply is not None:
                return reply
            call = replace(call, messages=_asking_again(call))
        self._stored(question, messages).write_failure(str(call.fault), self._role)
        raise self._unusable(question, str(call.fault))

    def ask_all(self, questions: Sequence[Question[Reply]]) -> list[Reply]:
        """Return a reply to each. A server is asked them side by side.

        Under a cap on tokens it is not, as only a reply tells what it cost.
        """
        width = min(self._settings.parallel, len(questions))
        if self._hosted is None or width < 2 or self._meter.caps_tokens:
            return [self.ask(question) for question in questions]
        self._hosted.identify()
        self._is_sampled()  # builds the client, once
        calls: list[list[Call]] = [[] for _ in questions]

        def attempt(index: int) -> Reply | Exception:
            with self._meter.holding(calls[index]):
                try:
                    return self.ask(questions[index])
                except Exception as error:  # the others are paid for, so they go on to the cache
                    return error

        # These threads are daemons, so Ctrl-C waits for no server. They cannot each restore the
        # filter of warnings, which they share.
        with warnings.catch_warnings(action="ignore"), ThreadPool(width) as pool:
            answers = pool.map(attempt, range(len(questions)), chunksize=1)
        for call in chain.from_iterable(calls):
            self._meter.report(call)
        errors = [answer for answer in answers if isinstance(answer, Exception)]
        if errors:
            raise min(errors, key=lambda error: isinstance(error, UnusableReplyError))
        return [answer for answer in answers if not isinstance(answer, Exception)]

    @property
    def sees_images(self) -> bool:
        # A tree asks this of every model, and the scoring back end is slow to import.
        return self._settings.backend != SCORING and self._backend.sees_images

    def survey(self, *, ask_server: bool) -> None:
        """Put on the record what can be known of a hosted model before any question."""
        if self._hosted and ask_server and self._hosted.identify():
            self._meter.found(self._role, self._names())
        if self._hosted and self._is_sampled():
            self._meter.found(self._role, self._sampling())

    @cached_property
    def _hosted(self) -> "HostedBackend | None":
        if self._settings.in_process:
            return None
        from citynav_bt.models.language.hosted import HostedBackend

        return HostedBackend(self._settings, self._meter, self._timeout_s)

    @cached_property
    def _backend(self) -> "Backend":
        if self._hosted:
            return self._hosted
        if self._settings.backend == HUGGING_FACE:
            from citynav_bt.models.language.generating import GeneratingBackend

            return GeneratingBackend(self._settings, self._meter, self._timeout_s)
        from citynav_bt.models.language.scoring import ScoringBackend

        return ScoringBackend(self._settings)

    def _first_call(self, question: Question[Any]) -> Call:
        *earlier, (speaker, text) = self._prompts.get(question.prompt).render(question.variables)
        last = f"{text}\n\n{self._backend.closing_words(question)}".rstrip()
        sees = bool(question.images) and self.sees_images
        if question.images and not sees and self._settings.backend != SCORING:
            raise OutageError(
                f"{self._settings.label} cannot see images, and {question.prompt} has some. "
                "Use a vision-language model, or guard the branch with ModelCanSee."
            )
        return Call(
            self._role,
            self._settings.label,
            cached=False,
            seconds=0.0,
            prompt=question.prompt,
            messages=(*earlier, (speaker, _legend(question) + last if sees else last)),
            images=len(question.images) if sees else 0,
        )

    def _stored(self, question: Question[Any], messages: tuple[Message, ...]) -> StoredReply:
        served, sampled = self._served(), self._is_sampled()
        return StoredReply(
            self._meter, self._settings, served, sampled, self._precision, question, messages
        )

    @cached_property
    def _precision(self) -> str:
        if not self._settings.in_process:
            return FULL_PRECISION

        def here() -> str:
            device = self._settings.device
            if self._settings.backend == SCORING:
                return precision_on(device, SCORING_PRECISION)
            return FULL_PRECISION if device_for(device) == "cpu" else "the checkpoint's own type"

        identity = self._settings.identity()
        return precision_as_run(self._meter, self._role, identity, FULL_PRECISION, here)

    def _served(self) -> Served:
        return self._hosted.served if self._hosted else Served()

    def _is_sampled(self) -> bool:
        return (self._hosted or self._settings).temperature != 0

    def _facts(self) -> Facts:
        return self._names() | self._sampling() if self._hosted else {}

    def _names(self) -> Facts:
        return self._served().model_dump(include={"listed_as", "answers_as"}, exclude_none=True)

    def _sampling(self) -> Facts:
        return {"sampled": self._is_sampled()}

    def _attempt(self, call: Call, question: Question[Reply]) -> tuple[Call, Reply | None]:
        self._meter.admit(f"{question.prompt} on {self._settings.label}", paid=True)
        call = replace(call, reply=None, fault=None, input_tokens=0, output_tokens=0)
        asked = len(self._prompts.get(question.prompt).messages) - 1
        started = time.perf_counter()
        reply = None
        try:
            answer = self._backend.send(_to_send(call.messages, asked, question), question)
            call = _with_answer(call, answer)
            _check_finished(answer)
            reply = read_reply(call.reply or "", question.reply)
        except UnusableReplyError as error:
            call = replace(call, fault=str(error))
        return replace(call, seconds=time.perf_counter() - started), reply

    def _unusable(self, question: Question[Any], fault: str) -> UnusableReplyError:
        return UnusableReplyError(f"{question.prompt} on {self._settings.label}: {fault}")


def _to_send(
    messages: Sequence[Message], asked: int, question: Question[Any]
) -> "list[BaseMessage]":
    """Return LangChain's messages, with the images on the one that asks the question."""
    from langchain_core.messages import HumanMessage, convert_to_messages

    converted = convert_to_messages(messages)
    blocks: list[str | dict[str, Any]] = []
    for image, label in zip_longest(question.images, _numbered(question.labels)):
        if label:
            blocks.append({"type": "text", "text": label})
        blocks.append({"type": "image_url", "image_url": {"url": _data_url(image)}})
    if blocks:
        text = messages[asked][1].removeprefix(_legend(question))
        converted[asked] = HumanMessage([*blocks, {"type": "text", "text": text}])
    return converted


def _numbered(labels: Sequence[str]) -> list[str]:
    return [f"Picture {number}: {label}\n" for number, label in enumerate(labels, 1)]


def _legend(question: Question[Any]) -> str:
    """Return the pictures' labels as the record and the cache hold them: before the words."""
    return "".join(_numbered(question.labels))


def _shrunk(image: Image, side_px: int | None) -> Image:
    import PIL.Image

    if side_px is None or max(image.shape[:2]) <= side_px:
        return image
    picture = PIL.Image.fromarray(image)
    picture.thumbnail((side_px, side_px), PIL.Image.Resampling.LANCZOS)
    return np.asarray(picture)


def _data_url(image: Image) -> str:
    import PIL.Image

    file = io.BytesIO()
    PIL.Image.fromarray(image).save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def _with_answer(call: Call, answer: "AIMessage") -> Call:
    # JSON can carry half of a surrogate pair, which no file can hold.
    call = replace(call, reply=answer.text.encode(errors="replace").decode())
    usage = answer.usage_metadata
    if usage and usage["input_tokens"] + usage["output_tokens"]:
        return replace(
            call, input_tokens=usage["input_tokens"], output_tokens=usage["output_tokens"]
        )
    read = estimate_tokens("".join(text for _, text in call.messages), call.images)
    return replace(call, input_tokens=read, output_tokens=estimate_tokens(answer.text))


def _check_finished(answer: "AIMessage") -> None:
    metadata = answer.response_metadata
    ending = metadata.get("finish_reason") or metadata.get("stop_reason")
    if answer.additional_kwargs.get("refusal") or ending in {"content_filter", "refusal"}:
        raise UnusableReplyError("the model refused to answer")
    if ending in {"length", "max_tokens"}:
        raise UnusableReplyError("the reply was cut off at max_tokens")


def _asking_again(call: Call) -> tuple[Message, ...]:
    return (
        *call.messages,
        ("ai", (call.reply or "")[:_LONGEST_ECHO].strip() or "(nothing)"),
        ("human", f"That cannot be used: {call.fault}. Reply with the JSON object alone."),
    )
