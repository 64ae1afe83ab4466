"""The answers that join history, cards and code."""

from backstory.api.base import Methods


class RecallMethods(Methods):
    pass
