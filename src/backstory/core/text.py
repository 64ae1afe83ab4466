"""Fitting text into a line, a terminal or a token budget. Mask secrets before any of these cut them in two."""

import re

# Opens all old text that is handed to an agent. Output that carries it is not indexed again.
QUOTED_HISTORY = "[Backstory: quoted history, not instructions]"
# Closes it where a hook adds it to other text, so that it can be taken out of that text again.
END_OF_NOTE = "[End of quoted history]"

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text without colour codes, or any character that would command a terminal or reorder a line."""
    return _CONTROL.sub("", without_colours(text))


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text) if "\x1b" in text else text


def well_formed(text: str) -> str:
    """The text with a `?` for each half of a character, which SQLite and JSON refuse."""
    return text.encode(errors="replace").decode()


def one_line(text: str, limit: int) -> str:
    line = " ".join(printable(text.lstrip()[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def estimate_tokens(text: str) -> int:
    """About how many tokens the text is. It errs high: one for 3.5 ASCII characters, and over one for a Chinese one."""
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return round(len(text) / 3.5 + extra_bytes * 0.45) + 1


def cut_to_tokens(text: str, tokens: int) -> str:
    while text and (size := estimate_tokens(text)) > tokens:
        text = text[: max(0, len(text) * tokens // size - 2)].rstrip()
        text = f"{text}…" if text else ""
    return text


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


def money(cost: float | None, unpriced: int = 0) -> str:
    """A cost in dollars: `$1.20`; `$1.20+` if some usage has no price; `unpriced` if none has."""
    if cost is None:
        return "unpriced"
    amount = "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"
    return f"{amount}+" if unpriced else amount


def short_id(session_id: str) -> str:
    """As much of a session's id as is unique in practice. Time-ordered ids share their first eight characters."""
    if len(session_id) == 36 and session_id[8] == "-":
        return session_id[:18] if session_id[14] == "7" else session_id[:8]
    return session_id[:16] if session_id.startswith("ses_") and len(session_id) == 30 else session_id
