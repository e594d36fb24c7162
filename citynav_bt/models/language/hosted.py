"""Models behind a server: OpenAI, whatever speaks its protocol, and LangChain's other providers."""

import os
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import BaseModel

from citynav_bt.errors import InputError, OutageError
from citynav_bt.models.cache import call_key
from citynav_bt.models.language import refusals
from citynav_bt.models.language.backend import ask_for_json
from citynav_bt.models.language.keys import (
    NO_KEY,
    OPENAI_ADDRESS,
    is_environments_server,
    key_for,
    without_keys,
)
from citynav_bt.models.language.served import Served, listed_name
from citynav_bt.models.language.settings import OPENAI, LanguageSettings
from citynav_bt.models.meter import Meter
from citynav_bt.models.roles import Question, UnusableReplyError

_LISTING_TIMEOUT_S = 10.0
_GREETING_TOKENS = 16


def check_hosted(settings: LanguageSettings) -> None:
    """Raise `InputError` unless a client can be built. It sends nothing."""
    key = key_for(settings)
    if settings.backend != OPENAI:
        _build_chat(settings, key, timeout_s=1)


class HostedBackend:
    """The back end of every provider. Its SDK backs off and retries, so nothing here does."""

    def __init__(self, settings: LanguageSettings, meter: Meter, timeout_s: float) -> None:
        self._settings = settings
        self._meter = meter
        self._timeout_s = timeout_s
        self._note = call_key("served", settings.identity(), settings.address)
        self._is_identified = False
        self.sees_images = settings.sees is not False
        self.served = Served.model_validate_json(meter.recall(self._note) or "{}")

    def closing_words(self, question: Question[Any]) -> str:
        return ask_for_json(question.reply)

    @property
    def temperature(self) -> float | None:
        """What a request carries. LangChain leaves it out for the models known to refuse it."""
        asked = self._settings.temperature
        if asked is None or "temperature" in self.served.refuses:
            return self._without_temperature()
        if self._meter.replay_only and self._settings.backend != OPENAI:
            return asked  # a replay needs no provider's package
        sent: float | None = getattr(self._chat, "temperature", asked)
        return self._without_temperature() if sent is None else sent

    def identify(self) -> bool:
        """Ask one's own server, once, which model it holds. Return whether it said."""
        settings = self._settings
        if self._is_identified or self._meter.replay_only:
            return False
        self._is_identified = True
        if settings.backend != OPENAI or settings.address is None:
            return False
        listed = self._listed_name()
        if listed:
            self._learn(self.served.listing(listed))
        if not self.served.signs_unlisted(settings.model):
            return listed is not None
        with suppress(OutageError, UnusableReplyError):  # the cache may hold all that is needed
            self._ask([HumanMessage("Say OK.")], None, _GREETING_TOKENS)
            return True
        return False

    def send(self, messages: Sequence[BaseMessage], question: Question[Any]) -> AIMessage:
        answer = self._ask(messages, question.reply, self._settings.max_tokens)
        return answer.model_copy(update={"content": without_keys(answer.text, self._settings)})

    def _ask(
        self, messages: Sequence[BaseMessage], reply: type[BaseModel] | None, max_tokens: int
    ) -> AIMessage:
        """Ask, and ask again without each parameter that the model seems not to take."""
        refuses = self.served.refuses
        while True:
            chat, options = self._chat, self._request_options(reply, max_tokens, refuses)
            if "temperature" in refuses:
                chat = chat.model_copy(update={"temperature": None})
            try:
                with warnings.catch_warnings(action="ignore"):  # advice on LangChain's own methods
                    answer = chat.invoke(messages, **options)
                break
            except Exception as error:  # each SDK has its own, and any may quote the key
                refuses |= {self._parameter_to_drop(error, refuses)}
        served = self.served.refusing(refuses)
        if isinstance(name := answer.response_metadata.get("model_name"), str) and name:
            served = served.answering(without_keys(name, self._settings))
        self._learn(served)
        return answer

    def _parameter_to_drop(self, error: Exception, dropped: frozenset[str]) -> str:
        if fault := refusals.fault_of_question(error):
            raise UnusableReplyError(fault) from None
        if self._settings.sees is None and refusals.refuses_pictures(error):
            self.sees_images = False  # so ModelCanSee fails from now on, and unguarded nodes stop
            raise UnusableReplyError("the model takes no pictures") from None
        parameter = refusals.refused_parameter(error)
        if parameter is None or parameter in dropped:
            outage = refusals.explain_outage(error, self._settings, self._timeout_s)
            raise OutageError(outage) from None
        return parameter

    def _learn(self, served: Served) -> None:
        if served != self.served:
            self.served = served
            self._meter.note(self._note, served.model_dump_json())

    def _without_temperature(self) -> float | None:
        if self._settings.temperature:
            raise InputError(
                f"{self._settings.label} takes no temperature, so {self._settings.temperature:g} "
                "would have no effect. Remove it from the profile."
            )
        return None

    def _listed_name(self) -> str | None:
        import openai

        client: openai.OpenAI = self._chat.root_client  # type: ignore[attr-defined]
        timeout_s = min(self._timeout_s, _LISTING_TIMEOUT_S)
        with suppress(openai.OpenAIError, ValueError):  # a server need not list its models
            quick = client.with_options(timeout=timeout_s, max_retries=0)
            match quick.models.with_raw_response.list().http_response.json():
                case {"data": list(entries)} if all(isinstance(each, dict) for each in entries):
                    name = listed_name(self._settings.model, entries)
                    return name and without_keys(name, self._settings)
        return None

    @cached_property
    def _chat(self) -> BaseChatModel:
        key = NO_KEY if self._meter.replay_only else key_for(self._settings)
        return _build_chat(self._settings, key, self._timeout_s)

    def _request_options(
        self, reply: type[BaseModel] | None, max_tokens: int, refuses: frozenset[str]
    ) -> dict[str, Any]:
        settings = self._settings
        if settings.backend != OPENAI:
            return {}
        options: dict[str, Any] = {}
        body: dict[str, Any] = {}
        # LangChain sends the limit as max_completion_tokens, which Ollama and others ignore.
        takes_old_name = settings.address and "max_tokens" not in refuses
        if takes_old_name and not settings.options.get("use_responses_api"):
            body["max_tokens"] = max_tokens
        if reply is None:
            options["max_completion_tokens"] = max_tokens
        elif settings.json_schema:
            function = convert_to_openai_function(reply, strict=True)
            form = _enforceable(function["parameters"])
            schema = {"name": function["name"], "strict": True, "schema": form}
            # As an argument of its own, it has the SDK raise on a bad reply, losing text and usage.
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        users_body = settings.options.get("extra_body")
        return options | {"extra_body": body | users_body if isinstance(users_body, dict) else body}


