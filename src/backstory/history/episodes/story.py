"""The episodes of many sessions, in the order of time."""

from datetime import date, datetime

from msgspec import Struct

from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.times import local, to_milliseconds
from backstory.core.translation import tr
from backstory.history.damage import Warn, skipping_damage, unheard
from backstory.history.episodes.records import Episode
from backstory.history.episodes.store import episodes_of
from backstory.history.filters import SessionFilter
from backstory.history.sessions import Session, list_sessions


class DatedEpisode(Struct):
    session: Session
    episode: Episode
    time: datetime  # when it ended, or else when its session did

    @property
    def day(self) -> date:
        return self.time.date()


class Story(Struct):
    sessions: int  # that pass the filters, whatever the limit
    episodes: list[DatedEpisode]  # newest first


def story_of(
    home: Home,
    filters: SessionFilter,
    *,
    limit: int,
    offset: int = 0,
    progress: Progress = silent,
    warn: Warn = unheard,
) -> Story:
    """The episodes that ended in the filters' period, from the latest `limit` sessions."""
    found, told = list_sessions(home, filters, limit=limit, offset=offset), []
    since, until = filters.period()
    for done, session in enumerate(found.sessions):
        progress(tr("Reading episodes"), done, len(found.sessions))
        with skipping_damage(session.id, warn):
            for episode in reversed(episodes_of(home, session)):
                ended = episode.ended or to_milliseconds(session.ended)
                if since <= ended <= until:
                    told.append(DatedEpisode(session, episode, local(ended)))
    return Story(found.total, sorted(told, key=lambda each: each.time, reverse=True))
