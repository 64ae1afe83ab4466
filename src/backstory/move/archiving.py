"""Putting a project away, in `_archive/<category>/` beside it."""

import os
import re
from functools import partial

from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import as_on_disk
from backstory.core.translation import Translatable, tr, tr_later
from backstory.move import checks
from backstory.move.plan import plan_move
from backstory.move.records import Plan

CATEGORIES = ("historical-scripts", "empty-project", "archived-done")


def plan_archive(home: Home, source: str, category: str = "", *, force: bool = False) -> Plan:
    """Plan the move of a project into `_archive/<category>/` beside it."""
    folder = as_on_disk(checks.full_path(source))
    if not os.path.isdir(folder):
        raise BackstoryError("no_source", "There is no folder {folder}.", folder=folder)
    filed_as, reason = (check_category(category), tr("it was asked for")) if category else _guess_category(folder)
    parent, name = os.path.split(folder)
    plan = plan_move(home, folder, os.path.join(parent, "_archive", filed_as, name), force=force, make_parents=True)
    plan.move.category, plan.move.reason = filed_as, reason
    plan.again = partial(plan_archive, home, source, category, force=force)
    return plan


def check_category(category: str) -> str:
    category = category.strip()
    if not re.fullmatch(r"\w[\w. -]*", category):
        raise BackstoryError("bad_category", "{name!r} is not a plain folder name.", _category_remedy(), name=category)
    return category


def _guess_category(folder: str) -> tuple[str, str]:
    if re.match(r"\d{8}-", os.path.basename(folder)):
        return "historical-scripts", tr("its name starts with a date")
    if all(name.startswith(".") or name.lower().partition(".")[0] == "readme" for name in os.listdir(folder)):
        return "empty-project", tr("it holds no more than a README")
    git = os.path.join(folder, ".git")
    if os.path.isfile(git) or os.path.isfile(os.path.join(git, "HEAD")):
        return "archived-done", tr("it is a git checkout with content")
    raise BackstoryError("needs_category", "It is not clear how to file {folder}.", _category_remedy(), folder=folder)


def _category_remedy() -> Translatable:
    return tr_later("Give a category (--to): {choices}, or one of your own.", choices=", ".join(CATEGORIES))
