"""An undo is a new move, the other way.

Where an agent has done nothing in the project since, the move's own steps are taken back, to the byte. Where it has,
its recipe runs the other way, which brings the later work along.
"""

import os
from functools import partial

from msgspec.structs import replace

from backstory.agents.base.moving.steps import Relink, Rename, Splice, is_same
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import Moved
from backstory.history.places import any_archived, offspring, sessions_in
from backstory.move import checks, journal
from backstory.move.execute import fingerprint
from backstory.move.plan import PARENTS, build_plan, check_places
from backstory.move.records import Group, Move, Plan, Work


def plan_undo(home: Home, move_id: str, *, force: bool = False) -> Plan:
    """Plan to take a move back. A folder that was moved by hand stays where it is: only the mending is undone."""
    original = journal.find_move(home, move_id)
    back = Moved(original.new, original.old)
    check_places(home, back)
    done = journal.work_of(home, original)
    _check_undoable(home, original, done)
    if original.moves_folder:
        checks.must_move_folder(back, make_parents=True)
    plan = build_plan(home, back, original.moves_folder, force)
    move, work = plan.move, plan.work
    work.sessions -= done.native_sessions
    work.cards -= done.native_cards
    earlier = {group.name: group for group in done.groups}
    groups = {group.name: group for group in work.groups}
    changes = {change.agent: change for change in move.agents}
    # A fork counts wherever it was started, since it may point past the lines that the move added.
    newer = (work.sessions | offspring(home, done.sessions)) - done.sessions - done.native_sessions
    busy = {agent for agent, _ in newer}
    for change in original.agents:
        group = earlier[change.agent]
        is_untouched = group.name not in busy and fingerprint(group, done) == group.fingerprint
        # The folder goes back first, so steps that reach into it through a link would not find their files.
        has_links = original.moves_folder and any(isinstance(step, Relink) for step in group.steps)
        if is_untouched and not has_links and _is_way_back_free(group, groups.get(group.name)):
            groups[group.name] = _reversed(group)
            changes[group.name] = replace(change, renames=[(new, old) for old, new in change.renames], notes=[])
        elif not original.moves_folder:
            raise BackstoryError(
                "worked_since",
                "{agent} has worked in {folder} since, and that cannot be told from the rest.",
                "To take all of it back, use `backstory project move`.",
                agent=change.label,
                folder=original.new,
            )
    if not original.moves_folder:
        groups = {name: _reversed(group) for name, group in earlier.items()}
        changes = {change.agent: changes[change.agent] for change in original.agents}
        work.sessions, work.cards, move.git_links = done.sessions, done.cards, original.git_links
    work.groups = list(groups.values())
    if original.moves_folder and not earlier[PARENTS].backwards:
        work.groups.append(Group(f"earlier {PARENTS}", earlier[PARENTS].steps, backwards=True))
    move.agents, move.cards, move.undoes = list(changes.values()), len(work.cards), original.id
    plan.again = partial(plan_undo, home, original.id, force=force)
    return plan


def _check_undoable(home: Home, move: Move, done: Work) -> None:
    if move.state != "committed" or move.undone_by:
        message = "The move {id} was undone by {other}." if move.undone_by else "The move {id} did not take place."
        raise BackstoryError("not_undoable", message, id=move.id, other=move.undone_by)
    here = {(session.agent, session.id) for session in sessions_in(home, move.new)}
    # Its sessions may also be missing here because they were all forgotten or excluded since.
    had_sessions = any(change.sessions for change in move.agents)
    has_left = had_sessions and not here & done.sessions and any_archived(home, done.sessions)
    if has_left or (move.moves_folder and not os.path.isdir(move.new)):
        raise BackstoryError(
            "moved_again", "The project is no longer at {folder}.", "Undo the later move first.", folder=move.new
        )


def _reversed(group: Group) -> Group:
    return Group(group.name, group.steps, backwards=not group.backwards)


def _is_way_back_free(group: Group, by_recipe: Group | None) -> bool:
    """Whether the steps can be reversed. Another project may have left a folder or an entry at the old path."""

    def edits(steps: Group | None) -> int:
        return sum(len(step.edits) for step in (steps.steps if steps else []) if isinstance(step, Splice))

    renames = [step for step in group.steps if isinstance(step, Rename)]
    is_blocked = any(all(map(os.path.lexists, (s.path, s.target))) and not is_same(s.path, s.target) for s in renames)
    return not is_blocked and edits(by_recipe) >= edits(group)
