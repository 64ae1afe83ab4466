"""Builders for tests with cards."""

import json
from contextlib import closing

from backstory.cards.scope import CardFilter
from backstory.cards.search import search_cards
from backstory.core.home import Home

TOKEN = "ghp_" + "Zq7Xw2" * 6


def add(cli, title, body="", *options):
    return cli.json("cards", "add", "--title", title, "--body", body, *options)["cards"][0]


def listed(cli, *options):
    return cli.json("cards", "list", "--limit", 0, *options)["cards"]


def found(query, mode="auto", **filters):
    with closing(Home()) as home:
        return [hit.title for hit in search_cards(home, query, CardFilter(**filters), mode=mode).hits]


def repository(folder, remote=""):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git" / "config").write_text(f'[remote "origin"]\n\turl = {remote}\n' if remote else "")
    return folder


def write_lines(path, cards):
    path.write_text("".join(json.dumps(card, ensure_ascii=False) + "\n" for card in cards), encoding="utf-8")
    return path
