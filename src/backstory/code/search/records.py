"""What a code search is asked, and what it answers."""

import re
from collections.abc import Sequence
from typing import Literal, get_args

from msgspec import Struct

from backstory.core.errors import BackstoryError
from backstory.core.text import one_line

Mode = Literal["both", "graph", "vector"]

SIGNATURE_CHARS = 140
_SNIPPET_CHARS = 1300
CODE_LIKE = re.compile(r"_|\w[.:]+\w|.[A-Z].*[a-z]|[a-z][A-Z]")
IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*(?:(?:\.|::|#|->)[\w$]+)*")


def unquoted(query: str) -> str:
    return query.strip(" `'\"()")


def is_name(query: str) -> bool:
    """Whether the query is one identifier that no one would write in prose, to which meaning adds nothing."""
    name = unquoted(query)
    return bool(IDENTIFIER.fullmatch(name) and CODE_LIKE.search(name))


class CodeQuery(Struct, frozen=True):
    text: str
    mode: Mode = "both"
    limit: int = 5  # 0 means all
    path: str = ""  # a folder, a file or a glob
    extensions: Sequence[str] = ()
    docs: bool = False  # rank Markdown as high as code
    tests: bool = False  # rank tests as high as code
    snippets: bool = True
    enrich: bool = True  # add callers and callees

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise BackstoryError("empty_query", "The query is empty.", "Give a name, or say what the code does.")
        if self.mode not in get_args(Mode):
            raise BackstoryError(
                "bad_argument", "There is no mode {mode!r}.", "Use both, graph or vector.", mode=self.mode
            )
        if self.limit < 0:
            raise BackstoryError("bad_argument", "The limit cannot be negative.", "Give 0 for all hits.")

    @property
    def snippet_chars(self) -> int:
        """The room that the snippets of all hits share."""
        return _SNIPPET_CHARS if self.snippets and self.mode != "graph" else 0

    @property
    def wants_vectors(self) -> bool:
        return self.mode == "vector" or (self.mode == "both" and not is_name(self.text))


class CardMention(Struct, frozen=True):
    id: str
    title: str
    stale: bool
    unwatched: bool = False

    def line(self) -> str:
        mark = " (stale)" if self.stale else ""
        if self.unwatched:
            mark += " (not watched)"
        return f"[{self.id}]{mark} {one_line(self.title, 100)}"


class Hit(Struct):
    path: str
    line: int  # of the symbol's name; outside any symbol, the line that matches best
    name: str
    kind: str
    start: int  # the lines of the piece that matched
    end: int
    score: float
    signature: str = ""
    snippet: list[tuple[int, str]] = []  # numbered lines
    callers: list[str] = []  # `name path:line`, certain ones only
    more_callers: bool = False  # there may be others
    callees: list[str] = []
    is_entry: bool = False
    is_unused: bool = False
    cards: list[str] = []  # a line for each card about it
    card_details: list[CardMention] = []  # the same cards, as records
    branch: str = ""  # with the commit, for a hit of the team index that is not in the working tree
    commit: str = ""
    last_line: int = 0  # of its symbol, if the snippet leaves some of that out

    def mention(self, card: CardMention) -> None:
        """Show a card under this hit."""
        self.cards.append(card.line())
        self.card_details.append(card)


class Found(Struct):
    root: str
    hits: list[Hit]
    retrieval: str  # what was used: `keyword`, `vector` or `keyword+vector`
    note: str = ""
