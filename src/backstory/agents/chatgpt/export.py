"""A conversation in ChatGPT's data export. Its `mapping` holds a node for each message, which names its parent."""

import re
from functools import partial

from backstory.agents.base.formats.chats import Node, add_tree
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, dig, milliseconds, names, objects, text_at, text_of

_THOUGHTS = names("thoughts reasoning_recap")
_CUSTOM_INSTRUCTIONS = names("user_editable_context model_editable_context")
# The web page turns these into links: between private characters, or in earlier exports between 【 and 】.
_CITATION = re.compile("\ue200(?:file)?cite\ue202[^\ue201]*\ue201|【\\d+(?::\\d+)?†[^】]*】|[\ue203\ue204\ue206]")
_CALL = "call"  # an answer does not name its call: it is the next message


def recognises(conversation: Json) -> bool:
    return isinstance(conversation.get("mapping"), dict)


def read(conversation: Json, transcript: Transcript) -> None:
    head = transcript.head
    head.id = text_at(conversation, "conversation_id") or text_at(conversation, "id")
    head.title = text_at(conversation, "title")
    head.created = milliseconds(conversation.get("create_time"))
    nodes = []
    for node_id, node in conversation["mapping"].items():
        message = dig(node, "message")
        time = milliseconds(dig(message, "create_time")) or head.created
        nodes.append(Node(node_id, text_at(node, "parent"), time, message if _is_shown(message) else None))
    add_tree(transcript, nodes, partial(_add_message, transcript))


def _is_shown(message: Json | None) -> bool:
    if not message or text_at(message, "content", "content_type") in _CUSTOM_INSTRUCTIONS:
        return False
    role = text_at(message, "author", "role")
    is_hidden = role == "system" or dig(message, "metadata", "is_visually_hidden_from_conversation")
    return (role == "tool" or not is_hidden) and bool(_text(message) or _attachments(message))


def _add_message(transcript: Transcript, message: Json, time: int) -> None:
    role, text = text_at(message, "author", "role"), _text(message)
    recipient = text_at(message, "recipient")
    if role == "user":
        transcript.prompt("\n".join([text, *_attachments(message)]), time)
    elif role == "tool":
        transcript.result(_CALL, text, None, time)
    elif text_at(message, "content", "content_type") in _THOUGHTS:
        transcript.think(text, time)
    elif recipient not in ("", "all"):
        transcript.result(_CALL, "", None, time)  # the last call may have got no answer
        transcript.call(_CALL, recipient, arguments(text), time)
    else:
        transcript.reply(_CITATION.sub("", text), time)
        transcript.head.model = text_at(message, "metadata", "model_slug") or transcript.head.model


def _text(message: Json) -> str:
    content = dig(message, "content")
    parts = dig(content, "parts")
    pieces = [_part(part) for part in (parts if isinstance(parts, list) else [parts])]
    pieces += [text_at(thought, "content") for thought in objects(dig(content, "thoughts"))]
    pieces += [text_at(content, key) for key in ("text", "result", "content")]
    return "\n".join(filter(None, pieces)).strip()


def _part(part: object) -> str:
    """A string, or an object such as an image or the transcription of speech."""
    return "[image]" if dig(part, "content_type") == "image_asset_pointer" else text_of(part)


def _attachments(message: Json) -> list[str]:
    return [f"[attached: {text_at(file, 'name')}]" for file in objects(dig(message, "metadata", "attachments"))]
