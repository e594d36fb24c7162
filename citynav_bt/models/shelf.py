"""Keeps in the call cache what can be made again: reading it only saves time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import zstandard

from citynav_bt.errors import CityNavError
from citynav_bt.models.cache import CallCache, Worth

_BATCH_BYTES = 8_000_000  # are stored together, as each write waits for the disk


class Shelf:
    """Bytes by key. What is damaged is made again, and a cache that fails is given up."""

    def __init__(self, role: str) -> None:
        self._role = role
        self._new: dict[str, bytes] = {}
        self._new_bytes = 0
        self._packer = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self._unpacker = zstandard.ZstdDecompressor()
        self._cache: CallCache | None = None
        with self._giving_up_on_a_fault():
            self._cache = CallCache()

    def fetch(self, key: str, make: Callable[[], bytes]) -> bytes:
        """Return what is kept under a key, or else make it and keep it."""
        stored = self._stored(key)
        if stored is not None:
            with suppress(zstandard.ZstdError, MemoryError):  # damage may overstate its size
                return self._unpacker.decompress(stored)
        made = make()
        packed = self._packer.compress(made)
        if stored is None:
            self._keep(key, packed)
        else:
            self._replace(key, packed)
        return made

    def close(self) -> None:
        self._store()
        self._close_cache()

    def _stored(self, key: str) -> bytes | None:
        if self._cache is not None and key not in self._new:
            with self._giving_up_on_a_fault():
                return self._cache.get([key]).get(key)
        return self._new.get(key)

    def _keep(self, key: str, packed: bytes) -> None:
        self._new[key] = packed
        self._new_bytes += len(packed)
        if self._new_bytes >= _BATCH_BYTES:
            self._store()

    def _replace(self, key: str, packed: bytes) -> None:
        if self._cache is not None:
            with self._giving_up_on_a_fault():
                self._cache.replace(key, packed, self._role, Worth.DRAWING)

    def _store(self) -> None:
        new, self._new, self._new_bytes = self._new, {}, 0
        if self._cache is not None and new:
            with self._giving_up_on_a_fault():
                self._cache.put(new, self._role, Worth.DRAWING)

    def _close_cache(self) -> None:
        if self._cache is not None:
            self._cache.close()
        self._cache = None

    @contextmanager
    def _giving_up_on_a_fault(self) -> Iterator[None]:
        try:
            yield
        except CityNavError:
            self._close_cache()
