"""Looking after an installation."""

from backstory.api.base import Methods


class AdminMethods(Methods):
    pass
