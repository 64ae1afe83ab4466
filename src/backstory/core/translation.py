"""Wording in the reader's language. It is English, unless a door has chosen a gettext catalogue, as the web app does.

The English template is the key to the catalogue, so values go in as parameters and never into an f-string:

    tr("There is no folder {path}.", path=path)
    tr("Read {n} log.", "Read {n} logs.", n=count)
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from gettext import NullTranslations

from msgspec import Struct

ENGLISH = NullTranslations()
_catalogue = ContextVar("catalogue", default=ENGLISH)


class Translatable(Struct, frozen=True, omit_defaults=True):
    """A template with its parameters. It can be stored or sent to another process, and `str` translates it."""

    template: str
    plural: str = ""  # for any `n` but 1
    parameters: "dict[str, int | float | Text]" = {}

    def __str__(self) -> str:
        catalogue, count = _catalogue.get(), self.parameters.get("n")
        if not self.template:  # the key of a catalogue's own header
            return ""
        if self.plural and isinstance(count, int):
            translated = catalogue.ngettext(self.template, self.plural, count)
        else:
            translated = catalogue.gettext(self.template)
        if not self.parameters:
            return translated
        separated = {"n": f"{count:,}"} if isinstance(count, int) else {}
        return translated.format_map(self.parameters | separated).rstrip()


Text = str | Translatable


def tr(template: str, plural: str = "", /, **parameters: object) -> str:
    """The text in the present language. The parameter `n` is a count, which chooses between the two forms."""
    return str(tr_later(template, plural, **parameters))


def tr_later(template: str, plural: str = "", /, **parameters: object) -> Translatable:
    """As `tr`, for a text whose reader is not yet known."""
    kept = {
        name: given if isinstance(given, int | float | Translatable) else str(given)
        for name, given in parameters.items()
    }
    return Translatable(template, plural, kept)


def cleaned(text: Text, clean: Callable[[str], str]) -> Text:
    """The text with `clean`, such as masking, applied to all that came into it from outside."""
    if isinstance(text, str):
        return clean(text)
    if not text.parameters:
        return Translatable(clean(text.template))
    parameters = {
        name: cleaned(given, clean) if isinstance(given, Text) else given for name, given in text.parameters.items()
    }
    return Translatable(text.template, text.plural, parameters)


def current_catalogue() -> NullTranslations:
    return _catalogue.get()


@contextmanager
def translating(catalogue: NullTranslations) -> Iterator[None]:
    """Use this catalogue within the block, on this thread or task alone."""
    token = _catalogue.set(catalogue)
    try:
        yield
    finally:
        _catalogue.reset(token)
