"""What a session leaves open: put off in words, planned and not begun, failing, or cut short."""

import re
from collections.abc import Iterator

from backstory.core.patterns import lazy_pattern
from backstory.core.text import one_line
from backstory.history.checks import runs_again
from backstory.history.episodes.records import UNBEGUN_PLAN, Check, Claim
from backstory.history.episodes.requests import is_routine
from backstory.history.episodes.turns import Turn
from backstory.history.episodes.wording import (
    is_listed,
    joined,
    last_words,
    prose_lines,
    sentences,
    share_in,
    topic_words,
    unmarked,
)

_ITEM_CHARS = 260
_MOST_STATED, _MOST_STEPS = 3, 5
_TAKEN_UP = 0.4  # of an item's words, in a later turn that changed something

# Work that is put off stays open for the rest of the session.
_PUT_OFF = lazy_pattern(
    r"""(?ix)
    \b(?:as|in|for|to)\ an?\ (?:\w+\ )?follow-?up\b | ^\W*(?:\w+\ )?follow-?ups?:
    | \b(?:is|are|was|were|been|I|we|I've|we've)\ deferred\b | \bdeferred\ (?:to|until|for)\b
    | \b(?:left|leave|leaving|saved?)\b[^.]{0,60}\bfor\ (?:later|another|a\ (?:later|future|separate))\b
    | \b(?:I|we)(?:['’]ll|\ will)\b[^.]{0,80}\b(?:later|next\ time|tomorrow)\b
    | \bin\ a\ (?:later|future)\ (?:pr|session|change|pass)\b
    | \bworth\ \w+ing\ (?:\w+\ )?(?:separately|later)\b | \bout.of.scope\ (?:piece|item|part)\b
    | \b(?:added|created|filed|captured|logged)\ (?:\w+\ ){0,2}(?:todos?|tickets?)\ (?:for|to|about)\b
    | ^\W*todos?\b[^.]{0,50}\b(?:added|created|committed|captured)\b
    | 延[后後](?:[处處]理|[到再吧了]) | 先延[后後] | [后後][续續]跟[进進]
    | 留[到待给給](?:之[后後]|以[后後]|下次|[后後][续續]) | (?:之[后後]|以[后後]|下次|[后後][续續]|稍[后後])再
    """
)
# These are common in mid-work, so they count only in the last reports.
_UNFINISHED = lazy_pattern(
    r"""(?ix)
    \bstill\ (?:needs?|fail(?:s|ing)?|open|to\ (?:do|be)|missing|broken|pending|outstanding|ha(?:s|ve)\ to
        | un(?:checked|tested|verified|done|resolved)
        | (?:does|do|can|will)(?:\ not|n['’]t|not) | ha(?:s|ve)\b[^.]{0,70}\b(?:failures?|errors?) | aborts|crashes)\b
    | \b(?:is|are|has|have|was|were)(?:\ not|n['’]t)\ (?:been\ )?(?:yet\ )?
        (?:implemented|done|wired|started|addressed|fixed|finished|tested|verified|run)\b
    | \bnot\ yet\b | (?:\bnot|n['’]t)\b[^.;]{0,60}\byet(?=[.,;)]|$)
    | \b(?:is|are|remains?)\ un(?:tested|verified)\b
    | \bremains?\ (?:to\ (?:do|be)|open|unfinished|unresolved|broken)\b | \bleft\ to\ do\b | \bwhat\ remains\b
    | \bnext\ (?:\w+\ )?steps?\ (?:is|are|would\ be|will\ be)\b | \bwhat(?:['’]s|\ is)\ left\b
    | \bremaining\ (?:work|steps?|tasks?|gaps?|issues?)\ (?:is|are)\b | \bblocked\ (?:on|by)\b | ^TODO:
    | \b(?:items?|issues?|findings?)\ (?:left\ )?to\ (?:address|fix|resolve)\b | \bnot\ tested\b
    | \b(?:I|we)\ (?:couldn['’]t|could\ not|(?:was|were)\ (?:unable|not\ able)\ to)\ (?!find|see)
    | \b(?:I|we)\ (?:haven['’]t|have\ not)\ (?:fix|finish|implement|resolv|address|add|updat|migrat|test|verif)
    | \byou(?:['’]ll|\ will|\ still|\ may)\ need\ to\b
    | [还還仍]需要? | (?:尚未|[还還][没沒]有?)(?:[做修写寫加跑]|[实實]|完成
        |[处處]理|[开開]始|支[持援]|[验驗][证證]|[测測])
    | 未完成 | 未[实實][现現作] | [还還]剩 | 仍然?失[败敗] | 下一步[是要：] | 需要你 | [无無]法[验驗][证證]
    """
)
_HEADING = lazy_pattern(
    r"(?i)\W*(?:(?:suggested |recommended |possible |known )?(?:next steps?|follow-?ups?(?: work| items)?)|to-?dos?"
    r"|(?:still )?(?:remaining|outstanding|open|pending|deferred)(?: (?:work|items?|issues?|tasks?|steps?|questions?))?"
    r"|not (?:yet )?(?:done|implemented|addressed)|still to do|left to do|what(?:['’]s| is) (?:left|next)"
    r"|known (?:issues|gaps)"
    r"|下一步|[后後][续續](?:工作|事[项項]|步[骤驟])?|待[办辦](?:事[项項])?|待[处處]理|未完成(?:事?[项項]目?)?"
    r"|剩[余餘](?:工作|[问問][题題])?|遗留问题|遺留問題)"
    r"\s*(?:\([^)]*\)|（[^）]*）)?\s*(?:[:：]\s*(?P<rest>.*))?"
)
_NOTHING = lazy_pattern(
    r"(?i)\b(?:no|nothing|none|zero|without)\b(?:\W+\w+){0,3}\W+(?:left|remain|follow|open|outstanding|pending|still"
    r"|deferred|needed)"
    r"|^\W*(?:none|nothing|n/a)\b|^\W*[无無]|[没沒]有.{0,6}(?:剩|待|未完成|[遗遺]留)|不需要"
)
_OFFER = lazy_pattern(
    r"(?i)\b(?:want me to|would you like|shall I|should I|let me know|if you (?:want|like|prefer|['’]d))\b|要不要"
    r"|需要我|要我"
)
_ROUTINE = lazy_pattern(r"(?i)\b(?:(?:un)?commit(?:ted)?|push(?:ed)?|(?:un)?staged|untracked|merged?)\b|提交|推送")
_WAITS = lazy_pattern(
    r"(?i)\b(?:waiting (?:on|for)(?! you)|standby|standing by|will (?:\w+ )?(?:continue|report)"
    r"|(?:is|are) (?:still )?running in)\b|等待"
    r"|等.{0,12}(?:回[来來报報]|[结結]果)"
)
_LABEL = lazy_pattern(r"^\[[^\]]*\]")
_SHIPPING = lazy_pattern(r"(?i)\b(?:commit|committing|amend|force-push|push (?:it|the|to))\b|提交")
_SUPPOSES = lazy_pattern(r"(?i)\b(?:if|unless|could|might)\b(?! not)|[?？]$|如果|若|可以")
_ALL_WELL = lazy_pattern(
    r"(?i)\b(?:pass(?:es|ed|ing)?|green|clean(?:ly)?|pre-?existing|unrelated|as expected)\b|通[过過]|全[绿綠]|既有"
    r"|[无無][关關]"
)


