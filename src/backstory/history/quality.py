"""How much of a real working session a session is, from 0 to 100. Worked out on each read, so never out of date."""

QUALITY_VERSION = 1


def quality_score(prompts: int, replies: int, calls: int, minutes: float, has_project: bool) -> int:
    messages = prompts + replies + calls
    dialogue = 30 * min(prompts, replies) / messages if messages else 0
    tools = min(50 * calls / replies, 25) if replies else 0
    project = 15 if has_project else 0
    return round(dialogue + tools + project + min(messages / 5, 10) + _duration(minutes))


def _duration(minutes: float) -> float:
    if minutes <= 60:
        return min(4 * minutes, 20) if minutes >= 1 else 0
    return max(10, 20 - (minutes - 60) / 12)
