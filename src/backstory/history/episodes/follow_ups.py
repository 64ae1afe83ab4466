"""Recent sessions that left something open, which no later session took up."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from backstory.core.home import Home
from backstory.core.times import HOUR, now
from backstory.history.damage import Warn, skipping_damage, unheard
from backstory.history.episodes.records import HANDED_PLAN, Claim, Episode
from backstory.history.episodes.store import episodes_of
from backstory.history.episodes.wording import share_in, topic_words
from backstory.history.filters import SessionFilter
from backstory.history.sessions import TOP_LEVEL, Session, select_sessions

MOST_FOLLOW_UPS = 8
_RECENT = 72 * HOUR
_TAKEN_UP, _FEWEST_WORDS = 0.5, 3  # of an item's words, in the goal, request and commits of later work


class FollowUp(Struct):
    session: Session
    message: int  # of the latest thing that is open
    snippet: str
    others: list[Claim] = []  # what else is open, the latest first


class FollowUps(Struct):
    follow_ups: list[FollowUp]


def follow_ups(home: Home, filters: SessionFilter, warn: Warn = unheard) -> FollowUps:
    """Top-level sessions not marked handled whose work of the last 72 hours left something open, newest first."""
    found, since = [], now() - _RECENT
    where, values = filters.where(home)
    where += f" AND {TOP_LEVEL} AND ended >= ? AND mark.handled IS NOT 1 ORDER BY ended DESC"
    later: dict[str | None, list[Episode]] = defaultdict(list)
    for session in select_sessions(home, where, *values, since):
        recent: list[Episode] = []
        with skipping_damage(session.id, warn):
            recent = [episode for episode in episodes_of(home, session) if not episode.ended or episode.ended >= since]
        items = [item for episode in reversed(recent) for item in still_open(episode, later[session.project])]
        items = [item for item in items if not item.text.startswith(HANDED_PLAN)]
        later[session.project] += recent
        if items:
            found.append(FollowUp(session, items[0].message, items[0].text, items[1:]))
        if len(found) == MOST_FOLLOW_UPS:
            break
    return FollowUps(found)


def still_open(episode: Episode, others: Iterable[Episode]) -> list[Claim]:
    """An episode's open items, without those that later work in the project's other sessions set out to do, and did."""
    if not episode.open:
        return []
    done = [each for each in others if each.ended > episode.ended and each.outcome == "done" and each.files]
    subjects = [topic_words(_purpose(each)) for each in done]

    def is_taken_up(item: Claim) -> bool:
        words = topic_words(item.text)
        return len(words) >= _FEWEST_WORDS and any(share_in(words, subject) >= _TAKEN_UP for subject in subjects)

    return [item for item in episode.open if not is_taken_up(item)]


def _purpose(episode: Episode) -> str:
    request = episode.request.text if episode.request else ""
    return " ".join([episode.goal, request, *(commit.subject for commit in episode.commits)])
