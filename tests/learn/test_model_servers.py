"""Model servers as they really behave: busy, with a query in their address, or with a small window."""

import json
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler

import pytest
from support.models import fixing, lesson
from support.servers import serving

from backstory import BackstoryError


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(*((200, {"version": "0.24.0"}) if self.server.is_ollama else (404, {})))

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append({**request, "path": self.path, "headers": self.headers})
        if server.busy:
            return self.reply(429, {}, {"Retry-After": server.busy.pop(0)})
        if "input" in request:
            return self.reply(200, {"data": [{"embedding": [1.0, 2.0] * 16} for _ in request["input"]]})
        size, answer = len(request["messages"][0]["content"]) // 4, {"content": json.dumps(lesson())}
        if size > server.window and server.refuses:
            return self.reply(400, {"error": {"message": "This model's maximum context length is 4096 tokens."}})
        if size > server.window:
            answer = {"content": json.dumps({**lesson(), "title": "From half a session"})}
        if self.path == "/api/chat":
            return self.reply(200, {"message": answer, "prompt_eval_count": size})
        return self.reply(200, {"choices": [{"message": answer}], "usage": {"prompt_tokens": min(size, server.window)}})

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for name, text in dict(headers).items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with serving(Handler) as running:
        running.requests, running.busy = [], []
        running.is_ollama, running.window, running.refuses = False, 1 << 20, False
        monkeypatch.setenv("BACKSTORY_LEARN_URL", f"{running.url}/v1")
        monkeypatch.setenv("BACKSTORY_LEARN_MODEL", "small")
        yield running


@pytest.fixture
def long_session(home):
    log = fixing(home)
    for number in range(150):
        log.prompt(f"Now look at part {number}. " + "It may hold the same fault. " * 6).reply("It does not. " * 12)
    return log


def distilled_titles(cli, session):
    cli.text("distil", session.id)
    return [card["title"] for card in cli.json("cards", "list")["cards"]]


def test_a_busy_chat_server_at_an_azure_address_is_asked_again(cli, home, server, monkeypatch):
    monkeypatch.setenv("BACKSTORY_LEARN_URL", f"{server.url}/openai/deployments/d?api-version=2024-10-21")
    monkeypatch.setenv("BACKSTORY_LEARN_API_KEY", "made-up")
    server.busy = ["0"]
    assert distilled_titles(cli, fixing(home)) == ["Totals multiply"]
    _, request = server.requests
    assert request["path"] == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert (request["headers"]["api-key"], request["headers"]["Authorization"]) == ("made-up", None)


def test_embedding_waits_as_long_as_it_is_told_to_but_a_search_does_not(backstory, server, monkeypatch):
    monkeypatch.setenv("BACKSTORY_EMBEDDING_URL", f"{server.url}/v1/embeddings/")
    monkeypatch.setenv("BACKSTORY_EMBEDDING_MODEL", "small")
    pauses = []
    monkeypatch.setattr("backstory.core.http.time.sleep", pauses.append)
    backstory.cards.add(title="Retries", body="Never retry a charge.")
    server.busy = ["30", formatdate(time.time() + 100, usegmt=True), "soon"]
    backstory.embed()
    assert pauses == [30, pytest.approx(100, abs=20), 4]

    server.busy = ["30"]
    with pytest.raises(BackstoryError, match="429"):
        backstory.search("charging twice", mode="semantic")
    assert len(pauses) == 3


@pytest.mark.parametrize("refuses", [True, False])
def test_a_transcript_is_shortened_until_the_model_reads_all_of_it(cli, server, long_session, refuses):
    server.window, server.refuses = 4096, refuses
    assert distilled_titles(cli, long_session) == ["Totals multiply"]
    sizes = [len(request["messages"][0]["content"]) // 4 for request in server.requests]
    assert sizes[0] > 4096 >= sizes[-1]


def test_ollama_is_given_a_window_that_holds_the_prompt(cli, server, long_session):
    server.is_ollama = True
    assert distilled_titles(cli, long_session) == ["Totals multiply"]
    [request] = server.requests
    assert (request["path"], request["truncate"]) == ("/api/chat", False)
    assert request["options"]["num_ctx"] > len(request["messages"][0]["content"]) / 3
