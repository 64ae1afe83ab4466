"""Fixes as short plain text, for a terminal, an agent or a hook."""

from backstory.core.home import Home
from backstory.core.text import QUOTED_HISTORY, cut_to_tokens, short_id
from backstory.core.times import ago
from backstory.recall.fix.fixes import Fix, Fixes, certain_fix

_FILES_NAMED = 12
_HOOK_TOKENS = 350


def known_fix(home: Home, output: str, folder: str) -> str:
    """For a hook: a few lines on how a failed command's error was fixed before, or nothing unless that is certain."""
    if not (fix := certain_fix(home, output, folder)):
        return ""
    return cut_to_tokens(f"{QUOTED_HISTORY}\nThis error was fixed before.\n{_told(fix)}", _HOOK_TOKENS)


def fixes_in_words(found: Fixes) -> str:
    blocks = [_told(fix) for fix in (*found.fixes, *found.unresolved)]
    if found.cards:
        blocks.append("\n".join(["Cards:", *(card.line() for card in found.cards)]))
    return "\n\n".join(blocks) or "This error has not been seen before."


def _told(fix: Fix) -> str:
    about = ", ".join(filter(None, [fix.source, fix.project, ago(fix.time)]))
    state = "Fixed" if fix.passed_at else "Unresolved"
    lines = [f"{state} in [{short_id(fix.session)}] ({about})", f"#{fix.failed_at} `{fix.command}` failed: {fix.error}"]
    if not fix.passed_at:
        return "\n".join([*lines, "It never passed again in that session."])
    lines += [f"Ran: {command}" for command in fix.commands]
    if others := [path for path in fix.files if path not in {change.path for change in fix.changes}]:
        more = f" and {len(others) - _FILES_NAMED} more" if len(others) > _FILES_NAMED else ""
        lines.append(f"Edited {', '.join(others[:_FILES_NAMED])}{more}")
    for change in fix.changes:
        lines += [f"Edited {change.path}", *(f"  - {line}" for line in change.removed)]
        lines += [f"  + {line}" for line in change.added]
    unexplained = "" if fix.files or fix.commands else ", with no edit or command in between"
    lines.append(f"#{fix.passed_at} passed{unexplained}." + (fix.summary and f" The agent said: {fix.summary}"))
    return "\n".join(lines)
