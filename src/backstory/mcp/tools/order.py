from typing import Literal

from backstory.core.home import current_home
from backstory.core.paths import typed_path
from backstory.mcp.request import caught_up
from backstory.mcp.tool import tool


@tool("reads")
def handoff(cwd: str, sessionId: str | None = None, format: Literal["markdown", "plain"] = "markdown") -> str:
    """A brief for carrying on from a session or, without one, from the latest ten of the project at cwd."""
    from backstory.core.text import plural
    from backstory.history.sessions import visible_session
    from backstory.recall.handoff import write_handoff

    note, folder = caught_up(), typed_path(cwd)
    brief = write_handoff(
        current_home(), folder, visible_session(current_home(), sessionId) if sessionId else None, format
    )
    return note + brief.text + f"\n\nThis covers {plural(brief.sessions, 'session')}." * bool(brief.sessions)


@tool("writes")
def export(id: str, format: Literal["markdown", "json", "html"] = "markdown") -> str:
    """Save a session as a file in Backstory's exports folder, with secrets masked, and give its path."""
    from backstory.core.text import plural
    from backstory.history.sessions import visible_session
    from backstory.recall.export import export_session

    note = caught_up()
    visible_session(current_home(), id)
    done = export_session(current_home(), id, format)
    return f"{note}Exported {plural(done.messages, 'message')} as {done.format} to {done.path}"


@tool("writes")
def hide_session(session_id: str, hidden: bool = True, dry_run: bool = False) -> str:
    """Keep a session and its children out of lists, searches and briefings. hidden=false brings it back."""
    from backstory.history.annotations import hide_sessions
    from backstory.history.sessions import find_session

    caught_up()
    if dry_run:
        found = find_session(current_home(), session_id)
        return f"Dry run: {found.id} would be {'hidden' if hidden else 'visible'}. Nothing changed."
    (session,) = hide_sessions(current_home(), [session_id], hidden).sessions
    through_parent = session.hidden and not hidden
    return f"{session.id} is {'hidden' if session.hidden else 'visible'}{' along with its parent' * through_parent}."


@tool("writes")
def link_sessions(targetDir: str) -> str:
    """Put symbolic links to a project's raw, unmasked logs in targetDir/conversation_log. The path is absolute."""
    from backstory.recall.export.log_links import link_logs

    return caught_up() + link_logs(current_home(), targetDir).summary()


@tool("writes")
def manage_project_alias(action: Literal["add", "remove", "list"], old_project: str = "", new_project: str = "") -> str:
    """After a project was moved by hand, join its old path or name to the new one. An alias works both ways."""
    from backstory.core.aliases import add_alias, list_aliases, remove_alias
    from backstory.recall.projects import projects_in_history

    if action == "list":
        return (
            "\n".join(f"{alias.old} = {alias.new}" for alias in list_aliases(current_home()).aliases) or "No aliases."
        )
    caught_up()
    change = add_alias if action == "add" else remove_alias
    changed = change(old_project, new_project, projects_in_history(current_home())).changed
    return f"Aliases {'added' if action == 'add' else 'removed'}: {changed}."
