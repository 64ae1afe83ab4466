import re

import pytest

from backstory.core.patterns import lazy_pattern


def test_a_lazy_pattern_matches_with_its_flags():
    pattern = lazy_pattern(r"undo (\w+)", re.IGNORECASE)
    assert pattern.search("Please UNDO that")[1] == "that"
    assert pattern.sub(r"\1", "undo it") == "it"


def test_a_lazy_pattern_is_compiled_only_when_it_is_used():
    pattern = lazy_pattern("(")
    with pytest.raises(re.error):
        pattern.search("")
