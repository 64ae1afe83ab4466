"""The briefing that an agent starts from."""

import re
from typing import Literal

from msgspec import Struct

from backstory.cards.query import has_cards
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import typed_project_path
from backstory.core.progress import Progress, silent
from backstory.core.projects import Project, identify
from backstory.core.quoting import quoted
from backstory.core.text import QUOTED_HISTORY, estimate_tokens, one_line
from backstory.history.checks import working_commands
from backstory.history.filters import SessionFilter
from backstory.history.sessions import list_sessions
from backstory.recall.briefing.for_task import add_choice
from backstory.recall.briefing.latest import Order, add_latest, choose_latest
from backstory.recall.briefing.parts import Budget, add_cards, checkout_state
from backstory.usage.today import environment_lines

Detail = Literal["abstract", "overview", "full"]

FEWEST_TOKENS = 100
MOST_TOKENS = 5000  # more would not reach every agent whole
_DETAIL_TOKENS = {"abstract": 300, "overview": 2000, "full": MOST_TOKENS}
_TASK_CHARS = 2000
_MOST_COMMANDS = 4
_READING_SECONDS = 10
_COMMANDS_SHARE, _ENVIRONMENT_SHARE = 0.15, 0.3
# Such a task has no subject: it asks for the latest work.
_CARRY_ON = r"(?i)\W*(?:please )?(?:continue|carry on|resume|pick up|go on|keep going|where (?:were|did) we|继续|接着)"
_NOTHING_RELATED = "No earlier session bears on this task. Without a task, the briefing tells the latest work."


class Context(Struct):
    text: str
    project: str
    tokens: int = 0  # estimated
    sessions: list[str] = []  # ids, as are the cards
    cards: list[str] = []
    code: list[str] = []  # PATH:LINE


def get_context(
    home: Home,
    folder: str,
    *,
    max_tokens: int,
    task: str = "",
    detail: Detail = "full",
    sort_by: Order = "recency",
    include_environment: bool = False,
    include_code: bool = True,
    own_sessions: tuple[str, ...] = (),
    seconds: float = _READING_SECONDS,
    progress: Progress = silent,
) -> Context:
    """What there is to know about the project at `folder`, from any agent, less the caller's own sessions.

    Without a task or the environment, which is how a hook asks, it needs no code index, no model and no git.
    It then spends about `seconds` on sessions that were never read before, and leaves the rest for the next call.
    """
    if max_tokens < FEWEST_TOKENS:
        raise BackstoryError(
            "small_budget",
            "{max_tokens} tokens hold no briefing.",
            "Allow at least {least}.",
            max_tokens=max_tokens,
            least=FEWEST_TOKENS,
        )
    folder = typed_project_path(folder)
    project, task = identify(folder), task.strip()[:_TASK_CHARS]
    name, briefing = one_line(project.name, 60), Context("", project.name)
    budget = Budget(min(max_tokens, _DETAIL_TOKENS[detail]))
    budget.add(f"{QUOTED_HISTORY}\n# Earlier work in {name}")
    if detail == "abstract":
        budget.add_list("## Now", environment_lines(home, folder, brief=True) or ["No cost or alerts today."], 1)
        return Context(budget.text(), project.name, estimate_tokens(budget.text()))

    filters = SessionFilter(project=folder, leave_out=own_sessions)
    subject = ""
    if task:
        from backstory.recall.briefing.choosing import choose_for_task, subject_of  # a hook's briefing has no search

        subject = subject_of(task)
    wants_latest = not subject or re.match(_CARRY_ON, task) is not None
    if has_cards(home):
        briefing.cards = add_cards(home, budget, project, task)
    # The closing sections are short, so they are set aside before the sessions take what is left.
    now = Budget(budget.left)
    if include_environment:
        now.add_list("## Now", _surroundings(home, folder, project, own_sessions), _ENVIRONMENT_SHARE)
        budget.left = now.left
    is_close = is_guess = False
    if subject:
        choice = choose_for_task(home, task, filters)
        is_close, is_guess = choice.relevance in ("close", "sure"), choice.relevance == "loose"
        if is_close or not wants_latest:
            briefing.sessions = add_choice(budget, choice, project.tree or project.root)
        if not (briefing.sessions or wants_latest) and list_sessions(home, filters, limit=1).total:
            budget.add(_NOTHING_RELATED)
    if subject and include_code:
        from backstory.recall.briefing.code import add_code  # loads numpy and the parsers

        briefing.code = add_code(home, budget, folder, subject, progress, briefly=is_guess)
    commands = Budget(budget.left)
    if wants_latest or is_close:
        passed = [f"- {one_line(command, 200)}" for command in working_commands(home, filters, _MOST_COMMANDS)]
        commands.add_list("## Commands that passed here", passed, _COMMANDS_SHARE)
        budget.left = commands.left
    if wants_latest:
        latest = add_latest(budget, choose_latest(home, filters, sort_by, seconds), project.tree or project.root)
        briefing.sessions = list(dict.fromkeys(briefing.sessions + latest))
    if len(budget.blocks) > 1:
        briefing.text = quoted("\n\n".join([*budget.blocks, *commands.blocks, *now.blocks]))
    else:
        briefing.text = f"No earlier sessions in {name}."
    briefing.tokens = estimate_tokens(briefing.text)
    return briefing


def _surroundings(home: Home, folder: str, project: Project, own_sessions: tuple[str, ...]) -> list[str]:
    """Lines on the checkout and on today, with alerts first."""
    lines = checkout_state(project.tree) if project.tree else []
    lines += environment_lines(home, folder, own_sessions=own_sessions)
    return sorted(lines, key=lambda line: not line.startswith("Alert"))
