"""`backstory cards`: saving, reading and exchanging cards."""

import codecs
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from backstory import Card, CardList, CardStats
from backstory.api.cards import MAX_BODY_CHARS, TYPES
from backstory.cli import options
from backstory.cli.options import api, command, group
from backstory.cli.output import confirm, present, print_table, say, say_how_many, warn, warn_of_skipped
from backstory.core.errors import BackstoryError
from backstory.core.text import plural
from backstory.core.times import ago

if TYPE_CHECKING:
    from backstory import SkippedCard

tag_filter = click.option(
    "--tag", "-t", "tags", multiple=True, help="Only cards with this tag; repeat for all of several."
)


@group('cards add --title "Retry on 429" --body "Honour Retry-After."')
def cards() -> None:
    """Save, read and export lessons. Find them with `search --in cards`."""


def _card_options(function: Callable[..., None]) -> Callable[..., None]:
    declared: list[Callable[[Callable[..., None]], Callable[..., None]]] = [
        click.option("--title", help="One line that states the lesson."),
        click.option("--body", help="Markdown; - reads it from standard input."),
        click.option("--tag", "-t", "tags", multiple=True, help="A tag; repeat for more."),
        click.option("--about", multiple=True, metavar="PATH[:SYMBOL]", help="Code that it is about; repeat for more."),
        click.option("--category", help="An area of the project, such as billing."),
        click.option("--type", type=click.Choice(TYPES, case_sensitive=False), help="A fact, an event or a how-to."),
        click.option("--importance", type=click.IntRange(0, 5), help="From 0 to 5."),
        click.option("--project", "-p", metavar="PATH|NAME|global", help="Whose card it is; at first, this folder's."),
        click.option("--session", metavar="ID", help="The session that it came from."),
    ]
    for option in reversed(declared):
        function = option(function)
    return function


