"""SQL. A table or a view is a class, and a statement that names one calls it."""

from backstory.code.languages.basic import basic_language
from backstory.code.syntax.expressions import name

LANGUAGE = basic_language("sql", "tree_sitter_sql", {"identifier": name})
