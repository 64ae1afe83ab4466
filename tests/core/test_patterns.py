import re
from pathlib import Path

import pytest

import backstory
from backstory.core.patterns import lazy_pattern


def test_a_lazy_pattern_matches_with_its_flags():
    pattern = lazy_pattern(r"undo (\w+)", re.IGNORECASE)
    assert pattern.search("Please UNDO that")[1] == "that"
    assert pattern.sub(r"\1", "undo it") == "it"


def test_a_lazy_pattern_is_compiled_only_when_it_is_used():
    pattern = lazy_pattern("(")
    with pytest.raises(re.error):
        pattern.search("")


def test_no_group_is_repeated_possessively():
    """Before 3.11.5, as in Debian 12, Python matches `(?:x)*+` wrongly. `(?>(?:x)*)` means the same, and is sound."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")
    sources = Path(backstory.__file__).parent.rglob("*.py")
    assert [source.name for source in sources if possessive.search(source.read_text("utf-8"))] == []
