"""How much of a real working session a session is, from 0 to 100. Worked out on each read, so never out of date.

`quality_score` needs only counts, so every list has it. `work_score` adds what came of the session's episodes.
"""

from backstory.history.episodes.records import Episode

QUALITY_VERSION = 1

_ANSWERED, _CHANGED, _CHECKED, _SHIPPED = 40, 60, 20, 20  # a change that was checked and committed gets 100
_STANDING = {"done": 1.0, "unknown": 0.5, "interrupted": 0.5, "failed": 0.25, "reverted": 0.0}


def quality_score(prompts: int, replies: int, calls: int, minutes: float, has_project: bool) -> int:
    messages = prompts + replies + calls
    dialogue = 30 * min(prompts, replies) / messages if messages else 0
    tools = min(50 * calls / replies, 25) if replies else 0
    project = 15 if has_project else 0
    return round(dialogue + tools + project + min(messages / 5, 10) + _duration(minutes))


def work_score(quality: int, episodes: list[Episode]) -> int:
    """The mean of a session's quality and what its work came to, in which an episode weighs as much as it is long."""
    if not episodes:
        return quality
    lengths = [episode.last - episode.first + 1 for episode in episodes]
    worth = sum(_worth(episode) * length for episode, length in zip(episodes, lengths, strict=True)) / sum(lengths)
    return round((quality + worth) / 2)


def _worth(episode: Episode) -> float:
    points = _CHANGED if episode.files or episode.commits else _ANSWERED
    if episode.checks and all(check.passed for check in episode.checks):
        points += _CHECKED
    if episode.commits or episode.pull_requests:
        points += _SHIPPED
    return points * _STANDING[episode.outcome]


def _duration(minutes: float) -> float:
    if minutes <= 60:
        return min(4 * minutes, 20) if minutes >= 1 else 0
    return max(10, 20 - (minutes - 60) / 12)
