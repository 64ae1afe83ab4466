"""Write format-1.tar.xz: two machines' data as release 0.1.0 stored it, and the answers that it gave.

    python tests/released/write_format_1.py PROGRAM

PROGRAM is that release's `backstory`, with the `remote` extra. The logs are made up. The archive stands for what users
have on their disks, so write it again only to add a case, and never with a later release.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tarfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import format_1 as known
from support.logs import ClaudeLog, CodexLog
from support.models import chat_endpoint, fixing

ROOT = Path(known.WRITTEN_IN)
PRICE = "def total(price, qty):\n    return price * qty\n"
TAX = "def add_tax(cents):\n    return round(cents * 1.19)\n"
REFUND = 'def refund(order):\n    return order.get("paid_cents", 0)\n'


class Machine:
    def __init__(self, program, name):
        self.program, self.home, self.data = program, ROOT / name / "home", ROOT / name / "data"
        self.shop = self.home / "code/shop"
        self.environment = {
            "PATH": os.defpath,
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "HOME": str(self.home),
            "BACKSTORY_HOME": str(self.data),
            "BACKSTORY_REMOTE_URL": str(ROOT / "storage"),
            "BACKSTORY_REMOTE_PASSPHRASE": known.PASSPHRASE,
        }
        self.shop.mkdir(parents=True)
        self.data.mkdir(mode=0o700)
        (self.data / "settings.toml").write_text(f'[remote]\nmachine = "{name}"\n')
        for file, code in {"price.py": PRICE, "tax.py": TAX, "refund.py": REFUND}.items():
            (self.shop / file).write_text(code)
        self.git("init", "--template=", "--initial-branch=main")
        self.git("remote", "add", "origin", "https://example.com/acme/shop.git")
        self.git("add", ".")
        self.git("commit", "--message=Start the shop")

    def run(self, *command):
        done = subprocess.run(command, cwd=self.shop, env=self.environment, stdout=subprocess.PIPE, encoding="utf-8")
        if done.returncode:
            raise SystemExit(f"{command} failed: {done.stdout}")
        return done.stdout

    def git(self, *arguments):
        self.run("git", "-c", "user.name=dev", "-c", "user.email=dev@example.com", *arguments)

    def __call__(self, *arguments):
        return json.loads(self.run(self.program, "--json", *arguments))

    def add_card(self, title, body, *options):
        return self("cards", "add", "--title", title, "--body", body, *options)["cards"][0]["id"]


def may(day):
    return datetime(2026, 5, day, 9, tzinfo=UTC)


def write_laptop_logs(home, shop):
    """Returns the logs that their agents will delete."""
    totals = fixing(home, cwd=shop, session=known.TOTALS, start=may(4))
    totals.prompt("Is the basket covered too?").respond({"type": "thinking", "thinking": "The basket calls total."})
    totals.tool("Read", {"file_path": f"{shop}/price.py"}, PRICE)
    totals.reply("Yes. Rounding is deferred.", input=1200, output=340, cache_read=9000, cache_write=700)

    child = ClaudeLog(home, shop, session=known.CHILD, parent=known.TOTALS, start=may(4), model="claude-haiku-4-5")
    child.prompt("List the callers of total.").run("grep -rn total .", "voucher.py:8").reply("Only vouchers use it.")

    fork = ClaudeLog(home, shop, session=known.FORK, start=may(5))
    for line in totals.path.read_text("utf-8").splitlines():
        record = json.loads(line)
        origin = {"sessionId": known.TOTALS, "messageUuid": record["uuid"]}
        fork.line({**record, "sessionId": known.FORK, "forkedFrom": origin})
    fork.prompt("Try decimals instead of integers.").reply("Decimals are slower here.", input=800, output=90)

    tax = CodexLog(home, shop, session=known.TAX, start=may(6))
    tax.prompt("发票上的税额算错了，请保留整数分。").run("pytest tests/test_tax.py", known.TAX_ERROR, ok=False)
    tax.edit("tax.py", "    return cents * 1.19", "    return round(cents * 1.19)")
    tax.run("pytest tests/test_tax.py", "2 passed").reply(
        "税额现在四舍五入到分。", input=2100, output=150, cache_read=4000
    )

    long = ClaudeLog(home, shop, session=known.LONG, start=may(7))
    for number in range(120):
        long.prompt(f"Check shelf {number} of the warehouse.")
        long.run(f"stock --shelf {number}", "\n".join(f"shelf {number} bin {n}: {n * 7} left" for n in range(40)))
        long.reply(f"Shelf {number} is counted. " + "Every bin agrees with the ledger. " * 12, input=100 + number)
    long.prompt("最后核对库存。").reply("The stocktaking is finished.")

    cold = ClaudeLog(home, shop, session=known.OFFLOADED, start=datetime(2024, 11, 3, 23, 59, 30, tzinfo=UTC))
    cold.prompt("Refunds crash for unpaid orders. 退款失败。").run(
        "pytest tests/test_refund.py", known.REFUND_ERROR, ok=False
    )
    cold.reply("An unpaid order has no amount, so it refunds nothing.")
    cold.edit("refund.py", '    return order["paid_cents"]', '    return order.get("paid_cents", 0)')
    cold.run("pytest tests/test_refund.py", "3 passed").prompt("And chargebacks?")
    cold.reply("Chargebacks take the same path.", input=5000, output=600)

    review = CodexLog(home, shop, session=known.LINKED, start=may(8))
    review.prompt("Look over the coupon rules.").reply("Coupons cannot be stacked.")
    ClaudeLog(home, shop, session=known.HIDDEN, start=may(9)).prompt("Name the mascot.").reply("Call it Pangolin.")
    ClaudeLog(home, shop, session=known.FORGOTTEN, start=may(10)).prompt("Plan the zeppelin party.").reply("Done.")

    for session, name, prompt in [(known.MOVED, "blog", "Add a sitemap."), (known.ALIASED, "till", "Print receipts.")]:
        (home / "code" / name).mkdir()
        (home / "code" / name / "notes.txt").write_text(f"{name}\n")
        ClaudeLog(home, home / "code" / name, session=session, start=may(11)).prompt(prompt).reply("It is in place.")
    return [tax, long, cold]


def write_cards(laptop):
    options = ["--tag", "money", "--category", "billing", "--importance", "4", "--session", known.TOTALS]
    cents = laptop.add_card("Keep prices in cents", "Floats drift.", "--about", "price.py:total", *options)
    laptop("cards", "edit", cents, "--body", "Floats drift, so store integers.")
    laptop("cards", "edit", cents, "--tag", "money", "--tag", "金额")
    laptop.add_card("增值税率", "税率写在代码里，每年一月核对。", "--about", "tax.py:add_tax", "--type", "procedural")
    old = laptop.add_card("Deploy on Fridays", "Traffic is lowest then.", "--project", "global")
    laptop.add_card(
        "Deploy on Tuesdays", "Someone is on call the day after.", "--project", "global", "--supersedes", old
    )
    laptop.add_card("Posts need a slug", "The feed breaks without one.", "--project", laptop.home / "code/blog")
    (laptop.shop / "tax.py").write_text(TAX.replace("(cents)", "(cents, country)"))  # which makes its card stale
    laptop.git("commit", "--all", "--message=Take the country")


def have_a_model_write(laptop):
    with pytest.MonkeyPatch.context() as patch, chat_endpoint(patch) as endpoint:
        settings = {name: os.environ[name] for name in ("BACKSTORY_LEARN_URL", "BACKSTORY_LEARN_MODEL")}
        patch.setattr(laptop, "environment", laptop.environment | settings)
        laptop("distil", known.TOTALS)
        endpoint.answer = {"summary": known.SUMMARY, "title": "Invoice tax"}
        laptop("summarise", known.TAX)


def put_in_order(laptop):
    laptop("session", "rename", known.TAX, known.NAME)
    laptop("session", "favourite", known.TOTALS, known.TAX)
    laptop("session", "handled", known.TOTALS)
    laptop("session", "hide", known.HIDDEN)
    laptop("session", "link", known.LINKED, known.TOTALS)
    laptop("session", "relate", known.TAX, known.LONG)
    laptop("project", "alias", "add", laptop.home / "code/till", laptop.shop)
    laptop("project", "move", laptop.home / "code/blog", laptop.home / "code/journal", "--yes", "--note", "New name")


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(program):
    laptop, desktop = Machine(program, "laptop"), Machine(program, "desktop")
    pulled = CodexLog(desktop.home, desktop.shop, session=known.PULLED, start=may(12))
    pulled.prompt("Why is the thumbnail queue slow?").reply("缩略图 are resized one at a time.", input=700, output=60)
    desktop.add_card("Resize in batches", "One thumbnail at a time starves the queue.")
    desktop("remote", "push")

    deleted_later = write_laptop_logs(laptop.home, laptop.shop)
    laptop("index")
    write_cards(laptop)
    have_a_model_write(laptop)
    deleted_card = laptop.add_card("Use the abacus", "It never needs charging.")
    laptop("remote", "pull")
    laptop("remote", "push")  # so that the storage has held what is deleted next
    laptop("cards", "rm", deleted_card, "--yes")
    laptop("forget", known.FORGOTTEN, "--yes")
    for log in deleted_later:
        log.path.unlink()
    laptop("index")

    # Showing a session would bring it back, so transcripts are read before one is offloaded.
    answers = {"messages": {session: laptop("show", session, "--tools", "--full") for session in known.SESSIONS}}
    cold_days = (datetime.now(UTC) - datetime(2025, 1, 1, tzinfo=UTC)).days
    laptop("remote", "offload", "--include-gone", "--cold-days", str(cold_days))
    put_in_order(laptop)
    laptop("remote", "push")

    answers |= {name: laptop(*question) for name, question in known.QUESTIONS.items()}
    answers["versions"] = laptop("cards", "get", "--versions", *(card["id"] for card in answers["cards"]["cards"]))
    answers["deleted card"] = deleted_card
    laptop("backup", "--history", "--to", ROOT / "backups")
    laptop("cards", "export", ROOT / "vault")
    (ROOT / "answers.json").write_text(json.dumps(answers, ensure_ascii=False, indent=1), "utf-8")

    (laptop.data / "cache/plugins.json").unlink()  # it names the folder that the program is installed in
    with tarfile.open(known.ARCHIVE, "w:xz") as archive:
        for name in ("answers.json", "laptop", "storage", "backups", "vault"):
            archive.add(ROOT / name, name, filter=anonymous)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    released = parser.parse_args().program.absolute()
    ROOT.mkdir()
    try:
        main(released)
    finally:
        shutil.rmtree(ROOT)