def open_work(turns: list[Turn], to_do: list[Claim]) -> list[Claim]:
    """What is open at the end of the session, the most pressing first."""
    if not turns:
        return []
    failing = [Claim(f"`{check.command}` failed when last run.", check.message) for check in failing_checks(turns)]
    stopped = list(_unbegun_plan(turns)) or _cut_short(turns[-1])
    found = [*stopped, *failing, *_failed_commit(turns[-1]), *_steps(turns, to_do), *_stated(turns)]
    return list({item.text: Claim(one_line(item.text, _ITEM_CHARS), item.message) for item in found}.values())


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
    return failing[-_MOST_STATED:]


def _says_all_is_well(report: str) -> bool:
    return _ALL_WELL.search(report) is not None and not re.search(r"(?i)still fail|[仍还還].{0,2}失[败敗]", report)


def is_cut_short(turn: Turn) -> bool:
    """Whether the agent stopped before the turn's work was over. A log often ends on the commit that finishes it."""
    if turn.is_finished:
        return turn.report is not None and only_waits(turn.report)
    if turn.request.kind == "chore" and not turn.files:
        return False
    return not turn.is_shipped and not (turn.remark and _SHIPPING.search(turn.remark.text[-200:]))


def only_waits(reply: Claim) -> bool:
    """Whether a reply just says that work goes on in the background."""
    return len(reply.text) < 300 and _WAITS.search(reply.text) is not None


def _cut_short(turn: Turn) -> Iterator[Claim]:
    request = turn.request
    if not is_cut_short(turn):
        return
    how = "Interrupted" if turn.is_interrupted else "Stopped"
    if said := turn.remark or turn.report:
        yield Claim(f'{how} in mid-work, after: "{last_words(said.text, 200)}"', said.message)
    elif turn.edits:
        yield Claim(f"{how} in mid-work on: {request.goal}", turn.last)
    elif request.text:
        yield Claim(f'The last request has no reply: "{one_line(request.text, 200)}"', request.message)


