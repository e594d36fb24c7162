"""The one writer. A file is written whole or not at all, and never over other people's work.

For a file that the user names, make the content in memory and hand it to `write_output`. The
command takes `--force`, and its function in `api` takes `force`:

    check_output(out, command="city map", force=force)  # optional: refuse before slow work
    picture = io.BytesIO()
    figure.savefig(picture, format="png")  # or gzip.compress, safetensors.torch.save, a str
    write_output(out, picture.getvalue(), command="city map", force=force)

For a file in a folder that the program made and holds, such as a run's or the cache, call
`write_whole`, or `drafting` where a library insists on a path. Those two ask no questions and
raise `OSError`, since the folder's holder knows what a failure means.

A command knows its own earlier output by a receipt in the user's state folder, which holds the
command's name and the hash of what it wrote to that path. So outputs carry no mark, and one that
was edited since is no longer ours. A lost receipt costs only a `--force`.
"""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_state_path

from citynav_bt.errors import InputError

DRAFTS = ".draft*"  # matches a file's next content, which only a kill leaves behind

_OPEN_FILES = ("/dev/stdout", "/dev/stderr", "/dev/fd/*", "/proc/*/fd/*")


def write_output(
    path: str | Path, content: bytes | str, *, command: str, force: bool = False
) -> Path:
    """Write a command's output, making its folder, and return its path. Text is saved as UTF-8.

    Without `force` it replaces only an empty file, or what `command` last wrote there. A file that
    has this very content is left as it is. A pipe or `/dev/stdout` is written to, not replaced.
    A link is followed, and stays a link.
    """
    path = Path(path)
    content = content.encode() if isinstance(content, str) else content
    digest = hashlib.sha256(content).hexdigest()
    with _explaining(path):
        if _is_stream(path):
            with path.open("ab") as stream:
                stream.write(content)
            return path
        if not _holds(path, len(content), digest):
            check_output(path, command=command, force=force)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(Path(os.path.realpath(path)), content)
    with suppress(OSError):  # the output is safe, even where the home folder is read-only
        _receipt(path).parent.mkdir(parents=True, exist_ok=True)
        write_whole(_receipt(path), f"{digest} {command}")
    return path


def check_output(path: str | Path, *, command: str, force: bool = False) -> None:
    """Raise `InputError` unless `command` may replace whatever is at a path."""
    path = Path(path)
    with _explaining(path):
        if _is_stream(path) or not path.exists():
            return
        if not path.is_file():
            raise InputError(f"{path}: it is a folder or a device. Give the name of a file.")
        if force:
            return
        if not os.access(path, os.W_OK):
            fault = "it is read-only"
        elif path.stat().st_size and _read_receipt(path) != f"{_digest(path)} {command}".encode():
            fault = f"it exists, and is not as `citynav {command}` left it"
        else:
            return
    raise InputError(
        f"{path}: {fault}, so nothing was written. Give another name, or add --force to replace it."
    )


def write_whole(path: Path, content: bytes | str | Iterable[bytes], *, sync: bool = True) -> None:
    """Give one of the program's own files its new content all at once, or leave it as it was.

    Without `sync` it does not wait for the disk, so a power cut may empty a file: one of many that
    can be made again.
    """
    content = content.encode() if isinstance(content, str) else content
    with drafting(path, sync=sync) as draft, draft.open("wb") as file:
        file.writelines([content] if isinstance(content, bytes) else content)


@contextmanager
def drafting(path: Path, *, sync: bool = True) -> Iterator[Path]:
    """Give an empty file that takes the place of `path` if the block ends well.

    A file keeps its permissions. A link is replaced, so that none leads a write out of the folder.
    """
    draft = path.with_name(DRAFTS.replace("*", uuid.uuid4().hex))
    is_replacing = path.exists()
    draft.touch(0o600 if is_replacing else 0o666, exist_ok=False)
    try:
        yield draft
        if sync:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        if is_replacing:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path}: it cannot be written ({error.strerror or error}). Choose another place."
        ) from error


def _is_stream(path: Path) -> bool:
    # The shell may have opened standard output on a plain file, which must not be swapped.
    return path.is_fifo() or path.is_char_device() or any(map(path.match, _OPEN_FILES))


def _holds(path: Path, size: int, digest: str) -> bool:
    return path.is_file() and path.stat().st_size == size and _digest(path) == digest


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _receipt(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()
    return user_state_path("citynav-bt", appauthor=False) / "receipts-1" / name


def _read_receipt(path: Path) -> bytes | None:
    try:
        return _receipt(path).read_bytes()
    except OSError:
        return None
