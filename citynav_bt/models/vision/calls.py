"""Takes a vision back end's calls through the cache and into the record."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, Self, TypeVar

from citynav_bt.models.arithmetic import FULL_PRECISION, precision_as_run, precision_on
from citynav_bt.models.cache import call_key
from citynav_bt.models.meter import Meter
from citynav_bt.models.roles import Call
from citynav_bt.models.vision.settings import VisionSettings

Item = TypeVar("Item")

# Raise it when a change in this package would give another result to the same call.
_REVISION = 2


def identity_as_run(role: str, settings: VisionSettings, meter: Meter) -> dict[str, Any]:
    """Return all that decides a back end's results, with the precision that really runs."""
    identity = settings.identity()
    here = partial(precision_on, settings.device, settings.precision)
    usual = identity.get("precision", FULL_PRECISION)
    precision = precision_as_run(meter, role, identity, usual, here)
    return identity if precision == usual else identity | {"precision": precision}


class Calls:
    """The calls of one back end. `identify` gives all that decides a result, besides the inputs."""

    def __init__(self, meter: Meter, role: str, model: str, identify: Callable[[], object]) -> None:
        self._meter = meter
        self._role = role
        self._model = model
        self._identify = identify

    @classmethod
    def of(cls, meter: Meter, role: str, settings: VisionSettings) -> Self:
        return cls(meter, role, settings.label, partial(identity_as_run, role, settings, meter))

    @cached_property
    def _identity(self) -> str:
        return call_key(_REVISION, self._role, self._identify())

    def key(self, *inputs: object) -> str:
        return call_key(self._identity, *inputs)

    def stored(self, keys: Sequence[str], images: int = 0) -> dict[str, bytes]:
        """Return the stored results. Where none is missing, that is recorded as a cached call."""
        started = time.perf_counter()
        found = self._meter.lookup(keys)
        if keys and len(found) == len(set(keys)):
            self._report(started, images, cached=True)
        return found

    @contextmanager
    def running(self, images: int = 0) -> Iterator[None]:
        """Admit and record a call that runs the model."""
        self._meter.admit(f"a call to the {self._role} {self._model}")
        started = time.perf_counter()
        yield
        self._report(started, images, cached=False)

    def store(self, results: dict[str, bytes]) -> None:
        self._meter.store(results, self._role)

    def each(
        self,
        items: Sequence[Item],
        compute: Callable[[list[Item]], Sequence[bytes]],
        about: object,
        images: int = 0,
    ) -> list[bytes]:
        """Return a result for each item, running the model once on those that are not stored."""
        about_key = self.key(about)
        keys = [call_key(about_key, item) for item in items]
        found = self.stored(keys, images)
        missing = {key: item for key, item in zip(keys, items, strict=True) if key not in found}
        if missing:
            with self.running(images):
                fresh = dict(zip(missing, compute(list(missing.values())), strict=True))
            self.store(fresh)
            found |= fresh
        return [found[key] for key in keys]

    def _report(self, started: float, images: int, *, cached: bool) -> None:
        seconds = time.perf_counter() - started
        self._meter.report(Call(self._role, self._model, cached, seconds, images=images))
