"""Why some code is as it is: who calls it, which sessions and commits wrote it, and the cards about it."""

import os
import re
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from backstory.code.graph import calls
from backstory.code.graph.targets import find_symbols
from backstory.code.index.walker import tree_root
from backstory.code.search.snippets import masked_lines
from backstory.code.source import Location, decode
from backstory.code.syntax.chunks import Chunk
from backstory.core.database import Database, snapshot
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import relative
from backstory.core.progress import Progress, silent
from backstory.core.projects import identify
from backstory.core.redaction import redact
from backstory.core.times import to_milliseconds
from backstory.core.translation import tr, tr_later
from backstory.history.edits import PastEdit, read_before_editing
from backstory.history.store import reader
from backstory.recall.ties.on_code import cards_on_code
from backstory.recall.why.answer import Why, line_numbers
from backstory.recall.why.authors import authors_of
from backstory.recall.why.commits import Commit, add_reasons, commits_of
from backstory.recall.why.lineage import Lineage
from backstory.recall.why.motives import Subject

MAX_FILE_BYTES = 5_000_000
_FILE_TARGET = re.compile(r"(?s)(?P<path>.+?)(?:(?::|#L)(?P<line>\d{1,9})(?::\d+|-L?(?P<last>\d{1,9}))?)?")


def why(home: Home, folder: str, target: str, progress: Progress = silent) -> Why:
    """Trace some code in the working tree that holds `folder`.

    `target` is a name, `Class.method`, a file, `PATH:NAME`, `PATH:LINE` (the symbol there) or `PATH:FIRST-LAST`.
    """
    root = tree_root(folder)
    project = identify(root)
    answer, text = _located(home, folder, root, target.strip(), progress)
    wanted = range(answer.start, answer.end + 1)
    name = answer.symbol.name if answer.symbol else ""
    if answer.symbol:
        answer.callers = calls.call_sites(home, root, f"{answer.path}:{answer.symbol.line}")
    answer.cards = cards_on_code(home, project, [(answer.path, name)])[0]
    blamed = commits_of(project.tree, answer.path, wanted) if project.tree else []
    answer.commits = blamed or []
    lines = text.split("\n")[answer.start - 1 : answer.end]
    called = name.rpartition(".")[2] or Path(answer.path).name
    subject = Subject(called, "\n".join([*_comment_above(text, answer.start), *lines]))
    db = reader(home)
    with snapshot(db):
        credits = Lineage(home, project).credits(answer.path, text, wanted)
        credits = _without_mere_rewriting(db, credits, answer.commits)
        answer.sessions = authors_of(home, credits, subject)
    told = " ".join(motive.text for author in answer.sessions[:1] for motive in author.motives)
    add_reasons(str(root), answer.commits, subject, told)
    worded = {number for number, line in enumerate(lines, answer.start) if re.search(r"\w", line)}
    unknown = worded - credits.keys()
    if not answer.sessions:
        answer.notes.append(tr("No recorded session wrote these lines."))
    elif unknown:
        answer.notes.append(tr("No recorded session wrote {lines}.", lines=line_numbers(unknown)))
    if blamed is None:
        answer.notes.append(tr("Git gave no commits: the file is untracked, or git is missing or took too long."))
    return answer


def _located(home: Home, folder: str, root: Path, target: str, progress: Progress) -> tuple[Why, str]:
    """The lines that a target means, and their file's text. The code index need not read the file's language."""
    place = _FILE_TARGET.fullmatch(target)
    if not place:
        raise BackstoryError("no_target", "The target is empty.", "Give a name, a file or PATH:LINE.")
    given = os.path.expanduser(place["path"].replace("\\", "/"))
    options = (relative(os.path.realpath(os.path.join(base, given)), str(root)) for base in (folder, root))
    path = next((path for path in options if path and os.path.isfile(root / path)), None)
    first, last = (int(place[name] or 0) for name in ("line", "last"))
    symbols: list[Location] = []
    if not path or (first and not last):
        try:
            symbols = find_symbols(home, folder, target, progress)
        except BackstoryError as error:
            if not path or error.code not in ("unknown_symbol", "unknown_file"):
                raise
    if symbols and not path and not first and f"/{symbols[0].path}".endswith(f"/{given}"):
        path, symbols = symbols[0].path, []  # a file, given by the end of its path
    path = symbols[0].path if symbols else path or ""
    text = _read(root, path)
    if symbols:
        symbol, *others = (replace(each, signature=redact(each.signature)) for each in symbols)
        return Why(path=path, start=symbol.start, end=symbol.end, symbol=symbol, namesakes=others), text
    count = text.removesuffix("\n").count("\n") + 1
    if place["line"] and not 1 <= first <= min(count, last or count):
        raise BackstoryError(
            "bad_line",
            "{path} has no such lines.",
            tr_later("It has {n} line.", "It has {n} lines.", n=count),
            path=path,
        )
    return Why(path=path, start=first or 1, end=min(last or first or count, count)), text


def _comment_above(text: str, line: int) -> list[str]:
    above = reversed(text.split("\n")[: line - 1])
    return list(takewhile(lambda each: each.lstrip().startswith(("#", "//", "/*", "*", "--")), above))


def _read(root: Path, path: str) -> str:
    size = (root / path).stat().st_size
    if size > MAX_FILE_BYTES:
        raise BackstoryError(
            "file_too_large",
            "{path} has {size:,} bytes; the limit is {most:,}.",
            path=path,
            size=size,
            most=MAX_FILE_BYTES,
        )
    return decode((root / path).read_bytes())


def _without_mere_rewriting(
    db: Database, credits: dict[int, list[PastEdit]], commits: list[Commit]
) -> dict[int, list[PastEdit]]:
    """Take from substitutions, and from rewrites of a file that was read, the lines that were committed before them."""
    committed = {line: to_milliseconds(commit.time) for commit in commits for line in commit.lines}
    writes = {(past.session, past.message) for past, *_ in credits.values() if past.edit.kind == "write"}
    rewrites = {write for write in writes if read_before_editing(db, *write)}

    def wrote(past: PastEdit, line: int) -> bool:
        is_doubtful = past.blind or (past.edit.kind == "write" and (past.session, past.message) in rewrites)
        return not is_doubtful or committed.get(line, past.time) >= past.time

    kept = {line: [past for past in credited if wrote(past, line)] for line, credited in credits.items()}
    return {line: credited for line, credited in kept.items() if credited}


def traced_lines(folder: str, answer: Why) -> list[str]:
    """The traced lines, with secrets masked."""
    text = decode((tree_root(folder) / answer.path).read_bytes())
    return masked_lines(text.split("\n"), Chunk(answer.start, answer.end, -1))
