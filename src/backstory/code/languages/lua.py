"""Lua."""

from backstory.code.languages.basic import basic_language
from backstory.code.syntax.expressions import member, name

_EXPRESSIONS = {
    "identifier": name,
    "dot_index_expression": member("table", "field"),
    "method_index_expression": member("table", "method"),
}

LANGUAGE = basic_language("lua", "tree_sitter_lua", _EXPRESSIONS)
