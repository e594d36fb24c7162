"""Reads a server's error: is it about one question, about one parameter, or an outage?"""

import re
from typing import Literal

from langchain_core import exceptions
from pydantic import ValidationError

from citynav_bt.models.language.keys import key_variable, without_secrets
from citynav_bt.models.language.settings import LanguageSettings

Parameter = Literal["temperature", "max_tokens"]

_LONGEST_QUOTE = 240
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size_error|string_above_max_length"
    r"|maximum context length|exceeds? (the )?(available )?context (size|window)"
    r"|longer than the maximum model length"
)
_FILTERED = re.compile(r"content_filter|content_policy_violation|invalid_prompt")
_NO_PICTURES = re.compile(
    r"not (a )?multi-?modal|(not|n't|no endpoints found that) support (image|vision|multi-?modal)"
    r"|image(_url| input)? is (only|not) supported|required for image input"
    r"|unknown variant .image_url|unsupported content part type|content must be a string"
)
_SCHEMA = re.compile(r"response_format|json_schema")


def fault_of_question(error: Exception) -> str | None:
    """Return why this question was turned down, where the next may well be answered."""
    said = _everything_in(error)
    too_long = isinstance(error, exceptions.ContextOverflowError) or _status(error) == 413
    if too_long or _TOO_LONG.search(said):
        return "the prompt is longer than the model reads"
    return "the server's content filter stopped it" if _FILTERED.search(said) else None


def refuses_pictures(error: Exception) -> bool:
    """Say whether a server turned a request down because its model reads only text."""
    return _status(error) in {400, 404, 422, 500} and bool(
        _NO_PICTURES.search(_everything_in(error))
    )


def refused_parameter(error: Exception) -> Parameter | None:
    """Return the parameter that the model does not take, where a request can do without it."""
    said = _everything_in(error)
    if _status(error) not in {400, 422}:
        return None
    if "max_tokens" in said and "max_completion_tokens" in said:
        return "max_tokens"
    is_refusal = re.search(r"support|deprecated|only|not allowed|not permitted", said)
    return "temperature" if "temperature" in said and is_refusal else None


def explain_outage(error: Exception, settings: LanguageSettings, timeout_s: float) -> str:
    """Return one line that says what stops the run, and how to mend it."""
    model, said = settings.label_and_address, quote(error, settings)
    tries = f"{settings.retries + 1} tries"
    if settings.json_schema and _status(error) and _SCHEMA.search(_everything_in(error)):
        return (
            f"{model} cannot enforce a reply's form: {said}. "
            "Set json_schema: false beside its model in a profile, and start a new run."
        )
    match error:
        case exceptions.ModelAuthenticationError():
            return f"{model} did not accept the key (401). {_key_advice(settings)}"
        case exceptions.ModelNotFoundError():
            return f"{model} was not found (404): {said}. Check the model's name and address."
        case exceptions.ModelRateLimitError():
            return f"{model} is over its rate limit or quota (429) after {tries}: {said}."
        case exceptions.ModelTimeoutError():
            return f"{model} did not answer within {timeout_s:g} s in {tries}. Raise --timeout."
        case exceptions.ModelConnectionError():
            return f"{model} could not be reached in {tries}. Check that its server is up."
        case exceptions.ModelAPIError():
            return f"{model} has a server error after {tries}: {said}. Try again later."
        case exceptions.ModelInvalidRequestError() | exceptions.ModelPermissionDeniedError():
            return f"{model} turned the request down: {said}. Check its settings in the profile."
    return f"{model} gave no chat reply: {said}. Check that the address is a chat model's."


def quote(error: Exception, settings: LanguageSettings) -> str:
    """Return what an error says, in one short line."""
    body = getattr(error, "body", None)
    if isinstance(error, ValidationError):  # its own text shows the inputs, cut in the middle
        text = "; ".join(fault["msg"] for fault in error.errors())
    elif isinstance(body, dict) and "message" in body:
        text = str(body["message"])
    else:
        text = str(error) or type(error).__name__
    line = " ".join(without_secrets(text, settings).split()).rstrip(".")
    return line if len(line) <= _LONGEST_QUOTE else f"{line[:_LONGEST_QUOTE]} [...]"


def _key_advice(settings: LanguageSettings) -> str:
    if variable := key_variable(settings):
        return f"Check {variable}."
    if settings.address:
        return "Name the variable that holds this server's key as key_variable, in the profile."
    return "Check the provider's key."


def _status(error: Exception) -> int | None:
    return getattr(error, "status_code", None)


def _everything_in(error: Exception) -> str:
    return f"{error} {getattr(error, 'body', '')}".lower()
