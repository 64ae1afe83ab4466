"""Tests, builds and linters: which of them a command runs, however it is spelled, and whether they passed."""

import re
from collections import Counter
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from backstory.agents.base.records import Call
from backstory.core import shell
from backstory.core.database import rows
from backstory.core.home import Home
from backstory.core.patterns import lazy_pattern
from backstory.core.redaction import redact
from backstory.core.text import printable
from backstory.history.commands import checks_of, may_have_failed, steps_of
from backstory.history.filters import SessionFilter
from backstory.history.store import reader

Purpose = Literal["test", "lint", "types", "build", "format", "all"]

# For each family of tools, the words that start each kind of check.
_TOOLS_BY_FAMILY: dict[str, dict[Purpose, str]] = {
    "go": {"test": "go test,gotestsum", "lint": "go vet,golangci-lint run,staticcheck", "build": "go build"},
    "rust": {"test": "cargo test,cargo nextest run", "lint": "cargo clippy", "build": "cargo build,cargo check"},
    "python": {"test": "pytest,unittest", "lint": "ruff check,flake8,pylint", "types": "mypy,pyright,ty check"},
    "node": {
        "test": "vitest run,vitest,jest,mocha,playwright test,cypress run,deno test",
        "lint": "eslint,oxlint,biome check,biome lint,next lint,deno lint",
        "types": "tsc,vue-tsc,deno check",
        "build": "vite build,next build",
    },
    "swift": {"test": "swift test", "lint": "swiftlint", "build": "swift build"},
    "dotnet": {"test": "dotnet test", "build": "dotnet build"},
    "ruby": {"test": "rspec,rails test", "lint": "rubocop"},
    "php": {"test": "phpunit,pest", "types": "phpstan analyse"},
    "dart": {"test": "flutter test,dart test", "lint": "flutter analyze,dart analyze"},
    "elixir": {"test": "mix test", "build": "mix compile"},
    "c": {"test": "ctest"},
}
_TOOLS = {
    tuple(tool.split()): (family, purpose)
    for family, purposes in _TOOLS_BY_FAMILY.items()
    for purpose, tools in purposes.items()
    for tool in tools.split(",")
}
_COMPILED = ("go", "rust", "swift", "dotnet", "elixir")  # their tests and linters build the code first
# Programs that run a project's own tasks, each with the family of the tools behind them, if that is known.
_RUNNERS = {
    **dict.fromkeys(["npm", "pnpm", "yarn", "bun", "turbo", "nx", "deno"], "node"),
    **dict.fromkeys(["make", "just", "mise", "task", "rake", "poe", "bazel", "gradle", "gradlew", "mvn", "mvnw"], ""),
    "xcodebuild": "swift",
}
_PROGRAMS = {*_RUNNERS, *(words[0] for words in _TOOLS)}
_TASKS: dict[Purpose, str] = {
    "test": "t|tests?|spec",
    "types": "type-?check|check[:_-]types|types|tsc",
    "lint": "lint|vet|clippy",
    "build": "build|compile",
    "format": "(?:fmt|format)[:_-]check",
    "all": "check|ci|verify|validate",
}
_PLAIN_VARIANTS = ("all", "check", "ci", "cov", "coverage", "fix", "race", "run", "unit")
_LAUNCHER = lazy_pattern(
    r"(?:do|then|env|nice|time|timeout|xcrun|npx|bunx|uvx|uv|poetry|pipenv|pdm|hatch|bundle|python[\d.]*|py)(?:\.exe)?"
)
_LAUNCHER_WORD = lazy_pattern(r"-.*|\+.*|run|exec|dlx|x|task|workspace|\w+=.*|\d+[smh]?")
_NAME_OPTIONS = ("-run", "-k", "-t", "-g", "--grep", "--testNamePattern", "--test-name-pattern", "--filter")
_PLACE_OPTIONS = ("-C", "-F", "--cwd", "--dir", "--directory", "--filter", "--prefix", "--workspace", "workspace")
_VALUE_OPTIONS = lazy_pattern(
    r"-[cmor]|--?(?:bench|config|configuration|coverprofile|destination|exclude|extra|features|format|group|ignore"
    r"|manifest-path|pretty|reporter|scheme|select|skip|tags|target|tb|with)|-[ADW]"
)
_RECENT_SESSIONS, _RECENT_RUNS = 30, 300
_RUNS_NOTHING = ("--help", "-h", "--version", "--collect-only", "--list", "-list", "--no-run", "--dry-run")

