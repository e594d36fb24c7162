"""Fetches pretrained models by hub name, or reads them from a folder."""

import hashlib
import logging
import math
import pickle
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from citynav_bt.errors import InputError, OutageError

FEWEST_TOKENS = 10  # beside the special ones, in a tokenizer that has read its vocabulary
ASKING_S = 10
_LOADED = ["model.safetensors", "model-*.safetensors", "pytorch*.bin", "*.json", "*.txt", "*.model"]


def load_pretrained(kind: Any, name: str, **options: object) -> Any:
    """Call `kind.from_pretrained` quietly, using the network only for what is not on disk."""
    from huggingface_hub.utils.tqdm import enable_progress_bars
    from transformers.utils import logging as library

    library.set_verbosity_error()
    library.disable_progress_bar()
    try:
        with suppress(OSError, ValueError):
            return _with_words(kind.from_pretrained(name, local_files_only=True, **options))
        if not Path(name).exists():
            _announce(name, str(options.get("cache_dir") or "") or None)
        if sys.stderr.isatty():
            enable_progress_bars()  # those of the download, and not of loading the weights
        return _with_words(kind.from_pretrained(name, **options))
    except OSError as error:
        raise OutageError(
            f"The model {name} is not on this machine and could not be fetched "
            f"({_first_line(error)}). Check its name. With a network, fly once to fetch all the "
            f"models, or run `hf download {name}`."
        ) from error
    except (ValueError, ImportError) as error:
        raise OutageError(
            f"{name} does not load as {kind.__name__} ({_first_line(error)}). "
            "Check that the profile gives it the right role and back end."
        ) from error


@cache
def _announce(name: str, cache_dir: str | None) -> None:
    """Say what is about to be downloaded, and how much of it is missing."""
    from httpx2 import HTTPError
    from huggingface_hub import constants, snapshot_download

    try:
        files = snapshot_download(
            name,
            cache_dir=cache_dir,
            allow_patterns=_LOADED,
            ignore_patterns="*/*",
            etag_timeout=ASKING_S,
            dry_run=True,
        )
    except (OSError, ValueError, HTTPError):
        return  # the download meets the same fault, and reports it
    if any(each.filename.endswith(".safetensors") for each in files):
        files = [each for each in files if not each.filename.endswith(".bin")]
    missing = [each.file_size or 0 for each in files if each.will_download]
    logging.getLogger(__name__).warning(
        "Downloading %s from Hugging Face, once: %s MB, into %s",
        name,
        f"{math.ceil(sum(missing) / 1e6):,}",
        cache_dir or constants.HF_HUB_CACHE,
    )


def _with_words(loaded: Any) -> Any:
    """Refuse the empty tokenizer that transformers makes where it finds a config and no more."""
    from transformers import PreTrainedTokenizerBase

    tokenizer = getattr(loaded, "tokenizer", loaded)
    if isinstance(tokenizer, PreTrainedTokenizerBase):
        words = tokenizer.get_vocab().keys() - set(tokenizer.all_special_tokens)
        if len(words) < FEWEST_TOKENS:
            raise FileNotFoundError("its tokenizer's files are missing")
    return loaded


def read_checkpoint(path: str) -> dict[str, Any]:
    """Return the tensors of a `.pth` file, without running any code that it holds."""
    import torch

    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        return dict(saved.get("model", saved))
    except (pickle.UnpicklingError, RuntimeError, EOFError, AttributeError, OSError):
        raise InputError(
            f"{path} is damaged, or holds more than tensors. Download the checkpoint again."
        ) from None


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")


def weights_identity(name: str) -> str:
    """Return a hub name as it is, and for a file or folder, a hash of what it holds.

    Weights that are retrained in place then miss the cache, and weights that are moved do not.
    """
    path = Path(name)
    if not path.is_absolute():
        return name
    digest = hashlib.sha256()
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file.is_file():
            status = file.stat()
            digest.update(
                _file_digest(file, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
            )
    return f"sha256:{digest.hexdigest()[:16]}"


@cache
def _file_digest(file: Path, version: tuple[int, ...]) -> bytes:
    """The version makes a file that was written again a new argument."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").digest()
