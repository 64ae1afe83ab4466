"""The language table. A language is a module here, with its tree-sitter query in a `.scm` file beside it."""

import re
from functools import cache
from importlib import import_module

from backstory.code.languages.language import Language

_EXTENSIONS = {
    "astro": "astro",
    "c": "c h",
    "cpp": "cc cpp cxx c++ hh hpp hxx ipp inl",
    "csharp": "cs",
    "elixir": "ex exs",
    "erb": "erb",
    "go": "go",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "jinja": "jinja jinja2 j2",
    "kotlin": "kt kts",
    "lua": "lua",
    "markdown": "md markdown mdx",
    "objc": "m mm",
    "php": "php",
    "python": "py pyi pyw",
    "razor": "razor cshtml",
    "ruby": "rb rake",
    "rust": "rs",
    "scala": "scala sc",
    "shell": "sh bash",
    "sql": "sql",
    "svelte": "svelte",
    "swift": "swift",
    "terraform": "tf",
    "tsx": "tsx",
    "typescript": "ts mts cts",
    "vue": "vue",
    "xaml": "xaml axaml",
    "zig": "zig",
}
_BY_EXTENSION = {extension: name for name, extensions in _EXTENSIONS.items() for extension in extensions.split()}
HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inl", ".ipp")
_CPP_HEADER = (
    r"(?m)^[ \t]*(?:class \w+[^;]*$|namespace\b|template ?<|using |(?:public|private|protected):|virtual |explicit "
    r"|#\s*include <\w+>|struct \w+ *(?:final *)?: *\w|(?!//|/?\*)[^\n\"/]*(?:\w::[\w~]|\) const\b))"
)

# Not source, but they say where an import leads.
MANIFESTS = frozenset({"go.mod", "Cargo.toml", "package.json", "tsconfig.json", "jsconfig.json", "tsconfig.base.json"})


def language_name(path: str) -> str:
    """The name of the language that a file's extension means; empty if it is no known one."""
    stem, _, extension = path.rpartition(".")
    if extension == "html" and "/templates/" in f"/{stem}":
        return "jinja"
    return _BY_EXTENSION.get(extension.lower(), "") if stem else ""


def is_source(path: str) -> bool:
    """Whether a file is in a programming language that is read."""
    return language_name(path) not in ("", "markdown")


@cache
def language_named(name: str) -> Language:
    language: Language = import_module(f"{__name__}.{name}").LANGUAGE
    return language


def language_of(path: str, text: str) -> Language | None:
    """A file's language. The text tells a C++ header from a C one, and Objective-C from MATLAB."""
    if path.endswith(".m") and not re.search(r"(?m)^(?:#import|#include|@import|@implementation)", text):
        return None
    name = "cpp" if path.endswith(".h") and re.search(_CPP_HEADER, text) else language_name(path)
    return language_named(name) if name else None
