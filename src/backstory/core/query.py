"""What a person typed, as terms for a full-text index. No query is a syntax error."""

import re
from itertools import groupby, pairwise

from msgspec import Struct

from backstory.core.errors import BackstoryError
from backstory.core.terms import GAP, GAP_WORD, is_cjk, parts, words

MAX_QUERY_CHARS = 20_000
MAX_TERMS = 32
MAX_PHRASE_WORDS = 48

_ENGLISH_STOP_WORDS = """a about after all also am an and any are as at be been before being but by can could did do
does doing for from had has have he her hers him his how i if in into is it its me my of on or our s she should so some
t than that the their them then there these they this those to us was we were what when where which who whom whose why
will with would you your"""
STOP_WORDS = frozenset(_ENGLISH_STOP_WORDS.split())
# Simplified and traditional. A character that also begins or ends many content words (在, 还, 要) is not listed alone.
_CHINESE_STOP_WORDS = """[为為]什[么麼] 什[么麼] 怎[么麼][样樣]? 如何 是不是 有[没沒]有 能不能 要不要 可不可以 可以 是否
[帮幫][我忙] 我[想要们們]? [这這那哪][个個些样樣里裡种種]? 一[个個下些份] [时時]候 之[后後前] 然[后後] 已[经經] [现現]在
但是 [还還][是有] 就是 而且 或者 以及 如果 因[为為] 所以 [应應][该該] 好像 自己 出[来來] 起[来來]
[的了吗嗎呢吧啊么麼把你他她它们們很也都跟让讓]"""
_CHINESE_STOP_WORD = "|".join(_CHINESE_STOP_WORDS.split())
_QUOTED_OR_WORD = re.compile(r'["“]([^"“”]*)["”]|[^\s"“”]+')

Phrase = tuple[str, ...]


class Term(Struct, frozen=True):
    """One thing to find, in any of its spellings."""

    spellings: tuple[Phrase, ...]
    text: str  # as typed

    @property
    def match(self) -> str:
        """An FTS5 expression. Words hold no ASCII punctuation, so quoting them is enough."""
        return " OR ".join(f'"{" ".join(phrase)}"' for phrase in self.spellings)


class Query(Struct, frozen=True):
    text: str
    terms: tuple[Term, ...]  # a full match holds every one
    pieces: tuple[Term, ...] = ()  # of compound terms, for finding the nearest when nothing holds the whole
    phrase: Term | None = None  # several terms just as they were typed, which is the best match of all

    @property
    def is_literal(self) -> bool:
        """One word, identifier, path or quoted phrase. A run of Chinese may be a whole question."""
        return len(self.terms) == 1 and not self.phrase and not any(map(is_cjk, self.text))


def parse_query(text: str) -> Query:
    if len(text) > MAX_QUERY_CHARS:
        raise BackstoryError(
            "query_too_long",
            "The query has {n} characters; the limit is {most:,}.",
            "Search for its most telling lines.",
            n=len(text),
            most=MAX_QUERY_CHARS,
        )
    terms: list[Term] = []
    common: list[Term] = []
    pieces: list[Term] = []
    for found in _QUOTED_OR_WORD.finditer(text):
        if found[1] is not None:
            terms += _phrase(found[1])
            continue
        for run in _script_runs(found[0]):
            if term := _term(run):
                (common if STOP_WORDS.issuperset(term.spellings[0]) else terms).append(term)
                pieces += _pieces(term)
    chosen = _most_telling(terms or common)
    whole = _phrase(text) if len(terms) + len(common) > 1 else []
    spelled = {term.spellings for term in chosen}
    extra = _most_telling([piece for piece in pieces if piece.spellings not in spelled])
    return Query(text, chosen, extra, whole[0] if whole else None)


def _phrase(text: str) -> list[Term]:
    phrase = tuple(" ".join(words(text)).strip(GAP).split())[:MAX_PHRASE_WORDS]
    return [Term((phrase,), text)] if phrase else []


def _script_runs(word: str) -> list[str]:
    """A word cut where its script changes. Chinese is typed without spaces, also around English words."""
    if word.isascii():
        return [word]
    runs = groupby(word, lambda c: "pause" if words(c) == [GAP_WORD] else is_cjk(c))
    return ["".join(run) for kind, run in runs if kind != "pause"]


def _term(word: str) -> Term | None:
    word = re.sub(r"['’]s\W*$", "", word)
    plain, split = tuple(words(word))[:MAX_PHRASE_WORDS], parts(word)[:MAX_PHRASE_WORDS]
    if not plain:
        return None
    spellings = [plain, split]
    if re.fullmatch(r"\W*[A-Za-z0-9]+([_-][A-Za-z0-9]+)+\W*", word):
        spellings.append(("".join(plain),))
    return Term(tuple(dict.fromkeys(spellings)), word)


def _pieces(term: Term) -> list[Term]:
    longest = max(term.spellings, key=len)
    if len(longest) == 1:
        return []
    if is_cjk(longest[0][0]):
        runs = re.split(_CHINESE_STOP_WORD, "".join(longest))
        return [Term((pair,), "".join(pair)) for run in runs for pair in pairwise(run)]
    return [Term(((word,),), word) for word in longest if word not in STOP_WORDS and len(word) > 1]


def _most_telling(terms: list[Term]) -> tuple[Term, ...]:
    """Distinct terms in their order; of too many, the longest, which tend to be the rarest."""
    distinct = list({term.spellings: term for term in terms}.values())
    kept = set(sorted(distinct, key=lambda term: -len(term.text))[:MAX_TERMS])
    return tuple(term for term in distinct if term in kept)
