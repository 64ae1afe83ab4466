"""`backstory remote`: sync and offload."""

from typing import TYPE_CHECKING

import click

from backstory.cli.options import api, command, dry_run_option, group, limit_option
from backstory.cli.output import present, say, warn
from backstory.core.text import megabytes, plural
from backstory.core.times import ago

if TYPE_CHECKING:
    from backstory import Offloaded, Pulled, Pushed, RemoteStatus


@group("remote push")
def remote() -> None:
    """Sync your machines, and offload cold sessions. Both use your own storage, encrypted."""


@command("remote push", group=remote)
@click.option("--repair", is_flag=True, help="Read every object, and send again what is missing or damaged.")
def push(repair: bool) -> None:
    """Send this machine's new sessions, cards and deletions."""
    present(api().remote.push(repair=repair), _print_pushed)


def _print_pushed(pushed: "Pushed") -> None:
    if pushed.repaired:
        warn(f"The storage had lost {plural(pushed.repaired, 'session')}; sent again.")
    if pushed.bundles or pushed.sessions:
        sent = f"{plural(pushed.bundles, 'bundle')}, {megabytes(pushed.bytes)}"
        say(f"Pushed {plural(pushed.sessions, 'session')}: {sent}.")
    else:
        say("Nothing new to push.")
    if pushed.removed:
        say(f"Removed {plural(pushed.removed, 'outdated or forgotten bundle')}.")


@command("remote pull", group=remote)
def pull() -> None:
    """Take in the other machines' sessions, cards and deletions."""
    present(api().remote.pull(), _print_pulled)


def _print_pulled(pulled: "Pulled") -> None:
    counts = {"session": pulled.sessions, "card change": pulled.cards, "mark": pulled.marks}
    taken = ", ".join(plural(count, noun) for noun, count in counts.items() if count)
    say(f"Pulled {taken}." if taken else "Nothing new to pull.")
    if pulled.forgotten:
        say(f"Erased {plural(pulled.forgotten, 'session')} forgotten on another machine.")
    if pulled.excluded:
        say(f"Left out {plural(pulled.excluded, 'session')} by history.include or history.exclude.")
    if pulled.conflicts:
        warn("Cards were edited on two machines, and both versions are kept: backstory cards list --tag conflict")


@command("remote offload --cold-days 180 --dry-run", group=remote)
@click.option("--cold-days", type=click.IntRange(0, 100_000), help="Idle for this long (default: remote.cold_days).")
@click.option("--include-gone", is_flag=True, help="Also sessions whose log is gone; the storage has the only copy.")
@limit_option(0)
@dry_run_option
def offload(cold_days: int | None, include_gone: bool, limit: int, dry_run: bool) -> None:
    """Keep hidden and cold sessions in the storage only, to free disk. They come back when opened."""
    done = api().remote.offload(cold_days=cold_days, include_gone=include_gone, limit=limit, dry_run=dry_run)
    present(done, _print_offloaded)


def _print_offloaded(done: "Offloaded") -> None:
    verb = "Would offload" if done.dry_run else "Offloaded"
    shrank = f"; history.db shrank by {megabytes(done.freed)}" if done.freed else ""
    say(f"{verb} {plural(len(done.ids), 'session')} ({megabytes(done.bytes)} compressed){shrank}.")
    if done.kept_gone:
        say(f"Kept {plural(done.kept_gone, 'cold session')} whose log is gone. To offload those too: --include-gone")
    if done.changed:
        say(f"Queued again, having changed meanwhile: {plural(done.changed, 'session')}.")


@command("remote restore --all", group=remote)
@click.argument("session_ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every offloaded session.")
def restore(session_ids: tuple[str, ...], everything: bool) -> None:
    """Bring offloaded sessions back without opening them."""
    if bool(session_ids) == everything:
        raise click.UsageError("Give session ids, or --all.")
    restored = api().remote.restore(None if everything else session_ids)
    present(restored, lambda restored: say(f"Restored {plural(len(restored.ids), 'session')}."))


@command("remote status", group=remote)
def status() -> None:
    """Show what is synced, offloaded and queued. It does not use the network."""
    present(api().remote.status(), _print_status)


def _print_status(found: "RemoteStatus") -> None:
    last_push, last_pull = (ago(moment) if moment else "never" for moment in (found.last_push, found.last_pull))
    others = [f"{name} ({plural(count, 'session')})" for name, count in found.other_machines.items()]
    say(f"Storage   {found.url} ({found.backend})" if found.enabled else "Storage   off: set remote.url to turn it on")
    say("Machines  " + ", ".join([f"{found.machine} (here)" if found.machine else "this one", *others]))
    say(f"Sessions  {found.local:,} local, {found.offloaded:,} offloaded, {found.unpushed:,} to push")
    say(f"Changes   last sent {last_push}, last received {last_pull}")
    say(f"Queued    {plural(found.offload_queue, 'offload')}, {plural(found.restore_queue, 'restore')}")
    for failed in found.failed:
        say(f"Gave up   {failed.kind} of {failed.id}: {failed.error}")
