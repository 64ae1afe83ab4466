"""Whether `why` names the sessions that wrote a symbol, judged by `git blame` on a real repository's history.

    python benchmarks/why.py REPOSITORY WORK [--commits 400] [--symbols 200] [--by-hand 0.1] [--seed 1] [--shell]

Each of the last commits on the first-parent line becomes one session, which makes that commit's changes as an agent
would: Claude Code's Edit and Write, or Codex's apply_patch. A share of the commits is left out, as a person's own
edits and renames are, and all earlier history is unknown too. Every session also makes an edit that fails.
The truth for a symbol is the replayed commits that `git blame -w -M -C` gives for its lines that hold a word.
"""

import argparse
import os
import random
import re
import shlex
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from difflib import SequenceMatcher
from pathlib import Path
from time import perf_counter

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.logs import ClaudeLog, CodexLog

from backstory.code.languages import language_name
from backstory.code.serving import serve_repository
from backstory.code.source import symbols_in
from backstory.core.home import Home
from backstory.history.sync import sync
from backstory.recall.why.commits import commits_of
from backstory.recall.why.story import why


def git(tree: Path, *arguments: str) -> str:
    printed = subprocess.run(["git", "-C", str(tree), *arguments], check=True, capture_output=True).stdout
    return printed.decode("utf-8", "replace")


def is_source(path: str) -> bool:
    return language_name(path) not in ("", "markdown")


def hunks(old: list[str], new: list[str], context: int):
    """Each with as many more lines around it as make its old text unique, which agents' edit tools demand."""
    text = "\n".join(old)
    for group in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(context):
        end = group[-1][2]
        lines = []
        for kind, i, j, k, m in group:
            lines += [(" " if kind == "equal" else "-", line) for line in old[i:j]]
            lines += [("+", line) for line in new[k:m] if kind != "equal"]
        above = group[0][3]
        while text.count("\n".join(line for mark, line in lines if mark != "+")) != 1 and (above or end < len(old)):
            if above:
                above -= 1
                lines.insert(0, (" ", new[above]))
            else:
                lines.append((" ", old[end]))
                end += 1
        text = "\n".join(new[: group[-1][4]] + old[group[-1][2] :])
        yield lines


def as_claude(log: ClaudeLog, status: str, source: str, path: str, old: str, new: str, chance: random.Random) -> None:
    if status == "D" or source != path:
        log.run(f"git rm {path}" if status == "D" else f"git mv {source} {path}")
    if status == "A" or (status == "M" and chance.random() < 0.1):
        if status == "M":
            log.tool("Read", {"file_path": f"{log.cwd}/{path}"}, old)
        log.write(path, new)
    elif status != "D":
        for lines in hunks(old.split("\n"), new.split("\n"), chance.randint(0, 2)):
            log.edit(path, *("\n".join(line for mark, line in lines if mark != left_out) for left_out in "+-"))


def as_codex(log: CodexLog, status: str, source: str, path: str, old: str, new: str, _: random.Random) -> None:
    patch = [f"*** {({'A': 'Add', 'D': 'Delete'}).get(status, 'Update')} File: {source}"]
    patch += [f"*** Move to: {path}"] * (source != path)
    if status == "A":
        patch += [f"+{line}" for line in new.split("\n")]
    elif status != "D":
        for lines in hunks(old.split("\n"), new.split("\n"), 3):
            patch += ["@@", *(mark + line for mark, line in lines)]
    given = "\n".join(["*** Begin Patch", *patch, "*** End Patch"])
    log._tool("custom_tool_call", {"name": "apply_patch", "input": given}, "Success. Updated the following files:")


def as_shell(log: CodexLog, status: str, source: str, path: str, old: str, new: str, chance: random.Random) -> None:
    def heredoc(program: str, text: str) -> None:
        log.run(f"{program} <<'END_OF_TEXT'\n{text}\nEND_OF_TEXT")

    if status == "D" or source != path:
        log.run(f"git rm {path}" if status == "D" else f"git mv {source} {path}")
    if status == "A":
        heredoc(f"cat > {path}", new.removesuffix("\n"))
    for lines in hunks(old.split("\n"), new.split("\n"), chance.randint(0, 1)) if status in "MR" else ():
        before, after = ("\n".join(line for mark, line in lines if mark != left_out) for left_out in "+-")
        if before and "\n" not in before + after:
            pattern, text = re.sub(r"[][\\/.*^$]", r"\\\g<0>", before), re.sub(r"[\\/&]", r"\\\g<0>", after)
            log.run(shlex.join(["sed", "-i", f"s/{pattern}/{text}/", path]))
        elif chance.random() < 0.5:
            heredoc("git apply", "\n".join([f"--- a/{path}", f"+++ b/{path}", "@@", *map("".join, lines)]))
        else:
            change = f"p.write_text(p.read_text().replace({before!r}, {after!r}))"
            heredoc("python3 -", f"from pathlib import Path\np = Path({path!r})\n{change}")


