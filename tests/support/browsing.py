"""Steps that the browser tests share."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def visit(page, path):
    page.goto(f".{path}")
    expect(page.locator("main .loading, main [data-retry]")).to_have_count(0)


def press(page, name, said=None):
    """A button, and then the message that says it worked."""
    button = page.get_by_role("button", name=name, exact=True).first
    button.wait_for()
    page.wait_for_load_state()  # a button can be there before the script behind it
    button.click()
    if said:
        expect(page.locator("#toast")).to_contain_text(said)


def confirm(page, said):
    page.locator("#confirm .danger").click()
    expect(page.locator("#toast")).to_contain_text(said)


def serious_findings(page):
    violations = Axe().run(page).response["violations"]
    return [
        f"{page.url}: {violation['id']} {node['html'][:160]}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:2]
    ]
