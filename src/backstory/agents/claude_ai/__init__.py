"""Claude.ai, whose conversations come from its data export."""

from backstory.agents.base.agent import ChatService
from backstory.agents.base.tool_names import ToolNames


class ClaudeAI(ChatService):
    name = "claude-ai"
    label = "Claude.ai"
    tools = ToolNames(search="web_fetch web_search")  # its files and commands are in a sandbox, not in any project


AGENT = ClaudeAI()