def replay(tree: Path, home: Path, count: int, by_hand: float, shell: bool, chance: random.Random) -> tuple[dict, dict]:
    """The session of each replayed commit, and the sessions that edited each path."""
    sessions, editors = {}, defaultdict(set)
    history = git(tree, "log", "--first-parent", "--min-parents=1", f"-{count}", "--format=%H %at %s").splitlines()
    start = datetime.fromtimestamp(0, UTC)
    for commit, time, subject in (line.split(" ", 2) for line in reversed(history)):
        if chance.random() < by_hand:
            continue
        kind, change = (CodexLog, as_shell) if shell else chance.choice([(ClaudeLog, as_claude), (CodexLog, as_codex)])
        log = kind(home, tree, start=max(start, datetime.fromtimestamp(int(time), UTC) - timedelta(hours=1)))
        sessions[commit] = log.prompt(subject).id
        for status, *paths in map(
            str.split, git(tree, "diff", "--name-status", "-M", f"{commit}^", commit).splitlines()
        ):
            source, path = paths[0], paths[-1]
            if is_source(path) and len(paths) <= 2:
                old = "" if status == "A" else git(tree, "show", f"{commit}^:{source}")
                new = "" if status == "D" else git(tree, "show", f"{commit}:{path}")
                log.edit(path, "no such text", chance.choice(new.split("\n\n")), ok=False)
                change(log, status[0], source, path, old, new, chance)
                editors[path].add(log.id)
        start = log.reply("Done.").now
    return sessions, editors


def blame(tree: Path, path: str) -> dict[int, str]:
    printed = git(tree, "blame", "--first-parent", "--porcelain", "-w", "-M", "-C", "--", path)
    return {int(line): commit for commit, line in re.findall(r"(?m)^([0-9a-f]{40}) \d+ (\d+)", printed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--commits", type=int, default=400)
    parser.add_argument("--symbols", type=int, default=200)
    parser.add_argument("--by-hand", type=float, default=0.1, help="the share of commits that no session records")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--shell", action="store_true", help="make every edit with cat, sed, git apply or Python")
    parser.add_argument("--misses", action="store_true", help="print each wrong answer")
    options = parser.parse_args()
    chance, home = random.Random(options.seed), options.work.resolve() / "home"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    search_path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=search_path, HOME=str(home), USERPROFILE=str(home), BACKSTORY_HOME=str(home / "data"))
    git(home, "clone", "--quiet", "--shared", str(options.repository.resolve()), str(tree := home / "checkout"))
    sessions, editors = replay(tree, home, options.commits, options.by_hand, options.shell, chance)
    commits = {session: commit[:8] for commit, session in sessions.items()}
    store = Home()
    sync(home=store)
    serve_repository(store, tree)

    paths = [path for path in git(tree, "ls-files").splitlines() if path in editors]
    texts = {path: (tree / path).read_text("utf-8", "replace") for path in paths}
    symbols = [s for path in paths for s in symbols_in(path, texts[path]) if s.kind in ("function", "method", "class")]
    counts, blamed, times = defaultdict(lambda: [0, 0, 0]), {}, defaultdict(list)
    for symbol in chance.sample(symbols, min(options.symbols, len(symbols))):
        began = perf_counter()
        answer = why(store, str(tree), f"{symbol.path}:{symbol.line}")
        answered = perf_counter()
        commits_of(str(tree), answer.path, range(answer.start, answer.end + 1))
        times["why"].append(answered - began)
        times["its git blame alone"].append(perf_counter() - answered)
        origins = blamed[symbol.path] = blamed.get(symbol.path) or blame(tree, symbol.path)
        lines = texts[symbol.path].split("\n")
        worded = [line for line in range(answer.start, answer.end + 1) if re.search(r"\w", lines[line - 1])]
        truth = {sessions[origins[line]] for line in worded if origins[line] in sessions}
        named = {author.id for author in answer.sessions}
        for method, given in (("why", named), ("file-level matching", editors[symbol.path])):
            counts[method] = [
                sum(pair) for pair in zip(counts[method], map(len, (given & truth, given, truth)), strict=True)
            ]
        if options.misses and named != truth:
            extra = [(commits[a.id], a.lines[:4]) for a in answer.sessions if a.id not in truth]
            missed = {origins[line][:8]: line for line in worded if sessions.get(origins[line]) in truth - named}
            print(f"{symbol.path}:{symbol.line} {symbol.name}: extra {extra}, missed {missed}")
    print(f"{len(sessions)} sessions; {min(options.symbols, len(symbols))} of {len(symbols)} symbols")
    for method, (right, given, true) in counts.items():
        print(
            f"{method:20} precision {right / given:.3f} ({right}/{given})  recall {right / true:.3f} ({right}/{true})"
        )
    for name, seconds in times.items():
        median, slow = (1000 * statistics.quantiles(seconds, n=10)[tenth] for tenth in (4, 8))
        print(f"{name:20} median {median:.0f} ms  p90 {slow:.0f} ms")


if __name__ == "__main__":
    main()
