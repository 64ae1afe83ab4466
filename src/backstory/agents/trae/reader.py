"""What can be read of Trae: the CLI's rollouts, and the chats that the editor kept before it encrypted them."""

from pathlib import Path

from backstory.agents.base.formats.workspaces import item, workspace_folder
from backstory.agents.base.reading import Reading
from backstory.agents.base.sqlite import read_only
from backstory.agents.base.values import Json, dig, milliseconds, objects, text_at
from backstory.agents.codex import reader as codex_reader

_CHATS_KEY = "memento/icube-ai-agent-storage"


def read(reading: Reading) -> None:
    path = reading.log.path
    if path.endswith(".db"):
        reading.skip("Trae's editor encrypts its newer conversations")
    elif path.endswith(".vscdb"):
        with read_only(path) as db:
            chats = objects(dig(item(reading, db, _CHATS_KEY), "list"))
        reading.each([chat for chat in chats if chat.get("messages")], lambda chat: _chat(reading, chat))
    else:
        codex_reader.read(reading)


def _chat(reading: Reading, chat: Json) -> None:
    transcript = reading.transcript(text_at(chat, "sessionId"))
    head = transcript.head
    head.cwd, head.title = workspace_folder(reading, Path(reading.log.path).parent), text_at(chat, "title")
    head.created, head.updated = milliseconds(chat.get("createdAt")), milliseconds(chat.get("updatedAt"))
    for message in objects(chat["messages"]):
        role, time = message.get("role"), milliseconds(message.get("timestamp"))
        head.model = text_at(message, "model") or head.model or text_at(chat, "model")
        if role == "user":
            transcript.prompt(text_at(message, "content"), time)
        elif role == "assistant":
            transcript.reply(text_at(message, "content") or _task_text(message.get("agentTaskContent")), time)
        else:
            reading.unknown(role)


def _task_text(task: object) -> str:
    """In agent mode, a reply is a proposal or the steps of a plan."""
    steps = [text_at(step, "content") for step in objects(dig(task, "guideline", "planItems"))]
    return text_at(task) or text_at(task, "content") or text_at(task, "proposal") or "\n".join(steps)
