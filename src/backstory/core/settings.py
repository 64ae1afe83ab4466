"""One TOML file, with `BACKSTORY_<SECTION>_<KEY>` overriding any key.

Each feature declares its own section beside its code:

    class CodeSettings(Section):
        section = "code"
        max_file_kb: int = 1024

    home.settings.load(CodeSettings).max_file_kb
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar, cast

import msgspec

from backstory.core.errors import BackstoryError
from backstory.core.translation import Translatable, tr_later

SECTIONS = frozenset(
    {"backup", "code", "costs", "embedding", "history", "hook", "learn", "remote", "sources", "team", "web"}
)


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    section: ClassVar[str]


S = TypeVar("S", bound=Section)


class Settings:
    """One settings file. It is read on every use, so servers follow edits."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._last_good: dict[type[Section], Section] = {}
        self._errors: dict[str, Translatable] | None = None  # by section, while mistakes are tolerated

    def load(self, section: type[S]) -> S:
        errors = self._errors
        if errors is None:
            return self._read(section)
        try:
            self._last_good[section] = self._read(section)
            errors.pop(section.section, None)
        except BackstoryError as error:
            if section not in self._last_good:
                raise
            errors[section.section] = error.text
        return cast(S, self._last_good[section])

    def is_set(self, section: str, key: str) -> bool:
        """Whether the file gives this key a value."""
        return key in self._tables().get(section, {})

    def save(self, section: str, key: str, value: object) -> None:
        """Set one key in the file, keeping its comments and all the rest."""
        import tomlkit

        from backstory.core.files import save_text

        self._tables()  # a file that cannot be read is reported, not replaced
        document = tomlkit.parse(self.path.read_bytes().decode("utf-8-sig") if self.path.exists() else "")
        document.setdefault(section, tomlkit.table())[key] = value
        save_text(self.path, document.as_string())

    @contextmanager
    def tolerating_mistakes(self) -> Iterator[dict[str, Translatable]]:
        """Within this, a section that fails to load is as it last loaded. Yields the errors by section.

        A command should fail on a mistake in the file; a daemon should not.
        """
        self._last_good, self._errors = {}, {}
        try:
            yield self._errors
        finally:
            self._errors = None

    def _read(self, section: type[S]) -> S:
        values = dict(self._tables().get(section.section, {}))
        origin = str(self.path)
        for key in section.__struct_fields__:
            variable = variable_for(section.section, key)
            if variable in os.environ:
                values[key] = _from_environment(variable, os.environ[variable], getattr(section(), key))
                origin += f" and {variable}"
        try:
            return msgspec.convert(values, section, strict=False)
        except msgspec.ValidationError as error:
            remedy = tr_later(
                "Check {origin}. The keys are: {choices}.", origin=origin, choices=", ".join(section.__struct_fields__)
            )
            keys = ", ".join(key for key, given in values.items() if not _accepts(section, {key: given}))
            message = tr_later("Bad setting in [{section}]: {error}.", section=section.section, error=error, keys=keys)
            raise BackstoryError("bad_settings", message, remedy) from None

    def _tables(self) -> dict[str, dict[str, Any]]:
        try:
            return _checked_tables(self.path, self.path.read_text("utf-8-sig"))
        except FileNotFoundError:
            return {}
        except UnicodeDecodeError:
            raise BackstoryError("bad_settings", "{path} is not UTF-8.", "Save it as UTF-8.", path=self.path) from None


def variable_for(section: str, key: str) -> str:
    """The environment variable that overrides a key."""
    return f"BACKSTORY_{section}_{key}".upper()


def variables_set(sections: Iterable[str] = SECTIONS) -> list[str]:
    """The variables of these sections that this process has, and one with a bare environment would lack."""
    prefixes = tuple(variable_for(section, "") for section in sections)
    return sorted(name for name in os.environ if name.startswith(prefixes))


def _accepts(section: type[Section], values: dict[str, Any]) -> bool:
    try:
        msgspec.convert(values, section, strict=False)
    except msgspec.ValidationError:
        return False
    return True


def _from_environment(variable: str, text: str, default: object) -> object:
    """Lists and tables are written as in TOML; a list may also be plain words between commas."""
    if not isinstance(default, list | tuple | dict):
        return text
    if text.lstrip().startswith(("[", "{")):
        return _parse(f"value = {text}", variable)["value"]
    return [item.strip() for item in text.split(",") if item.strip()]


@lru_cache(maxsize=8)
def _checked_tables(path: Path, text: str) -> dict[str, dict[str, Any]]:
    tables = _parse(text, str(path))
    for name, table in tables.items():
        if name not in SECTIONS or not isinstance(table, dict):
            remedy = tr_later("Keys go under one of: {choices}.", choices=", ".join(sorted(SECTIONS)))
            raise BackstoryError(
                "bad_settings", "`{name}` in {path} is not a known section.", remedy, name=name, path=path
            )
    return tables


def _parse(text: str, origin: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))  # or else at the end
        line = place[1] if place else len(text.splitlines())
        message = tr_later("{origin} is not valid TOML: {error}.", origin=origin, error=error, line=line)
        raise BackstoryError("bad_settings", message, "Correct it.") from None
