"""The real app in a process of its own, and real Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.web_app import App
from support.workbench import furnish

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
PATIENCE_MS = 30_000


@pytest.fixture
def start_app(home):
    started = []

    def start(*options):
        started.append(App(*options))
        return started[-1]

    yield start
    for app in started:
        app.stop()


@pytest.fixture
def bench(home, cli):
    furnished = furnish(home)
    cli.text("index")
    return furnished


@pytest.fixture(scope="module")
def browser():
    """For one module, since Playwright's event loop keeps other tests from running their own."""
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("These tests need `chromium` on the PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=[*QUIET.split(), "--disable-sync"])
        yield chromium
        chromium.close()


@pytest.fixture
def open_app(browser, start_app):
    """Returns a signed-in page. Any error in its console, or any request to another site, fails the test."""
    contexts, faults = [], []

    def open_page(app=None, **options):
        app = app or start_app()
        permissions = ["clipboard-read", "clipboard-write"]
        contexts.append(browser.new_context(base_url=f"{app.base}/", permissions=permissions, **options))
        contexts[-1].set_default_timeout(PATIENCE_MS)
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(f"{page.url}: {message.text}"))
        page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
        page.on("request", lambda request: request.url.startswith(app.base) or faults.append(request.url))
        page.goto(app.address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
