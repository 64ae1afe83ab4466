"""What the data exports of chat services have in common: a conversation is a tree of messages.

Editing a prompt or asking for another reply starts a branch. All branches make one session, in the order in which they
were written, so a later export only adds to its end, whichever branch is then the current one.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json


class Node(NamedTuple):
    id: str
    parent: str  # empty or unknown for a first message
    time: int  # 0 if unknown
    message: Json | None  # None if it has nothing to show


def add_tree(transcript: Transcript, nodes: list[Node], add_message: Callable[[Json, int], None]) -> None:
    """Add every message, with a note before each that does not follow from the one before it."""
    ends: dict[str, int] = {}  # the number of the last entry on the way to each node
    for node in _as_written(nodes):
        follows = ends[node.id] = ends.get(node.parent, 0)
        if node.message is None:
            continue
        if follows != transcript.length:
            origin = f"message {follows}" if follows else "the start"
            transcript.note(f"Another branch of the conversation goes on from {origin}.", node.time)
        add_message(node.message, node.time)
        ends[node.id] = transcript.length


def _as_written(nodes: list[Node]) -> Iterator[Node]:
    """The nodes by time, each after its parent. One without a time gets its parent's."""
    ids = {node.id for node in nodes}
    children: defaultdict[str, list[int]] = defaultdict(list)
    for place, node in enumerate(nodes):
        children[node.parent if node.parent in ids else ""].append(place)
    while children:
        first = "" if "" in children else next(iter(children))  # what no first message leads to is a circle
        ready = sorted((nodes[place].time, place) for place in children.pop(first))
        while ready:
            time, place = heapq.heappop(ready)
            yield nodes[place]._replace(time=time)
            for child in children.pop(nodes[place].id, ()):
                heapq.heappush(ready, (max(time, nodes[child].time), child))
