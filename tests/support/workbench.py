"""A believable few months of work on invented projects, for the web app's tests and screenshots."""
# ruff: noqa: E501

import random
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from backstory.cards.model import Card, Evidence
from backstory.cards.scope import parse_ties, placed
from backstory.core.home import Home
from backstory.core.projects import identify
from backstory.recall.ties.saving import save_tied
from support.logs import ClaudeLog, CodexLog

OLD_CHARGE = """def charge(order):
    response = post_json("/charges", {"amount": order_total(order)})
    return record_payment(order, response)
"""
CHARGE = '''def charge(order, attempts=3):
    """Charge once, however often the request is repeated."""
    key, amount = idempotency_key(order), order_total(order)
    for attempt in range(attempts):
        try:
            reply = post_json("/charges", {"amount": amount}, key=key)
            return record_payment(order, reply)
        except TimeoutError:
            back_off(attempt)
    raise PaymentFailed(order.id)
'''
PAYMENTS = """from shop.gateway import back_off, post_json
from shop.orders import order_total, record_payment


class PaymentFailed(Exception):
    pass


def idempotency_key(order):
    return f"order-{order.id}"


"""
SHOP = {
    "shop/payments.py": PAYMENTS + OLD_CHARGE,
    "shop/gateway.py": "import time\n\n\ndef post_json(path, body, key=None):\n    return {'path': path, **body}\n\n\n"
    "def back_off(attempt):\n    time.sleep(2**attempt / 10)\n",
    "shop/orders.py": "def order_total(order):\n    return sum(line.price for line in order.lines)\n\n\n"
    "def record_payment(order, response):\n    order.payment = response\n",
    "shop/routes.py": "from flask import Flask\n\nfrom shop.payments import charge\n\napp = Flask(__name__)\n\n\n"
    '@app.post("/checkout")\ndef checkout(order):\n    return charge(order)\n',
    "shop/renewals.py": "from shop.payments import charge\n\n\ndef renew_subscription(plan):\n"
    "    return charge(plan.order)\n\n\ndef main():\n    renew_subscription(None)\n",
    "tests/test_payments.py": "from shop.payments import charge\n\n\ndef test_charges_once(order):\n"
    "    assert charge(order)\n",
}
TASKS = {
    "storefront": [
        ("Order totals are off by a cent when a coupon applies", "Coupons were rounded per line. They are now rounded once, on the total."),
        ("Add pagination to the order history endpoint", "It takes a cursor now, and returns at most 50 orders."),
        ("Why does checkout time out under load?", "The pool held 5 connections, and each checkout took two. I raised it to 20."),
        ("给退款接口加上权限校验", "已加上校验：只有订单所有者和客服可以发起退款，并补充了三个测试。"),
    ],
    "tile-server": [
        ("Cache rendered tiles on disk, with an LRU limit", "Tiles are cached, and the oldest go once the folder passes 2 GB."),
        ("Labels are clipped at tile edges at zoom 14", "Each tile is now drawn with a 64 px margin, then cropped."),
        ("Profile the vector tile encoder", "Most of the time went to simplifying polygons twice. It is 2.4 times as fast now."),
    ],
    "field-notes": [
        ("Sync conflicts drop the newer note when clocks differ", "Conflicts are settled by version vector now, not by timestamp."),
        ("离线时搜索不到中文笔记", "分词器只按空格切分。现在对中文使用二元切分，离线搜索正常。"),
        ("Upgrade the build to the new bundler", "The build passes, and takes 9 s instead of 41 s."),
    ],
}  # fmt: skip
LESSONS = [
    ("Payment calls need a timeout", "A gateway call with no timeout held a worker for 15 minutes. Outgoing calls need a timeout.", "http"),
    ("Shipping calls need a timeout", "The carrier's API hangs on Mondays. Outgoing calls need a timeout.", "http"),
    ("Run migrations before the deploy, not in it", "Two instances raced on the same migration. Run `make migrate` once, then roll out.", "deploy"),
    ("退款必须走原支付渠道", "跨渠道退款会被网关拒绝，错误码 4012。先查原始支付记录，再发起退款。", "payments"),
]  # fmt: skip


