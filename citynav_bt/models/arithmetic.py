"""Where a network really runs on this machine, in what precision, and on how much at once."""

import platform
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Self, TypeVar

from citynav_bt.models.cache import call_key
from citynav_bt.models.devices import device_for, pick_device
from citynav_bt.models.meter import Meter

Item = TypeVar("Item")
Kind = TypeVar("Kind", bound=Hashable)
Result = TypeVar("Result")

FULL_PRECISION = "float32"
GPU_BATCH = 16


@dataclass(frozen=True)
class Arithmetic:
    """How a network runs."""

    device: str = "cpu"
    precision: str = FULL_PRECISION

    @classmethod
    def of(cls, device: str, precision: str) -> Self:
        """Return what a back end's settings come to, or raise `OutageError` for a missing GPU."""
        return cls(pick_device(device), precision_on(device, precision))

    def autocast(self) -> AbstractContextManager[object]:
        """Inside it, products are in half precision if that runs here. Norms stay in full."""
        import torch

        if not self.precision.endswith("float16"):
            return nullcontext()
        return torch.autocast("cuda", getattr(torch, self.precision))

    def batches(self, items: Sequence[Item]) -> list[Sequence[Item]]:
        size = batch_on(self.device)
        return [items[start : start + size] for start in range(0, len(items), size)]

    def in_batches(
        self,
        items: Sequence[Item],
        kind_of: Callable[[Item], Kind],
        run: Callable[[list[Item], Kind], Iterable[Result]],
    ) -> list[Result]:
        """Return a result for each item, from batches that each hold one kind."""
        kinds = list(map(kind_of, items))
        results: dict[int, Result] = {}
        for kind in dict.fromkeys(kinds):
            for batch in self.batches([index for index, it in enumerate(kinds) if it == kind]):
                found = run([items[index] for index in batch], kind)
                results.update(zip(batch, found, strict=True))
        return [results[index] for index in range(len(items))]


ON_THE_CPU = Arithmetic()


def precision_on(device: str, asked: str) -> str:
    """Return the precision that runs. The int8 kernels are oneDNN's, which torch ships for x86."""
    if asked == FULL_PRECISION:
        return asked
    device = device_for(device)
    if device.startswith("cuda"):
        return "float16" if asked == "int8" else asked
    has_int8 = device == "cpu" and platform.machine() in ("x86_64", "AMD64")
    return asked if asked == "int8" and has_int8 else FULL_PRECISION


def batch_on(device: str) -> int:
    """A CPU gains little from a batch, and without one no result depends on its neighbours."""
    return 1 if device_for(device) == "cpu" else GPU_BATCH


def precision_as_run(
    meter: Meter, role: str, identity: object, usual: str, here: Callable[[], str]
) -> str:
    """Return the precision of a back end's results, and put it on the run's record.

    A replay runs nothing, so it takes that of the machine which last used the cache.
    """
    note = call_key("precision", role, identity)
    last = meter.recall(note) or usual
    precision = last if meter.replay_only else here()
    if precision != last:
        meter.note(note, precision)
    meter.found(role, {"computed_in": precision})
    return precision
