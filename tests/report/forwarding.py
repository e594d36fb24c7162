"""A port on loopback that leads to another, as `ssh -L` gives."""

import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


def relay(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


class Connection(BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(self.server.target) as far:
            self.server.open += [self.request, far]
            threading.Thread(target=relay, args=[self.request, far], daemon=True).start()
            relay(far, self.request)


class Tunnel(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), Connection)
        self.port = self.server_address[1]
        self.target = ("127.0.0.1", port)
        self.open = []

    def drop(self):
        """Cut its connections, as a lost network does."""
        for each in self.open:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


@contextmanager
def forwarded(port):
    with Tunnel(port) as tunnel:
        threading.Thread(target=tunnel.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield tunnel
        finally:
            tunnel.shutdown()
            tunnel.drop()
