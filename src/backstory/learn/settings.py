"""Which model does the thinking, when, and how much it may spend."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta

from backstory.core.settings import Section

Count = Annotated[int, Meta(ge=0)]


class LearnSettings(Section, frozen=True):
    section = "learn"
    enabled: bool = False  # whether the daemon may distil and dream, which spends your agents' quota
    days: Count = 7  # distil sessions that were active within this many days
    quiet_minutes: Count = 120  # and have been quiet for this long
    dream: str = "0 3 * * *"  # when the daemon dreams, as cron in local time; empty for never
    dream_groups: Count = 3  # groups of cards in one round
    affinity: Annotated[float, Meta(ge=0, le=1)] = 0.5  # how related two cards must be to share a group
    agent: str = ""  # send every session to this agent, in place of the one that held it
    url: str = ""  # or to this OpenAI-compatible endpoint, such as http://localhost:11434/v1
    model: str = ""  # the endpoint's model; its key, if it needs one, goes in BACKSTORY_LEARN_API_KEY
    prefer_fork: bool = False  # use `agent` or `url` only for sessions whose own agent cannot be asked
    opencode_url: str = ""  # a running OpenCode server, used in place of its CLI
    transcript_tokens: Annotated[int, Meta(ge=1000)] = 24_000  # a transcript is cut to this size
    timeout_seconds: Annotated[float, Meta(gt=0)] = 300  # for one run
    attempts: Annotated[int, Meta(ge=1)] = 3  # for one session or group
    daily_runs: Count = 20  # the daemon and MCP tools start no run past this many in a day
    daily_tokens: Count = 2_000_000  # nor past this many tokens

    def __post_init__(self) -> None:
        if self.agent and self.url:
            raise ValueError("give `agent` or `url`, not both")
        if self.url and not self.model:
            raise ValueError("`url` needs a `model`")
        for name in ("url", "opencode_url"):
            if getattr(self, name) and not getattr(self, name).lower().startswith(("http://", "https://")):
                raise ValueError(f"`{name}` must start with http:// or https://")
        self.dream_time(datetime.now().astimezone())

    def dream_time(self, moment: datetime, *, before: bool = False) -> datetime | None:
        """The first scheduled time after `moment`, or the last one before it."""
        from cronsim import CronSim, CronSimError

        if not self.dream.strip():
            return None
        try:  # in wall-clock time, so that 03:00 stays 03:00 when the clocks change
            found = next(CronSim(self.dream, moment.astimezone().replace(tzinfo=None), reverse=before), None)
        except CronSimError as error:
            raise ValueError(f"`dream` is not a cron expression such as '0 3 * * *' ({error})") from None
        return found.astimezone() if found else None
