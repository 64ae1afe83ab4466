"""An OpenAI-compatible embeddings endpoint on loopback, whose model knows a few synonyms."""

import json
import re
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from support.servers import serving

SYNONYMS = {"automobile": "car", "汽车": "car", "physician": "doctor", "feline": "cat"}


def vector(text, width):
    values = [0.0] * width
    for word in re.findall(r"\w+", text.lower()):
        values[zlib.crc32(SYNONYMS.get(word, word).encode()) % width] += 1
    return values


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        server.texts += request["input"]
        server.authorization = self.headers["Authorization"]
        data = [{"index": n, "embedding": vector(text, server.width)} for n, text in enumerate(request["input"])]
        status = server.failures.pop(0) if server.failures else 200 if self.path == "/v1/embeddings" else 404
        self.send_response(status := 400 if max(map(len, request["input"])) > server.longest else status)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data[::-1]} if status == 200 else {"error": "no such model"}).encode())

    def log_message(self, *_):
        pass


@contextmanager
def embedding_endpoint(monkeypatch):
    """Configures Backstory to use it. `texts` is all it was sent; `failures` are the next answers' statuses."""
    with serving(Handler) as server:
        server.texts, server.failures, server.width, server.longest = [], [], 512, 10_000
        monkeypatch.setenv("BACKSTORY_EMBEDDING_URL", f"{server.url}/v1")
        monkeypatch.setenv("BACKSTORY_EMBEDDING_MODEL", "synonyms")
        yield server
