"""The terms that code is indexed under: the shared splitter's parts, spelled out and stemmed."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import chain, pairwise

from backstory.core.query import STOP_WORDS
from backstory.core.terms import GAP_WORD, is_cjk, parts
from backstory.core.terms import stem as porter_stem

# Besides its words, a chunk is indexed under marked terms. These marks follow a word of its symbol's, file's or
# folder's name. They sort before letters and digits, so that one range holds a word in all four forms.
IN_NAME, IN_FILE_NAME, IN_FOLDER_NAME = "-", ".", "/"
# These marks come first.
CALLS = "("  # its file calls this name
ALIASES = "~"  # its file gives this name another
EXTENDS = "^"  # its file has a subtype of this name
NAME_START = "*"  # the start of a name that may be built at run time, as in `"visit_" + kind`
HAS_ROUTES, SHARES_IMPORTS = "!routes", "!imports"

_SHORT_FORMS = """addr address, alloc allocate, app application, arg argument, args argument, arr array, attr attribute,
attrs attribute, async asynchronous, bg background, bool boolean, buf buffer, calc calculate, cb callback, cfg config,
conf config, configuration config, configure config, char character, chars character, cmd command, cmp compare,
cnt count, col column, conn connection, ctx context, cur current, curr current, db database, decl declaration,
del delete, dest destination, dst destination, dict dictionary, dir directory, dirs directory, doc document,
docs document, dup duplicate, elem element, env environment, err error, errs error, eval evaluate, exc exception,
exec execute, expr expression, ext extension, fmt format, fn function, func function, fs filesystem, gen generate,
hdr header, idx index, img image, impl implementation, info information, init initialize, initialise initialize,
int integer, iter iterate, lang language, len length, lib library, max maximum, mem memory, mgr manager, min minimum,
msg message, msgs message, num number, obj object, op operation, ops operation, opt option, opts option,
param parameter, params parameter, passwd password, pwd password, perm permission, perms permission, pkg package,
pos position, prev previous, proto protocol, ptr pointer, rand random, recv receive, ref reference, refs reference,
regexp regex, repo repository, req request, resp response, rx receiver, sched schedule, sec second, secs second,
seq sequence, sock socket, spec specification, src source, srv server, stmt statement, str string, svc service,
sys system, tbl table, tmp temporary, temp temporary, tmpl template, txn transaction, tz timezone, util utility,
utils utility, val value, var variable, vars variable, vec vector, ws websocket, auth authenticate"""
_SPELLED_OUT = dict(pair.split() for pair in _SHORT_FORMS.split(","))
# A table for `bytes.translate` that turns all ASCII punctuation but the underscore into spaces.
_PUNCTUATION = bytes(byte for byte in range(128) if not chr(byte).isalnum() and chr(byte) != "_")
_KEEP_IDENTIFIERS = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_BRITISH_ENDING = re.compile(r"is(?<=\w{3}is)(?=e[drs]?$|ing$|ations?$)")
_LONGEST_WORD = 80  # anything longer is encoded data
_MAX_REMEMBERED = 100_000


@lru_cache(maxsize=_MAX_REMEMBERED)
def stem(word: str) -> str:
    """A word's stem, after a short form is spelled out and a British `-ise` is made `-ize`."""
    if word.isascii():
        word = _BRITISH_ENDING.sub("iz", word)
    return porter_stem(_SPELLED_OUT.get(word, word))


@cache
def _short_forms() -> dict[str, list[str]]:
    """The short forms of each stem, without those of two letters, which any line may hold."""
    found: dict[str, list[str]] = {}
    for short in _SPELLED_OUT:
        if len(short) > 2:
            found.setdefault(stem(short), []).append(short)
    return found


def traces(term: str) -> tuple[str, ...]:
    """Pieces of text, one of which a lower-case line with that term almost surely holds."""
    start = term[:-1] if len(term) > 3 and term[-1] in "ie" else term
    return (start, *_short_forms().get(term, ()))


def terms_of(identifier: str) -> tuple[str, ...]:
    """The stems of its parts, and the parts joined. Chinese, having no spaces, gives each pair of characters."""
    words = [word for word in parts(identifier) if word != GAP_WORD]
    if identifier.isascii():
        joined = [stem("".join(words))] if len(words) > 1 and len(identifier) <= _LONGEST_WORD else []
    else:
        joined = [first + second for first, second in pairwise(words) if is_cjk(first[0]) and is_cjk(second[0])]
    stems = [stem(word) for word in words if word not in STOP_WORDS and len(word) <= _LONGEST_WORD]
    return (*stems, *joined)


def _terms_of_token(token: bytes) -> tuple[str, ...]:
    if len(token) == 1 or (token.isascii() and len(token) > 2 * _LONGEST_WORD):
        return ()
    word = token.decode("utf-8", "replace")
    terms = terms_of(word)
    return (*terms, NAME_START + word) if terms and word.endswith("_") else terms


class _Remembered(dict[bytes, tuple[str, ...]]):
    """Each token's terms. A build looks up millions, and a dictionary answers much faster than `lru_cache`."""

    def __missing__(self, token: bytes) -> tuple[str, ...]:
        if len(self) >= _MAX_REMEMBERED:
            self.clear()
        terms = self[token] = _terms_of_token(token)
        return terms


_TERMS = _Remembered()


def terms_in(text: str) -> Iterable[str]:
    """The terms of each identifier and word of a text, in order."""
    tokens = text.encode(errors="replace").translate(_KEEP_IDENTIFIERS).split()
    return chain.from_iterable(map(_TERMS.__getitem__, tokens))
