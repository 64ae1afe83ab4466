"""Sessions whose transcript is in the user's remote storage.

Their rows stay, so counts, costs, calls and touched files do not change. In place of the messages there is one note
of keywords, the shadow. Its number is 0: search finds it, and `session_entries` and `entry_at` never yield it. Nor do
they yield what is left of each prompt and reply for counting by day: its role and time, under its number negated.
Edits and commands stay under their own numbers, without most of their output.
"""

from backstory.core.home import Home
from backstory.history.sessions import Session, sessions_by_key

SHADOW_NUMBER = 0


def opened(home: Home, session: Session) -> Session:
    """Call before reading a session that was asked for by name, outside any snapshot. It may use the network."""
    if not session.offloaded:
        return session
    from importlib.metadata import entry_points

    # The layer that offloads sessions lies above this one, so it plugs in.
    entry_points(group="backstory.offload")["restore"].load()(session)
    return sessions_by_key(home, [session.key])[session.key]