def _piped_body() -> str:
    try:
        return codecs.getreader("utf-8-sig")(sys.stdin.buffer).read(MAX_BODY_CHARS * 5)
    except UnicodeDecodeError:
        raise BackstoryError("bad_card", "The body is not UTF-8.", "Save it as UTF-8.") from None


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, with a body of `-` read from standard input."""
    given = {name: field for name, field in fields.items() if field not in (None, ())}
    if given.get("body") == "-":
        given["body"] = _piped_body()
    return given


def _warn_if_unwatched(cards: Sequence[Card]) -> None:
    for card in cards:
        if card.unwatched:
            warn(card.warning())


@command('cards add --title "Retry on 429" --body "Honour Retry-After." --about api/client.py:send', group=cards)
@_card_options
@click.option("--supersedes", multiple=True, metavar="ID", help="A card that this one replaces.")
@click.option("--force", is_flag=True, help="Save a new card even if another says nearly the same.")
def add(**fields: Any) -> None:
    """Save a lesson."""
    saved = api().cards.add(**_given(fields))
    _warn_if_unwatched(saved.cards)
    present(saved, lambda _: say(saved.describe()))


@command("cards get 3fa9c1", group=cards)
@click.argument("ids", nargs=-1, required=True)
@click.option("--versions", is_flag=True, help="Show earlier versions too, oldest first.")
def get(ids: tuple[str, ...], versions: bool) -> None:
    """Show cards in full."""
    present(api().cards.get(*ids, versions=versions), lambda found: say(found.describe()))


@command("cards list --project . --tag postgres", group=cards, name="list")
@options.project_option
@tag_filter
@click.option("--category", help="Only this category.")
@click.option("--all", "include_replaced", is_flag=True, help="Include superseded and consolidated cards.")
@options.limit_option(30)
def list_(**given: Any) -> None:
    """List cards, the most recently changed first."""
    present(api().cards.list(**given), _show_list)


def _show_list(listed: CardList) -> None:
    def title(card: Card) -> str:
        return " ".join([card.title, *(f"({mark})" for mark in card.summary().marks)])

    if not listed.cards:
        say("No cards. Save one with `backstory cards add`, or ask your agent to remember a lesson.")
        return
    rows = [(card.id, ago(card.updated), card.project_name, title(card)) for card in listed.cards]
    print_table(("Id", "Changed", "Project", "Title"), rows)
    say_how_many(len(rows), listed.total)


@command("cards edit 3fa9c1 --tag http --tag retries", group=cards)
@click.argument("card_id", metavar="ID")
@_card_options
def edit(card_id: str, **fields: Any) -> None:
    """Change a card, keeping its earlier version. With no option, edit its body in $EDITOR.

    --tag and --about replace the whole list; an empty one clears it.
    """
    changes = _given(fields)
    if not changes:
        [stored] = api().cards.get(card_id, count_reads=False).cards
        if not sys.stdin.isatty():
            raise BackstoryError("no_change", "There is no terminal to edit in.", "Give --title, --body or --tag.")
        body = click.edit(stored.body, extension=".md")
        if body is not None:
            changes = {"body": body}
    edited = api().cards.edit(card_id, **changes)
    [card] = edited.cards
    _warn_if_unwatched(edited.cards)
    present(edited, lambda _: say(f"[{card.id}] is at version {card.version}: {card.title}"))


@command("cards confirm 3fa9c1", group=cards, name="confirm")
@click.argument("ids", nargs=-1, required=True)
def confirm_(ids: tuple[str, ...]) -> None:
    """Say that stale cards still hold for the code as it is now."""
    confirmed = api().cards.confirm(*ids)
    _warn_if_unwatched(confirmed.cards)
    present(confirmed, lambda _: say("\n".join(f"Confirmed [{card.id}] {card.title}" for card in confirmed.cards)))


@command("cards rm 3fa9c1 --yes", group=cards)
@click.argument("ids", nargs=-1, required=True)
@options.yes_option
def rm(ids: tuple[str, ...], yes: bool) -> None:
    """Delete cards, with their earlier versions."""
    doomed = api().cards.get(*ids, count_reads=False).cards
    confirm(f"Delete {', '.join(f'[{card.id}] {card.title}' for card in doomed)}?", yes)
    done = api().cards.rm(*(card.id for card in doomed))
    present(
        done, lambda _: say("\n".join([f"Deleted {plural(len(done.deleted), 'card')}.", *done.describe_restored()]))
    )


@command("cards import ~/vault", group=cards, name="import")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--project", "-p", metavar="PATH|NAME", help="For new cards that name no project; otherwise global.")
def import_(path: Path, project: str | None) -> None:
    """Read cards from a vault, a note or JSON Lines, keeping their ids."""
    done = api().cards.import_(path, project=project)
    _warn_of(done.skipped)
    rest = {"updated": done.updated, "unchanged": done.unchanged, "older than the stored card": done.outdated}
    counts = "".join(f", {count:,} {name}" for name, count in (rest | {"skipped": len(done.skipped)}).items() if count)
    present(done, lambda _: say(f"{plural(done.added, 'card')} added{counts}."))


@command("cards export ~/vault", group=cards)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@options.project_option
@tag_filter
def export(folder: Path, project: str | None, tags: tuple[str, ...]) -> None:
    """Write cards as an Obsidian vault, or bring one up to date."""
    done = api().cards.export(folder, project=project, tags=tags)
    _warn_of(done.skipped)
    counts = f"{done.unchanged:,} up to date, {len(done.skipped):,} left alone"
    present(done, lambda _: say(f"Wrote {plural(done.written, 'note')} to {done.folder} ({counts})."))


def _warn_of(skipped: Sequence["SkippedCard"]) -> None:
    warn_of_skipped([f"{skip.where}: {skip.why}" for skip in skipped])


@command("cards stats", group=cards)
def stats() -> None:
    """Count cards and their reads, by project and category."""
    present(api().cards.stats(), _show_stats)


def _show_stats(counted: CardStats) -> None:
    say(f"{plural(counted.cards, 'card')}, opened {plural(counted.reads, 'time')}.")
    say(f"{counted.embedded:,} searchable by meaning, {counted.stale:,} stale; {counted.superseded:,} superseded.")
    if counted.dream_rounds:
        say(
            f"{plural(counted.dream_rounds, 'dream round')} merged {counted.consolidated:,}; {counted.pool:,} are left."
        )
    for heading, tallies in (("Project", counted.projects), ("Category", counted.categories)):
        if any(tally.name for tally in tallies):
            say()
            rows = [(tally.cards, tally.reads, tally.name or "(none)") for tally in tallies]
            print_table(("Cards", "Reads", heading), rows, right=("Cards", "Reads"))
    if counted.most_read:
        say()
        print_table(("Reads", "Most read"), [(card.reads, card.name) for card in counted.most_read], right=("Reads",))
