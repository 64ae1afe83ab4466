"""The work that asks a model."""

from backstory.api.base import Methods


class LearnMethods(Methods):
    pass
