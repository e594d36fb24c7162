"""A training's own folder: its state after the last whole epoch, and the flights of its learner."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from citynav_bt.errors import InputError
from citynav_bt.files import DRAFTS, write_whole
from citynav_bt.models.policies.weights import About, reading, to_bytes

_STATE = "state.safetensors"
_FLIGHTS = "flight-*.safetensors"
_LOCK = "lock"
_AFRESH = "Add --force, without --resume, to begin again."


class Checkpoint:
    """`about.details` holds all that decides the result, which resuming may not change."""

    def __init__(self, folder: Path, about: About) -> None:
        self.folder = folder
        self._about = about

    @contextmanager
    def held(self, *, resume: bool, force: bool) -> Iterator[None]:
        """Keep other trainings out, and remove the folder if the block ends well."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / _LOCK).acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"{self.folder} is in use by a training. Give another --out."
            ) from None
        with lock:
            if not (self.folder / _STATE).exists() or (force and not resume):
                self._clear()
            elif resume:
                self._refuse_changes()
            else:
                raise InputError(
                    f"{self.folder} holds an unfinished training. Add --resume to go on with it, "
                    "or --force to begin again."
                )
            yield
            self._clear()
        (self.folder / _LOCK).unlink(missing_ok=True)
        with suppress(OSError):  # the user has put something there
            self.folder.rmdir()

    def flight(self, round_number: int, index: int) -> Path:
        return self.folder / _FLIGHTS.replace("*", f"{round_number}-{index}")

    def save(self, network: torch.nn.Module, optimiser: torch.optim.Optimizer, epochs: int) -> None:
        tensors = {f"network/{name}": each for name, each in network.state_dict().items()}
        for index, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": each for name, each in moments.items()}
        tensors["done/epochs"] = torch.tensor(epochs)
        write_whole(self.folder / _STATE, to_bytes(tensors, self._about))

    def restore(self, network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> int:
        """Load the saved state, if there is one, and return the epochs that are done."""
        if not (self.folder / _STATE).exists():
            return 0
        with reading(self.folder / _STATE, _AFRESH) as (tensors, _):
            parts: dict[str, dict[str, torch.Tensor]] = {}
            for key, tensor in tensors.items():
                part, name = key.split("/")
                parts.setdefault(part, {})[name] = tensor
            network.load_state_dict(parts.pop("network"))
            epochs = int(parts.pop("done")["epochs"])
            state = {int(index): moments for index, moments in parts.items()}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        return epochs

    def _refuse_changes(self) -> None:
        with reading(self.folder / _STATE, _AFRESH) as (_, about):
            before = about.details
        if changed := [
            name for name, now in self._about.details.items() if before.get(name) != now
        ]:
            raise InputError(
                f"{self.folder} was begun with other settings: {', '.join(changed)}. "
                f"Give the same again. {_AFRESH}"
            )

    def _clear(self) -> None:
        for pattern in (_STATE, _FLIGHTS, DRAFTS):
            for path in self.folder.glob(pattern):
                path.unlink()
