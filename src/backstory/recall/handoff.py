"""A brief from which any agent can carry on."""

from typing import Literal

from msgspec import Struct

from backstory.core.home import Home
from backstory.core.projects import identify
from backstory.core.quoting import quoted
from backstory.core.redaction import redact
from backstory.core.text import one_line, plural, short_id
from backstory.core.times import ago
from backstory.history.digest import Digest, digest
from backstory.history.filters import SessionFilter
from backstory.history.sessions import Session, list_sessions

Style = Literal["markdown", "plain"]

_SESSIONS = 10
_FILES = 20
_EARLIER_CHARS = 400


class Handoff(Struct):
    text: str
    sessions: int


def write_handoff(home: Home, folder: str, session: Session | None = None, style: Style = "markdown") -> Handoff:
    """Write a brief on a session, or else on the latest ten of the project at `folder`, the newest told in full."""
    sessions = [session] if session else list_sessions(home, SessionFilter(project=folder), limit=_SESSIONS).sessions
    if not sessions:
        return Handoff(f"No sessions in {one_line(identify(folder).name, 60)} to hand off.", 0)
    brief = digest(home, sessions[0])
    sections = {
        f"Handoff: {brief.session.title}": _facts(brief.session),
        "Last turns": _turns(brief),
        "Files changed": _files(brief.files),
        "Left open": brief.open,
        "Earlier sessions": [f"[{short_id(s.id)}] {s.title} ({_summary(s)})" for s in sessions[1:]],
    }
    blocks = []
    for number, (title, items) in enumerate(sections.items()):
        if items:
            blocks.append("\n".join([_heading(title, style, top=not number), *(f"- {item}" for item in items)]))
    blocks.append(f"{_heading('To continue', style)}\n{_prompt(brief)}")
    return Handoff(quoted(redact("\n\n".join(blocks))), len(sessions))


def _heading(title: str, style: Style, *, top: bool = False) -> str:
    if style == "markdown":
        return f"# {title}" if top else f"## {title}"
    return title if top else f"{title}:"


def _summary(session: Session) -> str:
    hours, minutes = divmod(round(session.minutes), 60)
    length = f"{hours}h {minutes}m" if hours else f"{minutes}m" if minutes else "under a minute"
    return ", ".join(filter(None, (session.source, ago(session.ended), f"lasted {length}", session.describe_cost())))


def _facts(session: Session) -> list[str]:
    facts = {
        "Session": f"{session.id} ({_summary(session)})",
        "Folder": session.cwd,
        "Branch": session.branch,
        "First asked": session.first_user_text if session.user_messages > 1 else None,
    }
    return [f"{name}: {one_line(redact(fact), 2 * _EARLIER_CHARS)}" for name, fact in facts.items() if fact]


def _turns(brief: Digest) -> list[str]:
    lines = []
    for turn in brief.turns:
        for label, text in (("Asked", turn.asked), ("Reply", turn.answered)):
            if text:
                lines.append(f"{label}: {text if turn is brief.turns[-1] else one_line(text, _EARLIER_CHARS)}")
    return lines


def _files(files: list[str]) -> list[str]:
    more = [f"and {plural(len(files) - _FILES, 'more file')}"] if len(files) > _FILES else []
    return [one_line(path, 200) for path in files[:_FILES]] + more


def _prompt(brief: Digest) -> str:
    asked = next((turn.asked for turn in reversed(brief.turns) if turn.asked), "")
    request = f' The last request was: "{one_line(asked, 2 * _EARLIER_CHARS)}"' if asked else ""
    return (
        f"Carry on the work above.{request}\nThe files may have changed since, so check them first. "
        f"`backstory show {short_id(brief.session.id)}` or get_session gives the whole conversation."
    )
