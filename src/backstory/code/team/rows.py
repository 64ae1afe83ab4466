"""A file as rows, cut and summarised exactly as the local index does it. All text is masked before it leaves."""

from collections.abc import Iterator

import numpy as np

from backstory.code.index.roles import module_path
from backstory.code.index.vocabulary import NAME_START, terms_in
from backstory.code.search.snippets import masked_lines
from backstory.code.search.summaries import summaries
from backstory.code.source import ParsedSource, decode, locate, parse_source
from backstory.code.team import collection
from backstory.code.team.reader import Row
from backstory.code.vectors import text_key
from backstory.core.embedding.vectors import pack
from backstory.core.redaction import redact


class SourceFile:
    def __init__(self, path: str, content: bytes, model: str) -> None:
        source = parse_source(path, decode(content))
        self.path, self.key, self.digests = path, collection.file_key(path, content), collection.digests_of(content)
        self.chunks = list(_chunks(path, source))
        listed = [(place, text_key(model, text).hex(), text) for place, text in summaries(path, source)]
        self.meanings = [(place, key) for place, key, _ in listed]
        self.texts = {key: text for _, key, text in listed}

    def rows(self, vectors: dict[str, list[float]], generation: int) -> Iterator[Row]:
        """The file's rows. Each needs a vector, so one with no summary gets the file's, and no `meaning`."""
        (_, of_file), *others = self.meanings
        meanings = dict(others)
        # The file's own summary stands for its first chunk, which may have one too.
        rows = [self.chunks[0] | {"meaning": of_file}] if 0 in meanings else []
        meanings.setdefault(0, of_file)
        rows += [chunk | {"meaning": meanings.get(place, "")} for place, chunk in enumerate(self.chunks)]
        packed = [(place, key, pack(np.array(vectors[key], np.float32))) for place, key in self.meanings]
        *overflow, last = collection.pack_vectors(packed)
        rows += [{"place": collection.OVERFLOW, "packed": part} for part in overflow]
        rows.append({"place": collection.CLOSING, "packed": last, "digests": self.digests})
        for number, fields in enumerate(rows):
            given: Row = fields | {"path": self.path, "file": self.key, "generation": generation}
            row: Row = {field: given.get(field, 0) for field in collection.NUMBER_FIELDS}
            row |= {field: collection.fitted(field, given.get(field, "")) for field in collection.TEXT_FIELDS}
            yield row | {
                "id": collection.number_for(f"{self.key} {number}"),
                "vector": vectors[row["meaning"] or of_file],
            }


def _chunks(path: str, source: ParsedSource) -> Iterator[Row]:
    outline = source.facts.outline
    for place, chunk in enumerate(source.chunks):
        text = "\n".join(masked_lines(source.lines, chunk))
        row: Row = {"place": place, "first_line": chunk.start, "last_line": chunk.end, "text": text}
        row |= {"line": chunk.start, "name": "", "kind": "file"}
        if chunk.symbol >= 0:
            at = locate(path, outline, outline.symbols[chunk.symbol])
            row |= {"line": at.line, "name": redact(at.name), "kind": at.kind, "signature": at.signature}
        terms = terms_in(f"{module_path(path)} {row['name']} {text}")
        yield row | {"terms": " ".join(term for term in terms if not term.startswith(NAME_START))}
