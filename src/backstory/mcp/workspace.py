"""Which project a client means. Cursor and VS Code start the server in the home folder, not in the workspace."""

import os
from pathlib import Path

import anyio
from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError
from mcp_types import ListRootsRequest, ListRootsResult

from backstory import Backstory
from backstory.core.errors import BackstoryError
from backstory.core.paths import is_within
from backstory.core.projects import may_be_project, working_tree
from backstory.mcp.tool import Tool

_ROOTS_SECONDS = 2


class Workspace:
    """A server has one client, so it follows that client's workspace with its own current folder."""

    def __init__(self, backstory: Backstory) -> None:
        self._backstory = backstory
        self._start = Path.cwd()
        self._answers_roots = True
        # A server that was started in a repository is in the right place, and asks nothing.
        self._is_settled = may_be_project(self._start) and working_tree(self._start) is not None

    async def enter(self, request: Context) -> list[str]:
        """Go to the client's folder, which can change between calls. Returns the open folders if it had to choose."""
        if self._is_settled:
            return []
        folders = self._backstory.workspace(await self._roots(request))
        if not folders or any(is_within(str(self._start), folder) for folder in folders):
            folders = [str(self._start)]
        if os.path.isdir(folders[0]):
            os.chdir(folders[0])
        return folders if len(folders) > 1 else []

    async def _roots(self, request: Context) -> list[str]:
        offered = request.client_capabilities and request.client_capabilities.roots is not None
        if not (offered and self._answers_roots and request.session.can_send_request):
            return []
        try:
            with anyio.fail_after(_ROOTS_SECONDS):
                listed = await request.session.send_request(ListRootsRequest(), ListRootsResult)
        except TimeoutError:
            self._answers_roots = False  # so that only one call waits
            return []
        except (MCPError, ValueError):  # Cursor has sent bare paths, which are no valid answer
            return []
        return [str(root.uri) for root in listed.roots]


def check_project(tool: Tool, given: object, open_folders: list[str]) -> str:
    """Refuse a call that means the current project when there is none. Returns a note if it is one of several."""
    if str(given or ".").strip() not in ("", "."):
        return ""
    if not may_be_project(Path.cwd()):
        message = "Your editor has not said which project is open, and nothing was done."
        remedy = f"Call again with `{tool.project}` set to its folder's full path"
        if tool.takes_global:
            remedy += ', or "global"'
        raise BackstoryError("no_project", message, f"{remedy}.")
    if open_folders:
        first, *others = open_folders
        return f"Note: This is for {first}. For {', '.join(others)}, set `{tool.project}`.\n"
    return ""
