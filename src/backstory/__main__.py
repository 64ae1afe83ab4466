"""Where the program starts."""

import gc
import os
import sys


def main() -> None:
    # Imports make many objects and no garbage. Collecting during them, and at exit, is a sixth of a short command.
    gc.set_threshold(100_000)
    if sys.platform == "win32":  # or a git.exe in a cloned repository would be run in place of the real one
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    if sys.argv[1:2] == ["hook"]:
        from backstory.cli.hooking import run_if_wired

        run_if_wired(sys.argv[2:])
    from backstory.cli import main as cli

    try:
        cli.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
