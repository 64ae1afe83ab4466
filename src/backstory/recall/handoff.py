"""A brief from which any agent can carry on."""

from typing import Literal

from msgspec import Struct

from backstory.core.home import Home
from backstory.core.projects import identify
from backstory.core.quoting import quoted
from backstory.core.redaction import redact
from backstory.core.text import QUOTED_HISTORY, one_line, plural, short_id
from backstory.core.times import ago
from backstory.history.decisions.records import Decision
from backstory.history.decisions.store import decisions_of
from backstory.history.episodes.outline import Outline, outline_of, what_shipped
from backstory.history.episodes.records import Claim, Episode
from backstory.history.episodes.requests import is_routine
from backstory.history.filters import SessionFilter
from backstory.history.origins import origin_of
from backstory.history.sessions import Session, list_sessions

Style = Literal["markdown", "plain"]
Sections = dict[str, list[str]]  # each heading's items

# A reader may take in no more than this, so it holds the goal, where the work stands, what is open, and the rules.
_LEAD_CHARS = 1600
_OPEN_CHARS, _RULE_CHARS = 480, 380
_SHORTEST_ITEM, _QUOTE_CHARS = 70, 170
_SESSIONS = 10
_EPISODES = 12
_FILES = 20
_DECISIONS_OF_ORIGIN = 6
_STANDS = "Where it stands"
_OUTCOMES = {
    "done": "Done",
    "failed": "Not working",
    "reverted": "Reverted, so do not count on it",
    "interrupted": "Unfinished",
    "unknown": "Outcome unknown",
}


class Handoff(Struct):
    text: str
    sessions: int
    goal: str = ""  # of the latest work
    open: list[str] = []


def write_handoff(home: Home, folder: str, session: Session | None = None, style: Style = "markdown") -> Handoff:
    """Write a brief on a session, or else on the latest ten of the project at `folder`, the newest told in full."""
    sessions = [session] if session else list_sessions(home, SessionFilter(project=folder), limit=_SESSIONS).sessions
    if not sessions:
        return Handoff(f"No sessions in {one_line(identify(folder).name, 60)} to hand off.", 0)
    session, *earlier = sessions
    outline = outline_of(home, session)
    still_open = [item.cited() for episode in reversed(outline.episodes) for item in episode.open]
    is_users_own = session.own and session.relation != "child"  # else a teammate or an agent wrote its prompts
    said = _users_words(outline, decisions_of(home, session)) if is_users_own else []
    lead, rest = _lead(outline, still_open, said)
    sections = lead | {
        "It goes on from": _origin(home, session),
        "More of the work": rest,
        "Outline": _episodes(outline),
        "Files changed": _files(outline.files),
        "Session": _facts(session),
        "Earlier sessions": [_named(each) for each in earlier],
    }
    text = f"{_page(session, sections, style)}\n\n{_heading('To continue', style)}\n{_prompt(session)}"
    goal = outline.latest.goal if outline.latest else session.title
    return Handoff(quoted(redact(text)), len(sessions), goal, still_open)


def _lead(outline: Outline, still_open: list[str], said: list[str]) -> tuple[Sections, list[str]]:
    """The sections that come first, and the items for which they have no room."""
    open_items, more_open = _fitted(still_open, _OPEN_CHARS)
    rules, more_rules = _fitted(said, _RULE_CHARS)
    lead = {"Goal": _goals(outline), _STANDS: ["…"], "Left open": open_items, "The user said on the way": rules}
    room = _LEAD_CHARS - len(QUOTED_HISTORY) - len(_page(outline.session, lead, "markdown"))
    lead[_STANDS], more = _fitted(_standing(outline), room)
    return lead, [*(f"Open: {item}" for item in more_open), *(f"The user: {rule}" for rule in more_rules), *more[:8]]


