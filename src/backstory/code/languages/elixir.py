"""Elixir."""

from msgspec.structs import replace

from backstory.code.languages.basic import basic_language
from backstory.code.syntax.expressions import member, name

_EXPRESSIONS = {"identifier": name, "alias": name, "dot": member("left", "right")}

LANGUAGE = replace(basic_language("elixir", "tree_sitter_elixir", _EXPRESSIONS), implicit_self=True)
