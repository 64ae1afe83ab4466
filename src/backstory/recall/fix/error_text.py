"""What identifies an error, apart from the paths, numbers and addresses of one occurrence."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from backstory.core.terms import words
from backstory.core.text import printable

_LINE_CHARS = 400
_MOST_MESSAGES = 24
_LINES_AROUND, _LINES_SEARCHED = 8, 60
_VARIES = "\x01"  # `printable` has removed it from the text itself

_QUOTES = str.maketrans(dict.fromkeys('"`‘’“”', "'") | {"\\": "/"})
_PLACE = r"\.[A-Za-z]\w{0,5}(?:(?::\d+)+|\(\d+(?:, ?\d+)?\)|:\(\.\w+[^)]*\)|', line \d+)"
_FILE_AT_PLACE = re.compile(r"""(?<![\w.-])([\w.-]+\.[A-Za-z]\w{0,5})(?::\d|\(\d|["'], line \d)""")
_VARYING = re.compile(
    rf"""(?<![^\s'(\[=])(?:(?<=')[^']*?|[^\s'(]*?){_PLACE}
      | \b[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}\b | \b0x[0-9a-f]+\b | \b(?=[a-f]*\d)[0-9a-f]{{7,}}\b
      | (?:(?<=\ from\ )|(?<=\ in\ )|(?<=\ at\ ))(?:file://|[a-z]:)?/\S+
      | \btmp\w{{6,}} | \bcc\w{{6}}(?=\.o\b) | \b\d{{4}}-\d\d-\d\d[t ][\d:.,+z-]+
      | (?P<code>\b(?:status|code|errno|error|http|signal)[ :=]{{1,2}}\d{{1,5}}\b)
      | (?:(?<=[\s(\[])-)?\b\d+(?:[.:,]\d+)*(?:[mnµ]?s|[kmg]i?b)?\b""".replace(", line ", r",\ line\ "),
    re.VERBOSE,
)
# Those of a rooted path, or of one that ends in a file's name. `lodash/fp` and `github.com/a/b` are names.
_FOLDER_PART = re.compile(
    r"(?<=')(?:[a-z]:|~|\.\.?)?/[^']*/(?=[^']*')"
    r"|(?<![^\s'(\[=])(?:(?:file://|[a-z]:|~|\.\.?)?/(?:[^\s']*/)?|[^\s':]+/(?=[^\s'/]+\.[a-z]\w{0,4}\b(?!/)))"
)
_ADVICE = re.compile(r"[.;,]? \(?(?:did you mean|perhaps you meant|maybe you meant)\b.*")

_LABEL = re.compile(
    r"(?<![\w./-])(?:(?:[\w$]+\.)*\w*(?:Error|Exception)(?: \[\w+\])?(?::|$)"
    r"|(?i:(?:fatal )?error(?:\[\w+\]| [A-Z]+\d+)?:|fatal:|panic:))"
)
_ANY_CLASS = re.compile(r"(?!note|help|warning)[\w.$]+: \S")  # not every exception's name ends in Error
_AFTER_PLACE = re.compile(rf"(?!at |File |from )\S.*?{_PLACE}: +(?!note|warning|In |in \S+$)(?=\S)")
_TROUBLE = re.compile(
    r"(?i)\b(?:err(?:or)?|fail(?:ed|ure)?|fatal|denied|refused|not found|no such|cannot|can't|could not|unable to"
    r"|undefined|unresolved|invalid|timed out|fault|abort(?:ed)?|killed|exception|no (?:\w+ ){1,2}found)\b"
    r"|错误|失败|异常|无法|找不到"
)
# Trouble outside the code, which has no label or place, and counts even beside lines that have one.
_OUTSIDE_TROUBLE = re.compile(
    r"(?i)\b(?:permission denied|not permitted|connection refused|command not found|no such file|no space left"
    r"|already in use)\b"
)
# A test can fail for any number of causes, so its name identifies none.
_TEST_NAME = re.compile(r"--- FAIL: |\(fail\) |(?:FAILED|FAIL:?|ERROR:?) +\S+(?:::| > | \(\w)|[●✕×] |test \S+ \.\.\. ")
_PASSING_TEST = re.compile(r"=== [A-Z]+ |--- (?:PASS|SKIP)|\((?:pass|skip)\) |[✓✔] |ok +\S|PASS\b")
_SUMMARY = re.compile(
    r"(?i)\W*(?:(?:error: )?(?:aborting due to|could not compile|test failed, to rerun|process didn't exit)"
    r"|(?:error: )?command failed|(?:process |command )?exit(?:ed with)? (?:code|status)|collect2"
    r"|compilation terminated|g?make(?:\[\d+\])?: \*\*\* \["
    r"|fail\b\s*(?:$|\S+\s+[\d\[])|\d+ (?:fail(?:ed|ing)?|errors?|pass(?:ed|ing)?)\b"
    r"|tests?(?: files| suites)?:? +\d+ failed|test result:|found \d+ errors?|failures\W*$|errors\W*$"
    r"|failed \((?:failures|errors)=|for more information|some errors |during handling of|the above exception"
    r"|npm (?:err!|error) (?:code|errno|a complete log|command|path|syscall)|error: script .* exited|elifecycle"
    r"|error: subprocess-exited|clang: error: linker command|.{0,60}\btask failed$)"
)
_SCAFFOLD = re.compile(
    r"traceback \(most|.*\bnode:|node\.js v|goroutine |.*rust_backtrace|.*in <module>$|# |compiling |running |finished "
    r"|\[signal |.*\bin (?:function )?'?main'?:?$|main\.main\(|at object\.<anonymous>|thread '.*panicked at"
    r"|stack backtrace|main$|at \x01$"
)
# Frames of libraries are the same for everyone who misuses them.
_LIBRARY = re.compile(
    r"(?i)site-packages|node_modules|[/\\]lib[/\\]python|/rustc/|^\d+: <?(?:core|std|alloc|_|\w+ as )"
)
# These say that some code is wrong, and only their surroundings say which.
_VAGUE = re.compile(
    r"assert(?!ionerror: (?!assert|expected|values? |\W|\w+ (?:is not|!=|not )|\w+ differ)\w+\W+\w)|expect\(received\)"
    r"|mismatched types|out of (?:range|bounds)|by zero|nil pointer|nullpointer|segmentation|unwrap\(\)|overflow"
    r"|syntax ?error|indentationerror|recursion|call stack size|deadlock|nil map|\bexpected (?:'\W+'|expression|one of)"
    r"|annotations needed|formatter would have|core dumped|^\W*[\w.]*\W*$"
)
_NAME = re.compile(r"""["'`‘]([^"'`‘’]+)["'`’]|(\w*(?:[a-z][A-Z]|_|[A-Z]{2}|[A-Z]\d)\w*)""")
_SOURCE = re.compile(r"[>\s]*(?:\d+ *\||[\d ]*│|(?:except|raise|throw|class|def|catch|return|if)\b|error: .*[,{]$)")
_GUTTER = re.compile(r"^(?:E {2,}|>?[\d\s]*[|│]|>|\d+: \w+::)?[\s^~|-]*")


class Message(Struct, frozen=True):
    """One line that says what went wrong."""

    line: str  # as it was printed
    text: str  # as it is compared
    around: frozenset[str]  # frames, source lines and notes, in the same form
    alone: bool  # nothing else was given, so it may be only part of a line
    is_cut: bool = False  # the line was too long to compare whole

    @property
    def is_vague(self) -> bool:
        return _VAGUE.search(self.text) is not None

    @property
    def names(self) -> list[str]:
        """What it quotes, and the words that look like identifiers."""
        return ["".join(groups) for groups in _NAME.findall(self.line)]

    @property
    def is_particular(self) -> bool:
        """Else any code that makes the same kind of mistake gets the same words."""
        return not self.is_vague and any(not _LABEL.match(name) for name in self.names)

    @property
    def is_test_name(self) -> bool:
        return _TEST_NAME.match(self.line) is not None

    @property
    def is_about_machine(self) -> bool:
        return _OUTSIDE_TROUBLE.search(self.line) is not None

    def is_in(self, line: str) -> bool:
        other = normal(line)
        if self.is_cut:
            return self.text in other
        start = other.rfind(self.text)
        before, after = other[max(start - 1, 0) : start], other[start + len(self.text) :]
        ends_well = not after or (self.alone and re.match(r"[\w.-]?\w", after) is None)
        return start >= 0 and ends_well and not (before.isascii() and (before.isalnum() or before == "_"))

    def agreement(self, lines: Sequence[str], at: int) -> float | None:
        """How much of the surroundings another occurrence shares, from 0 to 1; None if either has none."""
        other = _around(lines, at)
        return len(self.around & other) / min(len(self.around), len(other)) if self.around and other else None


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in printable(text.replace("\r", "\n")).split("\n") if line.strip()]


def messages_in(text: str) -> list[Message]:
    """The lines with a label or a place; else those that speak of trouble; else tests' names; else a short text."""
    lines = lines_of(text)
    telling = [(at, _start_of(line)) for at, line in enumerate(lines) if not _says_no_cause(line)]
    troubled = [(at, line) for at, line in telling if _TROUBLE.search(line) and not _is_source(line)]
    found = (
        list(_labelled(telling))
        or [(at, _without_prefix(line)) for at, line in troubled if not _TEST_NAME.match(line)]
        or [(at, _start_of(line)) for at, line in enumerate(lines) if _TEST_NAME.match(line)]
        or (telling if len(lines) <= 3 else [])
    )
    distinct = {normal(line): (at, line) for at, line in reversed(found)}
    ordered = sorted(distinct.items(), key=lambda item: item[1])
    # Compilers put the cause first, and interpreters put it last.
    kept = ordered if len(ordered) <= _MOST_MESSAGES else ordered[: _MOST_MESSAGES - 2] + ordered[-2:]
    return [
        Message(line, text, _around(lines, at), alone=len(lines) == 1, is_cut=len(lines[at]) > _LINE_CHARS)
        for text, (at, line) in kept
        if phrases(text)
    ]


def files_named(text: str) -> set[str]:
    """The names, without folders, of the project's files in which a text places errors."""
    own = (line[:_LINE_CHARS] for line in lines_of(text) if not _LIBRARY.search(line))
    return {name for line in own for name in _FILE_AT_PLACE.findall(line)}


def normal(line: str) -> str:
    plain = _ADVICE.sub("", " ".join(line[: 2 * _LINE_CHARS].translate(_QUOTES).lower().split()))
    plain = _VARYING.sub(lambda found: found["code"] or _VARIES, plain)
    return _FOLDER_PART.sub("", plain).rstrip(".: ")


def phrases(text: str) -> list[str]:
    """The runs of words in a `normal` text that every occurrence holds unbroken. A file's name may follow folders."""
    pieces = re.split(rf"[{_VARIES}']|(?<![^\s(\[=])(?=\S+\.[a-z])|: ", text)
    return [" ".join(run) for piece in pieces if (run := words(piece))]


def _start_of(line: str) -> str:
    """As much of a line as is compared, in whole words."""
    if len(line) <= _LINE_CHARS:
        return line
    return line[:_LINE_CHARS].rpartition(" ")[0] or line[:_LINE_CHARS]


def _says_no_cause(line: str) -> bool:
    return bool(_SUMMARY.match(line) or _PASSING_TEST.match(line))


def _labelled(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    earlier = previous = ""
    for at, line in lines:
        if line.startswith("× ") and previous.endswith("━"):  # a linter's finding, under its place and rule
            yield at, line.removeprefix("× ")
        elif _TEST_NAME.match(line) and " - " not in line:  # pytest puts the error after a dash
            pass
        elif " panicked at " in previous and previous.endswith(":"):
            yield at, line
        elif (label := _LABEL.search(line)) and not _is_source(line):
            yield at, line[label.start() :]
        elif place := _AFTER_PLACE.match(line):
            yield at, line[place.end() :]
        elif line.startswith("E   ") and not previous.startswith("E   "):
            yield at, line.removeprefix("E ").strip()
        elif _ANY_CLASS.match(line) and _ends_trace(earlier, previous):
            yield at, line
        elif _OUTSIDE_TROUBLE.search(line) and not _is_source(line):
            yield at, _without_prefix(line)
        earlier, previous = previous, line


def _ends_trace(earlier: str, previous: str) -> bool:
    """Whether two lines show the source that raised an exception, as Python and Node do just before they name it."""
    return (
        not previous.strip("^~") if "^" in previous[:200] else earlier.startswith('File "') and "File " not in previous
    )


def _is_source(line: str) -> bool:
    """Or a field of a printed object."""
    return _SOURCE.match(line) is not None


def _without_prefix(line: str) -> str:
    """Without the time that a logger put in front."""
    return re.sub(r"^[\[\d][\d\s:/.,TZ+\]-]{7,}", "", line)


def _around(lines: Sequence[str], at: int) -> frozenset[str]:
    before = range(at - 1, max(at - _LINES_SEARCHED, 0) - 1, -1)
    after = range(at + 1, min(at + _LINES_SEARCHED, len(lines)))
    return frozenset(text for side in (before, after) for text in islice(_own_lines(lines, side), _LINES_AROUND))


def _own_lines(lines: Sequence[str], numbers: range) -> Iterator[str]:
    """Those that tell of the user's code, up to the next message, whose surroundings are its own."""
    for at in numbers:
        line, above = lines[at][:_LINE_CHARS], lines[at - 1][:_LINE_CHARS] if at else ""
        if _LABEL.search(line) and not _is_source(line):
            return
        is_quoted_from_library = above.startswith("File ") and not line.startswith("File ") and _LIBRARY.search(above)
        if not (is_quoted_from_library or _LIBRARY.search(line) or _SUMMARY.match(line)):
            text = normal(_GUTTER.sub("", line))
            if re.search(r"[^\W\d_]{2}", text) and not _SCAFFOLD.match(text):
                yield text
