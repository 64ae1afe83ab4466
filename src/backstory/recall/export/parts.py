"""What the Markdown and HTML exports both show."""

from backstory.core.redaction import redact
from backstory.core.text import one_line
from backstory.history.sessions import Session
from backstory.history.transcripts import Message
from backstory.recall.wording import message_label, session_facts


def byline(session: Session) -> str:
    return one_line(" · ".join(filter(None, (session_facts(session), session.describe_cost(), session.id))), 1000)


def heading(message: Message) -> str:
    return one_line(redact(message_label(message)), 100) + (f" · {message.time:%Y-%m-%d %H:%M}" if message.time else "")
