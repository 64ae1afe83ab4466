"""Bringing one branch's collection up to date with its repository."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from backstory.code.index.walker import read_source, walk
from backstory.code.languages import language_name
from backstory.code.settings import CodeSettings
from backstory.code.team import collection
from backstory.code.team.collection import Branch
from backstory.code.team.git import Checkout, repository_key
from backstory.code.team.rows import SourceFile
from backstory.code.team.writer import TeamWriter
from backstory.core.embedding import Embedder, require_embedder
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.progress import Progress, silent
from backstory.core.text import plural
from backstory.core.times import now
from backstory.core.translation import tr, tr_later

_TEXTS_AT_ONCE, _ROWS_AT_ONCE = 256, 2000  # the most that an interrupted run has to do again
_WORTH_SEALING = 5  # files
_LOCK_SECONDS = 24 * 3600


class Indexed(Struct):
    repository: str
    branch: str
    commit: str
    files: int  # on the branch
    written: int = 0  # files that were new or changed
    removed: int = 0  # files that are gone
    embedded: int = 0  # texts
    reused: int = 0  # texts whose vector this or another branch already had
    skipped: dict[str, int] = {}  # files, by reason

    def __str__(self) -> str:
        files = f"{plural(self.files, 'file')}, {self.written:,} written, {self.removed:,} removed"
        texts = f"{plural(self.embedded, 'text')} embedded, {self.reused:,} reused"
        skipped = "".join(f"; skipped {count:,} ({reason})" for reason, count in self.skipped.items())
        return f"{self.repository} {self.branch} at {self.commit[:10]}: {files}; {texts}{skipped}."


def index_branch(home: Home, url: str, branch: str, *, rebuild: bool = False, progress: Progress = silent) -> Indexed:
    """Bring one branch's collection up to date.

    With `rebuild`, replace a collection of another model or format. The old one answers until the new is whole.
    """
    repository = repository_key(url)
    with closing(TeamWriter(home)) as milvus, _checkout_folder(home, repository) as folder:
        embedder, checkout = require_embedder(home), Checkout(url, folder)
        head, known = checkout.head_of(branch), milvus.branches(repository)
        name = collection.collection_name(repository, branch, embedder.name)
        state = next((each for each in known if each.collection == name), None)
        replaced = [each for each in known if each.branch == branch and each is not state]
        other = next((each for each in replaced if each.commit), None)
        if other and not (rebuild or state):
            remedy = "Use that model and version here, or replace the branch with `backstory team index --rebuild`."
            raise collection.mismatch(other, embedder.name, remedy)
        state = state or Branch(
            collection=name, repository=repository, branch=branch, model=embedder.name, dimensions=_width(embedder)
        )
        milvus.prepare(state)
        if (state.commit, state.reader) == (head, collection.reader_version(home)):
            done = Indexed(repository, branch, head, state.files)
        else:
            siblings = [each for each in known if (each.model, each.format) == (state.model, state.format)]
            sources = list({each.collection: each for each in (state, *siblings)}.values())
            done = _Update(home, milvus, embedder, state, sources, folder).run(checkout.switch_to(branch), progress)
        for old in replaced:
            milvus.drop(old)
        return done


def drop_branch(home: Home, url: str, branch: str) -> list[Branch]:
    """Remove a branch's collections, and return what they held."""
    repository = repository_key(url)
    with closing(TeamWriter(home)) as milvus, _checkout_folder(home, repository) as folder:
        known = milvus.branches(repository)
        doomed = [each for each in known if each.branch == branch]
        if not doomed:
            raise BackstoryError(
                "unknown_branch",
                "The team index has no branch {branch!r} of {repository}.",
                branch=branch,
                repository=repository,
            )
        for each in doomed:
            milvus.drop(each)
        if doomed == known:
            shutil.rmtree(folder, ignore_errors=True)
        return doomed


