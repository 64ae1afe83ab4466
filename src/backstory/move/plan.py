"""Working out everything that a move will change. It writes nothing but our own index."""

import os
import secrets
from contextlib import closing
from functools import partial

import apsw

from backstory.agents.base.abilities import mover_of
from backstory.agents.base.agent import Agent, Machine
from backstory.agents.base.moving.site import Site
from backstory.agents.base.moving.steps import Append, Cells, NewFolder, Relink, Rename, Splice, Step
from backstory.agents.registry import all_agents
from backstory.cards.moving import cards_within
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.paths import Moved, as_on_disk, follow_all, is_within
from backstory.core.translation import tr
from backstory.history.exclusions import folder_rules
from backstory.history.ingest.scan import agent_roots, this_machine
from backstory.history.moves import moves_of
from backstory.history.places import SessionPlace, offspring, sessions_editing, sessions_in
from backstory.history.store import reader
from backstory.move import checks
from backstory.move.folder import MoveFolder
from backstory.move.journal import check_settled
from backstory.move.records import AgentChange, Group, Move, Plan, Work
from backstory.move.worktrees import mend_links

PARENTS, PROJECT = "parent folders", "project"  # the groups that are not an agent's

_LEFT_ALONE = "Backstory cannot update it safely, so it may not list these sessions in the new folder."


def plan_move(home: Home, source: str, destination: str, *, force: bool = False, make_parents: bool = False) -> Plan:
    """Plan the move of a folder. If it was already moved by hand, the plan mends the rest.

    History must have caught up with the logs. `force` lifts the check for uncommitted changes, and no other.
    """
    old, new = checks.full_path(source), checks.full_path(destination)
    moved = Moved(old if as_on_disk(old) == new else as_on_disk(old), new)
    check_places(home, moved)
    plan = build_plan(home, moved, checks.must_move_folder(moved, make_parents), force)
    if not (plan.move.moves_folder or plan.move.agents or plan.move.cards or plan.move.git_links):
        raise BackstoryError(
            "no_source",
            "There is no folder {old}, and nothing still refers to it.",
            "Check the old path; `backstory project log` lists earlier moves.",
            old=moved.old,
        )
    plan.again = partial(plan_move, home, source, destination, force=force, make_parents=make_parents)
    return plan


def check_places(home: Home, moved: Moved) -> None:
    check_settled(home)
    machine = Machine.here()
    # An agent that looks in the home folder itself has projects for roots, not data of its own.
    data = [root for roots in _roots(home, machine).values() if str(machine.home) not in roots for root in roots]
    checks.check_places(home, moved, data)


def build_plan(home: Home, moved: Moved, moves_folder: bool, force: bool) -> Plan:
    move = Move(old=moved.old, new=moved.new, moves_folder=moves_folder, notes=_check_rules(home, moved))
    move.git = checks.git_state(moved.old, force) if moves_folder else ""
    sessions = sessions_in(home, moved.old)
    folders = sorted({moved.old, *(session.folder for session in sessions)})
    links = mend_links(moved, folders, is_moved=not moves_folder)
    groups = [*(_folder_groups(moved) if moves_folder else []), Group("git", [*links])]
    names = {(session.agent, session.id) for session in sessions}
    machine = this_machine(reader(home))
    for agent, roots in _roots(home, machine).items():
        own = [session for session in sessions if session.agent == agent.name]
        sites = _follow_recipe(home, agent, roots, machine, moved, folders, own)
        steps = [step for site in sites for step in site.edits] + [step for site in sites for step in site.renames]
        names |= {(agent.name, session) for site in sites for session in site.sessions}
        if steps or own or any(site.notes for site in sites):
            groups.append(Group(agent.name, [*steps]))
            move.agents.append(_describe(agent, len(own), steps, sites))
    appended = {group.name: {s.path for s in group.steps if isinstance(s, Append)} for group in groups}
    checks.check_not_in_use(moved, appended)
    with closing(open_memory(home)) as memory:
        cards, native_cards = (cards_within(memory, folder) for folder in moved)
    visitors = sessions_editing(home, moved.old)
    natives = {(session.agent, session.id) for session in sessions_in(home, moved.new)} - names
    natives |= offspring(home, names | visitors) - names - visitors
    move.sessions, move.cards = len(visitors.union((s.agent, s.id) for s in sessions)), len(cards)
    move.git_links = [link.path for link in links]
    work = Work(groups, folders, names | visitors, cards, natives, native_cards - cards)
    return Plan(move, work, partial(build_plan, home, moved, moves_folder, force))


