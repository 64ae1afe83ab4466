"""Tools for handing off, exporting, hiding and linking sessions, and for aliases."""

from typing import Literal

from backstory.core.paths import typed_project_path
from backstory.core.text import plural
from backstory.mcp.request import api
from backstory.mcp.tool import tool


@tool("reads")
def handoff(cwd: str, sessionId: str | None = None, format: Literal["markdown", "plain"] = "markdown") -> str:
    """A brief for carrying on from a session or, without one, from the latest ten of the project at cwd."""
    if sessionId:
        api().session.find(sessionId, include_hidden=False)  # refuses a hidden one
    brief = api().handoff(sessionId, project=typed_project_path(cwd), format=format)
    if not brief.sessions:
        return brief.text
    return f"{brief.text}\n\nThis covers {plural(brief.sessions, 'session')}."


@tool("writes")
def export(id: str, format: Literal["markdown", "json", "html"] = "markdown") -> str:
    """Save a session as a file in Backstory's exports folder, with secrets masked, and give its path."""
    done = api().export(id, format=format, include_hidden=False)
    return f"Exported {plural(done.messages, 'message')} as {done.format} to {done.path}"


@tool("writes")
def hide_session(session_id: str, hidden: bool = True, dry_run: bool = False) -> str:
    """Keep a session and its children out of lists, searches and briefings. hidden=false brings it back."""
    if dry_run:
        session = api().session.find(session_id)
        return f"Dry run: {session.id} would be {'hidden' if hidden else 'visible'}. Nothing changed."
    (session,) = api().session.hide(session_id, undo=not hidden).sessions
    if session.hidden and not hidden:
        return f"{session.id} is hidden along with its parent."
    return f"{session.id} is {'hidden' if session.hidden else 'visible'}."


@tool("writes")
def link_sessions(targetDir: str) -> str:
    """Put symbolic links to a project's raw, unmasked logs in targetDir/conversation_log. The path is absolute."""
    return api().session.link_logs(targetDir).summary()


@tool("writes")
def manage_project_alias(action: Literal["add", "remove", "list"], old_project: str = "", new_project: str = "") -> str:
    """After a project was moved by hand, join its old path or name to the new one. An alias works both ways."""
    if action == "add":
        return f"Aliases added: {api().project.add_alias(old_project, new_project).changed}."
    if action == "remove":
        return f"Aliases removed: {api().project.remove_alias(old_project, new_project).changed}."
    return api().project.aliases().describe()
