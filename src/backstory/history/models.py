"""Models' names. Agents log one model with and without the date of its release, and its version as 4-6 or 4.6."""

import re

from backstory.core.database import Database, column

_DATE = re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")


def common_names(db: Database) -> dict[str, str]:
    """The name to report each logged model under. A name joins its plainest spelling that was logged too."""
    logged = set(column(db, "SELECT model FROM spend UNION SELECT model FROM session"))
    common = {}
    for name in logged:
        undated = _DATE.sub("", name)
        common[name] = next(spelling for spelling in (undated.replace(".", "-"), undated, name) if spelling in logged)
    return common


def spellings(db: Database, models: tuple[str, ...]) -> list[str]:
    """These names, and the logged ones that are reported under them."""
    return [name for name, common in common_names(db).items() if name in models or common in models]
