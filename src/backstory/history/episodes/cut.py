"""Grouping a session's turns into episodes, and telling each."""

from collections import Counter
from operator import attrgetter

from backstory.core.text import one_line
from backstory.core.times import HOUR
from backstory.history.episodes import cues
from backstory.history.episodes.open_work import failing_checks, is_cut_short, open_work
from backstory.history.episodes.outcomes import outcome_of, results_of
from backstory.history.episodes.records import Check, Claim, Episode
from backstory.history.episodes.requests import GOAL_CHARS, QUOTE_CHARS, Request, constraints_in, states_a_wish
from backstory.history.episodes.reverts import mark_reverts
from backstory.history.episodes.turns import Turn
from backstory.history.episodes.wording import gist, share_in, topic_words

_LONG_PAUSE = 2 * HOUR
_SAME_SUBJECT = 0.35  # of a request's words, in the exchange before it
_MOST_CHECKS = 6


def cut_episodes(turns: list[Turn], to_do: list[Claim]) -> list[Episode]:
    mark_reverts(turns)
    still_open = open_work(turns, to_do)
    failing = failing_checks(turns)
    episodes = [_episode(group, failing) for group in _groups(turns)]
    for episode in episodes:
        episode.open = [item for item in still_open if episode.first <= item.message <= episode.last]
    return episodes


def _groups(turns: list[Turn]) -> list[list[Turn]]:
    groups: list[list[Turn]] = []
    for turn in turns:
        if not groups or _begins_work(turn, groups[-1]):
            groups.append([])
        groups[-1].append(turn)
    joined: list[list[Turn]] = []
    for group in groups:
        if joined and _is_aside(group, joined[-1]):
            joined[-1] += group
        else:
            joined.append(group)
    return joined


def _begins_work(turn: Turn, before: list[Turn]) -> bool:
    """Whether a turn begins a piece of work, rather than carrying on the one before."""
    request, previous = turn.request, before[-1]
    changed = {path for earlier in before for path in earlier.files}
    if request.kind in ("chore", "undo"):
        return False
    if all(earlier.request.kind == "chore" for earlier in before) and not changed:
        return False
    if _takes_up_plan(turn, previous):
        return False
    if request.is_plan or (previous.ended and turn.started - previous.ended > _LONG_PAUSE and request.kind == "work"):
        return True
    if previous.is_interrupted or is_cut_short(previous):  # the user stepped in
        return False
    if _answers(request, previous):
        return False
    if request.is_command and changed and not previous.is_shipped:  # it reviews or polishes the work
        return False
    is_same_files = share_in(set(turn.files), changed) >= 0.5
    if request.kind == "reaction":
        return previous.is_shipped and bool(turn.files) and not is_same_files
    is_same_subject = share_in(request.topic, _subject(previous)) >= _SAME_SUBJECT
    if not changed:
        return not is_same_subject
    if is_same_files and request.is_clear and request.is_instruction:
        return previous.is_shipped or not is_same_subject
    return not is_same_files


def _takes_up_plan(turn: Turn, previous: Turn) -> bool:
    """Whether it revises, or starts on, the plan with which the turn before ended."""
    plan, request = previous.plan, turn.request
    if not plan or previous.is_plan_begun:
        return False
    if restated := request if request.is_plan else turn.plan:
        return restated.goal == plan.goal
    return bool(turn.files) and not request.is_clear


def _answers(request: Request, previous: Turn) -> bool:
    """Whether it is a word or two in answer to the question with which the turn before ended."""
    is_asked = previous.report is not None and previous.report.text.rstrip().endswith(("?", "？"))
    return is_asked and len(request.topic) <= 2 and not (request.is_instruction or request.is_command)


def _is_aside(group: list[Turn], before: list[Turn]) -> bool:
    """Whether these turns only ask about the work before them, or go on to commit it."""
    if any(turn.edits or turn.plan for turn in group) or not any(turn.files for turn in before):
        return False
    if any(turn.commits or turn.pull_requests or turn.request.kind == "undo" for turn in group):
        return True
    return len(group) == 1 and share_in(group[0].request.topic, _subject(before[-1])) >= _SAME_SUBJECT


def _subject(turn: Turn) -> set[str]:
    return turn.request.topic | topic_words(turn.report.text[:3000] if turn.report else "")


