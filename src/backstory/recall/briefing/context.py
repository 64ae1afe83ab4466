"""The briefing that an agent starts from."""

import re
from typing import Literal

from msgspec import Struct

from backstory.cards.query import has_cards
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import typed_path
from backstory.core.progress import Progress, silent
from backstory.core.projects import Project, identify
from backstory.core.quoting import quoted
from backstory.core.text import QUOTED_HISTORY, estimate_tokens, one_line
from backstory.history.commands import working_commands
from backstory.history.filters import SessionFilter
from backstory.recall.briefing.parts import Budget, add_cards, checkout_state
from backstory.recall.briefing.past_work import Order, add_past_work, find_past_work
from backstory.usage.today import environment_lines

Detail = Literal["abstract", "overview", "full"]

FEWEST_TOKENS = 100
MOST_TOKENS = 5000  # more would not reach every agent whole
_DETAIL_TOKENS = {"abstract": 300, "overview": 2000, "full": MOST_TOKENS}
_TASK_CHARS = 2000
_MOST_COMMANDS = 4
_COMMANDS_SHARE, _ENVIRONMENT_SHARE = 0.15, 0.3
# Such a task has no subject: it asks for the latest work.
_CARRY_ON = r"(?i)\W*(?:please )?(?:continue|carry on|resume|pick up|go on|keep going|where (?:were|did) we|继续|接着)"
# Most tasks have such words, and so have most sessions and repositories.
_FILLER = r"(?i)(?<!\S)(?:add|change|fix|get|help|implement|make|new|please|remove|set|update|use|write)(?!\S)"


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
    progress: Progress = silent,
) -> Context:
    """What there is to know about the project at `folder`, from any agent, less the caller's own sessions.

    Without a task or the environment, which is how a hook asks, it needs no code index, no model and no git.
    """
    if max_tokens < FEWEST_TOKENS:
        raise BackstoryError(
            "small_budget", f"{max_tokens} tokens hold no briefing.", f"Allow at least {FEWEST_TOKENS}."
        )
    folder = typed_path(folder)
    project, task = identify(folder), task.strip()[:_TASK_CHARS]
    name, briefing = one_line(project.name, 60), Context("", project.name)
    budget = Budget(min(max_tokens, _DETAIL_TOKENS[detail]))
    budget.add(f"{QUOTED_HISTORY}\n# Earlier work in {name}")
    if detail == "abstract":
        budget.add_list("## Now", environment_lines(home, folder, brief=True) or ["No cost or alerts today."], 1)
        return Context(budget.text(), project.name, estimate_tokens(budget.text()))

    filters = SessionFilter(project=folder, leave_out=own_sessions)
    subject = re.sub(_FILLER, "", task).strip() if task else ""
    if has_cards(home):
        briefing.cards = add_cards(home, budget, project, task)
    if subject and include_code:
        from backstory.recall.briefing.code import add_code  # loads numpy and the parsers

        briefing.code = add_code(home, budget, folder, subject, progress)
    past = find_past_work(home, filters, subject, sort_by, carrying_on=bool(task and re.match(_CARRY_ON, task)))
    commands = working_commands(home, filters, _MOST_COMMANDS)
    surroundings = _surroundings(home, folder, project, own_sessions) if include_environment else []
    # The closing sections are short, so they are set aside before the sessions take what is left.
    closing = Budget(budget.left)
    closing.add_list("## Commands that passed here", [f"- {one_line(c, 200)}" for c in commands], _COMMANDS_SHARE)
    closing.add_list("## Now", surroundings, _ENVIRONMENT_SHARE)
    budget.left = closing.left
    briefing.sessions = add_past_work(budget, past)
    if len(budget.blocks) > 1:
        briefing.text = quoted("\n\n".join([*budget.blocks, *closing.blocks]))
    else:
        briefing.text = f"No earlier sessions in {name}."
    briefing.tokens = estimate_tokens(briefing.text)
    return briefing


def _surroundings(home: Home, folder: str, project: Project, own_sessions: tuple[str, ...]) -> list[str]:
    """Lines on the checkout and on today, with alerts first."""
    lines = checkout_state(project.tree) if project.tree else []
    lines += environment_lines(home, folder, own_sessions=own_sessions)
    return sorted(lines, key=lambda line: not line.startswith("Alert"))
