"""What a file's path says about its part in the repository."""

import re
from functools import lru_cache
from typing import Literal

from backstory.code.languages import language_name

Role = Literal["code", "test", "doc", "aside", "text"]

# A Python package's own `test` folder, as in `django/test/`, holds tools for testing rather than tests.
_TEST = re.compile(
    r"(?:^|/)(?:\w+[_.-])?(?:[tT]ests|specs?|__tests__|testdata)/|(?:^|src/)test/|/test/(?!.*\.py$)"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|tests\.\w+)$|[._-](?:test|spec)s?\.\w+$|[a-z0-9](?:Tests?|Spec|Suite)\.\w+$"
)
_ASIDE = re.compile(
    r"^(?:deps|external|docs?|scripts|tools)/|(?:^|/)(?:vendor|vendored|third_?party|benche?s|benchmarks?)/"
    r"|^(?:(?!src/)[^/]+/)?(?:examples?|samples?|demos?)/|\.d\.ts$|\.pyi$"
    r"|(?:^|/)(?:[mM]igrations|db/migrate|alembic/versions|_*(?:fixtures|mocks)_*|seeds|seeders)/|\.stories\.\w+$"
)
_PROSE = re.compile(r"\.(?:rst|adoc|rdoc)$|(?:^|/)(?:docs?/.*\.txt|(?:README|CHANGE|LICEN[SC]E|AUTHORS|NEWS)[^/]*)$")


@lru_cache(maxsize=1 << 14)
def is_test_path(path: str) -> bool:
    return _TEST.search(path) is not None


def role_of(path: str) -> Role:
    """A file's role.

    Examples, benchmarks, migrations, fixtures, declarations and other people's code are asides. `text` is what is
    not parsed, such as configuration, and templates that are mostly markup.
    """
    language = language_name(path)
    if language == "markdown" or (not language and _PROSE.search(path)):
        return "doc"
    if is_test_path(path):
        return "test"
    if _ASIDE.search(path):
        return "aside"
    return "text" if language in ("", "erb", "jinja", "xaml") else "code"


def module_path(path: str) -> str:
    """A path without its extension, and without a last part that only means "this folder"."""
    return re.sub(r"(?:/(?:__init__|index|mod))?\.\w+$", "", path)
