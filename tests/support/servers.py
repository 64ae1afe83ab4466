"""Servers on loopback, real ones for the optional extras among them, and stand-ins for other programs."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest

S3_KEYS = {"AWS_ACCESS_KEY_ID": "backstory-tests", "AWS_SECRET_ACCESS_KEY": "not-a-real-secret"}


def needs(is_there, what):
    """CI must run everything; elsewhere a missing part is a reason to skip."""
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def needs_extra(extra, *modules):
    needs(all(map(find_spec, modules)), f"the `{extra}` extra")


@contextmanager
def serving(handler):
    """An HTTP server for the length of the block. `url` is its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def write_launcher(folder, name, command):
    """Put a program in the folder that runs this command line with its own arguments after it."""
    if sys.platform == "win32":
        (folder / f"{name}.cmd").write_text(f"@{command} %*\n")
    else:
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / name).chmod(0o755)


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_until(is_ready, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := is_ready()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return found


class Server:
    def __init__(self, folder, arguments, port):
        self.folder, self.arguments, self.port = Path(folder), list(map(str, arguments)), port
        self.url = f"http://127.0.0.1:{port}"

    def start(self):
        kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        with (self.folder / "server.log").open("ab") as log:
            self.process = subprocess.Popen(
                self.arguments, cwd=self.folder, env=kept | {"HOME": str(self.folder)}, stdout=log, stderr=log
            )
        wait_until(self._is_listening)
        return self

    def _is_listening(self):
        assert self.process.poll() is None, (self.folder / "server.log").read_text()[-2000:]
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()


class SeaweedFS(Server):
    """An S3 server with the bucket `backstory`."""

    def __init__(self, folder):
        needs(shutil.which("weed"), "SeaweedFS (`weed`, from conda-forge)")
        key, secret = S3_KEYS.values()
        user = {"name": "tests", "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [user]}))
        names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        options = "-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -dir=. -s3 -s3.config=s3.json"
        options += " -s3.port.iceberg=0 -volume.max=64 -master.volumeSizeLimitMB=512 -master.peers=none"
        arguments = ["weed", "server", *options.split(), *(f"-{name}={port}" for name, port in ports.items())]
        super().__init__(folder, arguments, ports["s3.port"])

    def start(self):
        """For its first 15 seconds it holds most writes back."""
        super().start()
        wait_until(self._takes_objects)
        return self

    def store(self, prefix=None):
        from obstore.store import S3Store

        key, secret = S3_KEYS.values()
        options = {"client_options": {"allow_http": True}, "retry_config": {"max_retries": 0}}
        return S3Store(
            "backstory", prefix=prefix, endpoint=self.url, access_key_id=key, secret_access_key=secret, **options
        )

    def _takes_objects(self):
        """An administrator's first object creates the bucket."""
        from obstore.exceptions import BaseError

        try:
            self.store().put("ready", b"ready" * 1000)
            return bytes(self.store().get("ready").bytes())
        except (BaseError, OSError):
            return False


class MilvusLite(Server):
    def __init__(self, folder):
        (port,) = free_ports(1)
        options = ["--host", "127.0.0.1", "--port", port, "--data-dir", "data"]
        super().__init__(folder, [sys.executable, "-m", "milvus_lite", "server", *options], port)
