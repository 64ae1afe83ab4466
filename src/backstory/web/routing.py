"""Declaring pages and actions, and answering their failures in one way."""

import logging
import time
from collections.abc import Awaitable, Callable

import msgspec
from msgspec import Struct
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.errors import BackstoryError
from backstory.core.redaction import redact
from backstory.core.times import local, now
from backstory.core.translation import Text, cleaned
from backstory.web.visit import Served, Visit

ROUTES: list[Route] = []
_STATUSES = {"index_building": 202}  # the page shows progress, and asks again


class Done(Struct):
    """What the browser does after an action: it shows the message, on this page afresh or on another."""

    message: str
    go: str = ""
    copy: str = ""  # for the clipboard


Handler = Callable[[Visit], Response | Done]


def page(path: str) -> Callable[[Handler], Handler]:
    """A page, or a part of one. It changes nothing that the user wrote."""
    return _declare(path, "GET")


def action(path: str) -> Callable[[Handler], Handler]:
    return _declare(path, "POST")


def _declare(path: str, method: str) -> Callable[[Handler], Handler]:
    def declare(handler: Handler) -> Handler:
        ROUTES.append(Route(path, endpoint(handler), methods=[method]))
        return handler

    return declare


def endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        given = QueryParams(await request.body()) if request.method == "POST" else request.query_params
        return await run_in_threadpool(_answer, handler, Visit(request, given))

    return answer


def as_json(answer: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(answer), status, media_type="application/json")


def _answer(handler: Handler, visit: Visit) -> Response:
    problem: Text = ""
    try:
        answer = handler(visit)
        return as_json(answer) if isinstance(answer, Done) else answer
    except EXPECTED_ERRORS as failure:
        error = explain(failure)
        problem = "" if error.code == "index_building" else cleaned(error.texts[0], redact)
        return _failure(visit, error, _STATUSES.get(error.code, 404 if error.code.startswith("unknown_") else 400))
    except Exception as failure:
        logging.getLogger(__name__).exception("The web app failed.")
        problem = redact(repr(failure))
        return _failure(visit, BackstoryError("bug", "Backstory failed unexpectedly.", problem), 500)
    finally:
        visit.shared.working.pop(id(visit), None)
        route = f"{visit.request.method} {visit.request.scope['route'].path_format}"
        visit.shared.served.append(Served(local(now()), route, (time.perf_counter() - visit.began) * 1000, problem))


def _failure(visit: Visit, error: BackstoryError, status: int) -> Response:
    message, remedy = redact(error.message), redact(error.remedy)
    # A script is told in the answer itself: to the browser, a failed request is a fault to log.
    status = 200 if status < 500 and "x-backstory" in visit.request.headers else status
    if visit.request.method == "POST":
        return as_json({"error": f"{message} {remedy}".strip()}, status)
    template = "parts/problem.html" if visit.path.startswith("/part/") else "problem.html"
    response = visit.render(template, message=message, remedy=remedy, code=error.code)
    response.status_code = status
    return response
