"""A rule, and the pieces of pattern that rules share.

A pattern is matched on UTF-8 bytes, starting at one of its keywords (found in any letter case). The secret is the
group that closed last or, with no group, the whole match. Repeats that may fail far from their start are bounded.
"""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

Found = re.Match[bytes]
Span = tuple[int, int]

# The start of a word, also after a JSON escape (\n), a URL escape (%3D) or a colour code.
START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2})|(?<=[0-9]m))"
END = r"(?![A-Za-z0-9])"
QUOTE = r"""\\{0,7}["'`]"""  # JSON inside JSON escapes its quotes again
SPACE = r"[ \t]{0,40}+"
NEWLINE = r"(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)"
QUOTED = rf"""{QUOTE}(?P<quoted>(?>(?:[^"'`\\\r\n]|\\[^"'`\\\r\n]){{4,}})){QUOTE}"""
VALUE = rf"""(?:{QUOTED}|(?:{QUOTE})?(?P<bare>(?>(?:[!#-%(-+\--:=?-\[\]-_a-~]|&(?![&\w]{{1,40}}=|&)){{4,}})))"""


class Rule:
    def __init__(self, keywords: str, pattern: str, confirm: Callable[[Found], bool] | None = None) -> None:
        self.keywords = [keyword.encode().lower() for keyword in keywords.split("|")]
        self._pattern, self._confirm = pattern, confirm

    @cached_property
    def matcher(self) -> re.Pattern[bytes]:
        return re.compile(self._pattern.encode())

    def secrets(self, found: Found) -> Iterable[Span]:
        """Where the secrets in a match are."""
        if self._confirm is None or self._confirm(found):
            yield found.span(found.lastindex or 0)
