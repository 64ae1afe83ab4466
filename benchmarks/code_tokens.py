"""The tokens that questions about code cost, with Backstory and with grep and reading.

    python benchmarks/code_tokens.py CORPORA QUESTIONS

QUESTIONS is JSON Lines. Each row has `corpus` (a git repository under CORPORA), `kind`, and:

- `backstory`: the arguments of each `backstory code` command, follow-ups included;
- `git`: the arguments of each git command that the other side runs, such as `grep`;
- `read`: the `PATH:LINE` places that the other side then reads;
- `expect`: a text that Backstory's first answer must hold. If not, Backstory also pays for the other side's work.

A read is counted twice over: as a window of 100 lines, and as the whole file. Set BACKSTORY_HOME to a scratch folder.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from backstory.core.text import estimate_tokens

ABOVE, BELOW = 20, 80


def output(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace").stdout


def costs(folder: Path, question: dict[str, Any]) -> Counter[str]:
    searched = sum(estimate_tokens(output(folder, "git", *arguments)) for arguments in question["git"])
    found = Counter(questions=1, windows=searched, files=searched)
    for place in question.get("read", []):
        path, _, line = place.rpartition(":")
        lines = (folder / path).read_text("utf-8").splitlines(keepends=True)
        found["windows"] += estimate_tokens("".join(lines[max(int(line) - ABOVE, 0) : int(line) + BELOW]))
        found["files"] += estimate_tokens("".join(lines))
    answers = [output(folder, sys.executable, "-m", "backstory", "code", *each) for each in question["backstory"]]
    if question["expect"] in answers[0]:
        found["backstory"] = sum(map(estimate_tokens, answers))
    else:
        found.update(missed=1, backstory=estimate_tokens(answers[0]) + found["windows"])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("questions", type=Path)
    arguments = parser.parse_args()
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for question in map(json.loads, arguments.questions.read_text("utf-8").splitlines()):
        cost = costs(arguments.corpora / question["corpus"], question)
        for group in (question["kind"], "all"):
            totals[group].update(cost)
    for group, total in totals.items():
        print(group, dict(total))


if __name__ == "__main__":
    main()