def _describe(agent: Agent, sessions: int, steps: list[Step], sites: list[Site]) -> AgentChange:
    if not mover_of(agent):
        return AgentChange(agent.name, agent.label, sessions, left_alone=True, notes=[tr(_LEFT_ALONE)])
    change = AgentChange(agent.name, agent.label, sessions, any(site.left_alone for site in sites))
    change.notes = list(dict.fromkeys(note for site in sites for note in site.notes))
    for step in steps:
        if isinstance(step, Rename):
            change.renames.append((step.path, step.target))
        elif isinstance(step, Relink):
            change.notes.append(tr("The link {path} will lead to {new}.", path=step.path, new=step.new))
        elif isinstance(step, Splice | Cells | Append):
            change.files.append(step.path)
            change.occurrences += _occurrences(step)
    return change


def _occurrences(step: Splice | Cells | Append) -> int:
    if isinstance(step, Splice):
        return len(step.edits)
    return len(step.cells) if isinstance(step, Cells) else 1


def _roots(home: Home, machine: Machine) -> dict[Agent, list[str]]:
    """Each agent's data folders. One that is not indexed still needs to find its sessions after a move."""
    usual = {agent: list(map(str, agent.roots(machine))) for agent in all_agents().values()}
    return usual | agent_roots(home, reader(home), machine)


def _follow_recipe(
    home: Home,
    agent: Agent,
    roots: list[str],
    machine: Machine,
    moved: Moved,
    folders: list[str],
    sessions: list[SessionPlace],
) -> list[Site]:
    def locate(session_id: str, logged: str) -> str:
        return follow_all(logged, moves_of(reader(home), agent.name, session_id))

    present = {os.path.realpath(root): root for root in reversed(roots) if os.path.exists(root)}
    recipe = mover_of(agent)
    if not present or not recipe:
        return []
    sites = []
    for root in present.values():
        logs = sorted({log for *_, log in sessions if log and is_within(log, root) and os.path.exists(log)})
        site = Site(root, machine, moved, folders, logs, locate)
        sites.append(site)
        try:
            recipe.plan(site)
        except apsw.BusyError:
            raise BackstoryError(
                "in_use", "{agent} is holding its database.", "Close it first.", agent=agent.label
            ) from None
        except (OSError, ValueError, apsw.Error) as error:
            site.give_up(tr("Its files in {root} cannot be read ({error}).", root=root, error=error))
    return sites


def _folder_groups(moved: Moved) -> list[Group]:
    parents: list[Step | MoveFolder] = []
    parent = os.path.dirname(moved.new)
    while not os.path.lexists(parent) and parent != os.path.dirname(parent):
        parents.insert(0, NewFolder(parent))
        parent = os.path.dirname(parent)
    step = MoveFolder(Rename(*moved, os.lstat(moved.old).st_ino), secrets.token_hex(4))
    return [Group(PARENTS, parents), Group(PROJECT, [step])]


def _check_rules(home: Home, moved: Moved) -> list[str]:
    """Refuse to move an excluded project into history, and return a note if the move takes one out of it."""
    rules = folder_rules(home, reader(home))
    if rules.keeps(moved.new) and not rules.keeps(moved.old):
        raise BackstoryError(
            "would_be_indexed",
            "The [history] settings keep {old} out of Backstory, but would let {new} in.",
            "Exclude the new path too, or stop excluding the old one.",
            old=moved.old,
            new=moved.new,
        )
    if rules.keeps(moved.old) and not rules.keeps(moved.new):
        return [tr("The [history] settings leave the new path out, so Backstory will not show its sessions.")]
    return []
