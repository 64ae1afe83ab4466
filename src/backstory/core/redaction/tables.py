"""Secrets in a table's column whose heading is a label: Markdown, a database client's output, and CSV."""

import re
from collections.abc import Iterator

from backstory.core.redaction import values
from backstory.core.redaction.labels import KEYWORDS, LABEL
from backstory.core.redaction.rule import NEWLINE, QUOTE, VALUE, Found, Rule, Span

_LONGEST_HEADING = 2000  # bytes
_REST_OF_LINE = r"(?>(?:[^\r\n\\]|\\(?![nr])){0,2000})"
_LINE_START = r'(?:^|(?<="))'  # the first line of a JSON string follows its quote
_LINE_NUMBER = r"(?: *\d+(?:→|\t|\\t))?"  # as agents' tools print files
_DELIMITER = r"[,;\t]|\\t"
_NAME = rf"(?:{QUOTE})?[\w.\x80-\xff][\w .()\x80-\xff-]{{0,60}}+(?:{QUOTE})?"
# The names before a label, and the start of its own. A data frame's first column has no name.
_LEADING_NAMES = rf"(?<![\w \\])(?:{_LINE_START},)?(?>(?:{_NAME}(?:{_DELIMITER}))*)(?:{_NAME}|{QUOTE})?$"


class _RuledColumn(Rule):
    """Cells are divided by bars, and a line of dashes follows the heading."""

    def secrets(self, found: Found) -> Iterator[Span]:
        column = len(re.findall(rb"(?<!\\)\|", _lines_before(found)[-1]))
        cell = re.compile(rb"(?:[^|\n]*\|){%d}[ *]*%s[ *]*(?:\||$)" % (column, VALUE.encode()))
        next_row = re.compile(rf"{NEWLINE}({_REST_OF_LINE})".encode())
        at = found.end("heading")
        while (row := next_row.match(found.string, at)) and b"|" in row[1] and not _is_rule(row[1]):
            value = cell.match(found.string, *row.span(1))
            if value and values.fits_label(found, value):
                yield value.span(value.lastindex or 0)
            at = row.end()


class _DelimitedColumn(Rule):
    """The heading is only names, and each row has as many cells. No space follows a delimiter, as it would in code."""

    def secrets(self, found: Found) -> Iterator[Span]:
        if not values.names_a_secret(found):
            return
        *earlier, before = _lines_before(found)
        unnumbered = re.sub((_LINE_START + _LINE_NUMBER).encode(), b"", before)
        names = re.search(_LEADING_NAMES.encode(), unnumbered)
        leading = re.findall(_DELIMITER.encode(), names[0]) if names else []
        trailing = re.findall(_DELIMITER.encode(), found["heading"])
        if not (leading or trailing):
            return
        delimiter = (leading + trailing)[-1]
        row = _row(re.escape(delimiter.decode()), leading.count(delimiter), trailing.count(delimiter))
        if earlier and row.match(b"\n" + earlier[-1]):  # the label is in a row, not in the heading
            return
        at = found.end("heading")
        while value := row.match(found.string, at):
            if value.lastindex and values.is_field_secret(found, value):
                yield value.span(value.lastindex)
            at = value.end()


def _row(between: str, columns_before: int, columns_after: int) -> re.Pattern[bytes]:
    """A pattern for the next row, whose last group is the cell in the label's column, unless that is empty."""
    quote = r'\\{0,7}"'
    quoted = rf"(?s:(?!{quote}).|{quote}{quote}){{1,2000}}"  # a note may have several lines
    bare = rf"(?>(?:(?!{between}|{quote}|{NEWLINE}).){{1,2000}})"
    other = rf"(?:{quote}(?:{quoted})?{quote}|{bare})?"
    ours = rf"(?:{quote}(?P<quoted>{quoted}){quote}|{quote}{quote}|(?P<bare>{bare}))?"
    cells = rf"(?:{other}{between}){{{columns_before}}}{ours}(?:{between}{other}){{{columns_after}}}"
    return re.compile(rf'{NEWLINE}{_LINE_NUMBER}{cells}(?={NEWLINE}|"|$)'.encode())


def _lines_before(found: Found) -> list[bytes]:
    """The lines that lead up to a match. The last is the start of its own."""
    return re.split(NEWLINE.encode(), found.string[max(0, found.start() - _LONGEST_HEADING) : found.start()])


def _is_rule(line: bytes) -> bool:
    return not line.strip(b" |:+-")


# A pattern ends at its label and only looks at the rest, so that each column of a heading is tried.
_RULED = rf"(?=(?P<heading>[`* ]*+(?:\|{_REST_OF_LINE})?{NEWLINE}[ |:+]*+-[ |:+-]{{3,}}+))"
_DELIMITED = rf"(?=(?P<heading>(?:{QUOTE})?(?>(?:(?:{_DELIMITER}){_NAME}){{0,100}})){NEWLINE})"

TABLE_RULES = [_RuledColumn(KEYWORDS, LABEL + _RULED), _DelimitedColumn(KEYWORDS, LABEL + _DELIMITED)]
