"""The pages' languages, and dates and amounts in them. `locales/` has a gettext catalogue for each language."""

from datetime import date, datetime
from functools import cache
from io import BytesIO
from pathlib import Path

from babel.dates import format_date
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.numbers import format_compact_decimal
from babel.support import Translations
from starlette.requests import Request

from backstory.core import text
from backstory.core.times import DAY, HOUR, MINUTE, now, to_milliseconds
from backstory.core.translation import current_catalogue, tr

LOCALES = Path(__file__).with_name("locales")


@cache
def catalogue(language: str) -> Translations:
    compiled = BytesIO()
    with (LOCALES / f"{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source, abort_invalid=True))
    compiled.seek(0)
    return Translations(compiled)


def language_of(request: Request) -> str:
    """The one chosen in the app, else the browser's first."""
    wanted = request.cookies.get("backstory-language") or request.headers.get("accept-language", "")
    return "zh" if wanted.lower().startswith("zh") else "en"


def current_language() -> str:
    return current_catalogue().info().get("language", "en")


def label(word: str) -> str:
    """A word that a record holds, such as its state, as a page shows it."""
    return current_catalogue().pgettext("label", word)


def shown_name(name: str) -> str:
    """A title or a project's name is the user's own text, unless it is one of our words for having none."""
    return label(name) if name == "global" or name.startswith("(") else name


def card_types() -> dict[str, str]:
    return {"semantic": tr("Fact"), "episodic": tr("Event"), "procedural": tr("How-to")}


def ago(moment: datetime | None) -> str:
    """How long ago; the date after two weeks."""
    if moment is None:
        return tr("undated")
    age = now() - to_milliseconds(moment)
    if age >= 14 * DAY:
        return f"{moment:%Y-%m-%d}"
    if age >= DAY:
        return tr("{n}d ago", n=age // DAY)
    if age >= HOUR:
        return tr("{n}h ago", n=age // HOUR)
    return tr("{n}m ago", n=age // MINUTE) if age >= MINUTE else tr("just now")


def short_date(day: date) -> str:
    return dated(day, tr("d MMM"))


def long_date(day: date) -> str:
    return dated(day, tr("EEE d MMM y"))


def dated(day: date, pattern: str) -> str:
    """The day in one of Unicode's date patterns."""
    return format_date(day, pattern, current_language())


def duration(minutes: float) -> str:
    if minutes < 90:
        return tr("{n} min", n=max(1, round(minutes)))
    return tr("{hours:,.1f} h", hours=minutes / 60)


def compact(count: float | None) -> str:
    return "–" if count is None else format_compact_decimal(count, locale=current_language(), fraction_digits=1)


def money(cost: float | None, unpriced: int = 0) -> str:
    return tr("unpriced") if cost is None else text.money(cost, unpriced)
