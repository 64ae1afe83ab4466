"""Cutting text into the local model's tokens, with SentencePiece.

Loading all 250,000 pieces takes it half a second, which is more than the rest of a search. So for a short text it is
given only the pieces that occur in that text, from a table in SQLite. The tokens are the same.
"""

import threading
from collections.abc import Sequence
from contextlib import closing
from operator import itemgetter
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from backstory.core.database import Database, as_json, column, rows, transaction, value
from backstory.core.files import replacing
from backstory.core.locks import exclusive
from backstory.core.text import well_formed

_SHORT_CHARS = 1000
_LONGEST_PIECE = 16  # characters


class Tokeniser:
    def __init__(self, vocabulary: Path, table: Path) -> None:
        """`table` is made from the publisher's `vocabulary` if it is not there."""
        if not table.exists():
            _write_table(vocabulary, table)
        self._vocabulary, self._table = vocabulary, table
        self._whole: SentencePieceProcessor | None = None
        self._loading = threading.Lock()

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """SentencePiece's numbers for the pieces of each text."""
        texts = [well_formed(text) for text in texts]
        if self._whole is None and sum(map(len, texts)) <= _SHORT_CHARS and self._table.exists():
            return [self._encode_short(text) for text in texts]
        with self._loading:
            if self._whole is None:
                self._whole = SentencePieceProcessor(model_proto=self._vocabulary.read_bytes())
        return [self._whole.encode(text) for text in texts]

    def _encode_short(self, text: str) -> list[int]:
        with closing(Database(str(self._table))) as db:
            base, ids = value(db, "SELECT message FROM base"), column(db, "SELECT id FROM base_piece ORDER BY id")
            normal = SentencePieceProcessor(model_proto=base).normalize(text)
            sizes = range(1, _LONGEST_PIECE + 1)
            parts = {normal[start : start + size] for start in range(len(normal)) for size in sizes}
            sql = "SELECT id, message FROM piece WHERE text IN (SELECT value FROM json_each(?))"
            pieces = dict(rows(db, sql, as_json(list(parts))))
        # Protobuf messages merge when they are joined, so this is the base with these pieces after its own.
        processor = SentencePieceProcessor(model_proto=b"".join([base, *pieces.values()]))
        ids += pieces
        return [ids[place] for place in processor.encode(text)]


def _write_table(vocabulary: Path, table: Path) -> None:
    """Store each ordinary piece as a message of its own, and the rest of the model as their base."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    model = ModelProto.FromString(vocabulary.read_bytes())
    normal = ModelProto.SentencePiece.NORMAL
    scores = {number: piece.score for number, piece in enumerate(model.pieces) if piece.type == normal}
    del scores[min(scores, key=scores.__getitem__)]  # it sets the cost of unknown characters
    kept = [number for number in range(len(model.pieces)) if number not in scores]
    ordinary = [
        (piece.piece, number, ModelProto(pieces=[piece]).SerializeToString())
        for number, piece in enumerate(model.pieces)
        if number in scores
    ]
    ordinary.sort(key=itemgetter(0))  # the table fills several times faster in order
    base = ModelProto(
        trainer_spec=model.trainer_spec,
        normalizer_spec=model.normalizer_spec,
        pieces=[model.pieces[number] for number in kept],
    )
    with closing(Database(":memory:")) as db:
        db.execute("CREATE TABLE base (message); CREATE TABLE base_piece (id)")
        db.execute("CREATE TABLE piece (text PRIMARY KEY, id, message) WITHOUT ROWID")
        db.execute("INSERT INTO base (message) VALUES (?)", (base.SerializeToString(),))
        db.executemany("INSERT INTO base_piece (id) VALUES (?)", [(number,) for number in kept])
        with transaction(db):
            db.executemany("INSERT INTO piece (text, id, message) VALUES (?, ?, ?)", ordinary)
        with exclusive(table.with_suffix(".writing"), wait_seconds=60):
            if not table.exists():
                with replacing(table) as file:
                    file.write(db.serialize("main") or b"")
