"""A session as the list of its episodes."""

from msgspec import Struct

from backstory.core.home import Home
from backstory.core.text import one_line, plural
from backstory.history.episodes.records import Episode
from backstory.history.episodes.store import episodes_of
from backstory.history.sessions import Session
from backstory.history.summaries import stored_summary

_RESULT_CHARS, _SUMMARY_CHARS = 240, 700
_NAMED = 3  # commits


class Outline(Struct):
    session: Session
    episodes: list[Episode]
    summary: str = ""  # a model's, if one was stored and the session has not grown since

    @property
    def files(self) -> list[str]:
        """The project's files that it changed, those of its latest work first. Reverted work changed none."""
        standing = [episode for episode in reversed(self.episodes) if episode.outcome != "reverted"]
        return list(dict.fromkeys(path for episode in standing for path in episode.files))

    @property
    def latest(self) -> Episode | None:
        """The last episode that changed something or planned to, or else the last."""
        worked = [episode for episode in self.episodes if episode.files or episode.commits or episode.is_planned]
        return next(reversed(worked or self.episodes), None)

    def describe(self) -> str:
        blocks = ["\n  ".join([episode.heading(), *_details(episode)]) for episode in self.episodes]
        if self.summary:
            blocks.insert(0, f"A model's summary: {one_line(self.summary, _SUMMARY_CHARS)}")
        return "\n".join(blocks) or "This session has no messages."


def outline_of(home: Home, session: Session) -> Outline:
    stored = stored_summary(home, session)
    return Outline(session, episodes_of(home, session), stored.summary if stored and not stored.outdated else "")


def what_shipped(episode: Episode) -> list[str]:
    """Its pull requests and last commits, a line for each kind."""
    if episode.outcome == "reverted":
        return []
    lines = [f"Pull request: {opened.url} {opened.title} (#{opened.message})" for opened in episode.pull_requests[-2:]]
    if commits := episode.commits:
        named = "; ".join(f"{commit.hash[:8]} {commit.subject}".strip() for commit in commits[-_NAMED:])
        earlier = f", after {plural(len(commits) - _NAMED, 'other commit')}" if len(commits) > _NAMED else ""
        lines.append(f"Committed: {named}{earlier} (#{commits[-1].message})")
    return lines


def _details(episode: Episode) -> list[str]:
    lines = [episode.result.cited(_RESULT_CHARS)] if episode.result else []
    if episode.undone:
        lines.append(f"Taken back at the user's word: {episode.undone.cited(_RESULT_CHARS)}")
    lines += what_shipped(episode)
    if episode.files:
        lines.append(f"{plural(len(episode.files), 'file')}: {one_line(', '.join(episode.files), 160)}")
    return lines + [f"Open: {item.cited()}" for item in episode.open]
