"""Cutting text into the local model's tokens, as SentencePiece's unigram model does.

SentencePiece itself takes 45 MB and a fifth of a second to load its 250,000 pieces, of which a query needs a few. So
they are looked up in SQLite, and the library only normalises. A test holds the two to the same tokens.
"""

import re
import threading
from functools import lru_cache
from pathlib import Path

from sentencepiece import SentencePieceNormalizer

from backstory.core.database import Database, as_json, rows, value
from backstory.core.files import replacing
from backstory.core.locks import exclusive
from backstory.core.text import well_formed

UNKNOWN = 0
_UNKNOWN_PIECE = UNKNOWN, -30.365  # ten below the rarest piece
_LONGEST = 16  # characters in a piece
_WORD = re.compile("▁[^▁]*")  # that mark stands for a space, and can only start a piece
_REMEMBERED_WORDS = 5000


class Pieces:
    def __init__(self, vocabulary: Path, table: Path) -> None:
        """`table` is made from the publisher's `vocabulary` if it is not there."""
        if not table.exists():
            _write_table(vocabulary, table)
        self._db, self._lock = Database(str(table)), threading.Lock()
        rules = value(self._db, "SELECT rules FROM normaliser")
        self._normaliser = SentencePieceNormalizer(
            model_proto=rules, add_dummy_prefix=True, escape_whitespaces=True, remove_extra_whitespaces=True
        )
        self._of_word = lru_cache(_REMEMBERED_WORDS)(self._likeliest)

    def encode(self, text: str) -> list[int]:
        words = _WORD.findall(self._normaliser.normalize(well_formed(text)))
        return [piece for word in words for piece in self._of_word(word)]

    def _likeliest(self, word: str) -> list[int]:
        """Viterbi's search for the pieces whose scores add up to most."""
        spans = [(start, end) for end in range(1, len(word) + 1) for start in range(max(end - _LONGEST, 0), end)]
        texts = [word[start:end] for start, end in spans]
        sql = "SELECT key, piece.id, score FROM json_each(?) CROSS JOIN piece ON text = value"
        with self._lock:
            known = {spans[place]: (piece, score) for place, piece, score in rows(self._db, sql, as_json(texts))}
        unknown = {(start, start + 1): _UNKNOWN_PIECE for start in range(len(word)) if (start, start + 1) not in known}
        best = {0: (0.0, 0, UNKNOWN)}  # by its end: a cutting's score, and its last piece's start and number
        for (start, end), (piece, score) in sorted((known | unknown).items()):
            if end not in best or best[start][0] + score > best[end][0]:
                best[end] = best[start][0] + score, start, piece
        found: list[int] = []
        end = len(word)
        while end:
            _, end, piece = best[end]
            if piece != UNKNOWN or found[-1:] != [UNKNOWN]:  # a run of unknown characters is one token
                found.append(piece)
        return found[::-1]


def _write_table(vocabulary: Path, table: Path) -> None:
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    model, db = ModelProto.FromString(vocabulary.read_bytes()), Database(":memory:")
    db.execute("CREATE TABLE piece (text PRIMARY KEY, id, score) WITHOUT ROWID; CREATE TABLE normaliser (rules)")
    pieces = ((each.piece, number, each.score) for number, each in enumerate(model.pieces) if each.type == each.NORMAL)
    db.executemany("INSERT INTO piece VALUES (?, ?, ?)", pieces)
    del model.pieces[:]
    db.execute("INSERT INTO normaliser VALUES (?)", (model.SerializeToString(),))
    with exclusive(table.with_suffix(".writing"), wait_seconds=60):
        if not table.exists():
            with replacing(table) as file:
                file.write(db.serialize("main") or b"")
