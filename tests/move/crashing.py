"""Runs commands, and fails or kills each at a chosen change to a file or a store.

Each line on stdin is JSON: the change's number, `fail` or `kill`, and the arguments. The answer is `hit`, or `finished`
if the command made fewer changes. Each run is a forked child, which saves the imports. A folder called `volume` stands
for another volume.
"""

import errno
import json
import os
import signal
import sys

from backstory.agents.base.moving.steps import Cells
from backstory.cli.commands import project  # noqa: F401
from backstory.cli.main import main
from backstory.history.ingest import moving
from backstory.move import journal

CHANGES = ("os.rename", "os.truncate", "os.rmdir", "os.utime", "shutil.rmtree", "backstory.store")


def strike_at(step, how):
    def watch(event, details):
        nonlocal step
        is_change = event in CHANGES or (event == "open" and details[1] in ("a", "x"))
        if is_change or (event == "os.mkdir" and not os.path.exists(details[0])):
            step -= 1
            if step == 0 and how == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if step == 0:
                raise OSError(errno.ENOSPC, "No space left on device")

    def announced(function):
        def call(*arguments):
            sys.audit("backstory.store")
            function(*arguments)
            sys.audit("backstory.store")

        return call

    journal.save = announced(journal.save)
    Cells._set = announced(Cells._set)
    moving._follow_files = announced(moving._follow_files)
    sys.addaudithook(watch)
    return lambda: step <= 0


def on_two_volumes(rename):
    def refuse_between_them(source, target):
        if ("/volume/" in str(source)) != ("/volume/" in str(target)):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    return refuse_between_them


if __name__ == "__main__":
    os.rename, os.sync = on_two_volumes(os.rename), lambda: None
    for line in sys.stdin:
        if not (child := os.fork()):
            step, how, *sys.argv[1:] = json.loads(line)
            sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
            was_hit = strike_at(step, how)
            try:
                main()
            finally:
                os._exit(0 if was_hit() else 1)
        print("finished" if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1 else "hit", flush=True)
