"""The ids in a session that we carry into OpenCode, and how they show that its import was cut short."""

import secrets

from backstory.agents.base.carrying.marks import TITLE_ENDING
from backstory.core.database import Database, value


def session_id(time: int) -> str:
    return _completed(_session_prefix(time))


def message_ids(time: int, number: int) -> tuple[str, str]:
    """The ids of a copy's message with this number, from 0, and of its one part."""
    return _completed(_prefix("msg", (time << 12) + 2 * number)), _completed(_part_prefix(time, number))


def is_half_copy(db: Database, session: str, title: str, created: int) -> bool:
    """Whether a session is a copy that lacks its first reply, which is imported last, and that no one has added to."""
    if not (title.endswith(TITLE_ENDING) and session.startswith(_session_prefix(created))):
        return False
    last_part = f"{_part_prefix(created, 1)}*"
    is_whole = value(db, "SELECT 1 FROM part WHERE session_id = ? AND id GLOB ?", session, last_part)
    is_used = value(db, "SELECT 1 FROM message WHERE session_id = ? AND time_created > ?", session, created)
    return not (is_whole or is_used)


def _session_prefix(time: int) -> str:
    return _prefix("ses", ~(time << 12))  # the newest sorts first


def _part_prefix(time: int, number: int) -> str:
    return _prefix("prt", (time << 12) + 2 * number + 1)


def _prefix(kind: str, order: int) -> str:
    """The start of an id. Ids sort by these twelve digits: the time and a counter."""
    return f"{kind}_{order % (1 << 48):012x}"


def _completed(prefix: str) -> str:
    return prefix + secrets.token_hex(7)
