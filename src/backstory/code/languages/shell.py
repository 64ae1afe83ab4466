"""Shell scripts, as Bash reads them."""

from backstory.code.languages.basic import basic_language
from backstory.code.syntax.expressions import name

LANGUAGE = basic_language("shell", "tree_sitter_bash", {"word": name})
