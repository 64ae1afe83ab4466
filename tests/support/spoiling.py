"""Damaging JSON documents, one value at a time."""

import os

from hypothesis import strategies as st

EXAMPLES = int(os.environ.get("PYTEST_READER_EXAMPLES", "25"))
JUNK = [None, True, -1, 10**30, 1.5, "", "x", "\0", "{", [], [None], [[1]], [{}], {}, {"text": 1}, {"type": []}]


def places(node, way=()):
    """The way to every value in a JSON document."""
    yield way
    for key, item in node.items() if isinstance(node, dict) else enumerate(node if isinstance(node, list) else ()):
        yield from places(item, (*way, key))


def spoil(node, data, shallowest=0):
    """The document with one value replaced by junk."""
    way = data.draw(st.sampled_from([way for way in places(node) if len(way) >= shallowest]))
    holder = root = [node]
    for key in (0, *way)[:-1]:
        holder = holder[key]
    holder[(0, *way)[-1]] = data.draw(st.sampled_from(JUNK))
    return root[0], way
