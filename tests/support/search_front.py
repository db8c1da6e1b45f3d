"""A loopback front for a test's own OpenSearch that adds TLS, an API key and faults.

With `elastic`, it speaks Elasticsearch's headers, so that the Elasticsearch client can be run end to end.
"""

import json
import ssl
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from morelike.search.servers import SearchServer

API_KEY, LOGIN = "dGVzdDprZXk=", "me:p@ss€"


def make_certificate(folder):
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *options.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


class Handler(BaseHTTPRequestHandler):
    def relay(self):
        front = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        front.requests.append((self.command, self.path, body))
        if self.headers.get("authorization") not in (
            f"ApiKey {API_KEY}",
            f"Basic {b64encode(LOGIN.encode()).decode()}",
        ):
            status, answer = 401, {"error": {"type": "security_exception", "reason": "unable to authenticate"}}
        else:
            kind = "application/x-ndjson" if "_bulk" in self.path else "application/json"
            response = front.upstream.request(self.command, self.path, content=body, headers={"content-type": kind})
            status, answer = front.fault(self.path, response.status_code, response.json())
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        if front.elastic and status != 401:
            self.send_header("x-elastic-product", "Elasticsearch")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = relay

    def log_message(self, *_):
        pass


@contextmanager
def running_front(url, certificate, key, *, elastic):
    """Yields the front. Its `fault(path, status, answer)` may be replaced, to change the server's answers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as front, httpx.Client(base_url=url, trust_env=False) as client:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        front.socket = tls.wrap_socket(front.socket, server_side=True)
        front.upstream, front.elastic, front.requests = client, elastic, []
        front.fault = lambda path, status, answer: (status, answer)
        front.server = SearchServer(f"https://127.0.0.1:{front.server_port}", API_KEY, certificate)
        threading.Thread(target=front.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield front
        finally:
            front.shutdown()
