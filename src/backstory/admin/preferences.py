"""The settings that people change most, as text to show and to take back. None of them is a secret."""

import os

import msgspec
from msgspec import Struct

from backstory.agents.registry import SourceSettings, agent_for
from backstory.core.backups import BackupSettings
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.prices.tariffs import CostSettings
from backstory.core.settings import Section, variable_for
from backstory.core.translation import Translatable, tr_later
from backstory.history.exclusions import HistorySettings
from backstory.learn.settings import LearnSettings

_SWITCH = tr_later("It is true or false.")
# Each with its section, and what to tell someone who gives it a bad value.
_OFFERED: dict[str, tuple[type[Section], Translatable]] = {
    "costs.daily_budget": (CostSettings, tr_later("Give a number of dollars, such as 2.5.")),
    "history.exclude": (HistorySettings, tr_later("Give one glob on each line.")),
    "backup.daily": (BackupSettings, _SWITCH),
    "backup.keep": (BackupSettings, tr_later("Give a whole number, 1 or more.")),
    "learn.enabled": (LearnSettings, _SWITCH),
    "learn.daily_runs": (LearnSettings, tr_later("Give a whole number, 0 or more.")),
    "learn.dream": (LearnSettings, tr_later("Give a cron expression, such as 0 3 * * * for 03:00 each day.")),
}


class Preference(Struct):
    value: bool | float | str | list[str]
    variable: str  # the environment variable that overrides it, if one is set


def get_preferences(home: Home) -> dict[str, Preference]:
    """The present value of each offered setting, by `section.key`."""
    return {
        name: Preference(getattr(home.settings.load(section), name.partition(".")[2]), _overriding(name))
        for name, (section, _) in _OFFERED.items()
    }


def set_preference(home: Home, name: str, text: str) -> None:
    """Save a setting from text, if the whole section would be valid. A list has an item on each line."""
    if name not in _OFFERED:
        raise BackstoryError("unknown_setting", "No setting here is called {name!r}.", name=name)
    section, remedy = _OFFERED[name]
    key = name.partition(".")[2]
    values = msgspec.structs.asdict(home.settings.load(section))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    try:
        checked = msgspec.convert(values | {key: lines if type(values[key]) is list else text}, section, strict=False)
    except msgspec.ValidationError:
        raise BackstoryError("bad_settings", "That value was not saved.", remedy) from None
    _save(home, section, key, getattr(checked, key))


def switch_source(home: Home, source: str, is_on: bool) -> None:
    agent = agent_for(source)
    others = [name for name in home.settings.load(SourceSettings).disabled if name != agent.name]
    _save(home, SourceSettings, "disabled", others if is_on else [*others, agent.name])


def _save(home: Home, section: type[Section], key: str, value: object) -> None:
    if variable := _overriding(f"{section.section}.{key}"):
        raise BackstoryError(
            "overridden", "{variable} overrides this setting.", "Unset it, and start the app again.", variable=variable
        )
    home.settings.save(section.section, key, value)


def _overriding(name: str) -> str:
    variable = variable_for(*name.split("."))
    return variable if variable in os.environ else ""