def _fitted(items: list[str], room: int) -> tuple[list[str], list[str]]:
    """As many items as fit, and the others. The first that does not fit is cut, if enough of it would be left."""
    for at, item in enumerate(items):
        room -= len("\n- ")
        if len(item) > room:
            if room < max(_SHORTEST_ITEM, min(len(item) * 2 // 3, _QUOTE_CHARS + 30)):
                return items[:at], items[at:]
            text, mark, message = item.rpartition(" (#")
            cut = one_line(text, room - len(mark + message)) + mark + message if mark else one_line(item, room)
            return [*items[:at], cut], items[at + 1 :]
        room -= len(item)
    return items, []


def _goals(outline: Outline) -> list[str]:
    latest = outline.latest
    if not latest:
        return []
    first = next(episode for episode in outline.episodes if episode is latest or not _is_preamble(episode))
    if first is latest:
        return [_goal(latest, 380, outline.session.title)]
    return [f"At first: {_goal(first, 200, outline.session.title)}", f"Lastly: {_goal(latest, 260, '')}"]


def _is_preamble(episode: Episode) -> bool:
    """Whether it only got the session going, as a command that lists what there is to do does."""
    return not (episode.files or episode.commits) and (is_routine(episode.goal) or episode.goal.startswith("/"))


def _goal(episode: Episode, chars: int, title: str) -> str:
    """The goal, and the request at more length."""
    request = episode.request
    if not request or is_routine(request.text):
        return episode.goal
    is_told_above = episode.goal == title and len(request.text) > len(title)
    if is_told_above or episode.goal.lower()[:40] in request.text.lower():
        return request.cited(chars)
    return f"{episode.goal.rstrip('.。')}. From: {request.cited(max(chars - len(episode.goal), _SHORTEST_ITEM))}"


def _standing(outline: Outline) -> list[str]:
    """What came of the work, the most needed first."""
    latest = outline.latest
    if not latest:
        return []
    items = [f"A model's summary: {one_line(outline.summary, 700)}"] if outline.summary else []
    state = _state(latest)
    items.append(f"{state}. The agent said: {latest.result.cited(300)}" if latest.result else f"{state}.")
    items += _taken_back(latest) + what_shipped(latest)
    before = [episode for episode in outline.episodes if episode.last < latest.first]
    after = [episode for episode in outline.episodes if episode.first > latest.last]
    steps = _steps(latest)
    worked = [episode for episode in reversed(before) if episode.files or episode.commits]
    largest = max(worked, key=lambda episode: len(episode.files), default=None)
    earlier = [
        f"Earlier: {_in_brief(episode)}" for episode in sorted(worked, key=lambda episode: episode is not largest)
    ]
    items += [f"Afterwards: {_in_brief(episode)}" for episode in after[-1:]]
    items += [*steps[:1], *earlier[:1], *steps[1:], *earlier[1:]]
    if passed := [check for check in latest.checks if check.passed][-3:]:
        items.append(f"Passed: {', '.join(f'`{check.command}`' for check in passed)} (#{passed[-1].message})")
    return items


def _state(episode: Episode) -> str:
    if episode.is_planned and not episode.files:
        return "Only planned"
    if episode.outcome == "done" and episode.open:
        return "Done, but for what is left open"
    return _OUTCOMES[episode.outcome]


def _steps(episode: Episode) -> list[str]:
    """The last step after the main one, since it may overturn those between, and the last before it."""
    main = episode.result.message if episode.result else 0
    later = [f"After that: {step.cited(180)}" for step in episode.other_results if step.message > main]
    earlier = [f"Before that: {step.cited(180)}" for step in episode.other_results if step.message < main]
    return [*later[-1:], *earlier[-1:]]


def _in_brief(episode: Episode) -> str:
    if episode.outcome == "reverted" and episode.undone:
        return f"{episode.goal} (reverted): the user said {episode.undone.cited(140)}"
    outcome = f"{episode.outcome}, partly taken back" if episode.undone else episode.outcome
    told = f"{one_line(episode.goal, 90)} ({outcome})"
    return f"{told}: {episode.result.cited(150)}" if episode.result else told


def _taken_back(episode: Episode) -> list[str]:
    if not episode.undone:
        return []
    what = "it" if episode.outcome == "reverted" else "part of it"
    return [f"The user had {what} taken back: {episode.undone.cited(200)}"]


def _users_words(outline: Outline, decisions: list[Decision]) -> list[str]:
    """The user's rules, then their constraints, last corrections and other decisions, the latest first."""
    own = [decision for decision in reversed(decisions) if decision.speaker == "user"]
    claims = [Claim(decision.text, decision.message) for decision in own if decision.kind == "rule"]
    standing = [episode for episode in reversed(outline.episodes) if episode.outcome != "reverted"]
    claims += [claim for episode in standing for claim in reversed(episode.constraints)]
    claims += [claim for episode in standing[:2] for claim in reversed(episode.corrections[-2:])]
    claims += [_with_answer(decision) for decision in own if decision.kind != "rule"]
    told_elsewhere = {episode.undone.message for episode in outline.episodes if episode.undone}
    goals = " ".join(_goals(outline))
    said: list[Claim] = []
    for claim in claims:
        repeats = any(told.text[:30] in claim.text or claim.text[:30] in told.text for told in said)
        if not (repeats or claim.message in told_elsewhere or claim.text[:60] in goals):
            said.append(claim)
    return [claim.cited(_QUOTE_CHARS) for claim in said[:8]]


def _with_answer(decision: Decision) -> Claim:
    """A decision with the question or proposal cut short, so that the user's answer to it is not."""
    asked, mark, answer = decision.text.partition(" The user: ")
    return Claim(one_line(asked, _QUOTE_CHARS // 2) + mark + answer if mark else asked, decision.message)


def _origin(home: Home, session: Session) -> list[str]:
    """The session that this one was carried over from, with its rules and rejections, the latest first."""
    origin = origin_of(home, session)
    if not origin or origin.hidden:
        return []
    decisions = [each for each in reversed(decisions_of(home, origin)) if each.kind in ("rule", "rejected")]
    return [_named(origin), *(each.describe(300) for each in decisions[:_DECISIONS_OF_ORIGIN])]


def _episodes(outline: Outline) -> list[str]:
    episodes = outline.episodes
    if len(episodes) < 2:
        return []
    left_out = [f"{plural(len(episodes) - _EPISODES, 'earlier piece')} of work"] if len(episodes) > _EPISODES else []
    return left_out + [episode.heading() for episode in episodes[-_EPISODES:]]


def _files(files: list[str]) -> list[str]:
    more = [f"and {plural(len(files) - _FILES, 'more file')}"] if len(files) > _FILES else []
    return [one_line(path, 200) for path in files[:_FILES]] + more


def _facts(session: Session) -> list[str]:
    facts = {"Id": f"{session.id} ({_about(session)})", "Folder": session.cwd, "Branch": session.branch}
    if not session.own:
        facts["Written by"] = f"{session.author or 'someone else'}, not by this user"
    return [f"{name}: {one_line(redact(fact), 800)}" for name, fact in facts.items() if fact]


def _named(session: Session) -> str:
    return f"[{short_id(session.id)}] {session.title} ({_about(session)})"


def _about(session: Session) -> str:
    hours, minutes = divmod(round(session.minutes), 60)
    length = f"{hours}h {minutes}m" if hours else f"{minutes}m" if minutes else "under a minute"
    return ", ".join(filter(None, (session.source, ago(session.ended), f"lasted {length}", session.describe_cost())))


def _prompt(session: Session) -> str:
    return (
        "Carry on the work above. The files may have changed since, so check them first. "
        f"`backstory show {short_id(session.id)} --at N` or get_session gives message #N."
    )


def _page(session: Session, sections: Sections, style: Style) -> str:
    blocks = [_heading(f"Handoff: {session.title}", style, top=True)]
    for title, items in sections.items():
        if items:
            blocks.append("\n".join([_heading(title, style), *(f"- {item}" for item in items)]))
    return "\n\n".join(blocks)


def _heading(title: str, style: Style, *, top: bool = False) -> str:
    if style == "markdown":
        return f"# {title}" if top else f"## {title}"
    return title if top else f"{title}:"
