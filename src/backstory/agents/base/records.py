"""The plain records that readers yield. `history.db` stores them by position: add fields only at the end."""

from typing import Literal

from msgspec import Struct

# "user" was typed by a person, or dispatched a child. A "note" is anything else worth keeping that is not a reply:
# a slash command, a compaction summary, a shell escape, an API error.
Role = Literal["user", "assistant", "thinking", "tool", "note"]
Relation = Literal["", "child", "fork"]
Kind = Literal[
    "shell",  # runs a command, which may itself read or edit files
    "read",
    "edit",  # changes, creates or deletes files
    "search",  # looks through files or the web
    "plan",  # writes the agent's to-do list
    "delegate",  # starts a child session
    "question",  # asks the user
    "other",
]


class Edit(Struct, array_like=True, gc=False):
    """`old` became `new`. Both may carry unchanged lines around the change."""

    path: str
    old: str = ""
    new: str = ""
    kind: Literal["replace", "write", "delete"] = "replace"  # "write": `new` is the whole file
    moved_to: str = ""


class Call(Struct, array_like=True, gc=False):
    """A tool call together with its result. Paths are absolute wherever the working directory is known."""

    name: str  # empty for a result whose call is not in the log
    output: str = ""
    ok: bool | None = None  # None: no result, or the agent does not record one
    command: str = ""
    reads: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    awaiting: str = ""  # the call's id, until its result arrives
    kind: Kind = "other"


class Entry(Struct, array_like=True, gc=False):
    number: int  # from 1, across all roles
    role: Role
    time: int  # milliseconds; 0 if unknown
    text: str  # for a tool, its input
    call: Call | None = None
    rough: bool = False  # set by the archive: it was kept from a poorer reading than the rest of its session


class Usage(Struct, array_like=True, gc=False):
    """One API response."""

    time: int
    model: str
    input: int  # without cached tokens
    output: int  # with reasoning
    cache_read: int
    cache_write: int
    cache_write_1h: int  # the part of cache_write that is kept, and priced, for an hour
    reported_cost: float | None  # dollars, where the agent records them
    entry: int  # the number of the last entry before it
    tier: str = ""  # the speed or class of service, such as fast, priority, flex or batch; empty for the standard one
    web_searches: int = 0  # that the provider ran, each for a fee


class Head(Struct):
    """What a log says about a session as a whole."""

    id: str
    source: str
    cwd: str = ""
    title: str = ""
    branch: str = ""
    model: str = ""
    parent: str = ""
    relation: Relation = ""
    originator: str = ""  # the program that started it, where the log names one
    created: int = 0  # of the session itself, which for a fork is later than the entries it copied
    updated: int = 0  # needed only where entries have no times
    inherited: int = 0  # how many opening entries are copies, if the reader can tell; else the store works it out
    rank: int = 0  # when several logs hold the session, the higher rank tells it better
    last_response: tuple[str, int] = ("", 0)  # the newest reply's response id and entry number
    own: bool = True  # false if it is not the user's: it came with a clone, or from a teammate
    author: str = ""  # the other person's name, if it is known
    edition: int = 1  # of the readers, set by the archive; a later one tells a session better
