"""A task as the model saw it. Before models had native tools, calls were XML in the reply, and results plain text."""

import re
from collections import deque
from typing import Any

from backstory.agents.base.tools import exit_status
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, inside_tag, milliseconds, objects, text_at, text_of, without_tags

_CALL_START = re.compile(
    """<(access_mcp_resource|apply_diff|ask_followup_question|attempt_completion|browser_action|codebase_search
    |execute_command|insert_content|list_code_definition_names|list_files|new_task|plan_mode_respond|read_file
    |replace_in_file|search_and_replace|search_files|switch_mode|thinking|update_todo_list|use_mcp_tool|web_fetch
    |write_to_file)>""",
    re.VERBOSE,
)
_ARGUMENT_START = re.compile(r"<(\w{1,40})>")
_RESULT_HEADING = re.compile(r"\[(\w+)\b.{0,2000}?\] Result:\s*", re.DOTALL)
_TALKING_TOOLS = {"attempt_completion": "result", "ask_followup_question": "question", "plan_mode_respond": "response"}
_TYPED_TAGS = ("task", "feedback", "answer", "user_message")
_FAILURES = ("The tool execution failed", "The user denied", "Error", '{"status":"error"', '{"status":"denied"')


class ApiHistory:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.models: list[str] = []  # Roo names the model in each request
        self._unanswered: deque[str] = deque()

    def add(self, message: Json) -> None:
        time, content = milliseconds(message.get("ts")), message.get("content")
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else objects(content)
        if message.get("isSummary"):
            self.transcript.note(text_of(blocks), time)
        elif message["role"] == "assistant":
            self._assistant(blocks, time)
        else:
            self._user(blocks, time)

    def _assistant(self, blocks: list[Json], time: int) -> None:
        response = f"#{self.transcript.length}"
        self._unanswered.clear()
        for block in blocks:
            if block.get("type") == "tool_use":
                self._call(text_at(block, "id"), text_at(block, "name"), block.get("input"), time, response)
            elif block.get("type") != "text":
                self.transcript.think(text_at(block, "thinking") or text_at(block), time)
            else:
                self._text_with_calls(text_at(block), time, response)

    def _text_with_calls(self, text: str, time: int, response: str) -> None:
        position = 0
        while start := _CALL_START.search(text, position):
            self.transcript.reply(text[position : start.start()], time, response)
            body, position = _element(text, start)
            if start[1] == "thinking":
                self.transcript.think(body, time)
            else:
                call_id = f"#{self.transcript.length}"
                self._unanswered.append(call_id)
                self._call(call_id, start[1], _arguments(body), time, response)
        self.transcript.reply(text[position:], time, response)

    def _call(self, call_id: str, name: str, given: Any, time: int, response: str) -> None:
        if name in _TALKING_TOOLS:
            self.transcript.reply(text_at(given, _TALKING_TOOLS[name]), time, response)
        else:
            self.transcript.call(call_id, name, given, time)

    def _user(self, blocks: list[Json], time: int) -> None:
        results: list[tuple[str, list[str], bool]] = []
        loose: list[str] = []
        for block in blocks:
            text = text_at(block, "content") or text_at(block)
            if details := inside_tag(text, "environment_details"):
                self.models += filter(None, [inside_tag(details, "model")])
                text = without_tags(text, "environment_details")
            if block.get("type") == "tool_result":
                results.append((text_at(block, "tool_use_id"), [text], bool(block.get("is_error"))))
            elif _RESULT_HEADING.match(text):
                results.append((self._unanswered.popleft() if self._unanswered else "", [text], False))
            else:
                continues = results and results[-1][0].startswith("#")  # a heading is often a block of its own
                (results[-1][1] if continues else loose).append(text)
        for call_id, texts, failed in results:
            output = "\n".join(texts)
            if heading := _RESULT_HEADING.match(output):
                output = output[heading.end() :]
            call = self.transcript.awaiting(call_id)
            if call:
                failed = failed or output.startswith(_FAILURES) or bool(call.command and exit_status(output[:400]))
                self.transcript.result(call_id, output.strip(), not failed, time)
            if not call or output.startswith("The user "):  # what a file or a command holds was not typed
                loose.append(output)
        typed = (inside_tag(text, tag) for text in loose for tag in _TYPED_TAGS)
        self.transcript.prompt("\n".join(filter(None, typed)), time)


def _element(text: str, start: re.Match[str]) -> tuple[str, int]:
    """What is inside the element that opens at `start`, and where it ends. Nothing in it is escaped."""
    closing = f"</{start[1]}>"
    end = text.find(closing, start.end())
    return (text[start.end() :], len(text)) if end < 0 else (text[start.end() : end], end + len(closing))


def _arguments(body: str) -> Json:
    given, position = {}, 0
    while start := _ARGUMENT_START.search(body, position):
        inner, position = _element(body, start)
        given[start[1]] = inner.strip("\n")
    if "args" in given and (path := inside_tag(given["args"], "path")):  # Roo nests the files of a call
        given = {"path": path, "diff": inside_tag(given["args"], "content") or ""}
    return given
