"""No string lacks its Chinese."""

import ast
import json
import pickle
import re
from pathlib import Path
from typing import get_args

import pytest
from jinja2 import Environment, nodes
from support.cards import add
from support.logs import ClaudeLog

from backstory import web
from backstory.agents.base.records import Role
from backstory.cards.model import Status
from backstory.core.embedding import NO_MODEL
from backstory.core.errors import BackstoryError
from backstory.learn.dream_log import Outcome
from backstory.move.records import State
from backstory.web.language import language

WEB = Path(web.__file__).parent
TEMPLATES = [Environment().parse(path.read_text("utf-8")) for path in WEB.rglob("*.html")]
CHINESE = language("zh")


def blanks(text):
    return set(re.findall(r"\{(\w+)\}", text))


def said():
    for template in TEMPLATES:
        yield from (
            call.args[0].value for call in template.find_all(nodes.Call) if getattr(call.node, "name", 0) == "say"
        )
    for path in set(WEB.rglob("*.py")) - {WEB / "templating.py"}:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("say", "visit.say", "self.say", "self"):
                yield node.args[0].value


def test_every_string_is_translated_and_every_translation_used():
    assert set(said()) == set(CHINESE.wording)
    for english, chinese in (CHINESE.wording | CHINESE.reports).items():
        assert blanks(english) == blanks(chinese), english


def test_every_translated_error_is_raised_under_its_code_with_the_same_blanks():
    raised = set()
    for path in WEB.parent.rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "BackstoryError":
                code, *texts = (getattr(argument, "value", None) for argument in call.args)
                raised |= {(code, text) for text in texts}
    entries = [entry for entry in CHINESE.errors if entry.id]
    assert entries and {(entry.context, entry.id) for entry in entries} <= raised
    for entry in entries:
        assert set(re.findall(r"\{.*?\}", entry.id)) == set(re.findall(r"\{.*?\}", entry.string)), entry.id


def test_an_error_is_translated_by_its_code_whatever_its_parameters_hold(backstory):
    with pytest.raises(BackstoryError) as refusal:
        backstory.cards.list(project="Shorten it. {x} exists.")
    assert refusal.value.message == "No project is called 'Shorten it. {x} exists.'."
    for error in (refusal.value, pickle.loads(pickle.dumps(refusal.value))):
        message, _ = CHINESE.error(error)
        assert "'Shorten it. {x} exists.'" in message and "项目" in message


def test_templates_hold_no_wording_of_their_own():
    words = set()
    for template in TEMPLATES:
        markup = "".join(piece.data for piece in template.find_all(nodes.TemplateData))
        words |= set(re.findall(r"[A-Za-z]{2,}", re.sub(r"<[^>]*>|&\w+;", " ", markup)))
    assert words <= {"Backstory", "Ctrl", "Esc", "Git", "ID", "ms"}


def test_what_the_rest_of_backstory_says_is_translated_where_it_is_known():
    states = [word for kind in (Role, Status, Outcome, State) for word in get_args(kind)]
    assert [word for word in [*states, NO_MODEL] if CHINESE.reported(word) == word] == []
    assert CHINESE.reported("1 session with no messages.") == "有 1 个会话没有任何消息。"
    assert CHINESE.reported("Something {new}.") == "Something {new}."
    assert (CHINESE.compact(123_456), language("en").compact(123_456)) == ("12.3万", "123.5k")


def test_errors_that_a_user_meets_are_chinese_and_their_own_words_are_left_alone(home, cli, start_app, monkeypatch):
    log = ClaudeLog(home, "/srv/backup").prompt("Could not read the manual").reply("Done.")
    card = add(cli, "Prices", "Keep prices in whole cents, always.", "--project", "global")
    cli.text("index")
    monkeypatch.setenv("PATH", "")
    app = start_app()
    listed = app.request("/sessions", accept_language="zh").text
    assert ">Could not read the manual<" in listed
    assert "backup" in app.request("/usage?by=project", accept_language="zh").text.partition('class="legend"')[2][:99]
    refused = {
        "summarise": {"id": log.id},
        "rename": {"id": log.id, "name": "x" * 999},
        "delete-card": {"id": "x"},
        "add-card": {"title": card["title"], "body": card["body"] + " Always."},
        "add-alias": {"old": "backup", "new": "backup"},
        "move": {"source": str(home), "destination": str(home / "inner")},
    }
    for name, fields in refused.items():
        error = json.loads(app.request(f"/do/{name}", fields, accept_language="zh").text)["error"]
        assert re.search("[一-鿿]", error) and not re.search(r"\b(the|is|it|has|to)\b", error), error
