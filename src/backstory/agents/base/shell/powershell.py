"""The files that a PowerShell command reads and writes, where it spells out both the path and the text.

Nothing is run. Strings, variables that hold them, and replacements in a file's text are followed; all else is unknown.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

from backstory.agents.base.records import Edit
from backstory.core.paths import absolute, base_name

_TOKEN = re.compile(
    r"(?>(?:[ \t\r]|`\r?\n|#[^\n]*+)*)"
    r"""(@'\r?\n.*?(?:\n'@|\Z)|@"\r?\n.*?(?:\n"@|\Z)|'(?>(?:[^']|'')*)'|"(?>(?:[^"`]|`.|"")*)"|"""
    r"""\$[\w:]++|\.\w++(?=\()"""
    r"""|>>|&&|\|\||[;|(){},=>\n]|[^\s;|(){},=>'"]++|.)""",
    re.DOTALL,
)
_ESCAPE = re.compile(r'`(.)|""', re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_VARIABLE = re.compile(r"(?<!`)\$[\w{(]")
_LITERAL_PATTERN = re.compile(r"(?:[^\\^$*+?()\[\]{}|]|\\\W)+")  # an unescaped dot is nearly always meant as one
_FILE_METHOD = re.compile(r"\[(?:system\.)?io\.file\]::(read|write|append)alltext")
_OPTIONS_WITH_VALUE = ("-encoding", "-totalcount", "-tail", "-head", "-first", "-last", "-itemtype", "-erroraction")
_DEEPEST = 20  # brackets


class FileUse(Struct):
    reads: list[str] = []
    edits: list[Edit] = []


class _FileText(Struct, frozen=True):
    """A file's text, after these replacements."""

    path: str
    replacements: tuple[tuple[str, str], ...] = ()


_Value = str | _FileText | None  # None: unknown
_Tokens = list[str]


def file_use(command: str, folder: str) -> FileUse:
    """What a command that starts in `folder` would read and edit if every statement succeeded."""
    script = _Script(folder)
    tokens = _TOKEN.findall(command)
    if _depth(tokens) <= _DEEPEST:
        script.run(tokens)
    return script.use


class _Script:
    def __init__(self, folder: str) -> None:
        self.use = FileUse()
        self._folder: str | None = folder
        self._variables: dict[str, _Value] = {}

    def run(self, tokens: _Tokens) -> None:
        for statement in _split(tokens, ";", "\n", "&&"):
            if "{" in statement:  # a branch or a loop may or may not set its variables
                self._variables.update((token.lower(), None) for token in statement if token[0] == "$")
            if statement[1:2] == ["="]:
                self._variables[statement[0].lower()] = self._pipeline(statement[2:])
            elif _is_wrapper(statement) and isinstance(script := self._expression(statement[-1:]), str):
                self.run(_TOKEN.findall(script))
            else:
                self._pipeline(statement)

    def _pipeline(self, tokens: _Tokens) -> _Value:
        value: _Value = None
        for stage in _split(tokens, "|"):
            if len(stage) > 2 and stage[-2] in (">", ">>"):
                text = self._stage(stage[:-2], value)
                self._write(self._word(stage[-1:]), text, appends=stage[-2] == ">>")
                return None
            value = self._stage(stage, value)
        return value

    def _stage(self, tokens: _Tokens, piped: _Value) -> _Value:
        program = tokens[0].lower()
        if program[0] in "'\"@$([":
            return self._expression(tokens)
        options, positional = self._arguments(tokens[1:])
        path = options.get("-path") or options.get("-literalpath") or options.get("-filepath")
        if path is None and positional:
            path = positional.pop(0)
        text = options.get("-value", positional[0] if positional else piped)
        if program in ("get-content", "gc", "cat", "type"):
            whole = self._read(path)
            return None if options.keys() & {"-totalcount", "-tail", "-head", "-first", "-last"} else whole
        if program in ("set-content", "add-content", "out-file", "new-item"):
            self._write(path, text, appends=program == "add-content" or "-append" in options)
        elif program in ("cd", "set-location", "push-location", "pop-location"):
            self._folder = self._path(path)
        return None

    def _arguments(self, tokens: _Tokens) -> tuple[dict[str, _Value], list[_Value]]:
        options: dict[str, _Value] = {}
        positional: list[_Value] = []
        words = _words(tokens)
        for word in words:
            name = word[0].lower()
            if name in ("-path", "-literalpath", "-filepath", "-value", *_OPTIONS_WITH_VALUE):
                options[name] = self._word(next(words, []))
            elif name.startswith("-"):
                options[name] = None
            else:
                positional.append(self._word(word))
        return options, positional

    def _word(self, tokens: _Tokens) -> _Value:
        """An argument's value. Unlike in an expression, a bare word is a string."""
        if len(tokens) == 1 and tokens[0][0] not in "'\"@$":
            return tokens[0]
        return self._expression(tokens)

    def _expression(self, tokens: _Tokens) -> _Value:
        first, *rest = list(_words(tokens)) or [["$null"]]
        value = self._operand(first)
        while rest:
            if len(rest) < 4 or rest[0][0].lower() not in ("-replace", "-creplace") or rest[2] != [","]:
                return None
            pattern, new = self._operand(rest[1]), self._operand(rest[3])
            if not (isinstance(pattern, str) and _LITERAL_PATTERN.fullmatch(pattern)) or "$" in str(new):
                return None
            value, rest = _replaced(value, re.sub(r"\\(.)", r"\1", pattern), new), rest[4:]
        return value

    def _operand(self, tokens: _Tokens) -> _Value:
        """A string, a variable, a bracket or a call of a file method, with any `.Replace(old, new)` after it."""
        first, *rest = _groups(tokens)
        method = _FILE_METHOD.fullmatch(first[0].lower())
        if method and rest:
            value = self._file_method(method[1], self._call_arguments(rest.pop(0)))
        elif first[0] == "(":
            value = self._pipeline(first[1:-1])
        else:
            value = self._variables.get(first[0].lower()) if first[0][0] == "$" else _string(first[0])
        for name, brackets in zip(rest[::2], rest[1::2], strict=False):
            given = self._call_arguments(brackets)
            value = _replaced(value, *given) if name[0].lower() == ".replace" and len(given) == 2 else None
        return None if len(rest) % 2 else value

    def _call_arguments(self, brackets: _Tokens) -> list[_Value]:
        return [self._expression(argument) for argument in _split(brackets[1:-1], ",")]

    def _file_method(self, verb: str, given: list[_Value]) -> _Value:
        path, text = (*given, None, None)[:2]
        if verb == "read":
            return self._read(path)
        self._write(path, text, appends=verb == "append")
        return None

    def _path(self, given: _Value) -> str | None:
        if not isinstance(given, str) or not given or self._folder is None or re.search(r"^~|[*?\n]", given):
            return None
        return absolute(given, self._folder)

    def _read(self, given: _Value) -> _FileText | None:
        path = self._path(given)
        if not path:
            return None
        self.use.reads.append(path)
        return _FileText(path)

    def _write(self, given: _Value, text: _Value, *, appends: bool) -> None:
        path = self._path(given)
        if path and isinstance(text, str):
            self.use.edits.append(Edit(path, new=text, kind="replace" if appends else "write"))
        elif isinstance(text, _FileText) and text.path == path and not appends:
            self.use.edits += [Edit(text.path, old, new) for old, new in text.replacements]


def _replaced(value: _Value, old: _Value, new: _Value) -> _Value:
    if value is None or not (isinstance(old, str) and isinstance(new, str)):
        return None
    if isinstance(value, str):
        return value.replace(old, new)
    return _FileText(value.path, (*value.replacements, (old, new)))


def _string(token: str) -> str | None:
    """The text of a string, or None for any other token and for a string that holds a variable."""
    is_here_string = token.startswith(("@'", '@"'))
    quote = token[1] if is_here_string else token[0]
    if quote not in "'\"" or len(token) < 2:
        return None
    text = token[2:-2].replace("\r\n", "\n")[1:-1] if is_here_string else token[1:-1]
    if quote == "'":
        return text if is_here_string else text.replace("''", "'")
    if _VARIABLE.search(text):
        return None
    return _ESCAPE.sub(lambda found: _unescaped(found, is_here_string), text)


def _unescaped(found: re.Match[str], is_here_string: bool) -> str:
    if found[1] is None:
        return found[0] if is_here_string else '"'
    return _ESCAPED.get(found[1], found[1])


def _is_wrapper(statement: _Tokens) -> bool:
    """Whether a statement is `powershell -Command "..."`, as other shells run it."""
    program = base_name(statement[0].lower()).removesuffix(".exe")
    return program in ("powershell", "pwsh") and len(statement) > 2 and statement[-2].lower() in ("-command", "-c")


def _depth(tokens: _Tokens) -> int:
    depth = deepest = 0
    for token in tokens:
        depth = max(depth + (token in "({") - (token in ")}"), 0)
        deepest = max(deepest, depth)
    return deepest


def _groups(tokens: _Tokens) -> Iterator[_Tokens]:
    """Each token alone, but for a bracket, which comes with all that it holds."""
    group: _Tokens = []
    depth = 0
    for token in tokens:
        group.append(token)
        if token in ("(", "{"):
            depth += 1
        elif token in (")", "}") and depth:
            depth -= 1
        if not depth:
            yield group
            group = []


def _split(tokens: _Tokens, *separators: str) -> list[_Tokens]:
    """The non-empty parts between separators, outside brackets. A line that ends in a pipe goes on."""
    parts: list[_Tokens] = [[]]
    for group in _groups(tokens):
        if group == ["\n"] and ("\n" not in separators or parts[-1][-1:] == ["|"]):
            continue
        if group[0] in separators:
            parts.append([])
        else:
            parts[-1] += group
    return [part for part in parts if part]


def _words(tokens: _Tokens) -> Iterator[_Tokens]:
    """Operands and operators. A method, and the brackets of a call, belong to what they follow."""
    word: _Tokens = []
    for group in _groups(tokens):
        follows_method = bool(word) and (word[-1].lower() == ".replace" or "]::" in word[-1])
        if word and not (group[0].lower() == ".replace" or (group[0] == "(" and follows_method)):
            yield word
            word = []
        word += group
    if word:
        yield word