# Lines by which tools say that a check failed, for each kind of check that can be told by them.
_FAILED_TEST = r"\s*(?:--- FAIL|FAILED |\(fail\) |FAIL +\S|not ok \d|[●✕×] )|test \S+ \.\.\. FAILED|panic: "
_SIGNS: dict[Purpose, re.Pattern[str]] = {
    "test": lazy_pattern(rf"(?m)^(?:{_FAILED_TEST})"),
    "types": lazy_pattern(r"(?m)\berror TS\d+|^\S+\.pyi?:\d+: error: "),
    "lint": lazy_pattern(r"(?m)^[1-9]\d* issues[:.]|^\S+\.go:\d+:\d+: .* \(\w+\)$|✖ \d+ problems? \([1-9]"),
}
_FAILED = lazy_pattern(
    r"(?m)^[ \t\r]*FAIL(?:ED)?\b|\b[1-9]\d* (?:fail(?:ed|ing|ures?)?|errors?)\b|^\S+\.go:\d+:\d+: |^error\[E\d+\]: "
    r"|could not compile|BUILD FAILED|ELIFECYCLE"
)
_BUILD_ERROR = lazy_pattern(r"(?m)^\S+:\d+:\d+: |^error\b|BUILD FAILED")
_PASSED = lazy_pattern(r"(?m)^(?:ok\s|PASS\b|OK\b)|\b[1-9]\d* pass(?:ed|ing)?\b|test result: ok|^0 issues")
_ERROR = lazy_pattern(r"(?<![\w./-])(?:\w*(?:Error|Exception)(?: \[\w+\])?:|(?i:error|fatal):)|command not found")
_OUTPUT_END_CHARS = 20_000


class Check(Struct, frozen=True, kw_only=True):
    """A test run, a build or a linter, apart from how it was spelled."""

    purpose: Purpose
    family: str  # of the tools: `go`, `node`, ...; empty if a task may run any
    tool: str = ""  # empty for a project's task, such as `make test`
    variant: str = ""  # `e2e` in `test:e2e`
    place: str = ""  # the folder or package, if the command names one
    targets: tuple[str, ...] = ()  # the files or packages that it is limited to
    names: str = ""  # the pattern for the tests that it is limited to

    def covers(self, other: "Check", failed_in: str = "") -> bool:
        """Whether this passing shows that `other` would.

        A narrower run does, if it takes in something of `failed_in`: the lines in which `other` reported its failure.
        """
        if not (self._does_work_of(other) and _may_be_same_place(self.place, other.place)):
            return False
        takes_targets = bool(other.targets) and all(_is_among(target, self.targets) for target in other.targets)
        has_targets = not self.targets or takes_targets or any(target in failed_in for target in self.targets)
        if self.names in ("", other.names):
            return has_targets
        patterns = [name for name in re.split(r"[|^$()*]|\.\*| or ", self.names) if len(name) > 2]
        return any(name in failed_in for name in patterns) and (has_targets or not other.targets)

    def _does_work_of(self, other: "Check") -> bool:
        if self.family and other.family and self.family != other.family:
            return False
        if other.purpose == "build" and self.purpose in ("test", "lint") and self.family in _COMPILED:
            return True
        if self.purpose != other.purpose:
            return self.purpose == "all" and not other.variant
        if self.tool and other.tool:
            return self.tool == other.tool or (self.family in _COMPILED and self.purpose != "lint")
        # Other tests are another suite, but `lint` runs `lint:go`.
        return self.variant == other.variant or (self.purpose != "test" and not (self.variant and other.variant))


