"""Reports on spending and activity."""

from backstory.api.base import Methods


class UsageMethods(Methods):
    pass
