"""Editing JSON that may have comments and trailing commas, without touching a character outside the change."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_COMMENT = r"//[^\r\n]*|/\*(?s:.*?)\*/"
_TOKEN = re.compile(rf'{_COMMENT}|({_STRING}|[{{}}\[\],:]|[^\s{{}}\[\],:"/\ufeff]+)')


class _Member(NamedTuple):
    key: str | int
    start: int  # of its key, in an object
    value_start: int
    end: int
    comma: int | None = None


def parse(text: str) -> Any:
    """The value of a whole text. Raises ValueError, with the line and column."""

    def blank(found: re.Match[str]) -> str:
        return found[1] or re.sub(r"[^\n]", " ", found[0])

    plain = re.sub(rf"({_STRING})|{_COMMENT}|^\ufeff", blank, text)
    try:
        return json.loads(re.sub(rf"({_STRING}|[{{\[]\s*,)|,(?=\s*[}}\]])", blank, plain)) if plain.strip() else {}
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def get(text: str, keys: Keys) -> Any:
    """The value below these keys, or None. Raises ValueError if something of another kind is in the way."""
    found = parse(text)
    for depth, key in enumerate(keys):
        if not isinstance(found, list if isinstance(key, int) else dict):
            place = f"`{'.'.join(map(str, keys[:depth]))}`" if depth else "it"
            raise ValueError(f"{place} is not {'a list' if isinstance(key, int) else 'an object'}")
        members = dict(enumerate(found)) if isinstance(found, list) else found
        found = members.get(key)
        if found is None:
            break
    return found


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value, making the objects on the way. An index past the end of a list appends."""
    if get(text, keys) == value:
        return text
    if not any(_tokens(text, 0)):
        is_at_line_start = text[-1:] in ("", "\n", "\ufeff")
        text += "{}\n" if is_at_line_start else "\n{}\n"
    start = next(_tokens(text, 0)).start()
    for depth, key in enumerate(keys):
        members, close = _members(text, start)
        member = next((member for member in reversed(members) if member.key == key), None)
        if member is None or depth == len(keys) - 1 or text.startswith("null", member.value_start):
            for inner in reversed(keys[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            if member is None:
                return _insert(text, members, close, key, value)
            written = _written(text, value, _indent(text, member.start))
            comments = _comments(text, member.value_start, member.end)
            return text[: member.value_start] + comments + written + text[member.end :]
        start = member.value_start
    return text


def remove(text: str, keys: Keys) -> str:
    """Take out a member that is there, and then each container on the way that is left blank. Its comments stay."""
    start = next(_tokens(text, 0)).start()
    for key in keys:
        opening, (members, close) = start, _members(text, start)
        member = next(member for member in reversed(members) if member.key == key)
        start = member.value_start
    cuts = [(member.start, member.end)]
    comma = member.comma
    if comma is None and len(members) > 1:
        comma = members[-2].comma
    if comma is not None:
        cuts.append((comma, comma + 1))
    gap = len(text[: member.start].rstrip())
    if re.match(r"[ \t]*,?[ \t]*\r?\n", text[member.end :]):  # else what follows could join a comment above
        cuts[0] = (gap, member.end)
    comments = _comments(text, member.start, member.end)
    if comments:
        cuts[0] = (member.start, member.end)
    for first, last in sorted(cuts, reverse=True):
        kept = comments if first == member.start else ""
        text, close = text[:first] + kept + text[last:], close - (last - first) + len(kept)
    if text[opening + 1 : close].strip():
        return text
    return remove(text, keys[:-1]) if len(keys) > 1 else text[: opening + 1] + text[close:]


def _comments(text: str, start: int, end: int) -> str:
    """The comments in a part of the text, each ending its line, to put in the part's place."""
    line_break = _newline(text) + _indent(text, start)
    return "".join(token[0] + line_break for token in _TOKEN.finditer(text, start, end) if not token[1])


def _tokens(text: str, start: int) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start) if token[1])


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    """The members of the object or list that opens there, and where it closes. The text is known to be valid."""
    members: list[_Member] = []
    tokens = _tokens(text, opening + 1)
    while (first := next(tokens))[1] not in "}]":
        if first[1] == ",":
            members[-1] = members[-1]._replace(comma=first.start())
            continue
        key, value = (len(members), first) if text[opening] == "[" else (json.loads(first[1]), next(tokens))
        if value[1] == ":":
            value = next(tokens)
        last = value
        depth = 1 if value[1] in "{[" else 0
        while depth:
            last = next(tokens)
            if last[1] in "{[":
                depth += 1
            elif last[1] in "}]":
                depth -= 1
        members.append(_Member(key, first.start(), value.start(), last.end()))
    return members, first.start()


def _insert(text: str, members: list[_Member], close: int, key: str | int, value: Any) -> str:
    newline, outer = _newline(text), _indent(text, close)
    end = len(text[:close].rstrip())
    is_spread = "\n" in text[end:close]
    indent = _indent(text, members[-1].start) if members and is_spread else outer + _step(text)
    label = "" if isinstance(key, int) else f"{json.dumps(key, ensure_ascii=False)}: "
    trailing = "," if members and members[-1].comma else ""
    added = f"{newline}{indent}{label}{_written(text, value, indent)}{trailing}"
    text = text[:end] + added + ("" if is_spread else newline + outer) + text[end:]
    return text[: members[-1].end] + "," + text[members[-1].end :] if members and not trailing else text


def _written(text: str, value: Any, indent: str) -> str:
    return json.dumps(value, indent=_step(text), ensure_ascii=False).replace("\n", _newline(text) + indent)


def _indent(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str) -> str:
    found = re.search(r'\n([ \t]+)"', text)
    return found[1] if found else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
