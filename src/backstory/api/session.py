"""What can be set on a session, and how sessions hang together."""

from backstory.api.base import Methods


class SessionMethods(Methods):
    pass
