"""Code search with a team branch: the local answer, joined by what only the branch has."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from backstory.code.index.repository import repository
from backstory.code.search import hits as finding
from backstory.code.search.filters import under_path, with_extension
from backstory.code.search.hits import Found, Hit, Mode
from backstory.code.search.ranking import is_name
from backstory.code.team.links import Link, link_of
from backstory.code.team.matching import Placed, Question, branch_hits, hits_without_index
from backstory.code.team.reader import UNREACHABLE
from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.embedding import NO_MODEL, load_embedder
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent

GRACE_SECONDS = 1.5  # how long a finished local answer is held for the team's part
_COMMAND_SECONDS = 20
_EARLY_SECONDS = 20  # while there is no local answer to hold back
_STILL_BUILDING = "The local index is still being built, so calls, and files edited here, are not shown yet."


def search_with_link(home: Home, folder: str | Path, query: str, **options: Any) -> Found:
    """`finding.search`, with the branch that this process has linked the working tree to, if any."""
    link = link_of(folder)
    return (
        _search_both(home, link, folder, query, **options) if link else finding.search(home, folder, query, **options)
    )


def search_branch(
    home: Home, folder: str | Path, query: str, branch: str, progress: Progress = silent, **options: Any
) -> Found:
    """One question with a link of its own, as a command asks it. `options` are those of `finding.search`."""
    try:
        with ThreadPoolExecutor() as pool:  # each of the three takes a while, and none needs another
            linking = pool.submit(Link, folder, branch)
            if options.get("mode") != "graph" and not is_name(query):
                pool.submit(load_embedder)
            repository(home, folder).refresh(progress)
        link = linking.result()
        link.view(progress)
    except BackstoryError as error:
        if error.code != UNREACHABLE:
            raise
        return _noted(finding.search(home, folder, query, progress=progress, **options), error)
    try:
        return _search_both(home, link, folder, query, wait_seconds=_COMMAND_SECONDS, **options)
    finally:
        link.milvus.close()


def _search_both(
    home: Home,
    link: Link,
    folder: str | Path,
    query: str,
    *,
    wait_seconds: float = GRACE_SECONDS,
    mode: Mode = "both",
    limit: int = finding.DEFAULT_LIMIT,
    path: str = "",
    extensions: Sequence[str] = (),
    docs: bool = False,
    tests: bool = False,
    snippets: bool = True,
    enrich: bool = True,
) -> Found:
    """After a failure, answers do not wait for the team at all until it has answered again."""
    room = finding.SNIPPET_CHARS // 4 if snippets and mode != "graph" else 0
    keeps = partial(_kept, link.root, folder, path, extensions) if path or extensions else None
    question = Question(query, mode, limit, docs, tests, room, keeps)
    if link.is_warming and query.strip() and not link.failure:
        with suppress(TimeoutError):
            early = _ask(link, hits_without_index, question).result(_EARLY_SECONDS)
            if isinstance(early, list) and early:
                return Found(str(link.root), [each.hit for each in early], "team", _STILL_BUILDING)
    failure, theirs = link.failure, _ask(link, branch_hits, question)
    options: dict[str, Any] = {"docs": docs, "tests": tests, "snippets": snippets, "enrich": enrich}
    refusal = None
    try:
        found = finding.search(home, folder, query, mode=mode, limit=limit, path=path, extensions=extensions, **options)
    except BackstoryError as error:
        if error.code not in ("unknown_path", "no_vectors"):  # the branch may have either
            raise
        refusal, found = error, Found(str(link.root), [], "vector" if mode == "vector" else "keyword")
    try:
        placed = theirs.result(0 if failure else wait_seconds)
    except TimeoutError:
        late = BackstoryError(UNREACHABLE, f"The team index at {link.milvus.address} did not answer in time.")
        placed = failure or late
        if not theirs.done():
            link.failure = placed
    if refusal and isinstance(placed, BackstoryError):
        raise BackstoryError(placed.code, f"{refusal.message} {placed.message}", "Ask again shortly.")
    if refusal and not placed:
        raise refusal
    if isinstance(placed, BackstoryError):
        return _noted(found, placed)
    if placed and not found.hits and found.note != NO_MODEL:
        found.note = ""  # it would say that there is no source, or no vector, here
    found.hits, found.retrieval = _joined(found.hits, placed)[: limit or None], f"{found.retrieval}+team"
    return found


def _kept(root: Path, folder: str | Path, path: str, extensions: Sequence[str], paths: list[str]) -> list[bool]:
    tests = zip(under_path(paths, root, folder, path), with_extension(paths, extensions), strict=True)
    return list(map(all, tests))


def _ask(
    link: Link, find: Callable[[Link, Question], list[Placed]], question: Question
) -> "Future[list[Placed] | BackstoryError]":
    answer: Future[list[Placed] | BackstoryError] = Future()

    def work() -> None:
        try:
            placed, link.failure = find(link, question), None
            answer.set_result(placed)
        except EXPECTED_ERRORS as error:
            link.failure = explain(error)
            answer.set_result(link.failure)
        except Exception as error:
            answer.set_exception(error)

    if link.failure and link.asking and link.asking.is_alive():  # one question is enough to learn when it is back
        answer.set_result(link.failure)
    else:
        link.asking = threading.Thread(target=work, name="team-search", daemon=True)
        link.asking.start()
    return answer


def _joined(local: list[Hit], placed: list[Placed]) -> list[Hit]:
    """Scores of the two sides do not compare, so a branch's hit goes behind as many files as were ahead of it there."""
    hits = list(local)
    for each in placed:
        if not any((hit.path, hit.name) == (each.hit.path, each.hit.name) for hit in local):
            starts = [at for at, hit in enumerate(hits) if all(hit.path != other.path for other in hits[:at])]
            at = starts[each.files_ahead] if each.files_ahead < len(starts) else len(hits)
            neighbours = hits[at : at + 1] or hits[-1:]
            each.hit.score = neighbours[0].score if local else each.hit.score
            hits.insert(at, each.hit)
    return hits


def _noted(found: Found, error: BackstoryError) -> Found:
    found.note = f"Only the working tree was searched. {error} {found.note}".rstrip()
    return found
