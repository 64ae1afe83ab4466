"""Tools for searching a team's indexed branch together with the working tree."""

from backstory.core.home import current_home
from backstory.core.text import plural
from backstory.mcp.request import folder_of
from backstory.mcp.tool import tool


@tool("writes", remote=True)
def code_link(branch: str = "", project: str = "") -> str:
    """Make code_search also cover one of the team's indexed branches, with vectors that need no local embedding, until
    this server ends. Without a branch, list them.
    """
    from backstory.code.team import links
    from backstory.core.embedding import NO_MODEL, model_name
    from backstory.core.times import ago, local

    folder = folder_of(project)
    if not branch.strip():
        linked = links.link_of(folder)
        return "\n".join(
            f"{each.branch} at {each.commit[:10]}, {plural(each.files, 'file')}, indexed {ago(local(each.indexed))}"
            + " (linked)" * bool(linked and linked.name == each.branch)
            for each in links.team_branches(folder)
        )
    found = links.link(current_home(), folder, branch.strip())
    linked_to = f"Linked to {found.repository} {found.branch} at {found.commit[:10]}."
    note = "" if model_name(current_home()) else NO_MODEL
    return f"{linked_to} Hits that are not in the working tree are marked. {note}".rstrip()


@tool("writes")
def code_unlink(project: str = "") -> str:
    """Make code_search cover only the working tree again."""
    from backstory.code.team import links

    branch = links.unlink(folder_of(project))
    return f"Unlinked from {branch}." if branch else "No branch was linked."
