"""Reading a note's YAML front matter, and changing single properties without touching a character of the rest."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from backstory.core.errors import BackstoryError

LINE_END = r"(?:\r\n?|\n)"

_MAX_CHARS, _MAX_NESTING, _MAX_ALIASES = 200_000, 20, 10
_FRONT_MATTER = re.compile(
    rf"(?s)(\ufeff?\s*---[ \t]*{LINE_END})(.*?{LINE_END})??((?:---|\.\.\.)[ \t]*(?:{LINE_END}|\Z))"
)
# With libyaml these are ten times as fast. The base loader leaves `no` and `0123` as the text that they are.
_TextLoader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class Parts(NamedTuple):
    """A note's text. One without front matter has only a body and, as its opening, any byte-order mark."""

    opening: str
    front: str
    closing: str
    body: str


class _Property(NamedTuple):
    key: str
    start: int
    end: int
    comments: list[str]  # those between its key and the end of its value


def split(text: str) -> Parts:
    found = _FRONT_MATTER.match(text)
    if found:
        return Parts(found[1], found[2] or "", found[3], text[found.end() :])
    body = text.removeprefix("\ufeff")
    if re.match(r"\s*---\s*\n\w+:", body):
        raise BackstoryError("bad_card", "Its front matter has no closing `---` line.")
    return Parts(text[: len(text) - len(body)], "", "", body)


def read(front: str) -> dict[str, Any]:
    """The properties, with every scalar as the text that it is."""
    try:
        if len(front) > _MAX_CHARS or ((len(front) > 1000 or "*" in front) and _is_too_deep(front)):
            raise BackstoryError("bad_card", "Its front matter is too large or too deeply nested.")
        properties = yaml.load(front, _TextLoader) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise BackstoryError("bad_card", "Its front matter is not valid YAML: {cause}.", cause=cause) from None
    if not isinstance(properties, dict):
        raise BackstoryError("bad_card", "Its front matter is not a list of `key: value` lines.")
    return properties


def dump(properties: Mapping[str, Any]) -> str:
    return yaml.dump(dict(properties), Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10_000)


def changed(front: str, changes: Mapping[str, Any], newline: str) -> str:
    """Front matter with these properties set, or with None removed. New ones go at the end."""
    events = list(yaml.parse(front, yaml.BaseLoader))  # libyaml's positions are not those of a Python string
    top = next((event for event in events if isinstance(event, yaml.MappingStartEvent)), None)
    present = {each.key: each for each in _properties(front, events)}
    added = {key: value for key, value in changes.items() if key not in present and value is not None}
    is_json = bool(top and top.flow_style)
    line_break = newline + " " * (top.start_mark.column if top and top.start_mark else 0)

    def written(key: str, value: Any) -> str:
        if is_json:
            return json.dumps({key: "" if value is None else value}, ensure_ascii=False)[1:-1]
        return "" if value is None else dump({key: value}).removesuffix("\n").replace("\n", line_break)

    text = front
    for old in sorted((present[key] for key in changes if key in present), key=lambda old: -old.start):
        new = "".join(comment + line_break for comment in old.comments) + written(old.key, changes[old.key])
        rest = text[old.end :]
        if changes[old.key] is None and not is_json:
            rest = re.sub(rf"\A[ \t]*{LINE_END}?", "", rest)
            text = (text[: old.start] + new).rstrip(" ") + rest
        else:
            text = text[: old.start] + new + rest
    if is_json and top and top.end_mark:
        members = "".join(f"{written(key, value)}, " for key, value in added.items())
        text = text[: top.end_mark.index] + members + text[top.end_mark.index :]
    else:
        indent = line_break.removeprefix(newline)
        text += "".join(indent + written(key, value) + newline for key, value in added.items())
    before, after = ({key: value for key, value in read(side).items() if key not in changes} for side in (front, text))
    if before != after:
        raise BackstoryError("bad_card", "Its other properties depend on one that would change.")
    return text


def _properties(front: str, events: list[Any]) -> Iterator[_Property]:
    """Where each property at the top is written."""
    depth, pair = 0, []
    is_value = False
    for event in events:
        if isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth:
            pair.append(event)
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        if depth == 1 and pair:  # a key or a value is complete
            if is_value:
                yield _property(front, pair)
                pair = []
            is_value = not is_value


def _property(front: str, events: list[Any]) -> _Property:
    start = end = events[0].start_mark.index
    comments: list[str] = []
    for event in events:
        first, last = event.start_mark.index, event.end_mark.index
        # The end of a block has no text, and lies past the comments that follow it.
        if first < last or isinstance(event, yaml.ScalarEvent):
            comments += re.findall(r"#[^\r\n]*", front[end:first])
            end = len(front[:last].rstrip())
    return _Property(events[0].value, start, end, comments)


def _is_too_deep(front: str) -> bool:
    """Whether it nests enough to overflow libyaml's stack, or has enough aliases to multiply a value."""
    depth = aliases = 0
    for event in yaml.parse(front, _TextLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > _MAX_NESTING or aliases > _MAX_ALIASES:
            return True
    return False
