"""A Hugging Face chat model, with or without vision, that writes its reply in this process."""

import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatResult
from pydantic import BaseModel

from citynav_bt.errors import OutageError
from citynav_bt.models.hub import load_pretrained, pick_device
from citynav_bt.models.language.backend import chat_result
from citynav_bt.models.language.settings import LanguageSettings
from citynav_bt.models.meter import Meter
from citynav_bt.models.roles import Question, UnusableReplyError

_MOST_ITEMS = 12  # a small model that lists more is repeating itself


class GeneratingChatModel(BaseChatModel):
    """Starts the reply's JSON for the model, and ends it where the first field does.

    Models small enough to run here rarely keep to a schema by themselves.
    """

    network: Any
    processor: Any  # a tokenizer, where the model has no vision
    settings: LanguageSettings
    timeout_s: float

    @property
    def _llm_type(self) -> str:
        return "citynav-huggingface"

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: object = None,
        **kwargs: Any,
    ) -> ChatResult:
        opening = _opening(kwargs["reply"])
        inputs = self._encode(messages, opening).to(self.network.device)
        read = inputs["input_ids"].shape[1]
        room = self.network.config.get_text_config().max_position_embeddings - read
        if room <= 0:
            raise UnusableReplyError("the prompt is longer than the model reads")

        tokenizer = getattr(self.processor, "tokenizer", self.processor)

        def has_ended(tokens: Any, *_: object, **__: object) -> bool:
            return _closed(opening, tokenizer.decode(tokens[0, read:])) is not None

        temperature = self.settings.temperature
        began = time.monotonic()
        written = self.network.generate(
            **inputs,
            **({"temperature": temperature} if temperature else {}),
            do_sample=temperature != 0,
            max_new_tokens=min(self.settings.max_tokens, room),
            max_time=self.timeout_s,
            stopping_criteria=[has_ended],
        )[0, read:]
        text = tokenizer.decode(written, skip_special_tokens=True)
        reply = _closed(opening, text)
        if reply is None and time.monotonic() - began >= self.timeout_s:
            raise OutageError(
                f"{self.settings.label} did not answer within {self.timeout_s:g} s. "
                "Raise --timeout."
            )
        return chat_result(reply or _closed(opening, f'{text}"]') or text, read, len(written))

    def _encode(self, messages: list[BaseMessage], opening: str) -> Any:
        chat = convert_to_openai_messages([*messages, AIMessage(opening)])
        options = {}
        if hasattr(self.processor, "image_processor"):
            chat = [message | {"content": _as_blocks(message["content"])} for message in chat]
            if getattr(self.processor.image_processor, "do_image_splitting", False):
                options = {"do_image_splitting": False}  # 17 tiles of one small view add nothing
        return self.processor.apply_chat_template(
            chat,
            continue_final_message=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            **options,
        )


def _as_blocks(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [
        {"type": "image", "url": block["image_url"]["url"]} if "image_url" in block else block
        for block in content
    ]


def _opening(reply: type[BaseModel]) -> str:
    """Return the start of a reply whose one required field is text or a list of texts."""
    match reply.model_json_schema():
        case {"required": [name], "properties": fields}:
            field = fields[name]
            if field.get("type") == "string":
                return f'{{"{name}": "'
            if field.get("items") == {"type": "string"}:
                return f'{{"{name}": ["'
    return '{"'


def _closed(opening: str, text: str) -> str | None:
    """Return the whole reply, once enough of it has been written."""
    if opening.endswith('["'):
        items = text.partition("]")[0].split('"')[:-1:2]
        if "]" not in text and len(items) < _MOST_ITEMS:
            return None
        return opening + '", "'.join(" ".join(item.split()) for item in items) + '"]}'
    if opening.endswith(': "'):
        value, quote, _ = text.partition('"')
        return f'{opening}{" ".join(value.split())}"}}' if quote else None
    return opening + text if text.count("}") > text.count("{") else None


class GeneratingBackend:
    """The `huggingface` back end."""

    sees_images = True

    def __init__(self, settings: LanguageSettings, meter: Meter, timeout_s: float) -> None:
        self._settings = settings
        self._meter = meter
        self._timeout_s = timeout_s

    def closing_words(self, question: Question[Any]) -> str:
        return f"Reply in JSON, with: {', '.join(question.reply.model_fields)}."

    def send(self, messages: Sequence[BaseMessage], question: Question[Any]) -> AIMessage:
        import torch

        if question.images and not hasattr(self._chat.processor, "image_processor"):
            raise OutageError(
                f"{self._settings.label} cannot see images, and {question.prompt} has some. "
                "Use a vision-language model, or set images: false in the tree."
            )
        torch.manual_seed(self._meter.seed)
        return self._chat.invoke(messages, reply=question.reply)

    @cached_property
    def _chat(self) -> GeneratingChatModel:
        import torch
        import transformers

        name, device = self._settings.model, pick_device("auto")
        sees = hasattr(load_pretrained(transformers.AutoConfig, name), "vision_config")
        kind = (
            transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
        )
        reader = transformers.AutoProcessor if sees else transformers.AutoTokenizer
        dtype = torch.float32 if device == "cpu" else "auto"
        return GeneratingChatModel(
            network=load_pretrained(kind, name, dtype=dtype).to(device),
            processor=load_pretrained(reader, name),
            settings=self._settings,
            timeout_s=self._timeout_s,
        )
