"""What templates can use. Everything that they print is escaped, unless `markup` made it."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from msgspec.structs import astuple

from backstory.core.paths import relative, tidy_path
from backstory.core.redaction import redact
from backstory.core.text import one_line, printable
from backstory.history.sessions import short_id
from backstory.history.usage.charges import money
from backstory.web import addresses, markup
from backstory.web.language import Language


@cache
def environment(say: Language) -> Environment:
    made = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )

    @cache
    def fixed(template: str, **values: str) -> Markup:
        """A piece that is the same on many pages."""
        return Markup(made.get_template(template).render(values))

    made.globals.update(
        fixed=fixed,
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
        money=lambda cost, unpriced=0: say.reported(money(cost, unpriced)),
        number="{:,}".format,
        stamp="{:%Y-%m-%d %H:%M}".format,
        masked=lambda text: redact(printable(text)),
        one_line=one_line,
        short_id=short_id,
        tidy=_tidy_path,
        tail=lambda text, limit: text if len(text) <= limit else f"…{text[1 - limit :]}",
        pair=astuple,
        card_text=lambda card: f"# {card.title}\n\n{card.body}\n\n{' '.join(f'#{tag}' for tag in card.tags)}".strip(),
        markdown=markup.markdown,
        sentence=markup.sentence,
        code=markup.code,
        code_lines=markup.code_lines,
        difference=markup.difference,
        marked=markup.marked,
    )
    return made


def _tidy_path(path: str, folder: str | None = None) -> str:
    """From `folder` if it lies there, else from the home folder."""
    if folder and (inside := relative(path, folder)):
        return printable(inside)
    return printable(tidy_path(path))
