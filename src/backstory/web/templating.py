"""What templates can use. Everything that they print is escaped, unless `markup` made it."""

import re
from collections.abc import MutableMapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import msgspec
from jinja2 import Environment, FunctionLoader, StrictUndefined
from jinja2.runtime import Macro
from msgspec.structs import astuple

from backstory.core.paths import relative, tidy_path
from backstory.core.redaction import redact
from backstory.core.text import money, one_line, printable
from backstory.history.sessions import short_id
from backstory.history.transcripts import Message
from backstory.web import addresses, markup
from backstory.web.language import Language

_PLAIN_SAYING = re.compile(r"""\bsay\(("[^"]*"|'[^']*')\)""")


class _Environment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja's own are a chain of mappings, which is slow to copy for every page, include and import."""
        return {**self.globals, **(d or {})}


@cache
def environment(say: Language) -> Environment:
    def load(name: str) -> tuple[str, str, None]:
        """Wording without blanks is translated now, so that Jinja compiles it to plain text."""
        path = Path(__file__).with_name("templates") / name
        return _PLAIN_SAYING.sub(lambda found: repr(say(found[1][1:-1])), path.read_text("utf-8")), str(path), None

    made = _Environment(
        loader=FunctionLoader(load),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals.update(
        reused=_reused,
        say=say,
        prefix=addresses.PREFIX,
        static=addresses.address("/static"),
        address=addresses.address,
        reference=addresses.reference,
        session_address=addresses.session_address,
        card_address=addresses.card_address,
        symbol_address=addresses.symbol_address,
    )
    made.filters.update(
        ago=say.ago,
        compact=say.compact,
        reported=say.reported,
        name=say.name,
        money=lambda cost, unpriced=0: say.reported(money(cost, unpriced)),
        number="{:,}".format,
        stamp=lambda moment: moment.isoformat(" ")[:16],
        masked=lambda text: redact(printable(text)),
        one_line=one_line,
        short_id=short_id,
        tidy=_tidy_path,
        tail=lambda text, limit: text if len(text) <= limit else f"…{text[1 - limit :]}",
        pairs=lambda choices: list(map(astuple, choices)),
        clock="{0.hour:02}:{0.minute:02}".format,
        gist=_gist,
        card_text=lambda card: f"# {card.title}\n\n{card.body}\n\n{' '.join(f'#{tag}' for tag in card.tags)}".strip(),
        markdown=markup.markdown,
        sentence=markup.sentence,
        code=markup.code,
        code_lines=markup.code_lines,
        difference=markup.difference,
        marked=markup.marked,
    )
    return made


def _reused(macro: Macro, *arguments: object) -> str:
    """For a macro whose output follows from its arguments alone, and recurs on many pages."""
    if not (kept := _place_for(macro, msgspec.msgpack.encode(arguments))):
        kept.append(macro(*arguments))
    return kept[0]


@lru_cache(maxsize=2000)
def _place_for(macro: Macro, arguments: bytes) -> list[str]:
    return []


def _gist(message: Message, folder: str | None) -> str:
    """What a folded message shows."""
    paths = [*(edit.path for edit in message.edits), *message.files_read]
    return one_line(message.command or ", ".join(_tidy_path(path, folder) for path in paths) or message.text, 160)


def _tidy_path(path: str, folder: str | None = None) -> str:
    """From `folder` if it lies there, else from the home folder."""
    if folder and (inside := relative(path, folder)):
        return printable(inside)
    return printable(tidy_path(path))
