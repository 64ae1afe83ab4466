"""Working out everything that a move will change. It writes nothing but our own index."""

import os
import secrets
from contextlib import closing
from functools import partial
from typing import NamedTuple

import apsw

from backstory.agents.base.abilities import mover_of
from backstory.agents.base.agent import Agent, Machine
from backstory.agents.base.moving.site import Site
from backstory.agents.base.moving.steps import Append, Cells, NewFolder, Rename, Splice, Step
from backstory.agents.registry import all_agents
from backstory.cards.moving import cards_within
from backstory.core.database import rows
from backstory.core.errors import BackstoryError
from backstory.core.home import Home, current_home
from backstory.core.memory import open_memory
from backstory.core.paths import Moved, as_on_disk, follow_all, is_within
from backstory.history.exclusions import HistorySettings
from backstory.history.ingest.scan import agent_roots, this_machine
from backstory.history.moves import moves_of
from backstory.history.store import reader
from backstory.move import checks
from backstory.move.folder import MoveFolder
from backstory.move.journal import check_settled
from backstory.move.processes import check_not_in_use
from backstory.move.records import AgentChange, Group, Move, Plan, SessionName, Work
from backstory.move.worktrees import mend_links

PARENTS, PROJECT = "parent folders", "project"  # the groups that are not an agent's

_LEFT_ALONE = "Backstory cannot update it safely, so it may not list these sessions in the new folder."


class Indexed(NamedTuple):
    agent: str
    id: str
    folder: str
    log: str | None


def plan_move(source: str, destination: str, *, force: bool = False, make_parents: bool = False) -> Plan:
    """Catch up with the logs first. If the folder was already moved by hand, the plan mends the rest.

    `force` lifts the check for uncommitted changes, and no other.
    """
    old, new = checks.full_path(source), checks.full_path(destination)
    moved = Moved(old if as_on_disk(old) == new else as_on_disk(old), new)
    check_places(current_home(), moved)
    plan = build_plan(moved, checks.must_move_folder(moved, make_parents), force)
    if not (plan.move.moves_folder or plan.move.agents or plan.move.cards or plan.move.git_links):
        message = f"There is no folder {moved.old}, and nothing still refers to it."
        raise BackstoryError("no_source", message, "Check the old path; `backstory project log` lists earlier moves.")
    plan.again = partial(plan_move, source, destination, force=force, make_parents=make_parents)
    return plan


def check_places(home: Home, moved: Moved) -> None:
    check_settled(home)
    machine = Machine.here()
    # An agent that looks in the home folder itself has projects for roots, not data of its own.
    data = [root for roots in _roots(home, machine).values() if str(machine.home) not in roots for root in roots]
    checks.check_places(home, moved, data)


def build_plan(moved: Moved, moves_folder: bool, force: bool) -> Plan:
    move = Move(old=moved.old, new=moved.new, moves_folder=moves_folder, notes=_check_rules(current_home(), moved))
    move.git = checks.git_state(moved.old, force) if moves_folder else ""
    sessions = sessions_in(current_home(), moved.old)
    folders = sorted({moved.old, *(session.folder for session in sessions)})
    links = mend_links(moved, folders, is_moved=not moves_folder)
    groups = [*(_folder_groups(moved) if moves_folder else []), Group("git", [*links])]
    names = {(session.agent, session.id) for session in sessions}
    machine = this_machine(reader(current_home()))
    for agent, roots in _roots(current_home(), machine).items():
        own = [session for session in sessions if session.agent == agent.name]
        sites = _follow_recipe(current_home(), agent, roots, machine, moved, folders, own)
        steps = [step for site in sites for step in site.edits] + [step for site in sites for step in site.renames]
        names |= {(agent.name, session) for site in sites for session in site.sessions}
        if steps or own or any(site.notes for site in sites):
            groups.append(Group(agent.name, [*steps]))
            move.agents.append(_describe(agent, len(own), steps, sites))
    appended = {group.name: {s.path for s in group.steps if isinstance(s, Append)} for group in groups}
    check_not_in_use(moved, appended)
    with closing(open_memory(current_home())) as memory:
        cards, native_cards = (cards_within(memory, folder) for folder in moved)
    visitors = _touching(current_home(), moved.old)
    natives = {(session.agent, session.id) for session in sessions_in(current_home(), moved.new)} - names
    natives |= offspring(current_home(), names | visitors) - names - visitors
    move.sessions, move.cards = len(visitors.union((s.agent, s.id) for s in sessions)), len(cards)
    move.git_links = [link.path for link in links]
    work = Work(groups, folders, names | visitors, cards, natives, native_cards - cards)
    return Plan(move, work, partial(build_plan, moved, moves_folder, force))


