"""The optional background process."""

from backstory.api.base import Methods


class DaemonMethods(Methods):
    pass
