"""Models behind a server: OpenAI, whatever speaks its protocol, and LangChain's other providers."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import BaseModel, ValidationError

from citynav_bt.errors import InputError, OutageError
from citynav_bt.models.language.backend import ask_for_json
from citynav_bt.models.language.settings import OPENAI, LanguageSettings
from citynav_bt.models.roles import Question, UnusableReplyError

_OPENAI_KEY_VARIABLE = "OPENAI_API_KEY"
_SHORTEST_KEY = 8  # anything shorter is a placeholder, and hiding it would garble replies
_LONGEST_QUOTE = 240


def check_hosted(settings: LanguageSettings) -> None:
    """Raise `InputError` unless a client can be built. It sends nothing."""
    if settings.backend == OPENAI:
        _key(settings)  # building its client would cost seconds, even for a run that is all cached
    else:
        _build_chat(settings, timeout_s=1)


class HostedBackend:
    """The back end of every provider. Its SDK backs off and retries, so nothing here does."""

    sees_images = True

    def __init__(self, settings: LanguageSettings, timeout_s: float) -> None:
        self._settings = settings
        self._timeout_s = timeout_s

    def closing_words(self, question: Question[Any]) -> str:
        return ask_for_json(question.reply)

    def send(self, messages: Sequence[BaseMessage], question: Question[Any]) -> AIMessage:
        chat = self._chat
        try:
            answer = chat.invoke(messages, **self._request_options(question.reply))
        except exceptions.ContextOverflowError:
            raise UnusableReplyError("the prompt is longer than the model reads") from None
        except Exception as error:  # each SDK has its own, and any may quote the key
            raise OutageError(self._explain(error)) from None
        return answer.model_copy(update={"content": _without_keys(answer.text, self._settings)})

    @cached_property
    def _chat(self) -> BaseChatModel:
        return _build_chat(self._settings, self._timeout_s)

    def _request_options(self, reply: type[BaseModel]) -> dict[str, Any]:
        if self._settings.backend != OPENAI or not self._settings.json_schema:
            return {}
        function = convert_to_openai_function(reply, strict=True)
        schema = {"name": function["name"], "strict": True, "schema": function["parameters"]}
        # As an argument of its own, it has the SDK raise on a bad reply, losing text and usage.
        body = {"response_format": {"type": "json_schema", "json_schema": schema}}
        users_body = self._settings.options.get("extra_body")
        return {"extra_body": body | users_body if isinstance(users_body, dict) else body}

    def _explain(self, error: Exception) -> str:
        settings = self._settings
        model = settings.label + (f" at {settings.address}" if settings.address else "")
        said = _quote(error, settings)
        tries = f"{settings.retries + 1} tries"
        match error:
            case exceptions.ModelAuthenticationError():
                variable = _key_variable(settings) or "the provider's key"
                return f"{model} did not accept the key (401). Check {variable}."
            case exceptions.ModelNotFoundError():
                return f"{model} was not found (404): {said}. Check the model's name and address."
            case exceptions.ModelRateLimitError():
                return f"{model} is over its rate limit or quota (429) after {tries}: {said}."
            case exceptions.ModelTimeoutError():
                wait = f"{self._timeout_s:g} s"
                return f"{model} did not answer within {wait} in {tries}. Raise --timeout."
            case exceptions.ModelConnectionError():
                return f"{model} could not be reached in {tries}. Check that its server is up."
            case exceptions.ModelAPIError():
                return f"{model} has a server error after {tries}: {said}. Try again later."
            case exceptions.ModelInvalidRequestError() | exceptions.ModelPermissionDeniedError():
                return (
                    f"{model} turned the request down: {said}. Check its settings in the profile."
                )
        return f"{model} gave no chat reply: {said}. Check that the address is a chat model's."


def _build_chat(settings: LanguageSettings, timeout_s: float) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    arguments = {
        "base_url": settings.address,
        "api_key": _key(settings),
        "temperature": settings.temperature,
        "max_tokens": settings.max_tokens,
        "timeout": timeout_s,
        "max_retries": settings.retries,
        # Left alone, it is guessed from the model's name, even for a server that lacks it.
        "use_responses_api": False if settings.backend == OPENAI else None,
    }
    given: dict[str, Any] = {name: value for name, value in arguments.items() if value is not None}
    given |= settings.options
    try:
        chat: BaseChatModel = init_chat_model(
            settings.model, model_provider=settings.backend, **given
        )
    except Exception as error:  # an unknown provider, or a missing package, key or setting
        raise InputError(f"{settings.label} cannot be set up: {_quote(error, settings)}.") from None
    return chat


def _key_variable(settings: LanguageSettings) -> str | None:
    if settings.key_variable is None and settings.backend == OPENAI:
        return _OPENAI_KEY_VARIABLE
    return settings.key_variable


def _key(settings: LanguageSettings) -> str | None:
    """Return the key, or None where the provider's own class finds it."""
    variable = _key_variable(settings)
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a character that no key has. Set it again.")
    if key:
        return key
    if settings.address and settings.key_variable is None:
        return "none"  # one's own server needs no key, but the SDK does
    raise InputError(f"{settings.label} needs a key. Set {variable}, or use --models local.")


def _without_keys(text: str, settings: LanguageSettings) -> str:
    """A server may echo a key, in a reply or in an error."""
    for variable, value in os.environ.items():
        holds_key = variable.endswith("_API_KEY") or variable == settings.key_variable
        if holds_key and len(value.strip()) >= _SHORTEST_KEY:
            text = text.replace(value.strip(), "[key]")
    return text


def _quote(error: Exception, settings: LanguageSettings) -> str:
    """Return what an error says, in one short line."""
    body = getattr(error, "body", None)
    if isinstance(error, ValidationError):  # its own text shows the inputs, cut in the middle
        text = "; ".join(fault["msg"] for fault in error.errors())
    elif isinstance(body, dict) and "message" in body:
        text = str(body["message"])
    else:
        text = str(error) or type(error).__name__
    line = " ".join(_without_keys(text, settings).split()).rstrip(".")
    return line if len(line) <= _LONGEST_QUOTE else f"{line[:_LONGEST_QUOTE]} [...]"
