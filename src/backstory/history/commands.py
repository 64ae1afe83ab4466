"""Shell commands in sessions: which only look, which are the same, and which work in a project."""

import re
from collections import Counter
from zlib import crc32

from backstory.agents.base.records import Call
from backstory.core.database import Database, rows
from backstory.core.redaction import redact
from backstory.history.filters import SessionFilter

_LOOKS = re.compile(
    r"(?:cd|pwd|echo|printf|sleep|true|grep|rg|ls|tree|find|cat|nl|wc|which|test|diff|head|tail|less|sed(?! -\w*i)"
    r"|git (?:diff|grep|show|log|status|blame)|(?:docker|kubectl) logs|journalctl|backstory"
    r"|get-content|get-childitem|select-string)(?: [^>]*)?",
    re.IGNORECASE,
)
_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*\""""
_STEP = re.compile(rf"(?:{_QUOTED}|(?!&&|\|\|)[^;\n])+")
_BEFORE_PIPE = re.compile(rf"(?:{_QUOTED}|[^|])*")
_TRIMMINGS = re.compile(
    r"^(?:\w+=\S* +|time +|timeout +\d\S* +)+| +2>(?:&1|/dev/null)| +(?:-[vqx]+|--(?:verbose|quiet|tb=\w+))(?!\S)"
)
_HEREDOC = re.compile(r"""<<-? *['"\\]?(\w++)(.*+)((?s:.*?))(?:\n\t*\1$|\Z)""", re.MULTILINE)
_EDITS = re.compile(r"(?:g?sed|perl -\w*i\w*|echo|printf|cat|tee|patch|apply_patch|git apply|mkdir) |.*<<edit")
_CHORE = re.compile(
    r"\b(?:py|vi|go)?(?:tests?|build|lint|check|typecheck|fmt|format|clippy|vet)\b"
    r"|\b(?:jest|mypy|ruff|tsc|eslint|tox|make|rspec|mvn|gradlew?|unittest|runtests)\b"
)
_NO_CHORE = re.compile(r"(?:git|gh|rm|mv|cp|mkdir|touch|curl|chmod|sed)\b|.*(?: install | -[ce] |<<)")
_READ_CHARS = 5000  # quotes that never close take quadratic time
_RECENT_SESSIONS, _RECENT_RUNS = 30, 300


def steps_of(command: str) -> list[str]:
    """The programs that a command line runs for their effect, without what only changes how much is printed."""
    command = _HEREDOC.sub(_as_one_word, command)[:_READ_CHARS]
    heads = (found[0] for step in _STEP.findall(command) if (found := _BEFORE_PIPE.match(step.lstrip("&| "))))
    steps = (_TRIMMINGS.sub("", " ".join(head.split())) for head in heads)
    return [step for step in steps if step and not _LOOKS.fullmatch(step)]


def _as_one_word(heredoc: re.Match[str]) -> str:
    """Its lines are no steps, but two scripts that differ are different commands."""
    text, rest_of_line = heredoc[3], heredoc[2].lstrip("'\"")
    return f"<<{'edit' if '.write' in text else ''}{crc32(text.encode(errors='replace'))}{rest_of_line}"


def without_heredocs(command: str) -> str:
    """For showing on one line."""
    return _HEREDOC.sub(lambda heredoc: "<<…" + heredoc[2].lstrip("'\"") if heredoc[3] else heredoc[0], command)


def checks_of(command: str) -> frozenset[str]:
    """The steps by which another run is known to be the same. An edit on the same line is the fix, not the check."""
    steps = steps_of(command)
    return frozenset([step for step in steps if not _EDITS.match(step)] or steps)


def only_looks(command: str) -> bool:
    """Then a failure is an answer rather than a problem, and an error in the output is a quotation."""
    return not steps_of(command)


def hides_status(command: str) -> bool:
    """Whether its exit status may be that of a later program, as in `pytest | tail`."""
    return re.search(r"[|;\n]", re.sub(_QUOTED, "", command[:_READ_CHARS].strip())) is not None


def may_have_failed(call: Call) -> bool:
    return not call.ok or hides_status(call.command)


def working_commands(db: Database, chosen: SessionFilter, limit: int) -> list[str]:
    """Tests, builds and checks that passed when last run: for each tool, the form that most sessions used. Masked."""
    where, values = chosen.where(db)
    sql = f"""WITH recent AS (SELECT key FROM session WHERE {where} ORDER BY ended DESC LIMIT {_RECENT_SESSIONS})
              SELECT command, ok, session FROM call WHERE session IN recent AND command != '' AND ok NOT NULL
              ORDER BY time DESC, entry DESC LIMIT {_RECENT_RUNS}"""
    passed: dict[str, bool] = {}
    runs: dict[tuple[str, int], None] = {}
    for command, ok, session in rows(db, sql, *values):
        if _CHORE.search(command) and not hides_status(command):
            command = command.removesuffix(" 2>&1")
            passed.setdefault(command, ok)
            runs[command, session] = None
    uses = Counter(command for command, _ in runs if passed[command])
    by_tool: dict[str, str] = {}
    for command in sorted(uses, key=lambda command: (-uses[command], len(command))):
        steps = steps_of(command)
        if steps and not any(map(_NO_CHORE.match, steps)) and (chore := _CHORE.search(steps[-1])):
            by_tool.setdefault(steps[-1][: chore.end()], redact(command))
        if len(by_tool) == limit:
            break
    return list(by_tool.values())
