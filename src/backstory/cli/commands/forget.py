from collections.abc import Sized

import click

from backstory.cli.history import caught_up
from backstory.cli.options import SESSIONS, command, yes_option
from backstory.cli.output import confirm, present, progress_bar, say
from backstory.core.text import plural
from backstory.history.sessions import short_id
from backstory.recall import forgetting

SECTION = SESSIONS

_MOST_LISTED = 8


@command("forget 7b0fd96a")
@click.argument("session_ids", metavar="ID...", nargs=-1, required=True)
@yes_option
def forget(session_ids: tuple[str, ...], yes: bool) -> None:
    """Erase sessions, their children and distilled cards for good."""
    caught_up()
    plan = forgetting.plan_forgetting(session_ids)
    lines = [f'Session {short_id(session.id)} "{session.title}"' for session in plan.sessions]
    lines[_MOST_LISTED:] = [f"and {plural(len(rest), 'more session')}"] if (rest := lines[_MOST_LISTED:]) else []
    lines += [f'Card {card.id} "{card.title}", which a model wrote' for card in plan.cards]
    confirm(
        "\n".join([*lines, *map(_stays, plan.kept_cards), f"Erase {_counted(plan.sessions, plan.cards)} for good?"]),
        yes,
    )
    with progress_bar() as progress:
        forgotten = forgetting.forget(session_ids, progress)
    present(forgotten, _print)


def _counted(sessions: Sized, cards: Sized) -> str:
    return plural(len(sessions), "session") + (f" and {plural(len(cards), 'card')}" if cards else "")


def _stays(card: forgetting.NamedCard) -> str:
    return f'The card "{card.title}" stays, since it was saved on purpose or edited: `backstory cards rm {card.id}`'


def _print(forgotten: forgetting.ForgottenWithCards) -> None:
    say(f"Erased {_counted(forgotten.ids, forgotten.cards)}.")
    for card in forgotten.kept_cards:
        say(_stays(card))
    for log in forgotten.logs:
        say(f"The agent's own log is still at {log}")
    for export in forgotten.exports:
        say(f"This export was changed or is locked, and is left for you to delete: {export}")
    for backup in forgotten.backups:
        say(f"This backup may still hold it: {backup}")
    for fork in forgotten.forks:
        say(f"The fork {fork} still holds a copy of the earlier messages.")
