"""A session as turns: each request, with what the agent did and said until the next."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from msgspec import Struct, field

from backstory.agents.base.conventions import ToDoList, is_interruption, never_ran
from backstory.agents.base.prose import Prose, prose_in
from backstory.agents.base.records import Call, Entry
from backstory.agents.base.tool_names import ToolNames
from backstory.agents.base.tools import edits_made
from backstory.history.episodes import cues
from backstory.history.episodes.actions import check_run_by, commits_in, pull_requests_in, refusal_in, ships
from backstory.history.episodes.compactions import pending_in, request_behind, summary_in
from backstory.history.episodes.records import Check, Claim, Commit, PullRequest
from backstory.history.episodes.requests import Request, plan_in, request_in
from backstory.history.episodes.wording import masked

# A path as the project knows it, or None for one that lies outside.
InProject = Callable[[str], str | None]

_REPORT_CHARS = 200  # a shorter reply that follows a report only adds to it
_RESTORES = re.compile(r"\bgit (?:revert|restore|reset|stash|checkout (?:\S+ )?(?:--|\.))|(?:^|[;&] *)(?:git )?rm ")


class Turn(Struct, kw_only=True):
    request: Request
    started: int
    last: int
    ended: int
    feedback: list[Claim] = []  # what the user said on declining a call or a plan
    answers: list[Claim] = []  # to the questions that the agent asked with a tool
    plan: Request | None = None  # the latest that the agent proposed
    is_plan_begun: bool = False
    pending: list[Claim] | None = None  # by the last summary that was written in it, on compacting
    report: Claim | None = None  # the reply with which the agent last handed the turn back, whole and masked
    remark: Claim | None = None  # its last words in mid-work, if no report came after them
    is_finished: bool = False  # it ends with a reply
    is_interrupted: bool = False  # it ends with the user stopping the agent
    is_shipped: bool = False  # no file was changed after its last commit, push or pull request
    has_calls: bool = False
    restores: bool = False  # a command put files back, or removed some
    edits: int = 0  # also of files outside the project, but not of a plan's own file
    files: Counter[str] = field(default_factory=Counter)
    checks: list[Check] = []
    commits: list[Commit] = []
    not_shipped: Claim | None = None  # why its last commit or push failed
    pull_requests: list[PullRequest] = []
    undone: Claim | None = None  # the later prompt that had its work, or some of it, taken back
    is_reverted: bool = False  # all of it was

    @property
    def reports_plan(self) -> bool:
        """Whether its report is a plan, which tells what should be and not what is."""
        return self.plan is not None and self.report is not None and self.plan.message == self.report.message


def read_turns(entries: Iterable[Entry], tools: ToolNames, in_project: InProject) -> tuple[list[Turn], list[Claim]]:
    """The turns, and the steps that the agent's to-do list still holds at the end."""
    turns: list[Turn] = []
    to_do = ToDoList()
    reply: Entry | None = None  # whether it is a report is known only from what follows it
    for entry in entries:
        prose = list(prose_in([entry], tools))
        request, summary = request_in(entry, prose), summary_in(prose)
        if summary and not any(turn.request.kind == "work" for turn in turns):  # the session goes on from another
            request = request_behind(summary)
        if reply and entry.role != "thinking":
            _add_reply(turns[-1], reply, hands_back=_hands_back(reply, entry))
            reply = None
        if request and turns and not turns[-1].is_finished and cues.GOES_ON.fullmatch(request.text):
            request = None  # the turn was only held up
        if request or (not turns and (summary or entry.role in ("assistant", "tool"))):
            request = request or Request(entry.number, "chore", "", "")
            turns.append(Turn(request=request, started=entry.time, last=entry.number, ended=entry.time))
        if not turns:
            continue
        turn = turns[-1]
        turn.last, turn.ended = entry.number, entry.time or turn.ended
        if entry.role != "user" and (plan := plan_in(prose)):
            turn.plan, turn.is_plan_begun, turn.edits = plan, False, turn.files.total()
            turn.is_shipped = False
        if summary:
            turn.pending = pending_in(summary)
        turn.feedback += [Claim(masked(piece.text), piece.message) for piece in prose if piece.kind == "feedback"]
        turn.answers += [Claim(masked(piece.text), piece.message) for piece in prose if piece.kind == "answer"]
        if entry.role == "assistant":
            reply = entry
        elif entry.call and not _is_dismissed_question(entry.call):
            to_do.follow(entry)
            _add_call(turn, entry.call, entry.number, prose, in_project)
        elif is_interruption(entry):
            turn.is_interrupted = not turn.is_finished
    if reply:
        _add_reply(turns[-1], reply, hands_back=True)
    for turn in turns:  # only now, since most remarks give way to a later one
        if turn.remark:
            turn.remark = Claim(masked(turn.remark.text), turn.remark.message)
    return turns, _steps_left(to_do, turns)


def _steps_left(to_do: ToDoList, turns: list[Turn]) -> list[Claim]:
    """Agents often write a list, do the work and never tick it off. Then the list says nothing."""
    last_work = max((turn.last for turn in turns if turn.files and turn.is_finished), default=0)
    steps = [Claim(masked(step), message) for step, message in to_do.unfinished()]
    return [step for step in steps if to_do.is_kept_up or step.message > last_work]


def _hands_back(reply: Entry, following: Entry) -> bool:
    """Whether a reply ends the agent's work. A report may be followed by a question that the user waves away."""
    if following.call:
        return _is_dismissed_question(following.call) and len(reply.text) >= _REPORT_CHARS
    return following.role != "assistant"


def _is_dismissed_question(call: Call) -> bool:
    return call.kind == "question" and never_ran(call)


def _add_reply(turn: Turn, reply: Entry, *, hands_back: bool) -> None:
    turn.is_interrupted = False
    announces = reply.text.endswith((":", "：")) and len(reply.text) < _REPORT_CHARS
    if announces or not hands_back:
        turn.remark, turn.is_finished = Claim(reply.text, reply.number), False
        return
    only_adds = turn.report and turn.is_finished and len(reply.text) < _REPORT_CHARS < len(turn.report.text)
    if not only_adds:
        turn.report = Claim(masked(reply.text), reply.number)
    turn.remark, turn.is_finished = None, True


def _add_call(turn: Turn, call: Call, message: int, prose: list[Prose], in_project: InProject) -> None:
    turn.is_finished, turn.is_interrupted, turn.has_calls = False, False, True
    if never_ran(call):
        return
    for edit in edits_made(call):
        turn.edits += 1
        if path := in_project(edit.moved_to or edit.path):
            turn.files[path] += 1
            turn.is_plan_begun, turn.is_shipped = True, False
    turn.pull_requests += pull_requests_in(call, prose)
    if call.command:
        if check := check_run_by(call, message):
            turn.checks.append(check)
        if commits := commits_in(call, prose):
            turn.commits += commits
            turn.is_plan_begun = True
        if call.ok is not False and ships(call):
            turn.is_shipped, turn.not_shipped = True, None
        turn.not_shipped = refusal_in(call, message) or turn.not_shipped
        turn.restores = turn.restores or (call.ok is not False and _RESTORES.search(call.command) is not None)
