"""Whether `fix` finds an error again, and stays silent on one that it has never seen.

    python benchmarks/fix.py WORK [--held-out] [--misses]

Needs node, go, rustc and gcc on PATH. WORK is a scratch folder; what the tools printed is kept there.

Each kind of fault in `fix_programs.py` is run with three sets of names and logged as a session that fixed it, except
for every fifth kind. Each is then run again in another folder, under another file name, on other lines and with other
numbers, and that output is the question. The right first hit is the session with the same kind and names.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from fix_held_out import HELD_OUT
from fix_programs import TOOLS

from backstory.core.home import Home

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.logs import ClaudeLog, CodexLog

WORDS = "order invoice ledger parcel route token basket quota tenant report session price widget batch cursor".split()  # noqa: SIM905
NAMES = [first + join + second for first in WORDS for second in WORDS for join in ("", "_")]
LOGGED_NAMES = 3


def run(work: Path, tool: str, program: str, names: str, occasion: str) -> tuple[str, str]:
    """The command and what it printed. `names` picks the identifiers, and `occasion` all that is incidental."""
    extension, first_line, command, _ = TOOLS[tool]
    chance = random.Random(f"{program} {names} {occasion}")
    folder = work / "run" / "/".join(chance.sample(WORDS, chance.randint(1, 3)))
    file = f"{chance.choice(['src', 'app', 'cmd/tool'])}/{chance.choice(WORDS)}{chance.randint(1, 9)}.{extension}"
    values = {"dir": str(folder), "n": str(chance.randint(2, 900))}
    values["a"], values["f"] = random.Random(program).sample(NAMES, 4 * LOGGED_NAMES)[2 * int(names) :][:2]
    source = re.sub(r"\$(dir|[afn])", lambda found: values[found[1]], re.sub(";;(?!;)", "\n", program))
    (folder / file).parent.mkdir(parents=True, exist_ok=True)
    (folder / file).write_text(first_line + "\n" * chance.randint(1, 120) + source + "\n", "utf-8")
    command = command.format(python=sys.executable, file=file)
    done = subprocess.run(command, shell=True, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode in (0, 127):  # 127: the tool is missing
        raise SystemExit(f"This should have failed, and in {tool}:\n{source}\n{done.stdout}")
    return command, done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--held-out", action="store_true", help="also log the held-out kinds, and ask only those")
    parser.add_argument("--misses", action="store_true", help="print each wrong answer")
    options = parser.parse_args()
    work = options.work.resolve()
    cache = work / "printed.json"
    printed = json.loads(cache.read_text("utf-8")) if cache.exists() else {}

    def output(*case: str) -> tuple[str, str]:
        if repr(case) not in printed:
            printed[repr(case)] = run(work, *case)
            cache.write_text(json.dumps(printed), "utf-8")
        return tuple(printed[repr(case)])

    shutil.rmtree(home := work / "home", ignore_errors=True)
    questions = []  # the tool, the kind of question, the text, and the right session
    for tool, (*_, programs) in TOOLS.items():
        tuned, held_out = programs.strip().split("\n"), HELD_OUT[tool].strip().split("\n") * options.held_out
        for number, program in enumerate(tuned + held_out):
            asked, is_logged = [], number % 5 != 4
            for names in map(str, range(LOGGED_NAMES)):
                session = None
                if is_logged:
                    command, text = output(tool, program, names, "first")
                    log = (CodexLog if names == "1" else ClaudeLog)(home, f"/srv/{tool}-{names}").prompt("Run it.")
                    session = log.run(command, text, ok=False).edit("main", "old", "new").run(command, "done").id
                asked.append(("again" if is_logged else "new kind", output(tool, program, names, "again")[1], session))
            for names in map(str, range(LOGGED_NAMES, LOGGED_NAMES * (2 if is_logged else 1))):
                kind = "other names" if "$a" in program else "other code"
                asked.append((kind, output(tool, program, names, "again")[1], None))
            questions += [(tool, *question) for question in asked if program in (held_out or tuned)]

    os.environ.clear()
    os.environ.update(HOME=str(home), USERPROFILE=str(home), BACKSTORY_HOME=str(home / "data"))
    score(questions, str(home), options.misses)


def score(questions: list[tuple[str, str, str, str | None]], folder: str, show_misses: bool) -> None:
    from backstory.history.sync import sync
    from backstory.recall.fix.fixes import find_fix

    home = Home()
    sync(home=home)
    right = defaultdict(list)
    for tool, kind, text, session in questions:
        found = find_fix(home, text, folder)
        first = next((fix.session for fix in [*found.fixes, *found.unresolved]), None)
        for group in (tool, "all"):
            right[kind, group].append(first == session)
        if show_misses and first != session:
            print(f"--- {kind}\n{text}\n=> {[fix.error for fix in found.fixes]}")
    for (kind, group), results in sorted(right.items()):
        count, label = (sum(results), "first hits") if kind == "again" else (results.count(False), "answered")
        print(f"{kind:12} {group:7} {count:3} of {len(results):3} {label} ({count / len(results):.3f})")


if __name__ == "__main__":
    main()
