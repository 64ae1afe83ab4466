"""Searching a repository and following its calls."""

from backstory.api.base import Methods


class CodeMethods(Methods):
    pass
