"""Editing TOML without touching a character outside the change."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

_BOM = "\ufeff"
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|(#[^\r\n]*)''', re.DOTALL
)


class _Statement(NamedTuple):
    """A table's header, a key with its value, or a line with neither."""

    text: str
    table: list[str]  # the keys of the table that it opens or is in
    values: dict[str, Any]


def parse(text: str) -> dict[str, Any]:
    return tomllib.loads(text.removeprefix(_BOM))


def put(text: str, keys: Sequence[str], value: Any) -> str:
    """Set a value. A new table goes at the end, where it parts no comment from what that is about."""
    import tomlkit

    if isinstance(value, dict) and len(keys) == 2:
        added = tomlkit.dumps({keys[0]: {keys[1]: value}})
        gap = "\n" if text.endswith("\n") else "\n\n"
        appended = text + (gap + added if text.removeprefix(_BOM) else added).replace("\n", _newline(text))
        with suppress(tomllib.TOMLDecodeError):  # the table above it is written inline
            parse(appended)
            return appended
    table = document = tomlkit.parse(text.removeprefix(_BOM))
    for key in keys[:-1]:
        table = table.setdefault(key, tomlkit.table(is_super_table=True))
    table[keys[-1]] = value
    return _bom(text) + re.sub(r"\r?\n", _newline(text), document.as_string())


def remove(text: str, keys: list[str]) -> str:
    """Take out a table, wherever and however its parts are written. Every comment stays."""
    kept: list[str] = []
    for statement in _statements(text.removeprefix(_BOM)):
        is_header = statement.text.lstrip().startswith("[")
        is_inside = statement.table[: len(keys)] == keys and (is_header or bool(statement.values))
        below = keys[len(statement.table) :] if statement.table == keys[: len(statement.table)] else []
        if is_inside or _holds(statement.values, below, alone=True):
            if is_header and kept and not kept[-1].strip():
                kept.pop()  # the blank line that set it apart
            kept += [found[1] + _newline(text) for found in _STRING_OR_COMMENT.finditer(statement.text) if found[1]]
        elif _holds(statement.values, below, alone=False):
            kept.append(_without(statement.text, below))
        else:
            kept.append(statement.text)
    return _bom(text) + "".join(kept)


def _statements(text: str) -> Iterator[_Statement]:
    """Split a valid text. A value may span lines, so a statement is the fewest lines that parse."""
    table: list[str] = []
    pending = ""
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        pending += line
        try:
            values = tomllib.loads(pending)
        except tomllib.TOMLDecodeError:
            continue
        if pending.lstrip().startswith("["):
            table, values = _header_keys(values), {}
        yield _Statement(pending, table, values)
        pending = ""


def _header_keys(opened: Any) -> list[str]:
    keys = []
    while opened and isinstance(opened, dict):
        [(key, opened)] = opened.items()
        keys.append(key)
    return keys


def _holds(values: Any, keys: list[str], *, alone: bool) -> bool:
    """Whether there is a value below these keys; with `alone`, and nothing else."""
    for key in keys:
        if not isinstance(values, dict) or key not in values or (alone and len(values) > 1):
            return False
        values = values[key]
    return bool(keys)


def _without(statement: str, keys: list[str]) -> str:
    """An inline table without one of its members."""
    import tomlkit

    document = tomlkit.parse(statement)
    table: Any = document
    for key in keys[:-1]:
        table = table[key]
    del table[keys[-1]]
    return document.as_string()


def _bom(text: str) -> str:
    return _BOM if text.startswith(_BOM) else ""


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
