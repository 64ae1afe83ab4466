"""Terraform. A block is a class, and an expression that names one calls it."""

from backstory.code.languages.basic import basic_language
from backstory.code.syntax.expressions import name

LANGUAGE = basic_language("terraform", "tree_sitter_hcl", {"identifier": name})
