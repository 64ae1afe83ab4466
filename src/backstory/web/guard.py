"""Who may talk to the app. Loopback alone is no defence: other users, and any web page, can reach it too."""

import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from secrets import compare_digest, token_urlsafe
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from backstory.core.translation import tr, translating
from backstory.web.addresses import ANY_PREFIX, PREFIX, address
from backstory.web.language import catalogue, language_of
from backstory.web.templating import environment

MAX_BODY_BYTES = 2_000_000  # the longest card, in Chinese and percent-encoded, is under half of this

# Any port, since an SSH tunnel may use another. A page that points its own name at 127.0.0.1 still sends that name.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?", re.IGNORECASE)
_PREFIXED = re.compile(f"{ANY_PREFIX}(?=/|$)")
_COOKIE = "backstory"
_HEADERS = {
    b"cache-control": b"no-store",
    b"content-security-policy": b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    b"cross-origin-opener-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"referrer-policy": b"same-origin",  # the prefix must not leave
    b"x-content-type-options": b"nosniff",
    b"x-dns-prefetch-control": b"off",
}
# A bookmark holds an earlier run's prefix, and a typed address none. A signed-in browser knows the present one.
_FOLLOW_BOOKMARK = f"""
const prefix = localStorage.getItem("prefix"), {{ pathname, search }} = location;
const path = pathname.replace(RegExp("^{ANY_PREFIX}"), "");
if (prefix && !pathname.startsWith(prefix)) location.replace(prefix + path + search);
"""


class Keys:
    """New for each run."""

    def __init__(self) -> None:
        self.token = token_urlsafe(24)
        self.ticket = token_urlsafe(24)  # works once

    def admit(self, given: str) -> bool:
        if _same(given, self.ticket):
            self.ticket = token_urlsafe(24)
            return True
        return _same(given, self.token)


class Guard:
    """The app behind it sees paths without the prefix."""

    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self.app, self.keys = app, keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*(_HEADERS | dict(message["headers"])).items()]
            await send(message)

        prefix = found[0] if (found := _PREFIXED.match(scope["path"])) else ""
        scope["path"] = scope["path"].removeprefix(prefix) or "/"
        request = Request(scope)
        with translating(catalogue(language_of(request))):
            answer = self._intercept(request, prefix) or self.app
            await answer(scope, receive, send_protected)

    def _intercept(self, request: Request, prefix: str) -> Response | None:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return PlainTextResponse(tr("Backstory answers only at 127.0.0.1 or localhost."), 403)
        if _is_foreign(request, host):
            return PlainTextResponse(tr("Backstory refuses requests from other sites."), 403)
        if "token" in request.query_params and self.keys.admit(request.query_params["token"]):
            rest = {name: request.query_params.getlist(name) for name in request.query_params if name != "token"}
            signed_in = RedirectResponse(address(quote(request.scope["path"]), **rest), 303)
            signed_in.set_cookie(_COOKIE, self.keys.token, path=PREFIX, httponly=True, samesite="lax")
            return signed_in
        if not (_same(request.cookies.get(_COOKIE, ""), self.keys.token) and _same(prefix, PREFIX)):
            return _signed_out(request)
        if "transfer-encoding" in request.headers or int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return PlainTextResponse(tr("A request must state its size, and be under 2 MB."), 413)
        return None


def _is_foreign(request: Request, host: str) -> bool:
    """Another port of this machine is foreign too, though browsers call it the same site."""
    headers, own = request.headers, f"http://{host}".lower()
    if request.method not in ("GET", "HEAD"):
        return headers.get("origin") != own
    is_link_to_front_page = _is_navigation(request) and request.scope["path"] == "/"
    is_from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link_to_front_page
    return is_from_elsewhere or headers.get("origin", own) != own


def _is_navigation(request: Request) -> bool:
    return request.headers.get("sec-fetch-dest") == "document"


def _signed_out(request: Request) -> Response:
    """The page carries its own style and script, since a browser that is not signed in is served no files."""
    if not _is_navigation(request):
        return PlainTextResponse(tr("To sign in, open the address that `backstory ui` printed."), 401)
    style = (Path(__file__).with_name("static") / "signed-out.css").read_text("utf-8")
    page = environment().get_template("signed_out.html").render(style=style, script=_FOLLOW_BOOKMARK)
    allowed = f"script-src {_hash_source(_FOLLOW_BOOKMARK)}; style-src {_hash_source(style)}"
    policy = f"default-src 'none'; {allowed}; frame-ancestors 'none'"
    return HTMLResponse(page, 401, {"content-security-policy": policy})


def _hash_source(inline: str) -> str:
    return f"'sha256-{b64encode(sha256(inline.encode()).digest()).decode()}'"


def _same(given: str, secret: str) -> bool:
    return compare_digest(given.encode(errors="replace"), secret.encode())
