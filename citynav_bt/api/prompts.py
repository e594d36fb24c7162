"""Reads, compares and scores prompts."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from difflib import unified_diff
from pathlib import Path

from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.experiments.prompt_cases import (
    TRAINED_READER,
    PromptScore,
    load_cases,
    score_prompt,
    score_without_a_model,
)
from citynav_bt.experiments.question_cases import holds_questions, score_questions
from citynav_bt.models import ModelOptions, load_profile, open_models
from citynav_bt.models.prompts import Prompt, PromptLibrary
from citynav_bt.shipped import SHIPPED_PROMPTS

__all__ = ["PromptLibrary", "PromptScore", "diff_prompts", "score_prompts"]


def diff_prompts(old: Prompt, new: Prompt) -> str:
    """Return the unified diff of two prompts' messages."""
    return "\n".join(unified_diff(_lines(old), _lines(new), old.name, new.name, lineterm=""))


def score_prompts(
    names: Sequence[str],
    cases: str | Path | None = None,
    *,
    models: str | Path = "local",
    llm: str | None = None,
    model: str | None = None,
    prompts: str | Path | None = None,
    timeout_s: float = 60.0,
) -> list[PromptScore]:
    """Score prompts on a file of cases, and then what they should beat.

    That is the trained reader for cases that are read, the first object for choices, and the
    commonest answer for the prompts of `Ask`. `model` names one of the profile's further models.
    A name with no version stands for all of them. Left out, the cases are those shipped with it.
    """
    library = PromptLibrary(prompts)
    chosen = [library.get(each) for name in names for each in library.versions(name) or [name]]
    if cases is None:
        cases = SHIPPED_PROMPTS / names[0].partition("@")[0] / "cases.yaml"
        if not cases.is_file():
            raise InputError(f"No cases come with {names[0]}. Give a file of them with --cases.")
    options = ModelOptions(timeout_s=timeout_s)
    profile = load_profile(models, llm, wanted=[model] if model else [])
    if model is not None:
        if model not in profile.named:
            hint = did_you_mean(model, profile.named)
            raise InputError(f"--model {model}: the profile names no such model. {hint}")
        profile = profile.model_copy(update={"language": profile.named[model], "reader": None})
    if holds_questions(Path(cases)):
        with closing(open_models(profile, library, options)) as opened:
            return score_questions(chosen, Path(cases), opened.language)
    loaded = load_cases(Path(cases))
    read = [case for case in loaded if case.is_read]
    if read and len(read) < len(loaded):
        raise InputError(f"{cases}: it mixes choices with instructions to read. Split it.")
    if read and profile.ignores("reader", "prompt"):
        if changed := [each.name for each in chosen if library.is_edited(each.name)]:
            raise InputError(
                f"The trained reader takes no prompt, so it cannot score {changed[0]}. "
                "Name a chat model with --llm."
            )
        chosen = []
    with closing(open_models(profile, library, options)) as opened:
        asked = (loaded, opened.language, opened.reader)
        scores = [score_prompt(prompt, *asked) for prompt in chosen]
    if not read:
        return [*scores, score_without_a_model(loaded)]
    baseline = profile if profile.ignores("reader", "prompt") else load_profile()
    with closing(open_models(baseline, library, options)) as opened:
        trained = score_prompt(library.get("plan@1"), loaded, opened.language, opened.reader)
    return [*scores, replace(trained, prompt=TRAINED_READER)]


def _lines(prompt: Prompt) -> list[str]:
    """Return a line for each sentence, so that a small edit makes a small diff."""
    texts = (f"{speaker}:\n{text}" for speaker, text in _parts(prompt))
    return "\n".join(texts).replace(". ", ".\n").splitlines()


def _parts(prompt: Prompt) -> list[tuple[str, str]]:
    return [*prompt.messages, *([("reply", prompt.reply_in_words)] if prompt.reply else [])]
