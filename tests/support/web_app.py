"""A real `backstory ui` process."""

import subprocess
import sys
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit


class App:
    def __init__(self, *options):
        command = [sys.executable, "-m", "backstory", "ui", "--no-open", *(options or ("--port", "0"))]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().strip()
        self.base, _, self.token = self.address.partition("/?token=")
        self.port, self.prefix = urlsplit(self.base).port, urlsplit(self.base).path
        self.origin = self.base.removesuffix(self.prefix)

    def request(self, path, fields=None, *, prefix=None, **headers):
        """Signed in and from the app's own page, unless a header says otherwise. None leaves one out."""
        usual = {"cookie": f"backstory={self.token}", "origin": fields and self.origin}
        path = (self.prefix if prefix is None else prefix) + path
        sent = {name.replace("_", "-"): value for name, value in (usual | headers).items() if value}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request("POST" if fields else "GET", path, fields and urlencode(fields), sent)
        response = connection.getresponse()
        answer = SimpleNamespace(status=response.status, headers=response.headers, text=response.read().decode())
        connection.close()
        return answer

    def stop(self):
        self.process.terminate()
        self.process.wait()
        self.process.stdout.close()