def _failed_commit(turn: Turn) -> Iterator[Claim]:
    if commit := turn.failed_commit:
        yield Claim(f"Not committed, since the commit failed: {commit.text}", commit.message)


def _unbegun_plan(turns: list[Turn]) -> Iterator[Claim]:
    for turn in reversed(turns):
        if turn.plan and not turn.is_plan_begun and not turn.commits:
            yield Claim(f"{UNBEGUN_PLAN}{turn.plan.goal}", turn.plan.message)
        if turn.plan or turn.files or turn.commits or turn.request.kind == "work":
            return


def _steps(turns: list[Turn], to_do: list[Claim]) -> list[Claim]:
    """The to-do list's steps, without chores and those that later work took up."""
    steps = [step for step in to_do if not is_routine(_LABEL.sub("", step.text))]
    steps = [step for step in steps if not _is_taken_up(step, turns)]
    return [Claim(f"To do: {step.text}", step.message) for step in steps[:_MOST_STEPS]]


def _stated(turns: list[Turn]) -> list[Claim]:
    """What the agent called unfinished in its last reports, and what it or the user put off at any time."""
    last_work = max((at for at, turn in enumerate(turns) if turn.files and turn.request.kind != "chore"), default=0)
    found: list[Claim] = []
    for at, turn in reversed(list(enumerate(turns))):
        items = []
        # Before any change is made, what the agent would put off is only a part of its proposal.
        if turn.report and not turn.is_reverted and (turn.edits or turn.commits or at >= last_work):
            is_latest = at == len(turns) - 1 or (at == last_work and bool(turn.files))
            items += [Claim(text, turn.report.message) for text in _in_report(turn.report.text, is_latest=is_latest)]
        if not turn.request.is_plan and not turn.request.is_question:
            said = sentences(turn.request.text)
            items += [Claim(text, turn.request.message) for text in said if _is_put_off(text)]
        found += [item for item in items if not _is_taken_up(item, turns)]
    return found[:_MOST_STATED]


def _in_report(report: str, *, is_latest: bool) -> Iterator[str]:
    lines = prose_lines(report)
    for at, line in enumerate(lines):
        if is_latest and (heading := _HEADING.fullmatch(unmarked(line))):
            items = [heading["rest"]] if heading["rest"] else _items_under(lines[at + 1 :])
            items = [item for item in items if not _NOTHING.search(item) and not is_routine(item)]
            if items:
                yield f"{unmarked(line).partition(':')[0].partition('：')[0]}: {joined(items, _ITEM_CHARS)}"
            continue
        said = sentences(line)
        for place, sentence in enumerate(said):
            if _states_open_work(sentence, is_latest=is_latest):
                points_back = re.match(r"(?i)(?:this|that|it|these|they)\b|[这這]", sentence)
                before = said[place - 1 : place] if points_back else []
                after = _items_under(lines[at + 1 :]) if sentence.endswith((":", "：")) else []
                yield joined([*(one_line(text, 130) for text in before), sentence, *after], _ITEM_CHARS)


def _states_open_work(sentence: str, *, is_latest: bool) -> bool:
    is_unfinished = is_latest and _UNFINISHED.search(sentence) and not _ROUTINE.search(sentence)
    return bool(is_unfinished or _is_put_off(sentence)) and not (_NOTHING.search(sentence) or _OFFER.search(sentence))


def _is_put_off(sentence: str) -> bool:
    return _PUT_OFF.search(sentence) is not None and not _SUPPOSES.search(sentence)


def _items_under(lines: list[str]) -> list[str]:
    """The list that opens these lines, or else their first."""
    count = next((at for at, line in enumerate(lines) if not is_listed(line)), len(lines))
    return [unmarked(line) for line in lines[: count or 1] if not line.startswith("#")]


def _is_taken_up(item: Claim, turns: list[Turn]) -> bool:
    """Whether later work dealt with it: work that speaks of the same things, or that a bare "yes" to it began."""
    words = topic_words(item.text)
    for before, turn in zip([None, *turns], turns, strict=False):
        if (
            turn.request.message <= item.message
            or not (turn.files or turn.commits)
            or not turn.is_finished
            or not turn.report
        ):
            continue
        is_answer = before and before.report and before.report.message == item.message
        if is_answer and turn.files and turn.request.kind == "chore" and not turn.commits:
            return True
        told = " ".join([turn.request.text, turn.report.text[:1500], *(commit.subject for commit in turn.commits)])
        if share_in(words, topic_words(told)) >= _TAKEN_UP and not _UNFINISHED.search(turn.report.text):
            return True
    return False
