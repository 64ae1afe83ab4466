"""What templates can use. Everything that they print is escaped, unless `markup` made it."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from backstory.core.redaction import redact
from backstory.core.text import one_line, printable, short_id
from backstory.core.times import local
from backstory.core.translation import tr
from backstory.web import addresses, language, markup, messages, retelling
from backstory.web.agents import shown_agent


@cache
def environment() -> Environment:
    made = Environment(
        loader=PackageLoader("backstory.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals.update(
        tr=tr,
        language=language.current_language,
        card_types=language.card_types,
        prefix=addresses.PREFIX,
        static=addresses.address("/static"),
        address=addresses.address,
        reference=addresses.reference,
        session_address=addresses.session_address,
        story_address=addresses.story_address,
        shown_agent=shown_agent,
        card_address=addresses.card_address,
        symbol_address=addresses.symbol_address,
    )
    # Jinja applies a filter to a constant once, while it compiles, so wording that is constant goes through `tr`.
    made.filters.update(
        ago=language.ago,
        compact=language.compact,
        dated=language.dated,
        duration=language.duration,
        label=language.label,
        long_date=language.long_date,
        money=language.money,
        name=language.shown_name,
        number="{:,}".format,
        stamp=lambda moment: moment.isoformat(" ")[:16],
        masked=lambda text: redact(printable(text)),
        one_line=one_line,
        short_id=short_id,
        local=local,
        tidy=messages.path_from,
        tail=lambda text, limit: text if len(text) <= limit else f"…{text[1 - limit :]}",
        short_name=_short_name,
        pairs=lambda choices: [(choice.value, language.shown_name(choice.label)) for choice in choices],
        clock="{0.hour:02}:{0.minute:02}".format,
        gist=messages.gist,
        sections=messages.sections,
        plain=markup.without_markdown,
        headline=lambda title: language.shown_name(markup.without_markdown(title) or title),
        open_item=retelling.open_item,
        exchange=retelling.exchange,
        markdown=markup.markdown,
        sentence=markup.sentence,
        code=markup.code,
        code_lines=markup.code_lines,
        difference=markup.difference,
        marked=markup.marked,
    )
    made.tests.update(folded=messages.is_folded)
    return made


def _short_name(name: str, limit: int) -> str:
    """A symbol's name that is too long loses its class first, and then its own middle."""
    name = language.shown_name(name) if name.startswith("(") else name
    if len(name) <= limit:
        return name
    own = name.rpartition(".")[2]
    if len(own) < limit:
        return f"…{name[1 - limit :]}"
    half = (limit - 1) // 2
    return f"{own[:half]}…{own[-half:]}"
