"""The routes, the static files and the guard, joined."""

import mimetypes
import pkgutil
from importlib import import_module
from pathlib import Path

from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.web import pages
from backstory.web.guard import Guard, Keys
from backstory.web.routing import ROUTES, endpoint
from backstory.web.visit import Shared, Visit


class _Static(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["cache-control"] = "private, max-age=31536000, immutable"  # each run has its own address
        return response


def build_app(home: Home, keys: Keys) -> ASGIApp:
    # Windows takes types from its registry, where scripts are often text/plain, which browsers will not run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    for module in pkgutil.iter_modules(pages.__path__):
        import_module(f"{pages.__name__}.{module.name}")
    static = Mount("/static", _Static(directory=Path(__file__).with_name("static")))
    app = Starlette(routes=[static, *ROUTES, Route("/{rest:path}", endpoint(_unknown_page))])
    app.state.shared = Shared(home)
    return Guard(app, keys)


def _unknown_page(visit: Visit) -> Response:
    raise BackstoryError("unknown_page", "There is no page at this address.")
