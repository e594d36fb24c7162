"""A server that stands between a client and a real one, and spoils some of its replies."""

import socket
import threading
from contextlib import closing, contextmanager, suppress

from citynav_bt.sim.airsim.codec import MessageReader, pack
from citynav_bt.sim.airsim.rpc import Connection, RefusedError
from citynav_bt.sim.uri import address_of


class HangUpError(ConnectionError):
    """Raise it in a fault to drop the connection."""


class Proxy:
    """`fault(method, arguments, ask)` gives each reply; `ask` calls the real server."""

    def __init__(self, uri, fault):
        self._behind = address_of(uri)
        self._fault = fault
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.uri = f"{uri.partition(':')[0]}://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection):
        reader = MessageReader(connection, 1 << 20)
        with connection, closing(Connection(self._behind, 30)) as real, suppress(OSError):
            while True:
                _, call_id, method, arguments = reader.read()
                try:
                    reply = [None, self._fault(method, arguments, real.call)]
                except RefusedError as error:
                    reply = [str(error), None]
                connection.sendall(pack([1, call_id, *reply]))


@contextmanager
def spoiling(uri, fault):
    with closing(Proxy(uri, fault)) as proxy:
        yield proxy.uri


def on_images(spoil, every=1):
    """Return a fault that passes each nth reply of images through `spoil(reply, previous)`."""
    replies = []

    def fault(method, arguments, ask):
        reply = ask(method, *arguments)
        if method != "simGetImages":
            return reply
        replies.append(reply)
        alike = [each for each in replies[:-1] if len(each) == len(reply)] or [reply]
        return spoil(reply, alike[-1]) if len(replies) % every == 0 else reply

    return fault
