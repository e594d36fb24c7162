"""A model too small to write a reply, which scores the question's candidates in its place."""

import json
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatResult

from citynav_bt.models.arithmetic import Arithmetic
from citynav_bt.models.hub import load_pretrained
from citynav_bt.models.language.backend import chat_result
from citynav_bt.models.language.ranked import MOST_RANKED, RankedCandidates
from citynav_bt.models.language.settings import SCORING_PRECISION, LanguageSettings
from citynav_bt.models.roles import Candidates, Question, UnusableReplyError

MOST_TOKENS = 1024


class ScoringChatModel(BaseChatModel):
    """A model of the T5 family, such as Flan-T5, that answers in JSON from given candidates."""

    network: Any
    tokenizer: Any
    arithmetic: Arithmetic

    @property
    def _llm_type(self) -> str:
        return "citynav-scoring"

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: object = None,
        **kwargs: Any,
    ) -> ChatResult:
        candidates: Candidates = kwargs["candidates"]
        prompt = self._encode("\n".join(_plain_text(message) for message in messages))
        scores = self._log_probabilities(prompt, candidates.options)
        totals = dict(zip(candidates.options, map(sum, scores), strict=True))
        ranked = sorted(totals, key=lambda option: -totals[option])
        answer = ranked[:MOST_RANKED] if isinstance(candidates, RankedCandidates) else ranked[0]
        reply = json.dumps({candidates.field: answer}, ensure_ascii=False)
        return chat_result(reply, len(prompt), sum(map(len, scores)))

    def _encode(self, text: str) -> list[int]:
        """Return the text's tokens, unless the model would miss a part of it."""
        tokens: list[int] = self.tokenizer(text, verbose=False).input_ids
        if len(tokens) > MOST_TOKENS:
            raise UnusableReplyError(
                f"the prompt has {len(tokens)} tokens, and this model reads {MOST_TOKENS}. "
                "Use a larger one: --llm"
            )
        for letter in dict.fromkeys(filter(str.isalpha, text)):
            is_latin = unicodedata.name(letter, "").startswith("LATIN")
            if not is_latin and self.tokenizer.unk_token_id in self.tokenizer(letter).input_ids:
                raise UnusableReplyError(
                    f"this model cannot read the script of '{letter}'. Use a larger one: --llm"
                )
        return tokens

    def _log_probabilities(self, prompt: list[int], options: Sequence[str]) -> list[list[float]]:
        """Return the log-probability of each token of each option as the answer, its end too."""
        import torch

        answers: list[list[int]] = self.tokenizer(list(options)).input_ids
        lengths = [len(answer) for answer in answers]
        start = self.network.config.decoder_start_token_id
        # The options are decoded end to end, each blind to the others, so that the prompt's keys
        # and values are worked out once. T5's positions are relative, which allows it.
        fed = [token for answer in answers for token in (start, *answer[:-1])]
        owner = torch.repeat_interleave(torch.tensor(lengths))
        visible = (owner[:, None] == owner).tril()
        mask = torch.where(visible, 0.0, torch.finfo(torch.bfloat16).min)[None, None]
        device = self.arithmetic.device
        with torch.inference_mode(), self.arithmetic.autocast():
            logits = self.network(
                input_ids=torch.tensor([prompt], device=device),
                decoder_input_ids=torch.tensor([fed], device=device),
                decoder_attention_mask=mask.to(device),
                use_cache=False,
            ).logits[0]
        wanted = torch.tensor([token for answer in answers for token in answer], device=device)
        chosen = logits.float().log_softmax(-1).gather(1, wanted[:, None])[:, 0]
        return [part.tolist() for part in chosen.split(lengths)]


def _plain_text(message: BaseMessage) -> str:
    """An example's answer loses its JSON marks, which are not in such a model's vocabulary."""
    if message.type != "ai":
        return message.text
    return message.text.translate(str.maketrans("", "", '{}[]"'))


class ScoringBackend:
    """The `scoring` back end."""

    sees_images = False

    def __init__(self, settings: LanguageSettings) -> None:
        self._settings = settings

    def closing_words(self, question: Question[Any]) -> str:
        if question.candidates is None:
            return ""
        return "OPTIONS:" + "".join(f"\n- {option}" for option in question.candidates.options)

    def send(self, messages: Sequence[BaseMessage], question: Question[Any]) -> AIMessage:
        candidates = question.candidates
        if candidates is None or not candidates.options:
            raise UnusableReplyError("this model only chooses, and was offered no candidates")
        return self._chat.invoke(messages, candidates=candidates)

    @cached_property
    def _chat(self) -> ScoringChatModel:
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        name = self._settings.model
        arithmetic = Arithmetic.of(self._settings.device, SCORING_PRECISION)
        return ScoringChatModel(
            network=load_pretrained(AutoModelForSeq2SeqLM, name).to(arithmetic.device),
            arithmetic=arithmetic,
            tokenizer=load_pretrained(AutoTokenizer, name),
        )
