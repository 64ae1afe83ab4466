"""The `[team]` settings."""

from datetime import datetime

from msgspec import Struct

from backstory.core.errors import BackstoryError
from backstory.core.settings import Section
from backstory.core.translation import tr_later


class Followed(Struct, frozen=True, forbid_unknown_fields=True):
    url: str
    branches: tuple[str, ...] = ("main",)


class TeamSettings(Section, frozen=True):
    section = "team"
    milvus: str = ""  # http(s)://HOST:19530, or a local file ending in .db; empty: off
    token: str = ""  # USER:PASSWORD or an API key, sent only over https or to this machine; or BACKSTORY_TEAM_TOKEN
    ca_file: str = ""  # a PEM certificate to trust for https, in place of the public authorities
    database: str = ""  # Milvus's database; empty: its default one
    repositories: list[Followed] = []  # what `team serve` keeps current: { url = "...", branches = ["main"] }
    schedule: str = "*/10 * * * *"  # when it does so, as a cron expression in local time
    host: str = "127.0.0.1"  # of its /health endpoint; /status answers only this machine
    port: int = 7787  # of that endpoint; 0: any free one

    def __post_init__(self) -> None:
        if not 0 <= self.port < 1 << 16:
            raise ValueError("`port` goes from 0 to 65535")

    def next_round(self, moment: datetime) -> datetime:
        from cronsim import CronSim, CronSimError

        try:
            return next(CronSim(self.schedule, moment))
        except (CronSimError, StopIteration) as error:
            message = tr_later(
                "team.schedule {schedule!r} is not a cron expression that ever comes due ({error}).",
                schedule=self.schedule,
                error=error,
            )
            raise BackstoryError("bad_settings", message, "Write one such as '*/10 * * * *'.") from None
