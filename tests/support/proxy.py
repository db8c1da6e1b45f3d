"""A loopback proxy in front of a test's own Label Studio, which counts requests and makes some of them fail."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

HOP_HEADERS = {"host", "connection", "content-length", "content-encoding", "transfer-encoding", "date", "server"}


class FlakyProxy:
    """`faults` is a queue. Each entry is (kind, only_writes) and spoils the next request that it fits.

    A backend must outlast any of the `KINDS`. One more kind, "redirect", is what a wrong address gives.
    """

    KINDS = ("slow", "429", "500", "500 after storing", "reply lost", "401", "proxy's 404")

    def __init__(self, target):
        self.faults, self.requests = [], []
        self._lock = threading.Lock()
        self._client = httpx.Client(base_url=target, timeout=120, limits=httpx.Limits(max_keepalive_connections=0))
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                try:
                    proxy._handle(self)
                except (OSError, httpx.HTTPError):
                    self.close_connection = True

            do_GET = do_POST = do_PATCH = do_DELETE = handle_any

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _take_fault(self, method):
        with self._lock:
            fits = next((fault for fault in self.faults if method != "GET" or not fault[1]), None)
            if fits:
                self.faults.remove(fits)
            return fits and fits[0]

    def _handle(self, request):
        body = request.rfile.read(int(request.headers.get("Content-Length") or 0))
        self.requests.append((request.command, request.path))
        fault = self._take_fault(request.command)
        if fault in ("429", "500", "401"):
            return _reply(request, int(fault), b'{"detail": "made to fail"}')
        if fault == "proxy's 404":
            return _reply(request, 404, b"<html>Not found</html>")
        if fault == "redirect":
            return _reply(request, 302, b"")
        if fault == "slow":
            time.sleep(2)
        headers = {name: value for name, value in request.headers.items() if name.lower() not in HOP_HEADERS}
        response = self._client.request(request.command, request.path, content=body, headers=headers)
        if fault == "500 after storing":
            return _reply(request, 500, b'{"detail": "made to fail"}')
        return None if fault == "reply lost" else _reply(request, response.status_code, response.content)


def _reply(request, status, body):
    request.send_response(status)
    request.send_header("Content-Type", "application/json")
    request.send_header("Content-Length", str(len(body)))
    request.send_header("Location", "/elsewhere")
    request.end_headers()
    request.wfile.write(body)
