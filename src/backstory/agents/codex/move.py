"""Codex takes a thread's folder from the last settings in its rollout.

A fork points into its parent by byte offset, so nothing in a rollout is changed: the settings are repeated at its end.
"""

import os
import re
from typing import Any

import zstandard

from backstory.agents.base.agent import children
from backstory.agents.base.moving.site import JSON_STRING, Site, string_edits
from backstory.agents.base.moving.steps import Append, Content, mapped
from backstory.agents.base.sqlite import named_rows, read_only
from backstory.agents.base.values import decode, dig, text_at
from backstory.core.paths import is_within

_TRUSTED_FOLDER = rb"(?m)^[ \t]*(?:\[[ \t]*projects\.)?(%s|'[^'\n]*')(?=[ \t]*[\]=.])" % JSON_STRING
_ORDINAL = re.compile(rb'("ordinal":\s*)(\d+)')


def plan(site: Site) -> None:
    rollouts = list(site.logs)
    for child in children(site.root):
        if re.fullmatch(r"state_\d+\.sqlite", child.name):
            cells = site.update(child.path, ("threads", "id", "cwd"), ("project_roots", "project_id", "path"))
            threads = {cell.key for cell in cells if cell.table == "threads"}
            site.sessions |= threads
            with read_only(child.path) as db:
                listed = named_rows(db, "threads", "id rollout_path")
            rollouts += [row.get("rollout_path", "") for row in listed if row["id"] in threads]
    # A copied database still names the files of the folder that it came from.
    for path in sorted({os.path.realpath(path) for path in rollouts if is_within(path, site.root)}):
        if data := _settings_again(site, path):
            status = os.stat(path)
            site.edits.append(Append(path, status.st_size, status.st_mtime_ns, data))
    site.rekey(site.path("config.toml"), _TRUSTED_FOLDER)


def _settings_again(site: Site, path: str) -> bytes:
    with mapped(path) as content:
        if not (content and path.endswith(".zst")):
            return _new_lines(site, content)
        try:
            unpacked = zstandard.ZstdDecompressor().stream_reader(content[:], read_across_frames=True).readall()
        except zstandard.ZstdError as error:
            raise ValueError(f"{os.path.basename(path)}: {error}") from None
    lines = _new_lines(site, unpacked)
    return zstandard.compress(lines) if lines else b""  # a further frame, which unpacks as further lines


def _new_lines(site: Site, content: Content) -> bytes:
    last = [_last_line(content, kind) for kind in ("turn_context", "thread_settings_applied")]
    ordinal = _ORDINAL.search(content, content.rfind(b"\n", 0, max(content.rfind(b'"ordinal"'), 0)) + 1)
    number, is_torn = int(ordinal[2]) if ordinal else 0, content[-1:] != b"\n"
    lines = []
    for line, payload in filter(None, last):
        if site.moved.holds(text_at(payload, "cwd") or text_at(payload, "thread_settings", "cwd")):
            for offset, old, new in reversed([*string_edits(re.finditer(rb"(%s)" % JSON_STRING, line), site.follow)]):
                line = line[:offset] + new + line[offset + len(old) :]
            number += 1
            lines.append(_ORDINAL.sub(rb"\g<1>%d" % number, line, count=1) + b"\n")
    if lines and is_torn:
        lines.insert(0, b"\n")
    return b"".join(lines)


def _last_line(content: Content, kind: str) -> tuple[bytes, Any] | None:
    end = len(content)
    while (found := content.rfind(f'"{kind}"'.encode(), 0, end)) >= 0:
        end, stop = content.rfind(b"\n", 0, found) + 1, content.find(b"\n", found)
        line = content[end : len(content) if stop < 0 else stop]
        try:
            record = decode(line)
        except ValueError:
            continue
        if kind in (dig(record, "type"), dig(record, "payload", "type")):
            return line, record.get("payload")
    return None
