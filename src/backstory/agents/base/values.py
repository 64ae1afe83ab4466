"""Loosely typed values from logs, as the plain types that records hold."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

Json = dict[str, Any]

_EARLIEST, _LATEST = 31_536_000_000, 7_258_118_400_000  # 1971 and 2200
_PAIR_OR_LONE_SURROGATE = (
    rb"(\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..)|\\u[dD][89a-fA-F].."  # an escaped backslash is not an escape's start
)


def decode(data: bytes | str, decoder: "msgspec.json.Decoder[Any] | None" = None) -> Any:
    """JSON, with a replacement character wherever an agent cut a character in two."""
    read = decoder.decode if decoder else msgspec.json.decode
    try:
        return read(data)
    except msgspec.ValidationError:
        raise
    except (msgspec.DecodeError, UnicodeDecodeError):
        whole = (data.encode() if isinstance(data, str) else data).decode("utf-8-sig", "replace").encode()
        return read(re.sub(_PAIR_OR_LONE_SURROGATE, lambda found: found[1] or rb"\ufffd", whole))


def json_file(path: str | Path) -> Any:
    """What one of an agent's lists or settings files holds; None if it is absent or damaged."""
    try:
        return decode(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None


def arguments(given: Any) -> Any:
    """A tool's input, which many agents store as JSON inside a string."""
    if isinstance(given, str) and given.removeprefix("\ufeff").lstrip().startswith("{"):
        try:
            return decode(given)
        except ValueError:
            return given
    return given


def milliseconds(stamp: Any) -> int:
    """An ISO time (local if it has no zone), or seconds, milliseconds, micro- or nanoseconds since 1970; else 0."""
    try:
        if isinstance(stamp, str) and not stamp.isdigit():
            moment = round(datetime.fromisoformat(stamp).timestamp() * 1000)
        else:
            number = float(stamp)
            moment = round(number * _milliseconds_in_unit(number))
    except (TypeError, ValueError, OverflowError, OSError):
        return 0
    return moment if _EARLIEST <= moment <= _LATEST else 0


def _milliseconds_in_unit(stamp: float) -> float:
    """A time's size tells its unit."""
    if stamp < 1e11:
        return 1000
    if stamp < 1e14:
        return 1
    return 1e-3 if stamp < 1e17 else 1e-6


def text_of(content: Any) -> str:
    """The text in a string, a part with `text`, or a list of those."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    return text_of(content.get("text")) if isinstance(content, dict) else ""


def dig(found: Any, *keys: str) -> Any:
    """The value below these keys, or None if the way there is not all objects."""
    for key in keys:
        if type(found) is not dict:
            return None
        found = found.get(key)
    return found


def text_at(found: Any, *keys: str) -> str:
    """The text below these keys; empty if there is none."""
    for key in keys:
        if type(found) is not dict:
            return ""
        found = found.get(key)
    return found if type(found) is str else text_of(found)


def objects(found: Any) -> list[Json]:
    """The objects in what should be a list of them."""
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def number(found: Any) -> int:
    """A count; 0 for anything that is not one."""
    try:
        return int(found) if found and abs(float(found)) < 1e18 else 0
    except (TypeError, ValueError, OverflowError):
        return 0


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())


def readable(given: Any) -> str:
    """Structured tool input or output as `key: value` lines, with strings unescaped so that they can be searched."""
    if isinstance(given, str):
        return given
    if isinstance(given, dict):
        lines = [
            f"{key}: {item if type(item) is str else readable(item)}" for key, item in given.items() if item is not None
        ]
        return "\n".join(lines)
    if isinstance(given, list):
        return "\n".join(map(readable, given))
    return "" if given is None else str(given)


def without_tags(text: str, *tags: str) -> str:
    """The text less any `<tag>...</tag>` sections."""
    for tag in tags:
        kept, position = [], 0
        while (start := text.find(f"<{tag}>", position)) >= 0 and (end := text.find(f"</{tag}>", start)) >= 0:
            kept.append(text[position:start])
            position = end + len(tag) + 3
        text = "".join([*kept, text[position:]])
    return text.strip()


def inside_tag(text: str, tag: str) -> str | None:
    """The text of the first `<tag>` section, or None if there is none."""
    _, opened, rest = text.partition(f"<{tag}>")
    return rest.partition(f"</{tag}>")[0].strip() if opened else None
