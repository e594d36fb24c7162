"""What a profile says about a language or vision-language model."""

import os
import re
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    PrivateAttr,
    ValidationError,
    field_validator,
    model_validator,
)

from citynav_bt.errors import InputError
from citynav_bt.models.devices import Device
from citynav_bt.models.hub import weights_identity

SCORING = "scoring"
SCORING_PRECISION = "bfloat16"  # on a GPU. T5 overflows in float16
HUGGING_FACE = "huggingface"
OPENAI = "openai"

_SECRET_NAME = re.compile(r"key|secret|password|token$|authorization|headers", re.IGNORECASE)
_ADDRESS_NAME = re.compile(r"base_url|.*api_base|.*api_url")
_FOR_SERVERS = {"base_url", "key_variable", "retries", "json_schema", "options", "sees"}
_FOR_SERVERS |= {"parallel", "price"}
_DECIDE_NO_REPLY = {"base_url", "key_variable", "attempts", "retries", "sees", "parallel", "price"}
_UNUSED_BY = {
    OPENAI: {"device"},
    HUGGING_FACE: _FOR_SERVERS,
    SCORING: _FOR_SERVERS | {"temperature", "max_tokens", "attempts", "image_px"},
}


class Price(BaseModel):
    """Dollars for a million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    input: float = Field(ge=0, le=1e6)
    output: float = Field(ge=0, le=1e6)

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class LanguageSettings(BaseModel):
    """A profile's `language:` entry, or its `captioner:` where that is a vision-language model."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    backend: str = Field(description="scoring, huggingface, openai, or another LangChain provider.")
    model: str = Field(min_length=1)
    base_url: str | None = Field(None, description="For openai, OPENAI_BASE_URL by default.")
    key_variable: str | None = Field(
        None,
        pattern=r"^[A-Z][A-Z0-9_]*$",
        description="The environment variable with the key, where it is not the provider's own.",
    )
    temperature: float | None = Field(0, ge=0, description="null leaves it to the provider.")
    max_tokens: int = Field(2048, gt=0, description="The most that one reply may take.")
    attempts: int = Field(3, ge=1, le=10, description="How often to ask for a usable reply.")
    retries: int = Field(5, ge=0, le=20, description="How often to resend a failed request.")
    json_schema: bool = Field(True, description="Have an openai server enforce the reply's form.")
    sees: bool | None = Field(None, description="False for a served model that takes no pictures.")
    image_px: int | None = Field(
        768, ge=32, description="The longest side of a picture as it is sent. null is any."
    )
    parallel: int = Field(8, ge=1, le=24, description="The most requests in flight at once.")
    price: Price | None = None
    device: Device = Field("auto", exclude=True, description="For a model in this process.")
    options: dict[str, JsonValue] = Field({}, description="More for the provider's chat class.")

    # Read once, so that it travels to the workers with the rest.
    _environment_address: str | None = PrivateAttr(None)

    def model_post_init(self, context: Any) -> None:
        if not self.in_process:
            self._environment_address = environment_address(self.backend)

    @field_validator("base_url")
    @classmethod
    def _check_base_url(cls, url: str | None) -> str | None:
        if url is not None and (fault := _url_fault(url)):
            raise ValueError(fault)
        return url

    @field_validator("options")
    @classmethod
    def _check_options(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for name in filter(_SECRET_NAME.search, options):
            raise ValueError(
                f"'{name}' would put a key in a file. Put it in an environment variable, "
                "and name that in key_variable"
            )
        for name in filter(_ADDRESS_NAME.fullmatch, options):
            raise ValueError(f"'{name}' names the server. Write it as base_url, beside model")
        return options

    @model_validator(mode="after")
    def _check_effect(self) -> Self:
        for name in sorted(_UNUSED_BY.get(self.backend, {"json_schema", "device"})):
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"'{name}' has no effect on this back end. Remove it")
        return self

    @classmethod
    def from_flag(cls, flag: str) -> "LanguageSettings":
        """Read `PROVIDER:MODEL`. The model's name may hold colons, as Ollama's do."""
        backend, _, model = flag.partition(":")
        try:
            return cls.model_validate({"backend": backend.strip().lower(), "model": model.strip()})
        except ValidationError:
            raise InputError(f"--llm {flag}: write PROVIDER:MODEL, as in openai:NAME.") from None

    @property
    def in_process(self) -> bool:
        return self.backend in {SCORING, HUGGING_FACE}

    @property
    def address(self) -> str | None:
        """The server, where it is not the provider's own."""
        if self.base_url or not self._environment_address:
            return self.base_url
        if fault := _url_fault(self._environment_address):
            raise InputError(f"{' or '.join(address_variables(self.backend))}: {fault}.")
        return self._environment_address

    @property
    def label(self) -> str:
        return f"{self.backend}:{self.model}"

    @property
    def label_and_address(self) -> str:
        return f"{self.label} at {self.address}" if self.address else self.label

    def check(self) -> None:
        """Raise `InputError` for an unknown provider, or a missing key or package."""
        if not self.in_process:
            from citynav_bt.models.language.hosted import check_hosted

            check_hosted(self)

    def identity(self) -> dict[str, Any]:
        """Return the settings that decide a reply, with a folder replaced by its content's hash."""
        # The size of a picture counts through its pixels.
        identity = self.model_dump(exclude=_DECIDE_NO_REPLY | {"image_px"})
        if self.in_process and Path(self.model).is_absolute():
            identity["model"] = weights_identity(self.model)
        return identity


def address_variables(backend: str) -> tuple[str, ...]:
    """Return the environment variables by which providers' packages let a server be named."""
    return f"{backend.upper()}_BASE_URL", f"{backend.upper()}_API_BASE"


def environment_address(backend: str) -> str | None:
    """Return the server that this process's environment names in a provider's place."""
    values = (os.environ.get(variable, "").strip() for variable in address_variables(backend))
    return next(filter(None, values), None)


def _url_fault(url: str) -> str | None:
    parts = urlsplit(url)
    if parts.scheme not in {"http", "https"} or not parts.hostname:
        return "give a whole address, such as http://127.0.0.1:8000/v1"
    if "@" in parts.netloc or parts.query or parts.fragment:
        return "an address is shown and saved, so it may hold no password or query"
    return None
