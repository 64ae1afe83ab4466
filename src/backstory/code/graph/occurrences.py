"""Where a name is written, whatever it means there. This is what keeps an answer from being silent."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Literal

from msgspec import Struct
from tree_sitter import Node

from backstory.code.index import vocabulary
from backstory.code.index.roles import role_of
from backstory.code.index.snapshot import File, Snapshot
from backstory.code.index.units import Unit
from backstory.code.syntax.parsing import parse

# `text` is in a file that is not parsed, such as configuration.
Region = Literal["code", "import", "string", "comment", "doc", "text"]

_IMPORTS = re.compile(r"import|^use_declaration|^using_directive|^namespace_use|^export_specifier|^preproc_include")
_INTERPOLATIONS = re.compile(r"interpolat|substitution")
_STRINGS = re.compile(r"string|heredoc|^jsx_text$|^text$")
_ANCESTORS = 6  # an import or a string is never further above a name than this
_RECEIVER = re.compile(r"(?:[$@]?\w+[?!]?(?:\.|->|::))*$")
_STEP = re.compile(r"[?!]?(?:\.|->|::)")
_LONGEST_RECEIVER = 200
_ASSIGNED = re.compile(r"\s*(?:[-+*/|&]?=(?![=>~])|\+\+|--)")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"[^\W\d][,.:]? $"), re.compile(r"[,.:]? [^\W\d]")


class Occurrence(Struct):
    name: str
    line: int
    before: str  # the rest of its line
    after: str
    offset: int  # in bytes, from the start of the file

    @property
    def text(self) -> str:
        return self.before + self.name + self.after

    @property
    def receiver(self) -> tuple[str, ...] | None:
        """The names before it, as in `shop.cart.name`. None if it is a member of something less simple."""
        before = self.before[-_LONGEST_RECEIVER:]
        written = _RECEIVER.search(before)
        if written is None or before[: written.start()].removesuffix("...").endswith((".", "->", "::")):
            return None
        return tuple(_STEP.split(written[0])[:-1])

    @property
    def is_assigned(self) -> bool:
        return _ASSIGNED.match(self.after) is not None

    @property
    def is_prose(self) -> bool:
        """Whether it is an ordinary word beside another, as `save` is in "could not save it"."""
        if not is_plain_word(self.name) or self.after.startswith("(") or self.before.endswith((".", "#", ":", "@")):
            return False
        has_word_after = _WORD_AFTER.match(self.after) is not None
        if re.search(r"\{[{%]|<%", self.before):  # a template's own words stand before a name
            return has_word_after
        is_caption = self.before.endswith(">") and self.after.startswith("</")
        return has_word_after or is_caption or _WORD_BEFORE.search(self.before[-3:]) is not None


def is_plain_word(name: str) -> bool:
    return name.isalpha() and name[1:] in (name[1:].lower(), name[1:].upper())


def files_naming(index: Snapshot, names: Collection[str]) -> list[File]:
    """The files that may hold one of these names, in the order of their paths."""
    found: dict[str, File] = {}
    for name in names:
        terms = list(vocabulary.terms_in(name))
        if not terms:  # a stop word or a single letter, which is not indexed
            return index.files
        last = next(term for term in reversed(terms) if not term.startswith(vocabulary.NAME_START))
        found.update((file.path, file) for file in index.files_with(last))
    return [found[path] for path in sorted(found)]


def occurrences(text: str, names: Collection[str]) -> Iterator[Occurrence]:
    """Each place where a text has one of these names as a whole word."""
    spelled = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    line, offset, counted = 1, 0, 0
    for found in re.finditer(rf"(?:{spelled})(?!\w)", text):
        start, end = found.span()
        if start and (text[start - 1].isalnum() or text[start - 1] == "_"):  # a look-behind makes `re` far slower
            continue
        line += text.count("\n", counted, start)
        offset += len(text[counted:start].encode(errors="replace"))
        counted, line_end = start, text.find("\n", end)
        before = text[text.rfind("\n", 0, start) + 1 : start]
        yield Occurrence(found[0], line, before, text[end:line_end] if line_end >= 0 else text[end:], offset)


class Regions:
    """Tells code from strings and comments in one file, which is parsed only if that is asked."""

    def __init__(self, unit: Unit, text: str) -> None:
        self._unit, self._text = unit, text

    def of(self, occurrence: Occurrence) -> Region:
        if role_of(self._unit.path) == "doc":
            return "doc"
        # A template is parsed as the code within it, which its markup is no part of.
        offset = self._offset_in_code(occurrence)
        if offset is None or self._root is None:
            return "text"
        return _region(self._root.descendant_for_byte_range(offset, offset + 1))

    def _offset_in_code(self, occurrence: Occurrence) -> int | None:
        if not self._unit.language.translate:
            return occurrence.offset
        on_its_line = (each for each in occurrences(self._code, [occurrence.name]) if each.line == occurrence.line)
        return next((each.offset for each in on_its_line), None)

    @cached_property
    def _code(self) -> str:
        translate = self._unit.language.translate
        return translate(self._text, self._unit.path) if translate else self._text

    @cached_property
    def _root(self) -> Node | None:
        language = self._unit.language
        return parse(self._code.encode(errors="replace"), language) if language.grammar else None


def _region(node: Node | None) -> Region:
    for _ in range(_ANCESTORS):
        if node is None or _INTERPOLATIONS.search(node.type):
            break
        if "comment" in node.type:
            return "comment"
        if _IMPORTS.search(node.type):
            return "import"
        if _STRINGS.search(node.type):
            return "comment" if _is_docstring(node) else "string"
        node = node.parent
    return "code"


def _is_docstring(node: Node) -> bool:
    string = node.parent if node.type == "string_content" else node
    return string is not None and string.parent is not None and string.parent.type == "expression_statement"
