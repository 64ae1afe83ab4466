"""Errors and findings that people can act on."""

from importlib.util import find_spec
from typing import Literal

from msgspec import Struct

from backstory.core.translation import Text, Translatable, tr_later


class BackstoryError(Exception):
    """Something the user can act on: what happened, what to do next, and a stable code for scripts.

    The message and the remedy are templates, as for `tr`. They are translated when they are read.
    """

    def __init__(self, code: str, message: Text, remedy: Text = "", **parameters: object) -> None:
        self.code = code
        self.texts = [tr_later(text, **parameters) if isinstance(text, str) else text for text in (message, remedy)]
        super().__init__(code, self.message, self.remedy)

    @property
    def message(self) -> str:
        return str(self.texts[0])

    @property
    def remedy(self) -> str:
        return str(self.texts[1])

    @property
    def text(self) -> Translatable:
        """The message and the remedy as one, to store or to put into another text."""
        return tr_later("{message} {remedy}", message=self.texts[0], remedy=self.texts[1])

    def __str__(self) -> str:
        return str(self.text)


def require_extra(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if not find_spec(module)]:
        message = tr_later(
            "This needs the `{extra}` extra: {modules} cannot be imported.", extra=extra, modules=" and ".join(missing)
        )
        raise BackstoryError(
            "missing_extra", message, "In Backstory's source folder, run: uv tool install '.[{extra}]'", extra=extra
        )


class Finding(Struct):
    level: Literal["ok", "info", "warning", "error"]
    subject: str
    message: str
    remedy: str = ""
