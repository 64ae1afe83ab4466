"""Every message has its Chinese, and none reaches a page in a terminal's or a parser's words."""

import json
import pickle
import re
from string import Formatter
from typing import get_args

import pytest
from babel.messages.pofile import read_po
from jinja2 import nodes
from support.cards import add
from support.logs import ClaudeLog
from support.wording import TEMPLATES, finished_sentences, messages, untranslated

from backstory.agents.base.records import Role
from backstory.cards.model import Status
from backstory.core.errors import BackstoryError
from backstory.core.translation import translating
from backstory.daemon.jobs import JOBS
from backstory.history.ingest.imports import Result
from backstory.learn.dream_log import Outcome
from backstory.move.records import State
from backstory.usage.repositories import RepositoryState
from backstory.web.language import LOCALES, catalogue, compact

MESSAGES = messages()


def as_forms(text):
    return (text,) if isinstance(text, str) else tuple(text)


def entries(language, context=None):
    with (LOCALES / f"{language}.po").open("rb") as file:
        return {entry.id: as_forms(entry.string) for entry in read_po(file) if entry.id and entry.context == context}


CHINESE, REWORDED = entries("zh"), entries("en")


def blanks(forms):
    fields = [(name, spec) for form in forms for _, name, spec, _ in Formatter().parse(form) if name]
    assert not any(name == "n" and spec for name, spec in fields), "The count comes formatted."
    return {name for name, _ in fields}


def test_no_sentence_is_finished_before_it_is_translated():
    assert finished_sentences() + untranslated() == []


def test_every_message_has_its_chinese_and_every_translation_is_used():
    keys = {key for key, _ in MESSAGES}
    assert keys - {key for key, forms in CHINESE.items() if all(forms)} == set()
    assert (CHINESE.keys() | REWORDED.keys()) - keys == set()


def test_every_blank_in_any_language_is_given_its_parameter():
    for key, given in MESSAGES:
        wanted = blanks([*as_forms(key), *CHINESE.get(key, ()), *REWORDED.get(key, ())])
        assert wanted <= given or None in given, key  # None stands for **counts


def test_a_page_names_an_option_only_within_a_whole_command():
    for key, _ in MESSAGES:
        for form in (*REWORDED.get(key, as_forms(key)), *CHINESE.get(key, ())):
            assert not re.search(r"--\w|`", re.sub(r"`[^`-][^`]*`|`-+`", "", form)), form


def test_every_state_has_its_chinese():
    kinds = (Role, Status, Outcome, State, RepositoryState, Result)
    words = {word for kind in kinds for word in get_args(kind)} | {job.name for job in JOBS}
    assert words - {"added", "updated", "unchanged"} - entries("zh", "label").keys() == set()


def test_templates_hold_no_wording_of_their_own():
    words = set()
    for template in TEMPLATES:
        markup = "".join(piece.data for piece in template.find_all(nodes.TemplateData))
        words |= set(re.findall(r"[A-Za-z]{2,}", re.sub(r"<[^>]*>|&\w+;", " ", markup)))
    assert words <= {"Backstory", "Ctrl", "Esc", "Git", "ID", "ms"}


def test_an_error_is_worded_for_whoever_reads_it_whatever_its_parameters_hold(backstory):
    with pytest.raises(BackstoryError) as refusal:
        backstory.cards.list(project="Shorten it. {x} exists.")
    for error in (refusal.value, pickle.loads(pickle.dumps(refusal.value))):
        with translating(catalogue("zh")):
            assert "'Shorten it. {x} exists.'" in error.message and "项目" in error.message
        assert error.message == "No project is called 'Shorten it. {x} exists.'."


@pytest.mark.parametrize(("language", "shown"), [("zh", "12.3万"), ("en", "123.5K")])
def test_large_numbers_are_counted_as_the_language_does(language, shown):
    with translating(catalogue(language)):
        assert compact(123_456) == shown


def test_what_the_daemon_stored_is_worded_for_each_reader(home, cli, start_app):
    ClaudeLog(home, "/srv/shop").prompt("Hello").reply("Done.")
    cli.text("daemon", "--once")
    assert "读取了 1 份日志" in start_app().request("/health/jobs", accept_language="zh").text
    assert cli.json("daemon", "status")["jobs"][0]["result"] == "read 1 log"


@pytest.mark.parametrize(
    ("settings", "cause", "shown"),
    [
        ("[costs]\n\ndaily_budget 5\n", "Expected '='", "is not valid TOML, at line 3."),
        ("[costs]\ndaily_budget = 'much'\n", "Expected `float`", "Bad setting in [costs]: daily_budget."),
    ],
)
def test_a_page_says_where_a_mistake_is_and_a_command_quotes_the_parser(
    settings, cause, shown, backstory, start_app, write_settings
):
    app = start_app()
    write_settings(settings)
    page = app.request("/health/settings").text
    assert shown in page and "Expected" not in page
    with pytest.raises(BackstoryError, match=cause):
        backstory.preferences()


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
