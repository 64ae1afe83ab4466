"""What a session leaves open: cut short, planned and not begun, failing, listed to do, or said to be unfinished."""

from collections.abc import Iterator

from backstory.core.patterns import lazy_pattern
from backstory.core.text import one_line
from backstory.history.checks import runs_again
from backstory.history.episodes import cues
from backstory.history.episodes.loose_ends import LooseEnd, is_put_off, loose_ends, question_in
from backstory.history.episodes.records import UNBEGUN_PLAN, Check, Claim
from backstory.history.episodes.requests import is_routine
from backstory.history.episodes.turns import Turn
from backstory.history.episodes.wording import joined, last_words, sentences, share_in, topic_words

_ITEM_CHARS = 300
_MOST_ITEMS, _MOST_FAILING = 6, 3
_STEP_CHARS, _MOST_STEPS = 70, 4
_TAKEN_UP = 0.4  # of an item's words, in a later turn that changed something
_SAME_ITEM = 0.7  # of the words of the shorter
_LABEL = lazy_pattern(r"^\[[^\]]*\]")


def open_work(turns: list[Turn], to_do: list[Claim]) -> list[Claim]:
    """What is open at the end of the session, the most pressing first."""
    if not turns:
        return []
    last = turns[-1]
    found = [
        *(list(_unbegun_plan(turns)) or _cut_short(last)),
        *_unanswered(last),
        *(Claim(f"`{check.command}` failed when last run.", check.message) for check in failing_checks(turns)),
        *filter(None, [last.not_shipped]),
        *(_steps("To do", to_do, turns) or _steps("Pending when compacted", _pending(turns), turns)),
        *_stated(turns),
    ]
    return [Claim(one_line(item.text, _ITEM_CHARS), item.message) for item in _distinct(found)][:_MOST_ITEMS]


def _distinct(items: list[Claim]) -> list[Claim]:
    """The items without those that repeat an earlier one in other words."""
    kept: list[tuple[Claim, set[str]]] = []
    for item in items:
        words = topic_words(item.text)
        if all(max(share_in(words, told), share_in(told, words)) < _SAME_ITEM for _, told in kept):
            kept.append((item, words))
    return [item for item, _ in kept]


def failing_checks(turns: list[Turn]) -> list[Check]:
    """The checks that failed, if they did not pass later and the agent did not explain them away."""
    failing: list[Check] = []
    for turn in turns:
        for check in turn.checks:
            failing = [failed for failed in failing if not runs_again(check.command, failed.command)]
            if not check.passed:
                failing.append(check)
        if turn.is_shipped or (turn.is_finished and turn.report and _says_all_is_well(turn.report.text)):
            failing.clear()
    return failing[-_MOST_FAILING:]


def _says_all_is_well(report: str) -> bool:
    return cues.ALL_WELL.search(report) is not None and not cues.STILL_FAILS.search(report)


def is_cut_short(turn: Turn) -> bool:
    """Whether the agent stopped before the turn's work was over. A log often ends on the commit that finishes it."""
    if turn.is_finished:
        return turn.report is not None and only_waits(turn.report)
    if turn.request.kind == "chore" and not turn.files:
        return False
    return not turn.is_shipped and not (turn.remark and cues.ABOUT_TO_SHIP.search(turn.remark.text[-200:]))


def only_waits(reply: Claim) -> bool:
    """Whether a reply just says that work goes on in the background."""
    return len(reply.text) < 300 and cues.WAITS.search(reply.text) is not None


def _cut_short(turn: Turn) -> Iterator[Claim]:
    request = turn.request
    is_called_off = turn.is_interrupted and not turn.edits and (request.is_question or request.is_command)
    if is_called_off or not is_cut_short(turn):
        return
    how = "Interrupted" if turn.is_interrupted else "Stopped"
    if said := turn.remark or turn.report:
        yield Claim(f'{how} in mid-work, after: "{last_words(said.text, 200)}"', said.message)
    elif turn.has_calls:
        yield Claim(f"{how} in mid-work on: {request.goal}", turn.last)
    elif request.text and not (turn.pending or request.is_command):
        yield Claim(f'The last request has no reply: "{one_line(request.text, 200)}"', request.message)


def _unbegun_plan(turns: list[Turn]) -> Iterator[Claim]:
    for turn in reversed(turns):
        if turn.plan and not turn.is_plan_begun:
            yield Claim(f"{UNBEGUN_PLAN}{turn.plan.goal}", turn.plan.message)
        if turn.plan or turn.files or turn.commits or turn.request.kind == "work":
            return


