"""msgpack as AirSim uses it: messages with no length prefix, holding long arrays of floats.

Each such float is the marker 0xCA and four big-endian bytes, so a whole depth image passes through
one numpy dtype and never becomes Python floats. That is most of this client's speed.
"""

import socket
import time
from typing import Any

import msgpack
import numpy as np

_FLOAT_MARKER = 0xCA
_PACKED_FLOAT = np.dtype([("marker", "u1"), ("value", ">f4")])
_ARRAY_MARKERS = frozenset([*range(0x90, 0xA0), 0xDC, 0xDD])
_MAP_MARKERS = frozenset([*range(0x80, 0x90), 0xDE, 0xDF])
_IMAGE_NESTING = 4  # message, responses, response, pixels
_LONG_ARRAY = 16
_CHUNK_BYTES = 1 << 20


class GarbledError(ConnectionError):
    """The other end does not speak msgpack-RPC."""


def pack(value: Any) -> bytes:
    """Return a value as AirSim's server would send it. Numpy arrays go as flat lists of floats."""
    packer = msgpack.Packer(use_single_float=True)
    parts: list[bytes]
    if isinstance(value, np.ndarray):
        floats = np.empty(value.size, _PACKED_FLOAT)
        floats["marker"], floats["value"] = _FLOAT_MARKER, value.ravel()
        parts = [packer.pack_array_header(value.size), floats.tobytes()]
    elif isinstance(value, list):
        parts = [packer.pack_array_header(len(value)), *map(pack, value)]
    elif isinstance(value, dict):
        parts = [packer.pack_map_header(len(value))]
        parts += [pack(part) for pair in value.items() for part in pair]
    else:
        parts = [packer.pack(value)]
    return b"".join(parts)


def unpack(message: bytes | bytearray) -> Any:
    """Return one whole message, with its long arrays of floats as numpy arrays."""
    unpacker = msgpack.Unpacker(max_buffer_size=len(message), unicode_errors="replace")
    unpacker.feed(message)
    return _next_value(unpacker, message, _IMAGE_NESTING)


def _next_value(unpacker: msgpack.Unpacker, message: bytes | bytearray, levels: int) -> Any:
    def inner() -> Any:
        return _next_value(unpacker, message, levels - 1)

    marker = message[unpacker.tell()]
    if levels and marker in _MAP_MARKERS:
        return {unpacker.unpack(): inner() for _ in range(unpacker.read_map_header())}
    if not levels or marker not in _ARRAY_MARKERS:
        return unpacker.unpack()
    count = unpacker.read_array_header()
    size = count * _PACKED_FLOAT.itemsize
    if count > _LONG_ARRAY and unpacker.tell() + size <= len(message):
        floats = np.frombuffer(message, _PACKED_FLOAT, count, offset=unpacker.tell())
        if (floats["marker"] == _FLOAT_MARKER).all():
            unpacker.read_bytes(size)
            return floats["value"].astype(np.float32)
    return [inner() for _ in range(count)]


class MessageReader:
    """Cuts a socket's stream into messages."""

    def __init__(self, connection: socket.socket, max_bytes: int) -> None:
        self._connection = connection
        self._max_bytes = max_bytes
        self._received = bytearray()
        self._scanner = msgpack.Unpacker(max_buffer_size=max_bytes + _CHUNK_BYTES)
        self._message_start = 0

    def read(self, deadline: float | None = None) -> Any:
        """Return the next message, which must be whole by a deadline on the monotonic clock."""
        try:
            while not self._holds_a_message():
                self._receive(deadline)
            size = self._scanner.tell() - self._message_start
            self._message_start += size
            message, self._received = self._received, self._received[size:]
            return unpack(message)
        except (msgpack.UnpackException, ValueError, TypeError) as error:
            raise GarbledError("what it sent is not msgpack") from error

    def _holds_a_message(self) -> bool:
        try:
            self._scanner.skip()  # resumes where the last try ran out of bytes
        except msgpack.OutOfData:
            return False
        return True

    def _receive(self, deadline: float | None) -> None:
        if len(self._received) > self._max_bytes:
            raise GarbledError(f"its message is over the limit of {self._max_bytes >> 20} MB")
        if deadline is not None:
            remaining_s = deadline - time.monotonic()
            if remaining_s <= 0:
                raise TimeoutError
            self._connection.settimeout(remaining_s)
        chunk = self._connection.recv(_CHUNK_BYTES)
        if not chunk:
            raise ConnectionResetError("it closed the connection")
        self._received += chunk
        self._scanner.feed(chunk)
