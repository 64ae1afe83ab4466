"""How a branch lies in Milvus: one collection, with a row for each chunk and a closing row for each file.

An update writes its rows under the next generation, and then raises the collection's own in one call. Readers see
only the files whose closing row is of that generation or an earlier one, so they never see half an update.
"""

import base64
import hashlib
import re

import msgspec
from msgspec import Struct

from backstory import __version__
from backstory.code.settings import CodeSettings
from backstory.code.source import digest_of
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.translation import tr_later

FORMAT = 1
STATE_PROPERTY = "backstory.state"
CLOSING = -1  # the `place` of a file's closing row, which is written after its chunks
OVERFLOW = -2  # of a row that holds more of the file's packed vectors than fit in that one
FILES_PARTITION = "files"  # has those two kinds of row, so that linking never scans the chunks

# In bytes. Milvus allows a VARCHAR 65,535, a request 64 MB, and a search or a page 16,384 rows.
TEXT_FIELDS = {"path": 4096, "digests": 80, "meaning": 32, "name": 512, "kind": 32, "signature": 1024}
TEXT_FIELDS |= {"text": 24_000, "terms": 32_000, "packed": 64_000}
NUMBER_FIELDS = ("file", "generation", "place", "line", "first_line", "last_line")
REQUEST_BYTES = 8 << 20
PAGE_ROWS = 900  # of the largest kind, under 64 MB


class Branch(Struct, frozen=True, kw_only=True):
    """What a collection records about itself."""

    collection: str
    repository: str
    branch: str
    model: str
    dimensions: int
    format: int = FORMAT
    commit: str = ""  # empty until the first run has ended
    generation: int = 0
    files: int = 0
    indexed: int = 0  # when, in milliseconds
    reader: str = ""  # what read the files; empty while outdated rows are still to be deleted


def mismatch(branch: Branch, model: str, remedy: str) -> BackstoryError:
    theirs, ours = f"the model {branch.model}", f"uses {model}"
    if branch.format != FORMAT:
        theirs, ours = f"format {branch.format}", f"reads format {FORMAT}"
    message = tr_later(
        "{repository} {branch} was indexed with {theirs}, and this Backstory {ours}.",
        repository=branch.repository,
        branch=branch.branch,
        theirs=theirs,
        ours=ours,
    )
    return BackstoryError("team_mismatch", message, remedy)


def repository_prefix(repository: str) -> str:
    return f"bs_{_slug(repository.rpartition('/')[2])}_{_hash(repository)}_"


def collection_name(repository: str, branch: str, model: str) -> str:
    """A collection's name: letters, digits and underscores, well within 255. Another model gets another name."""
    return f"{repository_prefix(repository)}{_slug(branch)}_{_hash(f'{branch} {model} {FORMAT}')}"


def file_key(path: str, content: bytes) -> int:
    return number_for(f"{__version__} {path} {digest_of(content).hex()}")


def digests_of(content: bytes) -> str:
    """The digests of a file as git may check it out: as it is, and with the other kind of line end."""
    has_crlf = b"\r\n" in content
    other = content.replace(b"\r\n", b"\n") if has_crlf else content.replace(b"\n", b"\r\n")
    return f"{digest_of(content).hex()} {digest_of(other).hex()}"


def pack_vectors(vectors: list[tuple[int, str, bytes]]) -> list[str]:
    """A file's vectors as the local index stores them, each with its chunk's place and its `meaning`."""
    each = max(1, TEXT_FIELDS["packed"] * 3 // 4 // (len(vectors[0][2]) + 50))
    parts = (msgspec.msgpack.encode(vectors[start : start + each]) for start in range(0, len(vectors), each))
    return [base64.b64encode(part).decode() for part in parts]


def unpack_vectors(packed: str) -> list[tuple[int, str, bytes]]:
    return msgspec.msgpack.decode(base64.b64decode(packed), type=list[tuple[int, str, bytes]])


def reader_version(home: Home) -> str:
    return f"{__version__} {home.settings.load(CodeSettings).max_file_kb}"


def number_for(text: str) -> int:
    """A text's hash, as a positive 64-bit number."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8]) >> 1


def fitted(field: str, text: str) -> str:
    """A text, cut at a character to what its field holds."""
    return text.encode(errors="replace")[: TEXT_FIELDS[field]].decode(errors="ignore")


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", text)[:40]


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