def sessions_in(home: Home, top: str) -> list[Indexed]:
    db = reader(home)
    folders = [key for key, path in rows(db, "SELECT key, path FROM folder WHERE machine = ''") if is_within(path, top)]
    sql = """SELECT session.agent, id, folder.path, log.path FROM session JOIN folder ON folder.key = session.folder
             LEFT JOIN log ON log.key = session.log WHERE session.folder = ?"""
    return [Indexed(*session) for key in folders for session in rows(db, sql, key)]


def offspring(home: Home, sessions: set[SessionName]) -> set[SessionName]:
    """Their children and forks, wherever those were started."""
    related = rows(reader(home), "SELECT agent, id, parent FROM session WHERE parent != ''")
    return {(agent, session) for agent, session, parent in related if (agent, parent) in sessions}


def _describe(agent: Agent, sessions: int, steps: list[Step], sites: list[Site]) -> AgentChange:
    if not mover_of(agent):
        return AgentChange(agent.name, agent.label, sessions, left_alone=True, notes=[_LEFT_ALONE])
    change = AgentChange(agent.name, agent.label, sessions, any(site.left_alone for site in sites))
    change.notes = list(dict.fromkeys(note for site in sites for note in site.notes))
    for step in steps:
        if isinstance(step, Rename):
            change.renames.append((step.path, step.target))
        elif isinstance(step, Splice | Cells | Append):
            change.files.append(step.path)
            change.occurrences += len(step.edits if isinstance(step, Splice) else getattr(step, "cells", [step]))
    return change


def _roots(home: Home, machine: Machine) -> dict[Agent, list[str]]:
    """An agent that we do not index still needs to find its sessions."""
    usual = {agent: list(map(str, agent.roots(machine))) for agent in all_agents().values()}
    return usual | agent_roots(home, reader(home), machine)


def _follow_recipe(
    home: Home,
    agent: Agent,
    roots: list[str],
    machine: Machine,
    moved: Moved,
    folders: list[str],
    sessions: list[Indexed],
) -> list[Site]:
    def locate(session_id: str, logged: str) -> str:
        return follow_all(logged, moves_of(reader(home), agent.name, session_id))

    present = {os.path.realpath(root): root for root in reversed(roots) if os.path.exists(root)}
    if not present or not (recipe := mover_of(agent)):
        return []
    sites = []
    for root in present.values():
        logs = sorted({log for *_, log in sessions if log and is_within(log, root) and os.path.exists(log)})
        sites.append(site := Site(root, machine, moved, folders, logs, locate))
        try:
            recipe.plan(site)
        except apsw.BusyError:
            raise BackstoryError("in_use", f"{agent.label} is holding its database.", "Close it first.") from None
        except (OSError, ValueError, apsw.Error) as error:
            site.give_up(f"Its files in {root} cannot be read ({error}).")
    return sites


def _folder_groups(moved: Moved) -> list[Group]:
    parents: list[Step | MoveFolder] = []
    parent = os.path.dirname(moved.new)
    while not os.path.lexists(parent) and parent != os.path.dirname(parent):
        parents.insert(0, NewFolder(parent))
        parent = os.path.dirname(parent)
    step = MoveFolder(Rename(*moved, os.lstat(moved.old).st_ino), secrets.token_hex(4))
    return [Group(PARENTS, parents), Group(PROJECT, [step])]


def _touching(home: Home, top: str) -> set[SessionName]:
    """Sessions from any folder that edited the project's files."""
    db, name = reader(home), os.path.basename(top)
    likely = rows(db, "SELECT key, path FROM file WHERE instr(lower(path), lower(?))", name if name.isascii() else "")
    sql = """SELECT DISTINCT agent, id FROM touch JOIN session ON session.key = touch.session
             JOIN folder ON folder.key = session.folder WHERE file = ? AND edited AND machine = ''"""
    return {session for key, path in likely if is_within(path, top) for session in rows(db, sql, key)}


def _check_rules(home: Home, moved: Moved) -> list[str]:
    rules = home.settings.load(HistorySettings)
    if rules.keeps(moved.new) and not rules.keeps(moved.old):
        message = f"The [history] settings keep {moved.old} out of Backstory, but would let {moved.new} in."
        raise BackstoryError("would_be_indexed", message, "Exclude the new path too, or stop excluding the old one.")
    hidden = rules.keeps(moved.old) and not rules.keeps(moved.new)
    return ["The [history] settings leave the new path out, so Backstory will not show its sessions."] * hidden
