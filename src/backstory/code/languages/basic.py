"""Languages at the basic level: a query gives their symbols and calls, and imports and types are not read."""

from collections.abc import Mapping

from backstory.code.languages.language import Language
from backstory.code.syntax.expressions import Rule


def basic_language(name: str, grammar: str, expressions: Mapping[str, Rule]) -> Language:
    """A language in which a call is resolved only within its own file, and is otherwise a guess."""
    return Language(
        name=name,
        grammar=grammar,
        expressions=expressions,
        is_basic=True,
        hidden_scope=True,
        file_private="^",
        exported="^",  # so nothing is called unused
        capitals_mean_classes=False,
    )
