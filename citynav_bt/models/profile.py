"""A profile names a back end for each role."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.models.devices import Device
from citynav_bt.models.hub import weights_identity
from citynav_bt.models.language.settings import SCORING, LanguageSettings
from citynav_bt.models.ocr import RapidOcrSettings
from citynav_bt.models.oracle import ORACLE, OracleSettings
from citynav_bt.models.plugged import PluginSettings
from citynav_bt.models.reader.backend import TRAINED, TrainedSettings
from citynav_bt.models.roles import Call, role_of
from citynav_bt.models.safe_settings import safe_settings
from citynav_bt.models.vision import settings as vision
from citynav_bt.yamlfile import Faults, Located, check_model, read_located

SHIPPED_PROFILES = Path(__file__).parent / "profiles"

# The settings of each role's back ends. None stands for any chat model's provider.
_BACKENDS: dict[str, dict[str | None, type[BaseModel]]] = {
    "language": {None: LanguageSettings, ORACLE: OracleSettings},
    "reader": {TRAINED: TrainedSettings, None: LanguageSettings, ORACLE: OracleSettings},
    "captioner": {
        "vocabulary": vision.VocabularySettings,
        None: LanguageSettings,
        ORACLE: OracleSettings,
    },
    "detector": {
        "owlvit": vision.OwlSettings,
        "transformers": vision.TransformersSettings,
        "groundingdino": vision.GroundingDinoSettings,
        ORACLE: OracleSettings,
    },
    "segmenter": {
        "depth": vision.DepthSettings,
        "transformers": vision.TransformersSettings,
        "segment-anything": vision.SegmentAnythingSettings,
        ORACLE: OracleSettings,
    },
    "embedder": {"transformers": vision.EmbedderSettings, ORACLE: OracleSettings},
    "ocr": {"rapidocr": RapidOcrSettings, ORACLE: OracleSettings},
    "streets": {ORACLE: OracleSettings},
}
# What a question may hold that a back end takes no notice of.
_IGNORED = {SCORING: {"images"}, "vocabulary": {"prompt"}, TRAINED: {"prompt"}}
_MODEL_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")
_FILE_KEYS = ("checkpoint", "config", "file")
_FOLDER_KEYS = ("model", "text_encoder")  # a hub name, unless it is written as a path


class Profile(BaseModel):
    """The settings of every role, with paths made absolute."""

    model_config = ConfigDict(frozen=True)

    name: str
    device: Device = "auto"  # of each model in this process that names none of its own
    language: LanguageSettings | PluginSettings
    reader: TrainedSettings | LanguageSettings | PluginSettings | None = None  # None: `language`
    captioner: vision.VocabularySettings | LanguageSettings | PluginSettings
    detector: vision.DetectorSettings | PluginSettings
    segmenter: vision.SegmenterSettings | PluginSettings
    embedder: vision.EmbedderSettings | PluginSettings
    ocr: RapidOcrSettings | PluginSettings = RapidOcrSettings()
    streets: PluginSettings | None = None  # None: they are found by the camera, with no model
    named: dict[str, LanguageSettings | PluginSettings] = {}  # further models, for `model:`

    def check(self, replay_only: bool = False) -> None:
        """Raise `InputError` for every key or package that a flight would find missing."""
        if replay_only:
            return
        faults = []
        for settings in self.filled().values():
            try:
                settings.check()
            except InputError as error:
                faults.append(str(error))
        if faults:
            raise InputError("\n".join(dict.fromkeys(faults)))

    def ignores(self, role: str, part: Literal["prompt", "images"]) -> bool:
        """Whether a role's back end takes no notice of a part of what it is asked."""
        settings = self.filled().get(role, self.language)
        if isinstance(settings, OracleSettings) and role == "reader":
            return part == "prompt"
        is_ours = not isinstance(settings, PluginSettings)
        return is_ours and part in _IGNORED.get(settings.backend, ())

    @property
    def oracles(self) -> list[str]:
        """The roles that ground truth fills."""
        return [role for role, it in self.filled().items() if isinstance(it, OracleSettings)]

    def dollars_for(self, call: Call) -> float:
        """Return what a call cost, where its model has a price."""
        settings = self.filled().get(call.role)
        price = settings.price if isinstance(settings, LanguageSettings) else None
        return price.of(call.input_tokens, call.output_tokens) if price else 0.0

    def describe(self) -> dict[str, Any]:
        """Return what a run records: the safe settings, and a hash of each file that they name."""
        return {"name": self.name} | {role: _describe(it) for role, it in self.filled().items()}

    def filled(self) -> dict[str, Any]:
        """Return the settings of each role. A further model has a role of its own."""
        roles = {role: getattr(self, role) for role in _BACKENDS if getattr(self, role)}
        return roles | {role_of(name): settings for name, settings in self.named.items()}


