"""Agents' own memory files, as the fields of cards. They are only read."""

import os
import re
from collections import Counter
from collections.abc import Iterator

from backstory.agents.base.abilities import memory_keeper_of
from backstory.agents.base.agent import Agent
from backstory.agents.base.memory_files import INDEX, MemoryFile
from backstory.agents.base.values import Json, text_at
from backstory.cards.model import moment
from backstory.cards.validation import MAX_TITLE_CHARS
from backstory.cards.vault import front_matter
from backstory.cards.vault.notes import heading_of, id_for, read_text
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.history.ingest.scan import agent_roots, this_machine
from backstory.history.store import reader

TAG = "agent-memory"
_HEADING = re.compile(r"(#{1,2})\s+(.+)")
_LINK_TO_NOTE = re.compile(r"\s*[-*] +\[[^\]]*\]\([^)]*\.md\).*")
_FOLDER_LINE = re.compile(r"(?m)^applies_to: *cwd=`?([^;`\n]+)")


def agents_memory_files(home: Home) -> list[tuple[Agent, str, list[MemoryFile]]]:
    """Each root of the agents that keep memories, with the files that are there."""
    db = reader(home)
    machine, found = this_machine(db), []
    for agent, roots in agent_roots(home, db, machine).items():
        keeper = memory_keeper_of(agent)
        if not keeper:
            continue
        for root in filter(os.path.isdir, roots):
            found.append((agent, root, [file for file in keeper.memory_files(root, machine) if file.path.is_file()]))
    return found


def read_memories(file: MemoryFile) -> Iterator[Json]:
    """The memories in a file: the items of its list, the sections of an index, or else the whole of it."""
    parts = front_matter.split(re.sub(r"\r\n?", "\n", read_text(file.path)))
    place = "/".join(file.path.parts[-3:])  # the same for a copy of the folder
    time = moment(file.path.stat().st_mtime_ns // 10**6).isoformat()
    common = {"tags": [TAG], "project": file.project, "created": time}
    if file.list_heading:
        for item in _items_under(file.list_heading, parts.body):
            yield common | {"id": id_for(f"{file.list_heading} {item}"), "body": item}
    elif file.path.name == INDEX:
        seen: Counter[str] = Counter()
        for heading, text in _sections(parts.body):
            seen[heading] += 1
            card_id = id_for(f"{place} {heading} {seen[heading]}")
            yield common | {"id": card_id, "title": heading, "body": text, "project": file.project or _folder_in(text)}
    elif parts.body.strip():
        about = _properties(parts.front)
        titles = (text_at(about, "description"), text_at(about, "name"), heading_of(parts.body), file.path.stem)
        title = next(title for title in titles if 0 < len(title) <= MAX_TITLE_CHARS)
        category = text_at(about, "type") or text_at(about, "metadata", "type")
        yield common | {"id": id_for(place), "title": title, "body": parts.body, "category": category}


def _properties(front: str) -> Json:
    """A model wrote these, and often left a colon or a quotation mark in a description, which YAML does not allow."""
    try:
        return front_matter.read(front)
    except BackstoryError:
        return dict(re.findall(r"(?m)^ *(\w+): +(.+)", front))


def _items_under(heading: str, text: str) -> list[str]:
    _, *sections = re.split(r"(?mi)^" + r"\s+".join(map(re.escape, heading.split())) + r"\s*$", text)
    lists = (section.partition("\n## ")[0] for section in sections)
    items = (item.strip() for listed in lists for item in re.split(r"(?m)^[-*]\s", listed))
    return list(dict.fromkeys(filter(None, items)))


def _sections(text: str) -> list[tuple[str, str]]:
    """Each heading with its text, less the links to other memory files.

    A lone first-level heading with no folder of its own is the file's title. Then the second level divides it.
    """
    lines, is_code = [], False
    for line in text.split("\n"):
        if line.lstrip().startswith("```"):
            is_code = not is_code
        if not _LINK_TO_NOTE.fullmatch(line):
            lines.append((line, None if is_code else _HEADING.fullmatch(line)))
    first_level = sum(1 for _, heading in lines if heading and heading[1] == "#")
    dividers = ("#",) if first_level > 1 or _FOLDER_LINE.search(text) else ("#", "##")
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line, heading in lines:
        if heading and heading[1] in dividers:
            sections.append((heading[2].strip(), []))
        else:
            sections[-1][1].append(line)
    return [(title, "\n".join(body)) for title, body in sections if any(map(str.strip, body))]


def _folder_in(section: str) -> str:
    """The folder that a section says it applies to. It may name a kind of folder instead, in words."""
    named = _FOLDER_LINE.search(section)
    return named[1].strip() if named and os.path.isabs(named[1]) else ""
