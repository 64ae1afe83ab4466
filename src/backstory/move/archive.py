"""Putting a project away, in `_archive/<category>/` beside it."""

import os
import re
from functools import partial

from backstory.core.errors import BackstoryError
from backstory.core.paths import as_on_disk
from backstory.move.checks import full_path
from backstory.move.plan import plan_move
from backstory.move.records import Plan

CATEGORIES = ("historical-scripts", "empty-project", "archived-done")


def plan_archive(source: str, category: str = "", *, force: bool = False) -> Plan:
    folder = as_on_disk(full_path(source))
    if not os.path.isdir(folder):
        raise BackstoryError("no_source", f"There is no folder {folder}.")
    chosen, reason = (check_category(category), "it was asked for") if category else _choose(folder)
    parent, name = os.path.split(folder)
    plan = plan_move(folder, os.path.join(parent, "_archive", chosen, name), force=force, make_parents=True)
    plan.move.category, plan.move.reason = chosen, reason
    plan.again = partial(plan_archive, source, category, force=force)
    return plan


def check_category(category: str) -> str:
    if not re.fullmatch(r"\w[\w. -]*", category := category.strip()):
        raise BackstoryError("bad_category", f"{category!r} is not a plain folder name.", _choices())
    return category


def _choose(folder: str) -> tuple[str, str]:
    if re.match(r"\d{8}-", os.path.basename(folder)):
        return "historical-scripts", "its name starts with a date"
    if all(name.startswith(".") or name.lower().partition(".")[0] == "readme" for name in os.listdir(folder)):
        return "empty-project", "it holds no more than a README"
    git = os.path.join(folder, ".git")
    if os.path.isfile(git) or os.path.isfile(os.path.join(git, "HEAD")):
        return "archived-done", "it is a git checkout with content"
    raise BackstoryError("needs_category", f"It is not clear how to file {folder}.", _choices())


def _choices() -> str:
    return f"Give a category (--to): {', '.join(CATEGORIES)}, or one of your own."