def _describe(settings: BaseModel) -> dict[str, Any]:
    # Neither of these changes a result.
    described = settings.model_dump(mode="json", exclude={"price", "parallel"})
    for key in (*_FILE_KEYS, *_FOLDER_KEYS):
        if isinstance(described.get(key), str) and Path(described[key]).is_absolute():
            described[f"{key}_hash"] = weights_identity(described[key])
    if isinstance(settings, LanguageSettings):
        described["base_url"] = settings.address
    return safe_settings(described)


class _ProfileFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    description: str = ""
    extends: str | None = None
    device: Device = "auto"
    language: dict[str, Any] | None = None
    reader: dict[str, Any] | None = None
    captioner: dict[str, Any] | None = None
    detector: dict[str, Any] | None = None
    segmenter: dict[str, Any] | None = None
    embedder: dict[str, Any] | None = None
    ocr: dict[str, Any] | None = None
    streets: dict[str, Any] | None = None
    models: dict[str, dict[str, Any]] | None = None


def load_profile(
    source: str | Path = "local",
    llm: str | None = None,
    backends: Collection[str] = (),
    wanted: Collection[str] = (),
) -> Profile:
    """Read a shipped profile by name, or a YAML file.

    `llm` replaces the language model. `backends` names those that plug-ins add. A shipped
    profile's further models are taken only if `wanted`, so that no run needs a key for an idle one.
    """
    shipped = _shipped()
    file = shipped.get(str(source).casefold(), Path(source).expanduser())
    if not file.exists():
        raise InputError(
            f"--models {source}: there is no such file or shipped profile. "
            + did_you_mean(str(source), shipped)
        )
    roles, own = _read_roles(file, backends)
    own = set() if file in shipped.values() else own
    roles["named"] = {
        name: it for name, it in roles["named"].items() if name in wanted or role_of(name) in own
    }
    if llm is not None:
        roles["language"] = _language_named(llm, roles["language"])
    # A language model that can write reads the instruction too, unless the user names a reader.
    can_write = roles["language"].backend not in (SCORING, ORACLE)
    if can_write and "reader" not in own:
        roles["reader"] = None
    if roles["segmenter"].backend == ORACLE and roles["detector"].backend != ORACLE:
        raise InputError(
            f"{file}: the oracle has masks only for its own boxes. Make it the detector."
        )
    if roles["reader"] is not None and roles["reader"].backend == SCORING:
        raise InputError(
            f"{file}: a '{SCORING}' model only chooses, and cannot write a plan. "
            f"Give the reader a chat model, or 'backend: {TRAINED}'."
        )
    device = roles["device"]
    named = {name: _placed(each, device) for name, each in roles.pop("named").items()}
    placed = {role: _placed(each, device) for role, each in roles.items()}
    return Profile(name=file.stem, named=named, **placed)


def _placed(settings: Any, device: str) -> Any:
    """Put a back end of ours on the profile's device, unless it names its own."""
    is_served = isinstance(settings, LanguageSettings) and not settings.in_process
    if is_served or isinstance(settings, PluginSettings):
        return settings
    is_free = getattr(settings, "device", None) == "auto"
    return settings.model_copy(update={"device": device}) if is_free else settings


def _language_named(llm: str, in_profile: object) -> LanguageSettings:
    """Another model of the profile's provider stays on its server, with its key and settings."""
    chosen = LanguageSettings.from_flag(llm)
    model = chosen.model
    if chosen.in_process and (_is_path(model) or Path(model).is_dir()):
        folder = Path(model).expanduser().resolve()
        if not folder.is_dir():
            raise InputError(f"--llm {llm}: there is no folder {folder}. Check the path.")
        model = str(folder)
    if isinstance(in_profile, LanguageSettings) and in_profile.backend == chosen.backend:
        chosen = chosen if chosen.in_process else in_profile
    price = chosen.price if chosen.model == model else None  # it was the other model's
    return chosen.model_copy(update={"model": model, "price": price})


