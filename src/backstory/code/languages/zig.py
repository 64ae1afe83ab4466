"""Zig."""

from msgspec.structs import replace

from backstory.code.languages.basic import basic_language
from backstory.code.syntax.expressions import member, name

_EXPRESSIONS = {"identifier": name, "field_expression": member("object", "member")}

LANGUAGE = replace(basic_language("zig", "tree_sitter_zig", _EXPRESSIONS), implicit_self=True)
