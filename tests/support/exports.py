"""Made-up conversations, as the data exports of ChatGPT and Claude.ai have them."""

import json
import zipfile
from datetime import UTC, datetime

START = 1_767_225_600


class ChatGPTChat:
    source = "chatgpt"

    def __init__(self, id, title="Sourdough"):
        root = {"id": "root", "message": None, "parent": None, "children": []}
        self.record = {"title": title, "create_time": START + 0.5, "mapping": {"root": root}, "conversation_id": id}
        self.last = "root"

    def add(self, role, content, *, after=None, **fields):
        mapping = self.record["mapping"]
        node, parent = f"node-{len(mapping)}", after or self.last
        message = {"id": node, "author": {"role": role}, "create_time": START + len(mapping), "recipient": "all"}
        mapping[node] = {
            "id": node,
            "parent": parent,
            "children": [],
            "message": message | {"content": content} | fields,
        }
        mapping[parent]["children"].append(node)
        self.last = self.record["current_node"] = node
        return self

    def prompt(self, text, after=None):
        return self.add("user", {"content_type": "text", "parts": [text]}, after=after)

    def reply(self, text, after=None):
        content = {"content_type": "text", "parts": [text]}
        return self.add("assistant", content, after=after, metadata={"model_slug": "gpt-4o"})


class ClaudeChat:
    source = "claude-ai"

    def __init__(self, id, title="Sourdough"):
        self.record = {"uuid": id, "name": title, "created_at": "2026-01-01T00:00:00.500000Z", "chat_messages": []}
        self.last = "00000000-0000-4000-8000-000000000000"

    def add(self, sender, blocks, *, after=None, **fields):
        messages = self.record["chat_messages"]
        time = datetime.fromtimestamp(START + len(messages) + 1, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        message = {"uuid": f"message-{len(messages)}", "parent_message_uuid": after or self.last, "created_at": time}
        messages.append(message | {"sender": sender, "text": "", "content": blocks, "attachments": []} | fields)
        self.last = message["uuid"]
        return self

    def prompt(self, text, after=None):
        return self.add("human", [{"type": "text", "text": text}], after=after)

    def reply(self, text, after=None):
        return self.add("assistant", [{"type": "text", "text": text}], after=after)


def listed(*chats, **options):
    return json.dumps([chat.record for chat in chats], **options)


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path
