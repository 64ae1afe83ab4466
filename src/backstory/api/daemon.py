"""The optional background process."""

from backstory.api.base import Methods
from backstory.core.settings import variables_set
from backstory.daemon.control import Stopping, start_daemon, stop_daemon
from backstory.daemon.service import Service, install_service
from backstory.daemon.status import DaemonStatus, JobRuns, daemon_status
from backstory.learn.budget import Bill, bill


class DaemonMethods(Methods):
    def start(self, *, ui: bool = False) -> DaemonStatus:
        """Start the daemon in the background, unless it is running. With `ui` it serves the web app too."""
        return start_daemon(self.home, ui=ui)

    def run(self, *, ui: bool = False) -> None:
        """Be the daemon in this process, until a signal ends it. Call it on the main thread."""
        from backstory.daemon.loop import run_forever  # it loads the engine of every job

        run_forever(self.home, ui=ui)

    def once(self) -> JobRuns:
        """Run every job that is due, one after another, in this process."""
        from backstory.daemon.loop import run_once

        return JobRuns(run_once(self.home))

    def stop(self) -> Stopping:
        """Stop the daemon, and any model run that it has started."""
        return Stopping(stop_daemon(self.home))

    def status(self) -> DaemonStatus:
        """Whether the daemon runs, what each job last did, and today's bill."""
        return daemon_status(self.home)

    def bill(self, *, since: str = "7d") -> Bill:
        """Backstory's own model runs, with their tokens and cost."""
        return bill(self.home, since)

    def install(self, *, ui: bool = False, remove: bool = False, dry_run: bool = False) -> Service:
        """Start the daemon now and at each login, with systemd or launchd; or remove that service."""
        if not remove:
            self._warn_of_variables(variables_set())
        return install_service(self.home, ui=ui, remove=remove, dry_run=dry_run)