def _unanswered(turn: Turn) -> Iterator[Claim]:
    """The agent's last question, if it was asked for work and has done none for want of the answer."""
    is_held_up = not (turn.files or turn.is_shipped or turn.request.is_question)
    if turn.report and turn.is_finished and is_held_up and (question := question_in(turn.report.text)):
        yield Claim(f"Waiting for the user's answer: {question}", turn.report.message)


def _pending(turns: list[Turn]) -> list[Claim]:
    """What the last compaction's summary calls pending, unless the agent went on from it to the end of its turn."""
    turn = next((turn for turn in reversed(turns) if turn.pending is not None), None)
    if not turn or not turn.pending:
        return []
    is_reported_since = turn.is_finished and turn.report and turn.report.message > turn.pending[0].message
    return [] if is_reported_since or (turn.is_shipped and not turn.is_finished) else turn.pending


def _steps(label: str, steps: list[Claim], turns: list[Turn]) -> list[Claim]:
    """A list of steps as one item, without chores and those that later work took up."""
    left = [step for step in steps if not is_routine(_LABEL.sub("", step.text)) and not _is_taken_up(step, turns)]
    if not left:
        return []
    told = [one_line(step.text, max(_STEP_CHARS, _ITEM_CHARS // len(left) - 20)) for step in left[:_MOST_STEPS]]
    more = [f"and {len(left) - _MOST_STEPS} more"] if len(left) > _MOST_STEPS else []
    return [Claim(f"{label}: {joined([*told, *more], _ITEM_CHARS)}", left[-1].message)]


def _stated(turns: list[Turn]) -> list[Claim]:
    """What the agent's reports left open and the user put off, if nothing closed it later. The latest comes first."""
    found: list[Claim] = []
    for at, turn in reversed(list(enumerate(turns))):
        later, items = turns[at + 1 :], []
        # What an agent says in discussion is only a part of its proposal, unless that is where the session ends.
        is_settled = turn.edits or turn.commits or turn.restores or _are_chores(later)
        if turn.report and is_settled and not (turn.is_reverted or turn.reports_plan):
            standing = [end for end in loose_ends(turn.report.text) if _still_holds(end, turn, later)]
            items += [Claim(end.text, turn.report.message) for end in standing]
        if not (turn.request.is_plan or turn.request.is_question or turn.request.is_pasted):
            items += [Claim(text, turn.request.message) for text in sentences(turn.request.text) if is_put_off(text)]
        found += [item for item in items if not _is_taken_up(item, later, after=turn)]
        if len(found) >= _MOST_ITEMS:
            break
    return found


def _are_chores(turns: list[Turn]) -> bool:
    return all(turn.request.kind == "chore" and not turn.files for turn in turns)


def _still_holds(end: LooseEnd, turn: Turn, later: list[Turn]) -> bool:
    """Whether what the later turns did, whatever they said, leaves a loose end as it was."""
    if end.kind == "put_off":
        return True
    if end.kind == "to_try":
        return not later and turn.has_calls
    if end.kind == "left_to_user":  # the log cannot show whether they did it, but they would not go on without
        return _are_chores(later) and bool(turn.edits or turn.commits)
    if end.kind == "unproven" and any(check.passed for each in later for check in each.checks):
        return False
    changed = {path for each in later for path in each.files}
    return not changed or (bool(turn.files) and changed.isdisjoint(turn.files) and end.kind != "next_step")


def _is_taken_up(item: Claim, turns: list[Turn], after: Turn | None = None) -> bool:
    """Whether later work dealt with it: work that speaks of the same things, or that a bare "yes" to it began."""
    words = topic_words(item.text)
    for before, turn in zip([after, *turns], turns, strict=False):
        if turn.request.message <= item.message or not (turn.files or turn.commits):
            continue
        if not (turn.is_finished or turn.is_shipped):
            continue
        is_answer = before is not None and before.request.message <= item.message
        if (
            is_answer
            and turn.files
            and turn.request.kind == "chore"
            and not cues.ABOUT_TO_SHIP.search(turn.request.text)
        ):
            return True
        report = turn.report.text if turn.report else ""
        told = " ".join([turn.request.text, report[:1500], *(commit.subject for commit in turn.commits)])
        if share_in(words, topic_words(told)) >= _TAKEN_UP:
            return True
    return False
