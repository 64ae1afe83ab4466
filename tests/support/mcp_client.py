"""A real `backstory mcp` process, spoken to over stdio as an agent would."""

import json
import os
import subprocess
import sys


class McpClient:
    """Use in a `with`. Starting one takes about a second, so ask it several things."""

    def __init__(self, *args, cwd=None, env=None, greet=True, roots=None):
        self.roots = roots  # URIs, if the client offers them
        self.process = subprocess.Popen(
            [sys.executable, "-m", "backstory", "mcp", *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            encoding="utf-8",
        )
        self.number = 0
        if not greet:
            return
        offered = {} if roots is None else {"roots": {}}
        hello = {"protocolVersion": "2025-11-25", "capabilities": offered, "clientInfo": {"name": "t", "version": "1"}}
        self.greeting = self.request("initialize", hello)
        self.send({"method": "notifications/initialized"})

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        self.process.stdin.flush()

    def start(self, method, params=None):
        self.number += 1
        self.send({"id": self.number, "method": method, "params": params or {}})

    def request(self, method, params=None):
        self.start(method, params)
        while True:  # every line is parsed, so anything but protocol on stdout fails the test
            message = json.loads(self.process.stdout.readline())
            if message.get("method") == "roots/list":
                self.send({"id": message["id"], "result": {"roots": [{"uri": uri} for uri in self.roots]}})
            elif message.get("id") == self.number:
                return message.get("result", message)

    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list")["tools"]}

    def result(self, name, /, _meta=None, **arguments):
        return self.request("tools/call", {"name": name, "arguments": arguments, **({"_meta": _meta} if _meta else {})})

    def call(self, name, /, **arguments):
        result = self.result(name, **arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def error(self, name, /, **arguments):
        result = self.result(name, **arguments)
        assert result.get("isError"), result
        return result["content"][0]["text"]

    def wait_until_indexed(self):
        """On a busy machine the first answers may come before the index."""
        while self.call("list_sessions", limit=1).startswith("Note: The"):
            pass

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
            self.process.stdout.close()
