"""Objective-C. A method is known by the first part of its selector."""

from msgspec.structs import replace

from backstory.code.languages.basic import basic_language
from backstory.code.syntax.expressions import name

LANGUAGE = replace(basic_language("objc", "tree_sitter_objc", {"identifier": name}), self_names=frozenset({"self"}))
