"""The names that a mistyped one may have meant."""

from difflib import get_close_matches

from backstory.code.index.snapshot import Snapshot
from backstory.core.database import column
from backstory.core.translation import tr

_MAX_CHOICES, _LIKENESS = 3, 0.78
_LENGTH_DIFFERENCE = 4


def similar_names(index: Snapshot, name: str) -> list[str]:
    """The symbols' names that are spelled most like this one, whatever their case and underscores."""
    sql = "SELECT DISTINCT name FROM symbol WHERE kind != 'heading' AND abs(length(name) - ?) <= ? ORDER BY name"
    by_spelling = {_plain(each): each for each in column(index.db, sql, len(name), _LENGTH_DIFFERENCE)}
    return [by_spelling[each] for each in get_close_matches(_plain(name), by_spelling, _MAX_CHOICES, _LIKENESS)]


def similar_paths(index: Snapshot, path: str) -> list[str]:
    """The indexed files whose names are spelled most like this one's."""
    by_name = {file.path.rpartition("/")[2]: file.path for file in index.files}
    return [by_name[each] for each in get_close_matches(path.rpartition("/")[2], by_name, _MAX_CHOICES, _LIKENESS)]


def did_you_mean(choices: list[str]) -> str:
    return tr("Did you mean {choices}?", choices=f" {tr('or')} ".join(choices)) if choices else ""


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
