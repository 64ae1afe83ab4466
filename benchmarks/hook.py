"""The hook as a whole process, beside ripgrep looking for one word in the same logs.

python benchmarks/hook.py HOME [--repository FOLDER] [--store FOLDER]

HOME is a generated history, and is only read. With --repository, that checkout is given the busiest project's sessions.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
import uuid
from collections import Counter
from pathlib import Path

from measuring import BACKSTORY, clean_environment, median_ms, report, run
from releases import HOOK_EVENTS

RUNS = 11


def add_session(sessions, folder):
    records = [{"type": "session", "id": (name := str(uuid.uuid4())), "cwd": folder}]
    records += [{"type": "message", "message": {"role": role, "content": "Fix it"}} for role in ("user", "assistant")]
    sessions.mkdir(exist_ok=True)
    (sessions / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--repository", type=Path)
    parser.add_argument("--store", help="keep the index here, for the next run")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        env = clean_environment(given.home.resolve(), BACKSTORY_HOME=given.store or scratch)
        env["PI_CODING_AGENT_SESSION_DIR"] = f"{scratch}/pi"
        sessions = json.loads(run([BACKSTORY, "--json", "sessions", "--limit", "0"], env).output)["sessions"]
        ((folder, count),) = Counter(session["cwd"] for session in sessions).most_common(1)
        if given.repository:
            former, folder = folder, str(given.repository.resolve())
            run([BACKSTORY, "project", "alias", "add", former, folder], env)
            run([BACKSTORY, "code", "index"], env, cwd=folder)

        def hook(**event):
            text = json.dumps({"cwd": folder, "session_id": "new", **event})
            return subprocess.run([BACKSTORY, "hook"], input=text, env=env, capture_output=True, text=True, check=True)

        assert "Earlier work" in hook(hook_event_name="SessionStart").stdout
        search = [shutil.which("rg"), "-l", "--hidden", "zyzzyva", given.home]
        print(f"{count} of {len(sessions)} sessions are the project's.\n\n| | Hook | rg | Ratio |\n|---|---|---|---|")
        start = HOOK_EVENTS["session start"]
        task = sessions[0]["title"]
        cases = {
            "Briefing": (start, lambda: None),
            "Briefing, with a new session to index first": (start, lambda: add_session(Path(scratch, "pi"), folder)),
            "After a failed command": (HOOK_EVENTS["failed command"], lambda: None),
            "After a command that passed": (HOOK_EVENTS["command that passed"], lambda: None),
            "On a prompt": ({"hook_event_name": "UserPromptSubmit", "prompt": task}, lambda: None),
            "On a prompt that only approves": ({"hook_event_name": "UserPromptSubmit", "prompt": "yes"}, lambda: None),
            "On an edit": (HOOK_EVENTS["edit"], lambda: None),
        }
        for name, (event, before) in cases.items():
            ours, theirs = [], []
            for _ in range(RUNS):  # in turns, so that other load falls on both
                ours.append(median_ms(lambda event=event: hook(**event), 1, before))
                theirs.append(median_ms(lambda: subprocess.run(search, capture_output=True), 1))
            report(name, statistics.median(ours), statistics.median(theirs))


if __name__ == "__main__":
    main()