def _episode(turns: list[Turn], failing: list[Check]) -> Episode:
    request = _main_request(turns)
    standing = [turn for turn in turns if not turn.is_reverted]
    commits = {commit.subject: commit for turn in standing for commit in turn.commits}  # an amended one counts once
    result, other_results = results_of(turns)
    goes_on = cues.GOES_ON.fullmatch(request.text) is not None  # the work was named somewhere else
    episode = Episode(
        first=turns[0].request.message,
        last=turns[-1].last,
        goal="" if goes_on else request.goal,
        outcome=outcome_of(turns, failing),
        ended=turns[-1].ended,
        request=Claim(request.text, request.message) if request.text and not goes_on else None,
        corrections=_corrections(turns, request),
        constraints=_constraints(turns),
        result=result,
        other_results=other_results,
        undone=next((turn.undone for turn in reversed(turns) if turn.undone), None),
        checks=_last_checks(standing),
        files=[path for path, _ in sum((turn.files for turn in turns), Counter[str]()).most_common()],
        commits=list(commits.values()),
        pull_requests=[opened for turn in turns for opened in turn.pull_requests],
    )
    written = [opened.title for opened in episode.pull_requests] + sorted(commits, key=_tidies)
    if any(written) and not _says_it_best(request, turns, episode):
        episode.goal = next(filter(None, written))
        if request.is_template:
            episode.request = None
    if not episode.goal:
        episode.goal = gist(result.text, GOAL_CHARS) if result else request.goal or "(no prompt)"
    return episode


def _tidies(subject: str) -> bool:
    return cues.TIDIES.search(subject) is not None


def _says_it_best(request: Request, turns: list[Turn], episode: Episode) -> bool:
    """Whether a request names the work better than a pull request or a commit. The first of many is only a step."""
    if request.is_plan and request.is_clear:
        return True
    if any(turn.request is request and turn.is_interrupted for turn in turns):  # the user may have changed course
        return False
    if request.is_clear and request.is_instruction:
        return True
    is_stepwise = len(episode.commits) > 2 and not episode.pull_requests
    return is_stepwise and request.kind == "work" and request.names_subject and not request.is_question


def _main_request(turns: list[Turn]) -> Request:
    """The request that the work answers: a plan, or the last instruction before the first change."""
    first_change = next((at for at, turn in enumerate(turns) if turn.edits), None)
    leading = turns if first_change is None else turns[: first_change + 1]
    plans = [plan for turn in leading for plan in (turn.request, turn.plan) if plan and plan.is_plan]
    if plans:
        return plans[-1]
    asked = [turn.request for turn in leading if turn.request.kind == "work"]
    instructions = [request for request in asked if request.is_clear and request.is_instruction]
    if instructions and first_change is not None and asked[0].is_question:
        return instructions[-1]
    others = [turn.request for turn in turns if turn.request.kind != "chore"]
    return next(iter(asked or others), turns[0].request)


def _last_checks(turns: list[Turn]) -> list[Check]:
    """The last run of each check, without failures that were mended under another spelling."""
    failing = failing_checks(turns)
    last_runs = {check.command: check for turn in turns for check in turn.checks}
    kept = [check for check in last_runs.values() if check.passed or check in failing]
    return sorted(kept, key=attrgetter("message"))[-_MOST_CHECKS:]


def _corrections(turns: list[Turn], main: Request) -> list[Claim]:
    later = [turn.request for turn in turns if turn.request.message not in (main.message, turns[0].request.message)]
    asked = [Claim(each.text, each.message) for each in later if _corrects(each)]
    feedback = [Claim(one_line(said.text, QUOTE_CHARS), said.message) for turn in turns for said in turn.feedback]
    return sorted([*asked, *feedback], key=attrgetter("message"))


def _constraints(turns: list[Turn]) -> list[Claim]:
    if not any(turn.edits or turn.plan for turn in turns):  # they were about an answer, or quoted from elsewhere
        return []
    requests = [turn.request for turn in turns if not turn.is_reverted]
    typed = [each for each in requests if not (each.is_plan or each.is_pasted or each.is_template)]
    said = [Claim(each.text, each.message) for each in typed]
    said += [claim for turn in turns for claim in (*turn.feedback, *turn.answers)]
    found = [Claim(one_line(text, QUOTE_CHARS), each.message) for each in said for text in constraints_in(each.text)]
    return sorted(found, key=attrgetter("message"))


def _corrects(request: Request) -> bool:
    if request.kind == "chore" or request.is_question or request.is_pasted or request.is_command:
        return False
    is_dealt_with = cues.COMPLAINS.search(request.text[:200]) or cues.GO_AHEAD.match(request.text)
    return len(request.topic) > 1 and states_a_wish(request.text) and not is_dealt_with
