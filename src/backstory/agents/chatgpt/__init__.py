"""ChatGPT, whose conversations come from its data export."""

from backstory.agents.base.agent import ChatService
from backstory.agents.base.tool_names import ToolNames


class ChatGPT(ChatService):
    name = "chatgpt"
    label = "ChatGPT"
    tools = ToolNames(search="browser web web.run web.search")


AGENT = ChatGPT()
