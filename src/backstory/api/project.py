"""Moving projects, and joining their old places to the new."""

from backstory.api.base import Methods


class ProjectMethods(Methods):
    pass