@lru_cache(maxsize=1024)
def checks_in(command: str) -> tuple[Check, ...]:
    """The checks that a command line runs."""
    return tuple(check for step in shell.parse(command) for check in _checks_of_step(step))


def runs_again(command: str, failed: str, output: str = "") -> bool:
    """Whether a command repeats what failed in another, which printed `output`: the same check, or the same steps."""
    earlier, later = checks_in(failed), checks_in(command)
    if not (earlier and later):
        return checks_of(failed) <= set(steps_of(command))
    blamed, failed_in = _what_failed(failed, output)
    return all(any(each.covers(check, failed_in) for each in later) for check in blamed)


@lru_cache(maxsize=8)
def _what_failed(command: str, output: str) -> tuple[list[Check], str]:
    """The checks that may have failed, which of `lint && test` is often just one, and the lines that say so."""
    checks, text = checks_in(command), _plain_ends(output)
    blamed = [check for check in checks if check.purpose in _SIGNS and _SIGNS[check.purpose].search(text)]
    if not blamed and not _BUILD_ERROR.search(text):
        blamed = [check for check in checks if check.purpose != "build"]
    return blamed or list(checks), "\n".join(line for line in text.split("\n") if reports_failure(line))


def passed(call: Call) -> bool:
    """Whether a command succeeded. Where a pipe hid its exit status, or none was recorded, its output tells."""
    if not may_have_failed(call):
        return True
    if call.ok is False or call.awaiting or (call.ok is None and not call.output.strip()):
        return False
    text = _plain_ends(call.output)
    if reports_failure(text):
        return False
    return _PASSED.search(text) is not None or _ERROR.search(text) is None  # tests that pass may well log errors


def working_commands(home: Home, filters: SessionFilter, limit: int) -> list[str]:
    """The checks that passed when last run: for each, the command line that most sessions used. They are masked."""
    where, values = filters.where(home)
    sql = f"""WITH recent AS (SELECT key FROM session WHERE {where} ORDER BY ended DESC LIMIT {_RECENT_SESSIONS})
              SELECT command, ok, session FROM call WHERE session IN recent AND command != '' AND ok NOT NULL
              ORDER BY time DESC, entry DESC LIMIT {_RECENT_RUNS}"""
    last_passed: dict[str, bool] = {}
    runs: dict[tuple[str, int], None] = {}
    for logged, ok, session in rows(reader(home), sql, *values):
        command = logged.strip().removesuffix(" 2>&1")
        last_passed.setdefault(command, ok)
        runs[command, session] = None
    uses = Counter(command for command, _ in runs if last_passed[command] and "\n" not in command)
    by_check: dict[tuple[str, str], str] = {}
    for command in sorted(uses, key=lambda command: (-uses[command], len(command))):
        if len(by_check) < limit and _only_checks(command):
            last = checks_in(command)[-1]
            by_check.setdefault((last.purpose, last.tool), redact(command))
    return list(by_check.values())


@lru_cache(maxsize=1024)
def _only_checks(command: str) -> bool:
    """Whether a command does nothing but run checks, and fails if they do."""
    if _PROGRAMS.isdisjoint(re.findall(r"[\w-]+", command)):  # which spares parsing most commands
        return False
    steps = [step for step in shell.parse(command) if step.words[0] not in ("cd", "source", ".", "export")]
    return bool(steps) and all(map(_checks_of_step, steps)) and not shell.hides_status(command)


def reports_failure(text: str) -> bool:
    return any(sign.search(text) for sign in (_FAILED, *_SIGNS.values()))


def _plain_ends(output: str) -> str:
    if len(output) > 2 * _OUTPUT_END_CHARS:
        output = f"{output[:_OUTPUT_END_CHARS]}\n{output[-_OUTPUT_END_CHARS:]}"
    return "\n".join(line[:400] for line in printable(output).split("\n") if line.strip())


