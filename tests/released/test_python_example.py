"""The Python example in the released docs/architecture.md runs unchanged."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

from support.logs import ClaudeLog

EXAMPLE = """\
from backstory.history.filters import SessionFilter
from backstory.history.search import search_history
from backstory.history.sync import sync

if __name__ == "__main__":  # a large sync starts worker processes
    sync()
    for hit in search_history("token refresh", SessionFilter(since="7d")):
        print(hit.id, hit.snippet)
"""


def test_the_released_example_indexes_and_searches(home, tmp_path):
    recent = ClaudeLog(home).prompt("The token refresh fails")
    ClaudeLog(home, start=datetime.now(UTC) - timedelta(days=8)).prompt("An older token refresh")
    script = tmp_path / "example.py"
    script.write_text(EXAMPLE, "utf-8")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == (f"{recent.id} The token refresh fails\n", "")
