"""Who may read and write, over real HTTP."""

import html
import re
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.request import HTTPCookieProcessor, build_opener

import psutil
from playwright.sync_api import expect
from support.cards import TOKEN, add, listed, repository
from support.logs import ClaudeLog

from backstory.core.home import Home
from backstory.web.server import Server


def test_only_the_signed_in_app_itself_reads_or_writes(cli, start_app):
    card, app = add(cli, "Zebra crossing", "Stripes."), start_app()
    neighbour = f"http://127.0.0.1:{app.port + 1}"
    refusals = [
        (401, {"cookie": None}),
        (401, {"cookie": "backstory=wrong"}),
        (401, {"cookie": "backstory=\xe9"}),
        (403, {"host": f"example.com:{app.port}"}),
        (403, {"host": f"localhost.example.com:{app.port}"}),
        (403, {"origin": "https://example.com"}),
        (403, {"origin": "null"}),
        (403, {"origin": neighbour}),
    ]
    for status, headers in refusals:
        for answer in (app.request("/cards", **headers), app.request("/do/delete-card", {"id": card["id"]}, **headers)):
            assert (answer.status, "Zebra" in answer.text) == (status, False), headers
            assert "access-control-allow-origin" not in answer.headers
    for site in ("cross-site", "same-site"):
        assert app.request("/cards", sec_fetch_site=site, sec_fetch_dest="document").status == 403
        assert app.request("/", sec_fetch_site=site, sec_fetch_dest="iframe").status == 403
    assert app.request("/do/delete-card", {"id": card["id"]}, origin=None).status == 403
    assert app.request(f"/do/delete-card?id={card['id']}").status == 404
    assert app.request("/do/delete-card", {"id": card["id"]}, content_length="2000001").status == 413
    assert app.request("/?token=wrong", cookie=None).status == 401
    assert app.request("/static/app.js", cookie=None).status == 401
    for prefix in ("", "/" + "0" * 20):
        answer = app.request("/cards", prefix=prefix, sec_fetch_dest="document")
        assert answer.status == 401 and app.prefix not in f"{answer.headers} {answer.text}"
    assert len(listed(cli)) == 1

    allowed = app.request("/cards")
    assert "Zebra" in allowed.text and allowed.headers["cache-control"] == "no-store"
    policy = allowed.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy


def test_it_listens_only_on_this_machine(start_app):
    app = start_app()
    listening = [one.laddr.ip for one in psutil.Process(app.process.pid).net_connections() if one.status == "LISTEN"]
    assert listening == ["127.0.0.1"]


def test_the_token_becomes_a_cookie_also_through_a_tunnel_on_another_port(cli, start_app):
    card, app = add(cli, "Zebra crossing", "Stripes."), start_app()
    answer = app.request(f"/cards?q=zebra&token={app.token}", host="localhost:9000", cookie=None)
    assert (answer.status, answer.headers["location"]) == (303, f"{app.prefix}/cards?q=zebra")
    cookie, *attributes = answer.headers["set-cookie"].split("; ")
    assert {"HttpOnly", "SameSite=lax", f"Path={app.prefix}"} == set(attributes)
    tunnel = {"host": "localhost:9000", "origin": "http://localhost:9000", "cookie": cookie}
    assert app.request("/do/delete-card", {"id": card["id"]}, **tunnel).status == 200
    assert listed(cli) == []


def test_another_server_on_this_machine_is_sent_neither_token_nor_prefix(cli, start_app, open_app):
    heard = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.path} {self.headers}")
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour:
        Thread(target=neighbour.serve_forever, daemon=True).start()
        other = f"http://127.0.0.1:{neighbour.server_port}"
        card, app = add(cli, "Previews", f"[The preview]({other}/linked) is served here."), start_app()
        page = open_app(app)
        page.goto(f"./cards/{card['id']}")
        with page.context.expect_page() as opened:
            page.get_by_role("link", name="The preview").click()
        tab = opened.value
        tab.wait_for_url("**/linked")
        tab.goto(app.base)
        tab.evaluate("address => location.assign(address)", f"{other}/left")  # a link with no `rel` to protect it
        tab.wait_for_url("**/left")
        heard.append(tab.evaluate("JSON.stringify([document.cookie, document.referrer, localStorage, sessionStorage])"))
        tab.goto(f"{other}/")
        neighbour.shutdown()
    assert {"/linked", "/left", "/"} <= {request.split()[0] for request in heard}
    assert [request for request in heard if app.token in request or app.prefix in request] == []


