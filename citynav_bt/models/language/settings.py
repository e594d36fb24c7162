"""What a profile says about a language or vision-language model."""

import os
import re
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, field_validator

from citynav_bt.errors import InputError

SCORING = "scoring"
HUGGING_FACE = "huggingface"
OPENAI = "openai"

_SECRET_NAME = re.compile(r"key|secret|password|token$|authorization|headers", re.IGNORECASE)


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
    options: dict[str, JsonValue] = Field({}, description="More for the provider's chat class.")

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
                f"'{name}' would be saved with each run. Put a key in an environment variable, "
                "and name that in key_variable"
            )
        return options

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
        if self.base_url or self.backend != OPENAI:
            return self.base_url
        url = os.environ.get("OPENAI_BASE_URL", "").strip()
        if url and (fault := _url_fault(url)):
            raise InputError(f"OPENAI_BASE_URL: {fault}.")
        return url or None

    @property
    def label(self) -> str:
        return f"{self.backend}:{self.model}"

    def check(self) -> None:
        """Raise `InputError` for an unknown provider, or a missing key or package."""
        if not self.in_process:
            from citynav_bt.models.language.hosted import check_hosted

            check_hosted(self)


def _url_fault(url: str) -> str | None:
    parts = urlsplit(url)
    if parts.scheme not in {"http", "https"} or not parts.hostname:
        return "give a whole address, such as http://127.0.0.1:8000/v1"
    if parts.username or parts.query:
        return "an address is shown and saved, so it may hold no password or query"
    return None
