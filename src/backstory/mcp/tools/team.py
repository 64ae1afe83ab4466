"""Tools for searching a team's indexed branch together with the working tree."""

from backstory.core.text import plural
from backstory.core.times import ago, local
from backstory.mcp.request import api
from backstory.mcp.tool import tool


@tool("writes", remote=True, project="project")
def code_link(branch: str = "", project: str = "") -> str:
    """Make code_search also cover one of the team's indexed branches, with vectors that need no local embedding, until
    this server ends. Without a branch, list them.
    """
    if not branch.strip():
        return _branch_list(project)
    linked = api().team.link(branch.strip(), project=project)
    where = f"{linked.branch.repository} {linked.branch.branch} at {linked.branch.commit[:10]}"
    return f"Linked to {where}. Hits that are not in the working tree are marked. {linked.note}".rstrip()


def _branch_list(project: str) -> str:
    found = api().team.branches(project=project)
    lines = []
    for each in found.branches:
        line = f"{each.branch} at {each.commit[:10]}, {plural(each.files, 'file')}, indexed {ago(local(each.indexed))}"
        lines.append(f"{line} (linked)" if each.branch == found.linked else line)
    return "\n".join(lines)


@tool("writes", project="project")
def code_unlink(project: str = "") -> str:
    """Make code_search cover only the working tree again."""
    branch = api().team.unlink(project=project)
    return f"Unlinked from {branch}." if branch else "No branch was linked."
