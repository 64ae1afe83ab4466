"""Words that programmers use for one another. A question says `remove` where the code says `delete`."""

from functools import cache

from backstory.code.index.vocabulary import stem

_GROUPS = """remove delete drop erase purge prune strip discard, create make build new generate construct,
get fetch retrieve load read, find search lookup locate, check validate verify ensure, save store write persist,
start begin launch, stop halt cancel abort, close shutdown, add append insert, update modify change edit,
convert transform translate, parse decode deserialize, encode serialize marshal, show display render print format,
choose pick select, compute calculate, send emit publish post, split divide chunk, merge combine join,
hide mask redact, shorten truncate trim, clean sanitize normalize, quote escape, copy clone duplicate,
reject refuse deny, allow permit, run execute invoke, error failure exception, folder directory,
limit maximum cap, latest newest last recent, size length, setting config option, sort order, login signin,
list enumerate, wait sleep, continue resume, replace substitute rewrite, compress gzip deflate, url uri"""


def synonyms_of(term: str) -> tuple[str, ...]:
    return _by_term().get(term, ())


@cache
def _by_term() -> dict[str, tuple[str, ...]]:
    groups = [[stem(word) for word in group.split()] for group in _GROUPS.split(",")]
    return {term: tuple(other for other in group if other != term) for group in groups for term in group}
