"""Listening on loopback."""

import socket
from typing import Annotated

from msgspec import Meta

from backstory import Backstory
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.settings import Section
from backstory.web.addresses import PREFIX
from backstory.web.guard import Keys


class WebSettings(Section, frozen=True):
    section = "web"
    port: Annotated[int, Meta(ge=0, le=65535)] = 7466  # tried first; if it is taken, the system picks another


class Server:
    """It listens from the start, so a browser that comes before `run` waits instead of failing."""

    def __init__(self, home: Home, port: int | None = None) -> None:
        self._home = home
        self.keys, self.note = Keys(), ""
        wanted = home.settings.load(WebSettings).port if port is None else port
        try:
            self.socket = socket.create_server(("127.0.0.1", wanted))
        except OSError as error:
            problem = f"Port {wanted} is taken or not allowed."
            if port is not None:
                raise BackstoryError("port_taken", problem, "Give another --port, or 0 for any free one.") from error
            self.socket = socket.create_server(("127.0.0.1", 0))
            self.note = f"{problem} Using another."
        # Connections inherit this. asyncio sets it only on sockets that it made, and without it answers wait 40 ms.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port: int = self.socket.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}{PREFIX}/?token={self.keys.token}"
        # A browser's command line is visible to other users, so this one works once and holds no prefix.
        self.address_for_browser = f"http://127.0.0.1:{self.port}/?token={self.keys.ticket}"

    def run(self) -> None:
        import uvicorn

        from backstory.web.app import build_app

        app = build_app(self._home, self.keys)
        Backstory(self._home).keep_current()
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,  # it would hold the token, and every query
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        uvicorn.Server(config).run([self.socket])