def git(folder, *arguments):
    identity = ["-c", "user.name=ci", "-c", "user.email=ci@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def repository(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    git(folder, "init", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start the project")
    return folder


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def past_session(home, chance, start):
    project = chance.choice([*TASKS, "storefront"])
    asked, answered = chance.choice(TASKS[project])
    model = chance.choice(["claude-sonnet-4-5", "claude-sonnet-4-5", "claude-opus-4-5", "gpt-5-codex"])
    log = (ClaudeLog if "claude" in model else CodexLog)(home, home / "code" / project, start=start, model=model)
    log.prompt(asked)
    for _ in range(chance.randint(1, 5)):
        log.now += timedelta(minutes=chance.randint(1, 12))
        log.run("make test", "2 failed", ok=chance.random() > 0.2)
        log.edit(f"src/{chance.choice(['api', 'store', 'cache', 'sync', 'settings'])}.py", "limit = 5", "limit = 20")
        sizes = {"input": (9_000, 60_000), "output": (2_000, 12_000), "cache_read": (200_000, 900_000)}
        log.reply(answered, **{kind: chance.randint(*size) // 5 for kind, size in sizes.items()})
    return log


def double_charge(home, shop):
    log = ClaudeLog(home, shop, start=ago(minutes=25))
    log.prompt("Customers are charged twice when the payment gateway is slow. Find out why and fix it.")
    log.reply("I'll start with how `charge` handles a slow response.", input=14_000, output=300)
    log.tool("Read", {"file_path": f"{shop}/shop/payments.py"}, PAYMENTS + OLD_CHARGE)
    log.run("pytest tests/test_payments.py", "AssertionError: expected 1 charge, found 2\n1 failed", ok=False)
    log.reply("A timeout makes the client send the charge again, and the gateway cannot tell that it is the same one.")
    log.edit("shop/payments.py", OLD_CHARGE, CHARGE).run("pytest tests/test_payments.py", "1 passed in 0.21s")
    log.reply(
        "Each order now sends an **idempotency key**, so a repeated request returns the first charge.\n\n"
        '```python\ndef idempotency_key(order):\n    return f"order-{order.id}"\n```\n\n'
        "| Case | Before | After |\n|---|--:|--:|\n| Slow gateway | 2 charges | 1 |\n| Gateway down | 3 charges | 0 |",
        input=22_000,
        output=2_400,
        cache_read=120_000,
    )
    (shop / "shop/payments.py").write_text(PAYMENTS + CHARGE, encoding="utf-8")
    git(shop, "commit", "-am", "Send an idempotency key with each charge")
    child = ClaudeLog(home, shop, start=log.now, parent=log.id)
    child.prompt("Check whether refunds can be repeated too").reply("They can: refunds send no key.")
    log.now = ago(minutes=2)
    log.prompt("Do refunds have the same problem?")
    return log.reply("Yes, they send no key either. TODO: give refunds one as a follow-up.", input=31_000, output=900)


def furnish(home, days=6):
    chance, code = random.Random(7), home / "code"
    shop = repository(code / "storefront", SHOP)
    for name in ("tile-server", "field-notes"):
        repository(code / name, {"README.md": f"# {name}\n"})
    for day in range(days, -1, -1):
        for _ in range(chance.randint(0, 1) if ago(days=day).weekday() > 4 and day else chance.randint(2, 5)):
            past_session(home, chance, ago(days=day, minutes=chance.randint(70, 460)))
    session, project = double_charge(home, shop), identify(shop)

    def card(title, body, tag, about=(), **fields):
        made = Card(title=title, body=body, tags=(tag,), about=parse_ties(about, project), **fields)
        with closing(Home()) as opened:
            return save_tied(opened, placed(made, project), force=True).card

    cards = [card(*lesson) for lesson in LESSONS]
    stale = card("Totals are whole cents", "Floats lose money.", "payments", ["shop/orders.py:order_total"])
    proven = card(
        "Send an idempotency key with every charge",
        "The gateway treats a repeated request as a new charge unless it carries the same key. "
        "That is how customers came to be charged twice.\n\n"
        "- Derive the key from the **order id**, never from the attempt.\n- Check with `pytest tests/test_payments.py`.",
        "payments",
        ["shop/payments.py:charge"],
        session=session.id,
        evidence=(Evidence(session.id, 4, "AssertionError: expected 1 charge, found 2"),),
    )
    changed = SHOP["shop/orders.py"].replace("line.price", "line.price * line.quantity")
    (shop / "shop/orders.py").write_text(changed, encoding="utf-8")
    return SimpleNamespace(shop=shop, session=session, cards=cards, stale=stale, proven=proven)
