"""Sync and offload, through the user's own storage."""

from backstory.api.base import Methods


class RemoteMethods(Methods):
    pass
