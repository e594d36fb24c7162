"""Language and vision-language models, behind LangChain's chat interface."""

from citynav_bt.errors import InputError
from citynav_bt.models.language.captioner import ChatCaptioner
from citynav_bt.models.language.chat import ChatLanguageModel
from citynav_bt.models.language.settings import SCORING, LanguageSettings
from citynav_bt.models.meter import Meter
from citynav_bt.models.prompts import PromptLibrary
from citynav_bt.models.roles import Captioner, LanguageModel

__all__ = ["LanguageSettings", "open_captioner", "open_language"]


def open_language(
    settings: LanguageSettings, prompts: PromptLibrary, meter: Meter, timeout_s: float
) -> LanguageModel:
    """Return a language model. It loads or connects at its first call that is not cached."""
    return ChatLanguageModel(settings, prompts, meter, timeout_s)


def open_captioner(
    settings: LanguageSettings, prompts: PromptLibrary, meter: Meter, timeout_s: float
) -> Captioner:
    """Return a captioner that shows each view to a vision-language model."""
    if settings.backend == SCORING:
        raise InputError(
            f"The captioner {settings.label} cannot see images. Give it another backend."
        )
    return ChatCaptioner(ChatLanguageModel(settings, prompts, meter, timeout_s, "captioner"))