def _enforceable(schema: Any, is_of_names: bool = False) -> Any:
    """Drop the keywords that some servers refuse in a strict schema. Replies are checked here."""
    if isinstance(schema, list):
        return [_enforceable(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _enforceable(value, key == "properties" and not is_of_names)
        for key, value in schema.items()
        if is_of_names or key not in ("default", "minLength", "maxLength")
    }


def _build_chat(settings: LanguageSettings, key: str | None, timeout_s: float) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    arguments = {
        "base_url": settings.address,
        "api_key": key,
        "temperature": settings.temperature,
        "max_tokens": settings.max_tokens,
        "timeout": timeout_s,
        "max_retries": settings.retries,
    }
    given: dict[str, Any] = {name: value for name, value in arguments.items() if value is not None}
    given |= settings.options
    try:
        if settings.backend == OPENAI:
            given |= _openai_arguments(settings, key, timeout_s)
        chat: BaseChatModel = init_chat_model(
            settings.model, model_provider=settings.backend, **given
        )
    except Exception as error:  # an unknown provider, or a missing package, key or setting
        said = refusals.quote(error, settings)
        raise InputError(f"{settings.label} cannot be set up: {said}.") from None
    return chat


def _openai_arguments(
    settings: LanguageSettings, key: str | None, timeout_s: float
) -> dict[str, Any]:
    """Leave the SDK nothing to find in the environment."""
    from citynav_bt.models.language.wire import ChatClient

    proxy = settings.options.get("openai_proxy") or os.environ.get("OPENAI_PROXY")
    withheld: set[str] = set()
    headers = None
    if not is_environments_server(settings):
        lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        withheld = {line.partition(":")[0].strip().lower() for line in lines} - {"authorization"}
        withheld |= {"openai-organization", "openai-project"}
        headers = {"Authorization": f"Bearer {key}"}
    return {
        "base_url": settings.address or OPENAI_ADDRESS,
        "default_headers": headers,
        "http_client": ChatClient(timeout_s, str(proxy) if proxy else None, withheld),
        "http_socket_options": (),
        "openai_proxy": None,
        # Left alone, it is guessed from the model's name, even for a server that lacks it.
        "use_responses_api": settings.options.get("use_responses_api", False),
    }