def _checks_of_step(step: shell.Step) -> list[Check]:
    """Skip what only launches a tool (`uv run`, `npx`, `pnpm --filter web exec`), up to the tool or the tasks."""
    words = [typed if shell.UNKNOWN in word else word for word, typed in zip(step.words, step.written, strict=True)]
    if any(word in _RUNS_NOTHING for word in words):
        return []
    runner, place = "", step.folder
    while words:
        program = re.split(r"[/\\]", words[0])[-1].removesuffix(".exe")
        is_start = len(words) == len(step.words)
        if check := _tool_check([program, *words[1:]], place):
            return [check]
        option, _, value = words[0].partition("=")
        if program in _RUNNERS:
            runner = program
        elif not is_start and option in _PLACE_OPTIONS:
            place = value or "".join(words[1:2])
            words = words if value else words[1:]
        elif not is_start and option != "-m" and _VALUE_OPTIONS.fullmatch(words[0]):
            words = words[1:]
        elif not (_LAUNCHER.fullmatch(program) or (not is_start and _LAUNCHER_WORD.fullmatch(words[0]))):
            return _task_checks(words, _RUNNERS[runner], place) if runner else []
        words = words[1:]
    return []


def _tool_check(words: list[str], place: str) -> Check | None:
    for size in (3, 2, 1):
        if known := _TOOLS.get(tuple(words[:size])):
            family, purpose = known
            targets, names = _limits(words[size:])
            if family == "rust" and purpose == "test" and targets and "-p" not in words:
                targets, names = (), "|".join(targets)  # cargo takes the names of tests where others take paths
            tool = words[0]
            variant = "e2e" if tool in ("playwright", "cypress") else ""
            return Check(
                purpose=purpose, family=family, tool=tool, variant=variant, place=place, targets=targets, names=names
            )
    return None


def _task_checks(words: list[str], family: str, place: str) -> list[Check]:
    """`make lint test` runs two tasks. Words after the last task limit it, as in `npm test -- cart`."""
    tasks = []
    while words and (task := _task(words[0])):
        tasks.append(task)
        words = words[1:]
    if words[:1] == ["--filter"] and len(words) > 1:
        place, words = words[1], words[2:]
    targets, names = _limits(words)
    return [
        Check(purpose=purpose, family=family, variant=variant, place=place, targets=targets, names=names)
        for purpose, variant in tasks
    ]


def _task(name: str) -> tuple[Purpose, str] | None:
    """The purpose and variant of a task, by its name: `test:e2e`, `web:lint`, `build-docs`."""
    for purpose, names in _TASKS.items():
        if found := re.fullmatch(rf"(?:([\w:-]*)[:_-])?(?:{names})(?:[:_-]([\w:-]+))?", name.lstrip(":")):
            parts = [part for part in found.groups() if part and part not in _PLAIN_VARIANTS]
            return purpose, ":".join(parts)
    return None


def _limits(arguments: list[str]) -> tuple[tuple[str, ...], str]:
    """The paths that a tool's arguments limit it to, and the pattern for the names of its tests."""
    targets, names, previous = [], "", ""
    for word in arguments:
        option, _, value = word.partition("=")
        if previous in _NAME_OPTIONS:
            names = word
        elif option in _NAME_OPTIONS:
            names = value
        elif not (re.fullmatch(r"-.*|\d+\w?|\w+=.*|true|false", word) or _VALUE_OPTIONS.fullmatch(previous)):
            path = word.replace("\\", "/").removesuffix("...").removeprefix("./").rstrip("/")
            targets.append(re.sub(r"(?:^|/)tsconfig[\w.-]*\.json$", "", path))
        previous = word
    is_everything = any(target in ("", ".") for target in targets)
    return (() if is_everything else tuple(targets)), names


def _is_among(target: str, targets: tuple[str, ...]) -> bool:
    return any(target == other or target.startswith((f"{other}/", f"{other}::")) for other in targets)


def _may_be_same_place(one: str, other: str) -> bool:
    """A shell may stay where an earlier command went, so only two places that are both named can differ."""
    first, second = (re.findall(r"[\w-]+", place) for place in (one, other))
    return not (first and second) or first[-1] in second or second[-1] in first
