"""Looking after an installation."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from backstory.api.base import Methods
from backstory.core.settings import variables_set

if TYPE_CHECKING:
    from backstory.admin.backups import Backups, Restored
    from backstory.admin.doctor import Health
    from backstory.admin.preferences import Preference
    from backstory.admin.setup import Offer, Setup
    from backstory.admin.status import Status
    from backstory.admin.upkeep import Embedded
    from backstory.core.audit import Audit
    from backstory.core.backups import Backup, Store
    from backstory.core.errors import Finding
    from backstory.history.overview import AgentReport
    from backstory.usage.today import Today


class AdminMethods(Methods):
    def setup(
        self,
        agents: Sequence[str] = (),
        *,
        remove: bool = False,
        dry_run: bool = False,
        model: bool | None = None,
        distil: bool | None = None,
        ask: Callable[[Offer], bool] | None = None,
    ) -> Setup:
        """Give these agents, or all that are installed, Backstory's tools and briefing hook.

        `model` downloads the embedding model, and `distil` says whether the daemon may spend quota. Where either is
        not given and not yet settled, `ask` is called with its name.
        """
        from backstory.admin.setup import Setup, backups_folder, set_up, settle_offers
        from backstory.importing.run import find_importable

        done = Setup(set_up(self.home, agents, remove=remove, dry_run=dry_run), str(backups_folder(self.home)))
        if not (dry_run or remove):
            self._warn_of_variables(variables_set(["history", "sources"]))  # or an agent reads what they keep out
            done.model, done.distil = settle_offers(self.home, model, distil, ask, self._warn)
            self._catch_up()  # the hook never builds the first index
            done.importable = find_importable(self.home)
        return done

    def status(self) -> Status:
        """What Backstory holds, and where."""
        from backstory.admin.status import get_status

        return get_status(self.home, self._catch_up())

    def status_line(self) -> Today:
        """Today's sessions and spending, for a prompt: it neither waits for another process nor reports progress."""
        from backstory.history.freshness import catch_up
        from backstory.usage.today import get_today

        index = catch_up(self.home, 0)
        today = get_today(self.home)
        if index.state != "ready":
            today.line += " · incomplete"
        return today

    def sources(self) -> list[AgentReport]:
        """For each agent, where Backstory looked for logs, what it found and what it skipped."""
        from backstory.history.overview import agent_reports

        self._catch_up()
        return agent_reports(self.home)

    def doctor(self, *, repair: bool = False, wiring: bool = True, stores: bool = True) -> Health:
        """Check the index and the agents' logs and, unless told not to, the stores and the agents' wiring.

        `repair` first rebuilds each damaged or lost store from what can be read of it, the logs and the backups.
        """
        from backstory.admin.doctor import check_health

        return check_health(self.home, wiring=wiring, stores=stores, repair=repair, progress=self._progress)

    def check_wiring(self) -> list[Finding]:
        """Start the server as each agent would, and say whether it answers."""
        from backstory.admin.wiring_check import check_wiring

        return list(check_wiring(self.home))

    def embed(self, folder: str | os.PathLike[str] = ".", *, rebuild: bool = False) -> Embedded:
        """Give vectors to cards, history and the repository at `folder`. The first call downloads the model."""
        from backstory.admin.upkeep import embed_everything

        return embed_everything(self.home, Path(folder).absolute(), rebuild=rebuild, progress=self._progress)

    def backup(
        self, *, memory: bool = True, history: bool = False, to: str | os.PathLike[str] | None = None
    ) -> Backups:
        """Back up `memory.db`, `history.db` or both, to the backup folder or the one given."""
        from backstory.admin.backups import Backups, back_up

        wanted: dict[Store, bool] = {"memory": memory, "history": history}
        folder = Path(to).expanduser() if to else None
        return Backups([back_up(self.home, store, folder, self._progress) for store in wanted if wanted[store]])

    def backups(self) -> Backups:
        """The backups in the backup folder, newest first."""
        from backstory.admin.backups import Backups
        from backstory.core.backups import list_backups

        return Backups(list_backups(self.home))

    def find_backup(self, file: str | os.PathLike[str] | None = None) -> Backup:
        """The backup that `restore` would put back."""
        from backstory.admin.backups import find_backup

        return find_backup(self.home, file)

    def restore(self, file: str | os.PathLike[str] | None = None) -> Restored:
        """Put back a backup, given by path or name, or else the newest of `memory.db`. What it replaces is kept."""
        from backstory.admin.backups import restore

        return restore(self.home, Path(self.find_backup(file).path), self._progress)

    def audit(self, *, tool: str | None = None, since: str | None = None, limit: int = 30) -> Audit:
        """What agents have asked over MCP or were told by the hook, newest first. A limit of 0 is none."""
        from backstory.core.audit import Audit, recent_calls
        from backstory.core.times import parse_bound

        return Audit(recent_calls(self.home, limit=limit, tool=tool, since=parse_bound(since) if since else 0))

    def preferences(self) -> dict[str, Preference]:
        """The settings that people change most, by `section.key`."""
        from backstory.admin.preferences import get_preferences

        return get_preferences(self.home)

    def set_preference(self, name: str, text: str) -> None:
        """Save one of `preferences` from text, in which a list has an item on each line."""
        from backstory.admin.preferences import set_preference

        set_preference(self.home, name, text)
        if name.startswith("history."):
            self._warn_of_idle_globs()

    def switch_source(self, source: str, *, on: bool) -> None:
        """Start or stop reading an agent's logs. While it is off, its sessions are kept out of sight."""
        from backstory.admin.preferences import switch_source

        switch_source(self.home, source, on)
