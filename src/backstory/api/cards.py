"""Saving, finding and exchanging cards."""

from backstory.api.base import Methods


class CardMethods(Methods):
    pass
