"""The clearest statement of a session's work, among its requests, plans, commits and pull requests."""

from collections.abc import Iterable, Iterator

from backstory.agents.base.prose import Prose, prose_in
from backstory.agents.base.records import Entry
from backstory.agents.base.tool_names import ToolNames
from backstory.history.episodes import cues
from backstory.history.episodes.actions import commits_in, pull_requests_in
from backstory.history.episodes.compactions import request_behind, summary_in
from backstory.history.episodes.records import Clarity
from backstory.history.episodes.requests import Request, plan_in, request_in

_LONGEST_LATER_PROMPT = 400  # longer ones are seldom clear, and take the most time to read


def clearest_goal(entries: Iterable[Entry], tools: ToolNames, goal: str, clarity: Clarity) -> tuple[str, Clarity]:
    """The first of the clearest goals, among the one so far and those that the entries state."""
    for entry in entries:
        prose, is_opening = list(prose_in([entry], tools)), clarity <= Clarity.CHORE
        if not is_opening and any(
            piece.kind == "prompt" and len(piece.text) > _LONGEST_LATER_PROMPT for piece in prose
        ):
            continue
        for text, offered in _goals_in(entry, prose, is_opening=is_opening):
            if text and offered > clarity:
                goal, clarity = text, offered
        if clarity == Clarity.CLEAR:
            break
    return goal, clarity


def _goals_in(entry: Entry, prose: list[Prose], *, is_opening: bool) -> Iterator[tuple[str, Clarity]]:
    summary = summary_in(prose) if is_opening else None
    request = request_behind(summary) if summary else request_in(entry, prose) or plan_in(prose)
    if request:
        yield request.goal, _clarity(request, is_opening=is_opening)
    elif entry.call and prose:
        yield from ((opened.title, Clarity.CLEAR) for opened in pull_requests_in(entry.call, prose))
        for commit in commits_in(entry.call, prose):
            yield commit.subject, Clarity.INSTRUCTION if cues.TIDIES.search(commit.subject) else Clarity.CLEAR


def _clarity(request: Request, *, is_opening: bool) -> Clarity:
    if request.kind != "work":
        return Clarity.CHORE if request.kind == "chore" else Clarity.VAGUE
    if request.is_clear and (request.is_plan or is_opening):
        return Clarity.CLEAR
    if is_opening:  # a later step must not displace a request that names the subject
        return Clarity.INSTRUCTION if request.is_instruction or request.names_subject else Clarity.VAGUE
    return Clarity.INSTRUCTION if request.is_instruction and request.is_clear else Clarity.VAGUE
