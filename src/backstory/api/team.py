"""A team's shared index of its branches."""

from backstory.api.base import Methods


class TeamMethods(Methods):
    pass
