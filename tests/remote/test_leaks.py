"""Where keys go, and what errors show of them."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

SECRET, TOKEN = "hunter2/hunter2+of+the+bucket", "session//hunter2+token=="


@pytest.fixture
def refusing_server():
    """Starts one that refuses as S3 does a bad signature: by quoting the request."""
    servers = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append(str(self.headers))
            body = f"<Error><Token-0>{self.headers['x-amz-security-token']}</Token-0></Error>".encode()
            self.send_response(403)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    def start():
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Refusing))
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for name, text in {"ACCESS_KEY_ID": "ambient", "SECRET_ACCESS_KEY": SECRET, "SESSION_TOKEN": TOKEN}.items():
        monkeypatch.setenv(f"AWS_{name}", text)


def test_plain_http_does_not_leave_the_machine_through_a_proxy(machine, refusing_server, monkeypatch):
    storage, proxy = refusing_server(), refusing_server()
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "AWS_PROXY_URL"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    machine("laptop", f"{storage.url}/bucket").error("remote", "push")
    assert (len(storage.requests), proxy.requests) == (1, [])


def test_an_error_does_not_repeat_a_key_that_the_server_quotes(machine, refusing_server):
    said = machine("laptop", f"{refusing_server().url}/bucket").error("remote", "push")
    assert "refused access" in said
    assert "hunter2" not in said


def test_a_storage_with_keys_of_its_own_gets_none_of_the_environment_s(machine, refusing_server):
    laptop = machine("laptop", f"{(storage := refusing_server()).url}/bucket")
    laptop.environment |= {"BACKSTORY_REMOTE_ACCESS_KEY_ID": "own", "BACKSTORY_REMOTE_SECRET_ACCESS_KEY": "secret"}
    laptop.error("remote", "push")
    (request,) = storage.requests
    assert "Credential=own/" in request
    assert "hunter2" not in request


@pytest.mark.parametrize(
    ("url", "endpoint"),
    [
        (f"https://me:{SECRET}@127.0.0.1/bucket", ""),
        (f"s3://me:{SECRET}@bucket", "https://127.0.0.1"),
        ("s3://bucket", f"https://me:{SECRET}@127.0.0.1"),
        ("https://127.0.0.1/bucket?key=hunter2", ""),
    ],
)
def test_credentials_in_an_address_are_neither_sent_nor_shown(machine, monkeypatch, url, endpoint):
    monkeypatch.setattr("obstore.store.S3Store", lambda *_, **__: pytest.fail("a client was made"))
    laptop = machine("laptop", url)
    laptop.environment["BACKSTORY_REMOTE_ENDPOINT"] = endpoint
    said = laptop.error("remote", "push")
    assert "credentials" in said
    assert "hunter2" not in said + laptop.text("remote", "status")
