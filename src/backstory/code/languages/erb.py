"""ERB: Ruby between `<%` and `%>`."""

import re

from msgspec.structs import replace

from backstory.code.languages import ruby
from backstory.code.languages.embedded import on_their_lines

_CODE = re.compile(r"<%(?![%#])[=-]*+(.*?)(?:-?%>|\Z)", re.DOTALL)
_LAST_COMMENT = re.compile(r"""(?:^|\s)#[^"'\n]*\Z""")  # it would hide the rest of the line


def _translate(text: str, path: str) -> str:
    pieces = ((found.start(1), _LAST_COMMENT.sub("", found[1]) + ";") for found in _CODE.finditer(text))
    return on_their_lines(text, pieces)


LANGUAGE = replace(
    ruby.LANGUAGE, name="erb", family="ruby", queries=("ruby", "erb"), prepare=None, translate=_translate
)
