"""What the page shows of a message. Finding counts matches in the same text, so that each can be shown."""

import re
from typing import Literal

from msgspec import Struct

from backstory import Message
from backstory.core.paths import relative, tidy_path
from backstory.core.text import one_line, printable
from backstory.web import markup

_LONGEST_UNFOLDED = 30_000  # a pasted log can be megabytes long, and is folded like a tool call
# Such as <local-command-stdout> or <turn_aborted>. No element of HTML's own has such a name.
_WRAPPER = re.compile(r"\s*<([a-z]+[-_][\w-]+)(?: [^<>]*)?>(.*?)</\1>", re.DOTALL)


class Section(Struct):
    kind: Literal["prose", "typed", "caption", "input", "diff", "output"]
    text: str
    language: str = ""  # a name or a file's path
    old: str = ""  # what a diff replaces
    is_deleted: bool = False  # the file that a caption names

    def shown_text(self) -> str:
        """Its text as the browser has it."""
        if self.kind == "prose":
            return markup.markdown(self.text).striptags()
        if self.kind == "diff":
            return "\n".join(line.striptags() for _, line in markup.difference(self.old, self.text))
        return printable(self.text)


def is_folded(message: Message) -> bool:
    return not message.is_talk or len(message.text) >= _LONGEST_UNFOLDED


def sections(message: Message, folder: str | None) -> list[Section]:
    if message.role == "note":
        return [Section("input", _untagged(message.text))]
    if message.role in ("assistant", "thinking"):
        return [Section("prose", message.text)]
    if not is_folded(message):
        # What people type is seldom Markdown, which would eat a traceback's indentation and the marks in __init__.
        return [Section("prose" if "```" in message.text else "typed", message.text)]
    found = []
    if message.command:
        found += [Section("caption", _other_input(message.text, message.command))]
        found += [Section("input", message.command, "bash")]
    elif not message.edits:
        found.append(Section("input", message.text))
    for edit in message.edits:
        paths = " → ".join(path_from(path, folder) for path in (edit.path, edit.moved_to) if path)
        found.append(Section("caption", paths, is_deleted=edit.kind == "delete"))
        found.append(Section("diff", edit.new, edit.path, edit.old))
    language = message.files_read[0] if message.files_read and not message.command else ""
    output = message.output or ""
    found.append(Section("output", _untagged(output) if message.ok is False else output, language))
    return [section for section in found if section.text or section.old]


def _untagged(text: str) -> str:
    """A text without the element that an agent wrapped it in, and with its parts as lines of `name: value`."""
    wrapped = _WRAPPER.match(text)
    if not wrapped:
        return text
    inside = re.sub(r"(?m)^ *<([\w-]+)>", r"\1: ", wrapped[2])
    return (re.sub(r"(?m)</[\w-]+>$", "", inside) + text[wrapped.end() :]).strip()


def _other_input(text: str, command: str) -> str:
    """What a call was given beside its command, such as a description. Input is told in lines of `name: value`."""
    before, _, after = text.partition(command)
    return (before.rpartition("\n")[0] + after if command in text else text).strip()


def count_matches(message: Message, folder: str | None, text: str) -> int:
    """How often the message shows this text, in any case and with any spacing. find.js matches in the same way."""
    pattern = re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE)
    return sum(len(pattern.findall(section.shown_text())) for section in sections(message, folder))


def gist(message: Message, folder: str | None) -> str:
    """What a folded message shows."""
    if message.role == "note":
        summary = re.search(r"<summary>([^<]+)</summary>", message.text)
        return one_line(summary[1] if summary else _untagged(message.text), 400)
    paths = [*(edit.path for edit in message.edits), *message.files_read]
    return one_line(message.command or ", ".join(path_from(path, folder) for path in paths) or message.text, 400)


def path_from(path: str, folder: str | None = None) -> str:
    """The path from `folder` if it lies there, else from the home folder."""
    if folder and (inside := relative(path, folder)):
        return printable(inside)
    return printable(tidy_path(path))