def _shipped() -> dict[str, Path]:
    return {file.stem: file for file in SHIPPED_PROFILES.glob("*.yaml")}


def _read_roles(file: Path, plugged: Collection[str] = ()) -> tuple[dict[str, Any], set[str]]:
    """Return a file's roles, with its base's for the rest, and which are its own."""
    faults = Faults()
    data = read_located(file, faults)
    outline = check_model(data, _ProfileFile, faults, "A profile")
    if outline is None:
        raise faults.error()
    base = (outline.extends or "local").casefold()
    if base not in _shipped():
        hint = did_you_mean(base, _shipped())
        faults.add(data.value["extends"].where, f"'extends' takes a shipped profile. {hint}")
    roles = {
        role: _read_role(role, data.value[role], file.parent, plugged, faults)
        for role in _BACKENDS
        if role in data.value
    }
    further = data.value["models"].value if outline.models else {}
    named = _read_named(further, file.parent, plugged, faults)
    faults.raise_any()
    is_whole = roles.keys() >= _BACKENDS.keys() - {"streets"}
    inherited = {} if is_whole else _read_roles(_shipped()[base])[0]
    own = {*roles, *map(role_of, named)}
    named = inherited.get("named", {}) | named
    return inherited | roles | {"named": named, "device": outline.device}, own


def _read_named(
    models: dict[str, Located], folder: Path, plugged: Collection[str], faults: Faults
) -> dict[str, BaseModel | None]:
    for name, data in models.items():
        if name in _BACKENDS:
            faults.add(data.key, f"'{name}' is a role. Write it beside 'models', or rename it.")
        elif not _MODEL_NAME.fullmatch(name):
            faults.add(data.key, "a model's name is one short word in lower case, like 'costly'.")
    return {
        name: _read_role("language", data, folder, plugged, faults) for name, data in models.items()
    }


def _read_role(
    role: str, data: Located, folder: Path, plugged: Collection[str], faults: Faults
) -> BaseModel | None:
    backends = _BACKENDS[role]
    named = (data.value or {}).get("backend")
    if named is None or not isinstance(named.value, str):
        example = next(iter(backends)) or "openai"
        faults.add(data.key, f"the {role} needs a back end by name, as in 'backend: {example}'.")
        return None
    if named.value in plugged:
        return check_model(data, PluginSettings, faults, f"The {role}")
    backend = named.value.strip().casefold()
    kind = backends.get(backend) or backends.get(None)
    if kind is None:
        hint = did_you_mean(backend, [*filter(None, backends), *plugged])
        faults.add(named.where, f"there is no {role} back end '{named.value}'. {hint}")
        return None
    data = replace(data, value=data.value | {"backend": replace(named, value=backend)})
    settings = check_model(data, kind, faults, f"The {backend} {role}")
    if settings is None or (isinstance(settings, LanguageSettings) and not settings.in_process):
        return settings
    return settings.model_copy(update=_absolute_paths(data, folder, faults))


def _absolute_paths(data: Located, folder: Path, faults: Faults) -> dict[str, str]:
    """Return the settings that are paths, which count from the profile's own folder."""
    paths = {}
    for key, given in data.value.items():
        if key not in (*_FILE_KEYS, *_FOLDER_KEYS) or given.value is None:
            continue
        path = (folder / Path(given.value).expanduser()).resolve()
        if key in _FILE_KEYS and not path.is_file():
            hint = vision.how_to_fetch(path) if key == "checkpoint" else "Check the path."
            faults.add(given.where, f"there is no file {path}. {hint}")
        elif key in _FILE_KEYS or path.is_dir():
            paths[key] = str(path)
        elif _is_path(given.value) or path.exists():
            faults.add(given.where, f"there is no folder {path}. Give a folder or a hub name.")
    return paths


def _is_path(name: str) -> bool:
    return name.startswith((".", "~")) or Path(name).is_absolute()
