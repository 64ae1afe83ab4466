"""Astro's components, whose expressions may hold JSX."""

from functools import partial

from msgspec.structs import replace

from backstory.code.languages import tsx
from backstory.code.languages.components import braced_code, evaluated, translate_component

LANGUAGE = replace(
    tsx.LANGUAGE,
    name="astro",
    translate=lambda text, path: translate_component(text, partial(braced_code, statement=evaluated)),
    is_component=True,
)
