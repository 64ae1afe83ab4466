"""Moves in words, for the command line and for agents."""

import os

from backstory.core.paths import tidy_path
from backstory.core.text import plural
from backstory.core.times import ago
from backstory.move.batches import BatchResult
from backstory.move.journal import Moves
from backstory.move.records import Move
from backstory.move.recovery import Recovery
from backstory.move.review import Review

_PATHS_LISTED = 3


def plan_in_words(move: Move) -> str:
    verb = "Move" if move.moves_folder else "The folder stays where it is. Point the history of"
    lines = [f"{verb} {move.old} to {move.new}"]
    if move.category:
        lines.append(f"  Filed as {move.category}, because {move.reason}.")
    if move.git:
        lines.append(f"  Git: {move.git}")
    lines += _some([f"mend the worktree link {tidy_path(path)}" for path in move.git_links])
    for change in move.agents:
        lines.append(f"  {change.label}: {plural(change.sessions, 'session')}" + ", left alone" * change.left_alone)
        lines += _some([_renaming(source, target) for source, target in change.renames])
        lines += _some([f"update {tidy_path(path)}" for path in change.files])
        lines += [f"    {note}" for note in change.notes]
    lines.append(f"  Backstory: {plural(move.sessions, 'session')}, {plural(move.cards, 'card')} and the code index")
    return "\n".join([*lines, *(f"  {note}" for note in move.notes)])


def _renaming(source: str, target: str) -> str:
    return f"rename {tidy_path(source)} to {os.path.relpath(target, os.path.dirname(source))}"


def _some(items: list[str]) -> list[str]:
    more = [f"and {len(items) - _PATHS_LISTED:,} more"] * (len(items) > _PATHS_LISTED)
    return [f"    {item}" for item in [*items[:_PATHS_LISTED], *more]]


def outcome_in_words(move: Move) -> str:
    if move.state == "planned":
        return "Nothing was changed."
    alone = ", ".join(change.label for change in move.agents if change.left_alone)
    lines = [f"Done: {move.old} -> {move.new}", *[f"Left alone: {alone}."] * bool(alone)]
    return "\n".join([*lines, f"To take it back: backstory project undo {move.id}"])


def _entry(move: Move) -> str:
    facts = [
        plural(move.sessions, "session"),
        move.undoes and f"undoes {move.undoes}",
        move.undone_by and f"undone by {move.undone_by}",
        move.note,
        move.error,
    ]
    told = "; ".join(filter(None, facts))
    return f"{move.id}  {ago(move.started):10}  {move.state}  {move.old} -> {move.new} ({told})"


def log_in_words(log: Moves) -> str:
    return "\n".join(map(_entry, log.moves)) or "No moves."


def recovery_in_words(recovery: Recovery) -> str:
    lines = []
    for found in recovery.moves:
        lines += [_entry(found.move), f"  The old path is {found.old}, the new one {found.new}. {found.advice}"]
        lines += [f"  Left over: {path}" for path in found.leftovers]
        lines += [f"  Run: {found.command}"] * bool(found.command)
    return "\n".join(lines) or "No move needs attention."


def batch_in_words(result: BatchResult) -> str:
    lines = [plan_in_words(move) if result.dry_run else _entry(move) for move in result.completed]
    lines += [f"Cannot move {failure.operation.src}: {failure.error}" for failure in result.failed]
    lines += [f"Skipped {operation.src}" for operation in result.skipped]
    counts = f"{len(result.completed)} {'planned' if result.dry_run else 'moved'}, {len(result.failed)} failed"
    return "\n".join([*lines, f"{counts}, {len(result.skipped)} skipped."])


def review_in_words(review: Review) -> str:
    lines = []
    for whose, paths, total in (
        ("its own", review.own, review.own_total),
        ("others'", review.other, review.other_total),
    ):
        if total:
            cut = f" (the first {len(paths):,})" * (total > len(paths))
            lines += [f"{plural(total, 'log')} of {whose} sessions{cut}:", *(f"  {path}" for path in paths)]
    if lines:
        lines.append("They name the old path in what was said and done, which resuming does not depend on.")
    lines += [f"Could not read {path}" for path in review.unreadable]
    return "\n".join(lines) or "No log names the old path."
