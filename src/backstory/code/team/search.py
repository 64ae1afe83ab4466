"""Code search with a team branch: the local answer, joined by what only the branch has."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from backstory.code.search.hits import search
from backstory.code.search.records import CodeQuery, Found, Hit
from backstory.code.team.branch_hits import Placed, branch_hits, hits_without_index
from backstory.code.team.links import Link
from backstory.code.team.reader import UNREACHABLE
from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.embedding import NO_MODEL
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr

GRACE_SECONDS = 1.5  # how long a finished local answer is held for the team's part
_COMMAND_SECONDS = 20
_EARLY_SECONDS = 20  # while there is no local answer to hold back
_STILL_BUILDING = "The local index is still being built, so calls, and files edited here, are not shown yet."

_TeamAnswer = list[Placed] | BackstoryError


def search_branch(home: Home, folder: str | Path, query: CodeQuery, branch: str, progress: Progress = silent) -> Found:
    """Search the working tree and a branch, through a link that lasts for this one question."""
    try:
        link = Link(home, folder, branch)
        with closing(link.milvus):
            link.view(progress)
            return search_linked(link, folder, query, _COMMAND_SECONDS)
    except BackstoryError as error:
        if error.code != UNREACHABLE:
            raise
        return _noted(search(home, folder, query, progress), error)


def search_linked(link: Link, folder: str | Path, query: CodeQuery, wait_seconds: float = GRACE_SECONDS) -> Found:
    """Search the working tree and its linked branch at once.

    After a failure, answers do not wait for the team at all until it has answered again.
    """
    if link.is_warming and not link.failure:
        with suppress(TimeoutError):
            early = _ask(link, partial(hits_without_index, link, folder, query)).result(_EARLY_SECONDS)
            if isinstance(early, list) and early:
                return Found(str(link.root), [each.hit for each in early], "team", _STILL_BUILDING)
    earlier_failure = link.failure
    asked = _ask(link, partial(branch_hits, link, folder, query))
    try:
        found = search(link.home, folder, query)
    except BackstoryError as refusal:
        if refusal.code not in ("unknown_path", "no_vectors"):  # the branch may have either
            raise
        placed = _wait_for(link, asked, earlier_failure, wait_seconds)
        if isinstance(placed, BackstoryError):
            raise BackstoryError(
                placed.code,
                "{first} {second}",
                "Ask again shortly.",
                first=refusal.message,
                second=placed.message,
            ) from None
        if not placed:
            raise
        found = Found(str(link.root), [], "vector" if query.mode == "vector" else "keyword")
    else:
        placed = _wait_for(link, asked, earlier_failure, wait_seconds)
        if isinstance(placed, BackstoryError):
            return _noted(found, placed)
    if placed and not found.hits and found.note != tr(NO_MODEL):
        found.note = ""  # it would say that there is no source, or no vector, here
    found.hits = _joined(found.hits, placed)[: query.limit or None]
    found.retrieval += "+team"
    return found


def _ask(link: Link, find: Callable[[], list[Placed]]) -> Future[_TeamAnswer]:
    """Ask the team on a thread, which notes on the link whether it failed."""
    answer: Future[_TeamAnswer] = Future()

    def work() -> None:
        try:
            placed = find()
            link.failure = None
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


def _wait_for(
    link: Link, asked: Future[_TeamAnswer], earlier_failure: BackstoryError | None, seconds: float
) -> _TeamAnswer:
    """The team's answer, or the reason why there is none in time."""
    try:
        return asked.result(0 if earlier_failure else seconds)
    except TimeoutError:
        late = BackstoryError(
            UNREACHABLE, "The team index at {address} did not answer in time.", address=link.milvus.address
        )
        failure = earlier_failure or late
        if not asked.done():
            link.failure = failure
        return failure


def _joined(local: list[Hit], placed: list[Placed]) -> list[Hit]:
    """Put each of the branch's hits behind as many files as were ahead of it there, since scores do not compare."""
    hits = list(local)
    known = {(hit.path, hit.name) for hit in local}
    for each in placed:
        if (each.hit.path, each.hit.name) in known:
            continue
        paths = [hit.path for hit in hits]
        files = list(dict.fromkeys(paths))
        place = paths.index(files[each.files_ahead]) if each.files_ahead < len(files) else len(hits)
        if local:
            each.hit.score = hits[min(place, len(hits) - 1)].score  # so that scores still fall along the list
        hits.insert(place, each.hit)
    return hits


def _noted(found: Found, error: BackstoryError) -> Found:
    found.note = tr("Only the working tree was searched. {error} {note}", error=error, note=found.note).rstrip()
    return found
