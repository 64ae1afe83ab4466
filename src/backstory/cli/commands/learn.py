"""Commands that ask a model."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from backstory.cli.options import api, command, dry_run_option, group, limit_option, project_option
from backstory.cli.output import present, print_table, say, warn
from backstory.core.text import one_line, plural, short_id
from backstory.core.times import ago

if TYPE_CHECKING:
    from backstory import CardSummary, Contradiction, Distillation, Dream, Round

_OUTCOMES = {"contradictory": "found a contradiction", "unrelated": "found no common rule"}
_WITHOUT_CARD = {"nothing": "nothing worth keeping", "known": "another card says it already"}


@command("distil --dry-run")
@click.argument("session_id", metavar="[ID]", required=False)
@project_option
@limit_option(10)
@dry_run_option
def distil(session_id: str | None, project: str | None, limit: int, dry_run: bool) -> None:
    """Have your own agent turn finished sessions into cards.

    With an id, only that session. The agent runs on a fork that can change nothing, and spends that agent's quota.
    """
    done = api().distil(session_id, project=project, limit=limit, dry_run=dry_run)
    present(done, _print_candidates if dry_run or not done.candidates else _print_results)
    if any(result.error for result in done.results):
        raise click.exceptions.Exit(1)


def _print_candidates(done: Distillation) -> None:
    rows = [(short_id(c.id), c.project or "-", c.route or "(no model)", one_line(c.title, 70)) for c in done.candidates]
    if rows:
        print_table(("Session", "Project", "Would ask", "Title"), rows)
    else:
        say("No session is due: each is too old, still active or done already. Give an id to distil one anyway.")
    _print_left(done)


def _print_results(done: Distillation) -> None:
    for result in done.results:
        dropped = f" ({plural(result.dropped, 'claim')} dropped for want of evidence)" if result.dropped else ""
        if result.card:
            say(f"{short_id(result.id)}  {result.outcome} [{result.card.id}] {result.card.title}{dropped}")
        elif result.error:
            warn(f"{short_id(result.id)}  failed: {result.error}")
        else:
            say(f"{short_id(result.id)}  {_WITHOUT_CARD[result.outcome]}")
    say(f"{done}. Today: {api().daemon.bill(since='today')}.")
    _print_left(done)


def _print_left(done: Distillation) -> None:
    problems = [candidate.problem for candidate in done.candidates if candidate.problem]
    for problem in dict.fromkeys(problems):
        warn(f"{plural(problems.count(problem), 'session')} passed over. {problem}")
    if done.stopped:
        warn(done.stopped)
    if done.more:
        say(f"{done.more:,} more are due; raise --limit to take them too.")


@group("dream --dry-run --project shop", runs_alone=True)
@project_option
@click.option("--affinity", type=click.FloatRange(0, 1), help="How related cards must be; lower finds more groups.")
@click.option("--limit", "-n", type=click.IntRange(0), help="At most this many groups; 0: all.  [default: 3]")
@dry_run_option
@click.pass_context
def dream(ctx: click.Context, project: str | None, affinity: float | None, limit: int | None, dry_run: bool) -> None:
    """Have a model merge related cards, and point out contradictions."""
    if ctx.invoked_subcommand:
        if project or dry_run or (affinity, limit) != (None, None):
            raise click.UsageError(f"These options do not apply to `{ctx.invoked_subcommand}`.")
        return
    done = api().dream(project=project, affinity=affinity, limit=limit, dry_run=dry_run)
    present(done, _print_groups if dry_run or not done.groups else _print_round)
    if any(dreamt.error for dreamt in done.dreams):
        raise click.exceptions.Exit(1)


@command("dream log", group=dream)
@limit_option(20)
def log(limit: int) -> None:
    """List past dreams with their sources, and open contradictions."""
    present(api().dream_log(limit=limit), lambda found: _print_dreams(found.dreams, found.contradictions))


@command("dream undo 3f9a12c4", group=dream)
@click.argument("dream_id", metavar="ID")
def undo(dream_id: str) -> None:
    """Bring back a dream's cards, and delete its rule unless edited."""
    undone = api().dream_undo(dream_id)
    lines = [f"Undone: {plural(len(undone.sources), 'card')} back as before."]
    if undone.kept:
        lines.append(f"The rule was edited, so it stays as a card: [{undone.kept.id}] {undone.kept.title}")
    present(undone, lambda _: say("\n".join(lines)))


@command("dream dismiss 3f9a12c4 b7d01e55", group=dream)
@click.argument("card_ids", metavar="CARD CARD", nargs=2)
def dismiss(card_ids: tuple[str, str]) -> None:
    """Say that two cards do not contradict each other."""
    present(api().dream_dismiss(*card_ids), lambda _: say("Dismissed."))


def _print_groups(done: Round) -> None:
    for related in done.groups:
        _print_cards(f"{related.project}, affinity {related.affinity:.2f}", related.cards)
    say(f"{plural(len(done.groups), 'group')} of related cards." if done.groups else "No related cards are waiting.")
    _print_contradictions(done.contradictions)
    for note in done.notes:
        warn(note)


def _print_round(done: Round) -> None:
    _print_dreams(done.dreams, done.contradictions)
    say(f"{done}.")
    for note in done.notes:
        warn(note)


def _print_dreams(dreams: list[Dream], contradictions: list[Contradiction]) -> None:
    for dreamt in dreams:
        outcome = f"wrote: {dreamt.card.title}" if dreamt.card else _OUTCOMES.get(dreamt.outcome, dreamt.outcome)
        _print_cards(f"[{dreamt.id}] {ago(dreamt.time)} in {dreamt.project}, {outcome}", dreamt.sources)
        if dreamt.error:
            warn(dreamt.error)
    if not dreams:
        say("No dreams yet.")
    _print_contradictions(contradictions)


def _print_contradictions(contradictions: list[Contradiction]) -> None:
    for contradiction in contradictions:
        _print_cards(f"Contradiction: {contradiction.explanation}", contradiction.cards)
    if contradictions:
        say("To settle one, edit or remove a card, or run `backstory dream dismiss CARD CARD`.")


def _print_cards(heading: str, cards: list[CardSummary]) -> None:
    say("\n".join([heading, *(f"  [{card.id}] {card.title}" for card in cards), ""]))


@command("summarise 7b0fd96a --title")
@click.argument("session_id", metavar="ID")
@click.option("--title", is_flag=True, help="Write a title too, which lists then show.")
@click.option("--again", is_flag=True, help="Ask again even if the stored summary is current.")
def summarise(session_id: str, title: bool, again: bool) -> None:
    """Have a model summarise a session, and keep the summary."""
    written = api().summarise(session_id, title=title, again=again)
    present(written, lambda _: say("\n\n".join(filter(None, (written.title, written.summary)))))
