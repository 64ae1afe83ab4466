"""Errors and findings that people can act on."""

from importlib.util import find_spec
from typing import Literal

from msgspec import Struct


class BackstoryError(Exception):
    """Something the user can act on: what happened, what to do next, and a stable code for scripts.

    With `parameters`, the message and the remedy are templates for `str.format`, which the web app can translate.
    """

    def __init__(self, code: str, message: str, remedy: str = "", **parameters: object) -> None:
        self.templates, self.parameters = (message, remedy), parameters
        if parameters:
            message, remedy = message.format(**parameters), remedy.format(**parameters)
        super().__init__(code, message, remedy)
        self.code, self.message, self.remedy = code, message, remedy

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}".rstrip()


def require_extra(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if not find_spec(module)]:
        message = f"This needs the `{extra}` extra: {' and '.join(missing)} cannot be imported."
        raise BackstoryError("missing_extra", message, f"Install Backstory as 'backstory[{extra}]'.")


class Finding(Struct):
    level: Literal["ok", "info", "warning", "error"]
    subject: str
    message: str
    remedy: str = ""
