"""Which work the user had taken back."""

from backstory.history.episodes import cues
from backstory.history.episodes.records import Claim
from backstory.history.episodes.turns import Turn
from backstory.history.episodes.wording import topic_words


def mark_reverts(turns: list[Turn]) -> None:
    """Mark each turn whose work a later turn took back. Asking is not enough: the agent must have done it."""
    for at, turn in enumerate(turns):
        if turn.request.kind != "undo" or not _was_carried_out(turn):
            continue
        standing = [earlier for earlier in turns[:at] if does_work(earlier) and not earlier.is_reverted]
        for target in _targets(turn, standing):
            target.undone = Claim(turn.request.text, turn.request.message)
            target.is_reverted = not turn.files or 2 * len(turn.files.keys() & target.files) > len(target.files)


def does_work(turn: Turn) -> bool:
    """Whether it changed files for more than taking earlier changes back."""
    if turn.request.kind == "undo" and not cues.AND_REPLACE.search(turn.request.text):
        return False
    return turn.edits > 0


def _was_carried_out(undo: Turn) -> bool:
    report = undo.report.text[:400] if undo.report else ""
    return bool(
        undo.edits or undo.restores or (cues.SAYS_UNDONE.search(report) and not cues.SAYS_NOT_UNDONE.search(report))
    )


def _targets(undo: Turn, standing: list[Turn]) -> list[Turn]:
    """The turns that an undo means: of those that changed the same files, the one that it names, or else the last."""
    if undo.files:
        standing = [turn for turn in standing if undo.files.keys() & turn.files]
    if not standing:
        return []
    if cues.UNDO_ALL.search(undo.request.text):
        start = max((at for at, turn in enumerate(standing) if turn.request.kind == "work"), default=0)
        return standing[start:]
    named = undo.request.topic
    target = max(reversed(standing), key=lambda turn: len(named & _subject(turn)))
    return [target if len(named & _subject(target)) >= 2 or named & target.request.topic else standing[-1]]


def _subject(turn: Turn) -> set[str]:
    return turn.request.topic | topic_words(turn.report.text[:300] if turn.report else "")
