"""A msgpack-RPC server on background threads."""

import os
import socket
import socketserver
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import ValidationError, validate_call

from citynav_bt.errors import InputError
from citynav_bt.sim.airsim.codec import MessageReader, pack
from citynav_bt.sim.airsim.rpc import RESPONSE
from citynav_bt.sim.uri import Address

MAX_REQUEST_BYTES = 1 << 20
_POLL_S = 0.05

Methods = Mapping[str, Callable[..., Any]]


class RpcServer(socketserver.ThreadingTCPServer):
    """Serves methods, one call at a time, until closed. Their type hints check the arguments."""

    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # on Windows it would share a port in use

    def __init__(self, address: Address, methods: Methods) -> None:
        self._methods = {name: validate_call(method) for name, method in methods.items()}
        self._one_at_a_time = threading.Lock()
        self._connections: set[socket.socket] = set()
        try:
            super().__init__((address.host, address.port), socketserver.BaseRequestHandler)
        except (OSError, OverflowError) as error:
            raise InputError(
                f"Cannot listen at {address} ({error}). Choose another --port, or 0 for a free one."
            ) from None
        self.address = Address(address.host, self.socket.getsockname()[1])
        threading.Thread(target=self.serve_forever, args=(_POLL_S,), daemon=True).start()

    def close(self) -> None:
        """Stop listening, and drop every client."""
        self.shutdown()
        self.server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def finish_request(self, request: Any, client_address: Any) -> None:
        """Answer one client until it leaves or sends something that is no call."""
        self._connections.add(request)
        reader = MessageReader(request, MAX_REQUEST_BYTES)
        with suppress(OSError):
            request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while reply := self._reply_to(reader.read()):
                request.sendall(reply)
        self._connections.discard(request)

    def _reply_to(self, message: object) -> bytes | None:
        match message:
            case [0, int(call_id), str(name), list(arguments)]:
                return pack([RESPONSE, call_id, *self._error_and_result(name, arguments)])
        return None

    def _error_and_result(self, name: str, arguments: list[Any]) -> tuple[str | None, Any]:
        if name not in self._methods:
            return f"could not find function '{name}'. There are: {', '.join(self._methods)}", None
        try:
            with self._one_at_a_time:
                return None, self._methods[name](*arguments)
        except ValidationError as error:
            fault = error.errors()[0]
            return f"{name} has a wrong argument, at {list(fault['loc'])}: {fault['msg']}", None
        except InputError as error:
            return str(error), None
