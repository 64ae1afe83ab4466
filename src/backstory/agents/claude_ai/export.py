"""A conversation in Claude.ai's data export: a list of messages, which in later exports name their parents."""

from functools import partial

from backstory.agents.base.formats.chats import Node, add_tree
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, milliseconds, objects, text_at, text_of


def recognises(conversation: Json) -> bool:
    return isinstance(conversation.get("chat_messages"), list)


def read(conversation: Json, transcript: Transcript) -> None:
    head = transcript.head
    head.id, head.title = text_at(conversation, "uuid"), text_at(conversation, "name")
    head.model, head.created = text_at(conversation, "model"), milliseconds(conversation.get("created_at"))
    nodes: list[Node] = []
    for place, message in enumerate(objects(conversation["chat_messages"])):
        parent = text_at(message, "parent_message_uuid") or (nodes[-1].id if nodes else "")
        time = milliseconds(message.get("created_at")) or head.created
        is_shown = any(message.get(key) for key in ("text", "content", "attachments", "files"))
        nodes.append(Node(text_at(message, "uuid") or str(place), parent, time, message if is_shown else None))
    add_tree(transcript, nodes, partial(_add_message, transcript))


def _add_message(transcript: Transcript, message: Json, time: int) -> None:
    # `text` repeats the blocks, less well. The earliest exports have nothing else.
    blocks = objects(message.get("content")) or [{"type": "text", "text": text_at(message, "text")}]
    if message.get("sender") == "human":
        _add_prompt(transcript, message, blocks, time)
        return
    response = f"#{transcript.length}"
    for block in blocks:
        kind, tool = block.get("type"), text_at(block, "name")
        if kind == "thinking":
            transcript.think(text_at(block, "thinking"), time)
        elif kind == "tool_use":
            transcript.call(text_at(block, "id") or tool, tool, block.get("input"), time)
        elif kind == "tool_result":
            output = text_of(block.get("content"))
            transcript.result(text_at(block, "tool_use_id") or tool, output, not block.get("is_error"), time)
        else:
            transcript.reply(text_at(block, "text"), time, response)


def _add_prompt(transcript: Transcript, message: Json, blocks: list[Json], time: int) -> None:
    attachments = objects(message.get("attachments"))
    files = dict.fromkeys(text_at(file, "file_name") or "file" for file in attachments + objects(message.get("files")))
    transcript.prompt("\n".join([text_of(blocks), *(f"[attached: {name}]" for name in files)]), time)
    for attachment in attachments:
        transcript.note(text_at(attachment, "extracted_content"), time)
