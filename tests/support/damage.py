"""A small home with something of every kind in it, and ways to damage its stores."""

import hashlib
import os
import random
import shutil
from pathlib import Path

from backstory import Backstory
from support.logs import ClaudeLog

PAGE_BYTES = {"history": 8192, "memory": 4096, "audit": 4096}
EVERY_PAGE = "CI_EVERY_PAGE"  # set it to damage every page, not a sample


def noise(seed, words):
    """Text that compresses badly, so that it spills over several pages."""
    return " ".join(hashlib.sha256(f"{seed} {number}".encode()).hexdigest()[:12] for number in range(words))


def write_session(home, name, words=40):
    log = ClaudeLog(home, session=name)
    log.prompt(f"walrus {name} {noise(name, words)}").edit("cart.py", "a", name).run("pytest", noise(0, words // 4))
    return log.reply(f"Done with {name}.")


def furnish(home):
    """Sessions with and without logs, a forgotten one, cards and marks, and a backup of those."""
    with Backstory() as backstory:
        sizes = [40, 40, 2500, 300, 9000, 40, 600, 300, 40, 1200]
        logs = [write_session(home, f"session-{number:02}", words) for number, words in enumerate(sizes)]
        write_session(home, "secret")
        backstory.index()
        backstory.forget("secret")
        for log in logs[::2]:
            log.path.unlink()
        for number in range(12):
            backstory.cards.add(
                title=f"Lesson {number}", body=noise(f"card {number}", 700 if number % 4 else 20), tags=["db"]
            )
        backstory.session.hide("session-01")
        backstory.backup()
        return contents(backstory)


def contents(backstory):
    """What a user would miss."""
    sessions = backstory.sessions(limit=0, include_hidden=True).sessions
    return {
        "sessions": {each.id: (each.cwd, each.tool_calls, each.input_tokens, each.output_tokens) for each in sessions},
        "visible": sorted(each.id for each in backstory.sessions(limit=0).sessions),
        "messages": {each.id: [m.text for m in backstory.show(each.id).messages] for each in sessions},
        "hits": sorted(hit.id for hit in backstory.search("walrus", store="history", limit=50).hits),
        "cost": round(backstory.costs().total.cost_usd, 9),
        "files": sorted(map(repr, backstory.files().files)),
        "cards": {card.id: (card.title, card.body) for card in backstory.cards.list(tags=["db"]).cards},
        "found cards": sorted(hit.id for hit in backstory.search("lesson", store="cards", limit=50).hits),
    }


def data_folder():
    return Path(os.environ["BACKSTORY_HOME"])


def store_file(store):
    return data_folder() / f"{store}.db"


def overwrite(store, start, data):
    with store_file(store).open("rb+") as file:
        file.seek(start)
        file.write(data)


def pages_to_damage(store, sample):
    pages = range(store_file(store).stat().st_size // PAGE_BYTES[store])
    return list(pages) if os.environ.get(EVERY_PAGE) else [0, *random.Random(16).sample(pages[1:], sample)]


def put_back(saved):
    shutil.rmtree(data_folder())
    shutil.copytree(saved, data_folder())