@contextmanager
def _checkout_folder(home: Home, repository: str) -> Iterator[Path]:
    """A repository's folder in the cache, locked. That also keeps this machine's writes in turn, for milvus-lite."""
    folder = home.cache / "team" / hashlib.sha256(repository.encode(errors="replace")).hexdigest()[:16]
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    with exclusive(folder.with_suffix(".lock"), _LOCK_SECONDS) as won:
        if not won:
            raise BackstoryError(
                "busy", "Another process is still indexing {repository}.", "Try again later.", repository=repository
            )
        yield folder


def _width(embedder: Embedder) -> int:
    return int(embedder.embed(["width"]).shape[1])


class _Update:
    """One run over a checkout in `root`. `sources` are the branches whose vectors may be used again."""

    def __init__(
        self, home: Home, milvus: TeamWriter, embedder: Embedder, state: Branch, sources: list[Branch], root: Path
    ) -> None:
        self.home, self.milvus, self.embedder = home, milvus, embedder
        self.state, self.sources, self.root = state, sources, root
        self.done = Indexed(state.repository, state.branch, "", 0)

    def run(self, commit: str, progress: Progress) -> Indexed:
        milvus, state, done = self.milvus, self.state, self.done
        wanted, before = self._wanted_files(), milvus.files(state)
        whole, unseen = milvus.stored_files(state)
        milvus.remove(state, unseen - wanted.keys())  # of an interrupted run, for a commit that has since been passed
        if not whole:
            self.sources.remove(state)  # it has no vector to offer
        due, waiting = [path for key, path in wanted.items() if key not in whole], []
        for number, path in enumerate(due, 1):
            waiting.append(SourceFile(path, (self.root / path).read_bytes(), state.model))
            texts, rows = sum(len(file.texts) for file in waiting), sum(len(file.chunks) for file in waiting)
            if number == len(due) or texts >= _TEXTS_AT_ONCE or rows >= _ROWS_AT_ONCE:
                self._write(waiting)
                waiting = []
                progress(tr("Indexing {branch}", branch=state.branch), number, len(due))
        state = replace(state, commit=commit, generation=state.generation + 1, files=len(wanted), indexed=now())
        milvus.record(replace(state, reader=""))
        milvus.remove(state, whole - wanted.keys())
        milvus.record(replace(state, reader=collection.reader_version(self.home)))
        if len(due) >= _WORTH_SEALING:
            milvus.seal(state)
        done.commit, done.files, done.written = commit, len(wanted), len(due)
        done.removed = len(before.keys() - set(wanted.values()))
        return done

    def _wanted_files(self) -> dict[int, str]:
        """The paths of the files to index, by their keys."""
        wanted, skipped = {}, Counter[str]()
        max_bytes = self.home.settings.load(CodeSettings).max_file_kb * 1024
        for path in sorted(filter(language_name, walk(self.home, self.root).files)):
            content, reason = read_source(self.root, path, max_bytes)
            if reason:
                skipped[reason] += 1
            elif content:
                wanted[collection.file_key(path, content)] = path
        self.done.skipped = dict(skipped)
        return wanted

    def _write(self, files: list[SourceFile]) -> None:
        texts = {key: text for file in files for key, text in file.texts.items()}
        vectors: dict[str, list[float]] = {}
        for source in self.sources:
            vectors.update(self.milvus.vectors(source, sorted(texts.keys() - vectors.keys())))
        self.done.reused += len(vectors)
        missing = sorted(texts.keys() - vectors.keys())
        if missing:
            made = self.embedder.embed([texts[key] for key in missing])
            if made.shape[1] != self.state.dimensions:
                message = tr_later(
                    "The model {model} now gives vectors of another size than those stored.", model=self.state.model
                )
                raise BackstoryError("team_mismatch", message, "Drop the branch with `backstory team drop` first.")
            vectors.update(zip(missing, made.tolist(), strict=True))
            self.done.embedded += len(missing)
        self.milvus.add(self.state, [row for file in files for row in file.rows(vectors, self.state.generation + 1)])
