"""Puts a question to a chat model: render, look in the cache, ask, validate, ask again."""

import base64
import io
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from citynav_bt.geometry import Image
from citynav_bt.models.cache import call_key
from citynav_bt.models.language.replies import read_reply
from citynav_bt.models.language.settings import HUGGING_FACE, SCORING, LanguageSettings
from citynav_bt.models.meter import Meter
from citynav_bt.models.prompts import Message, PromptLibrary
from citynav_bt.models.roles import Call, Question, Reply, UnusableReplyError

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage, BaseMessage

    from citynav_bt.models.language.backend import Backend

# Raise it when a change here or in a back end would give another reply to the same question.
_REVISION = 2
_SETTINGS_THAT_CHANGE_NO_REPLY = {"base_url", "key_variable", "attempts", "retries"}
_LONGEST_ECHO = 1000  # characters of an unusable reply that are shown to the model again


class ChatLanguageModel:
    """The `LanguageModel` of every back end. It loads nothing until the cache misses."""

    def __init__(
        self,
        settings: LanguageSettings,
        prompts: PromptLibrary,
        meter: Meter,
        timeout_s: float,
        role: str = "language",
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
            question = replace(question, images=())
        key = self._key(call, question)
        failure_key = call_key(key, "unusable")
        stored = self._meter.lookup([key, failure_key])
        hit = replace(call, cached=True, seconds=time.perf_counter() - started)
        if key in stored:
            self._meter.report(replace(hit, reply=stored[key].decode()))
            return read_reply(stored[key].decode(), question.reply)
        # A server deserves another try. A replay may not ask, and a local model repeats itself.
        if failure_key in stored and (self._meter.replay_only or self._settings.in_process):
            self._meter.report(replace(hit, fault=stored[failure_key].decode()))
            raise self._unusable(question, stored[failure_key].decode())

        for _ in range(1 if self._settings.backend == SCORING else self._settings.attempts):
            call, reply = self._attempt(call, question)
            self._meter.report(call)
            if reply is not None:
                self._meter.store({key: (call.reply or "").encode()}, self._role, paid=True)
                return reply
            if call.reply is None:  # the question itself was turned down, and would be again
                break
            call = replace(call, messages=_asking_again(call))
        self._meter.store({failure_key: str(call.fault).encode()}, self._role, paid=True)
        raise self._unusable(question, str(call.fault))

    @cached_property
    def _backend(self) -> "Backend":
        if self._settings.backend == SCORING:
            from citynav_bt.models.language.scoring import ScoringBackend

            return ScoringBackend(self._settings)
        if self._settings.backend == HUGGING_FACE:
            from citynav_bt.models.language.generating import GeneratingBackend

            return GeneratingBackend(self._settings, self._meter, self._timeout_s)
        from citynav_bt.models.language.hosted import HostedBackend

        return HostedBackend(self._settings, self._timeout_s)

    def _first_call(self, question: Question[Any]) -> Call:
        *earlier, (speaker, text) = self._prompts.get(question.prompt).render(question.variables)
        last = f"{text}\n\n{self._backend.closing_words(question)}".rstrip()
        return Call(
            self._role,
            self._settings.label,
            cached=False,
            seconds=0.0,
            prompt=question.prompt,
            messages=(*earlier, (speaker, last)),
            images=len(question.images) if self._backend.sees_images else 0,
        )

    def _key(self, call: Call, question: Question[Any]) -> str:
        settings = self._settings
        candidates = question.candidates if settings.backend == SCORING else None
        return call_key(
            _REVISION,
            settings.model_dump(exclude=_SETTINGS_THAT_CHANGE_NO_REPLY),
            settings.address,
            None if settings.temperature == 0 else self._meter.seed,
            question.reply.model_json_schema(),
            candidates and vars(candidates),
            call.messages,
            list(question.images),
        )

    def _attempt(self, call: Call, question: Question[Reply]) -> tuple[Call, Reply | None]:
        self._meter.admit(f"{question.prompt} on {self._settings.label}", paid=True)
        call = replace(call, reply=None, fault=None, input_tokens=0, output_tokens=0)
        asked = len(self._prompts.get(question.prompt).messages) - 1
        started = time.perf_counter()
        reply = None
        try:
            answer = self._backend.send(_to_send(call.messages, asked, question.images), question)
            call = _with_answer(call, answer)
            _check_finished(answer)
            reply = read_reply(call.reply or "", question.reply)
        except UnusableReplyError as error:
            call = replace(call, fault=str(error))
        return replace(call, seconds=time.perf_counter() - started), reply

    def _unusable(self, question: Question[Any], fault: str) -> UnusableReplyError:
        return UnusableReplyError(f"{question.prompt} on {self._settings.label}: {fault}")


def _to_send(
    messages: Sequence[Message], asked: int, images: Sequence[Image]
) -> "list[BaseMessage]":
    """Return LangChain's messages, with the images on the one that asks the question."""
    from langchain_core.messages import HumanMessage, convert_to_messages

    converted = convert_to_messages(messages)
    if images:
        blocks = [{"type": "image_url", "image_url": {"url": _data_url(one)}} for one in images]
        converted[asked] = HumanMessage([*blocks, {"type": "text", "text": messages[asked][1]}])
    return converted


def _data_url(image: Image) -> str:
    import PIL.Image

    file = io.BytesIO()
    PIL.Image.fromarray(image).save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def _with_answer(call: Call, answer: "AIMessage") -> Call:
    # JSON can carry half of a surrogate pair, which no file can hold.
    call = replace(call, reply=answer.text.encode(errors="replace").decode())
    if usage := answer.usage_metadata:
        return replace(
            call, input_tokens=usage["input_tokens"], output_tokens=usage["output_tokens"]
        )
    return call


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