def test_a_bookmark_outlives_the_run_once_the_browser_has_signed_in(cli, start_app, browser):
    add(cli, "Zebra crossing", "Stripes.")
    earlier = start_app()
    with browser.new_page() as page:
        page.goto(earlier.address)
        earlier.stop()
        app, bookmark = start_app("--port", str(earlier.port)), f"{earlier.base}/cards?q=zebra"
        page.goto(bookmark)
        expect(page.locator("body")).to_contain_text("To sign in")
        page.goto(app.address)
        for address in (bookmark, f"{app.origin}/cards?q=zebra"):
            page.goto(address, wait_until="commit")
            page.wait_for_url(f"{app.base}/cards?q=zebra")
            expect(page.locator("main")).to_contain_text("Zebra crossing")


def test_a_program_with_a_cookie_jar_can_follow_every_link(bench, start_app):
    app, client = start_app(), build_opener(HTTPCookieProcessor())
    links = set(
        re.findall(r'(?:href|src|data-load)="(/[^"]*)', html.unescape(client.open(app.address).read().decode()))
    )
    assert len(links) > 20 and {client.open(app.origin + link).status for link in links} == {200}


def test_the_address_that_starts_a_browser_works_once_and_holds_no_secret_that_lasts():
    server = Server(Home(), 0)
    server.socket.close()
    keys, ticket = server.keys, server.address_for_browser.removeprefix(f"http://127.0.0.1:{server.port}/?token=")
    assert [keys.admit(given) for given in (ticket, ticket, keys.token, keys.token, "")] == [1, 0, 1, 1, 0]


def test_a_taken_port_is_named_or_avoided(cli, start_app, write_settings):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is taken" in cli.error("ui", "--port", port, "--no-open")
        write_settings(f"[web]\nport = {port}")
        app = start_app("--no-open")
        assert app.port != port and app.request("/cards").status == 200


def test_bad_addresses_are_explained_and_no_key_is_shown(home, cli, start_app, write_settings, monkeypatch):
    log = ClaudeLog(home).prompt("Deploy it").run("env", f"GITHUB_TOKEN={TOKEN}")
    shop = repository(home / "shop")
    cli.text("index")
    cli.text("code", "index", "--project", shop)
    write_settings('[remote]\npassphrase = "quokka-quokka"')
    monkeypatch.setenv("BACKSTORY_LEARN_API_KEY", "quokka-key")
    app = start_app()
    explained = {
        "/nowhere": "no page at this address",
        "/static/../app.py": "Not Found",
        "/sessions/nobody": "No session has the id",
        "/sessions?page=-1": "whole number",
        f"/sessions?page={'9' * 30}": "whole number",
        "/sessions?since=01/02/2027": "not a clear date",
        "/sessions?project=nothing": "No project is called",
        "/usage?by=colour": "must be one of",
        f"/code/symbol?project={shop}&target=../../backstory/settings.toml": "data-problem",
        "/cards/nothing": "No card",
        f"/part/message?id={log.id}&number=99": "no message 99",
    }
    for path, text in explained.items():
        answer = app.request(path)
        assert answer.status in (400, 404) and text in answer.text and "quokka" not in answer.text, path
    for query in ("foo-bar", "a.b()", "C%2B%2B", "NOT", "%22", "%00", "%ff", "%20"):
        assert app.request(f"/search?q={query}").status == 200, query
    for path in ("/health", "/health/jobs", "/health/settings", "/part/checks", "/part/activity?until=0001-01-02"):
        answer = app.request(path)
        assert answer.status == 200 and "quokka" not in answer.text
    assert app.request(f"/part/find?id={log.id}&q=github_token").text == '{"counts":[[2,1]],"next":0}'
    assert app.request(f"/part/find?id={log.id}&q={TOKEN[:12]}").text == '{"counts":[],"next":0}'
