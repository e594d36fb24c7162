"""A loopback server that speaks OpenAI's protocol, and answers from a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()


class ChatServer(ThreadingHTTPServer):
    """Each item of `script` is a reply's text, its choice, a status, HANG, or raw bytes.

    The last is repeated. A function of the request may stand for any of them.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = []
        self.requests = []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        script = self.server.script
        item = script.pop(0) if len(script) > 1 else script[0]
        item = item(request) if callable(item) else item
        if item is HANG:
            self.server.closing.wait()
        elif isinstance(item, bytes):
            self._send(200, item)
        elif isinstance(item, int):
            echo = {"error": {"message": f"Refused: {self.headers['Authorization']}"}}
            self._send(item, json.dumps(echo).encode())
        else:
            choice = {"message": {"content": item}} if isinstance(item, str) else item
            choice = {"finish_reason": "stop"} | choice
            choice["message"] = {"role": "assistant"} | choice["message"]
            usage = {"prompt_tokens": 30, "completion_tokens": 5, "total_tokens": 35}
            self._send(200, json.dumps({"choices": [choice], "usage": usage}).encode())

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
