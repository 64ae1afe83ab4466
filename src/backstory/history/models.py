"""Models' names. Agents log one model both with and without the date of its release."""

import re

from backstory.core.database import Database, column

_DATE = re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")


def common_names(db: Database) -> dict[str, str]:
    """The name to report each logged model under. A dated name joins its undated one, if that was logged too."""
    logged = set(column(db, "SELECT model FROM spend UNION SELECT model FROM session"))
    undated = {name: _DATE.sub("", name) for name in logged}
    return {name: undated[name] if undated[name] in logged else name for name in logged}


def spellings(db: Database, models: tuple[str, ...]) -> list[str]:
    """These names, and the logged ones that are reported under them."""
    return [name for name, common in common_names(db).items() if name in models or common in models]
