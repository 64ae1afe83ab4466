"""Searching, listing and reading sessions."""

from backstory.api.base import Methods


class HistoryMethods(Methods):
    pass
