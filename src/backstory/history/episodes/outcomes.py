"""What came of a piece of work: its outcome, and the agent's own accounts of it."""

from backstory.history.episodes import cues
from backstory.history.episodes.open_work import is_cut_short, only_waits
from backstory.history.episodes.records import Check, Claim, Outcome
from backstory.history.episodes.requests import QUOTE_CHARS, names_something
from backstory.history.episodes.reverts import does_work
from backstory.history.episodes.turns import Turn
from backstory.history.episodes.wording import gist


def results_of(turns: list[Turn]) -> tuple[Claim | None, list[Claim]]:
    """The agent's account of the main step, and those of the others that still stand. With no change, its answers."""
    working = [turn for turn in turns if does_work(turn)]
    accounts = _accounts([turn for turn in working if not turn.is_reverted])
    if not accounts and not any(turn.is_reverted for turn in working):
        accounts = _accounts([turn for turn in turns if not _is_formality(turn)]) or _accounts(turns)
    if not accounts:
        return None, []
    # Of two steps of like size, the later one stands.
    steps = [accounts[0], *((turn, account) for turn, account in accounts[1:] if not turn.request.only_polishes)]
    most_edits = max(turn.edits for turn, _ in steps)
    main = next(account for turn, account in reversed(steps) if 2 * turn.edits >= most_edits)
    if working and _is_unmended(turns[-1]):
        accounts += _accounts(turns[-1:])
    return main, list(dict.fromkeys(account for _, account in accounts if account is not main))


def _is_unmended(turn: Turn) -> bool:
    """Whether the user said that the work does not work, and the agent only answered."""
    is_complaint = turn.request.kind == "reaction" and cues.COMPLAINS.search(turn.request.text[:200]) is not None
    return is_complaint and not (turn.edits or turn.is_shipped or any(check.passed for check in turn.checks))


def _is_formality(turn: Turn) -> bool:
    """Whether it is a chore that only handed work in, or needed no work. An "ok" may set the real work going."""
    return turn.request.kind == "chore" and (turn.is_shipped or not turn.has_calls)


def _accounts(turns: list[Turn]) -> list[tuple[Turn, Claim]]:
    return [(turn, account) for turn in turns if (account := _account(turn, is_last=turn is turns[-1]))]


def _account(turn: Turn, *, is_last: bool) -> Claim | None:
    """What the agent reported or, if the last turn has no report, said last in mid-work."""
    if turn.reports_plan:
        return None
    said = turn.remark if is_last else None
    if turn.report and not only_waits(turn.report):
        said = turn.report
    if said is None or said.text.endswith((":", "：")) or cues.NARRATES.match(said.text):
        return None
    told = gist(said.text, QUOTE_CHARS)
    return Claim(told, said.message) if names_something(told) else None


def _asks(turn: Turn) -> bool:
    return turn.request.is_question or turn.request.is_command


def outcome_of(turns: list[Turn], failing: list[Check]) -> Outcome:
    """How the work ended. The `failing` checks are those that still failed when the session did."""
    working = [turn for turn in turns if does_work(turn)]
    if working and all(turn.is_reverted for turn in working):
        return "reverted"
    steps = [turn for turn in turns if turn.files or not (turn.request.kind == "chore" or (working and _asks(turn)))]
    last = (steps or turns)[-1]
    is_shipped_since = any(turn.is_shipped for turn in turns if turn.last >= last.last)
    if is_cut_short(last) and not is_shipped_since and (last is turns[-1] or not turns[-1].is_finished):
        return "interrupted"
    fails = any(check in failing for turn in turns for check in turn.checks)
    if (working and fails) or (last.report and cues.GAVE_UP.search(last.report.text[:400])):
        return "failed"
    if ((last.plan and not last.is_plan_begun) or (working and _is_unmended(last))) and not is_shipped_since:
        return "unknown"
    return "done" if last.report or is_shipped_since else "unknown"
