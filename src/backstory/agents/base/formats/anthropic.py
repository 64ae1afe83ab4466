"""Content as the Anthropic API has it: a string, or a list of typed blocks. Many agents log a dialect of it."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import arguments, inside_tag, names, text_of, without_tags

IGNORED_BLOCKS = names(
    """document file image redacted-reasoning redacted_thinking server_tool_use tool_reference web_fetch_tool_result
    web_search_tool_result"""
)
_CONTEXT_TAGS = ("system-reminder", "ide_opened_file", "ide_selection")
_NOT_TYPED = (
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "[Request interrupted",
    "Stop hook feedback:",
    "This session is being continued",
)
_SLASH_COMMAND = ("<command-name>", "<command-message>", "<command-args>")


class Block(Struct, gc=False):
    type: str | None = None
    text: str | None = None
    thinking: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None
    is_error: bool | None = None
    # The AI SDK's spelling (`tool-call`, `tool-result`), and pi's (`toolCall`).
    toolCallId: str | None = None
    toolName: str | None = None
    args: Any = None
    arguments: Any = None
    output: Any = None
    result: Any = None


Content = str | list[Block] | None


def blocks_of(content: Content) -> list[Block]:
    return [Block("text", content)] if isinstance(content, str) else content or []


def add_response(
    transcript: Transcript, content: Content, time: int, response: str = "", *, placeholder: str = ""
) -> None:
    """Add what the model wrote. Without a `response` id, this content is the whole response.

    A `placeholder` is what the agent puts in place of text that it withholds.
    """
    response = response or f"#{transcript.length}"
    for block in blocks_of(content):
        kind = block.type
        if kind == "text":
            text = block.text or ""
            transcript.reply(text.replace(placeholder, "") if placeholder else text, time, response)
        elif kind in ("tool_use", "tool-call", "toolCall"):
            given = block.input or block.args or block.arguments
            if type(given) is not dict:
                given = arguments(given)
            transcript.call(block.id or block.toolCallId or "", block.name or block.toolName or "", given, time)
        elif kind in ("thinking", "reasoning"):
            transcript.think(block.thinking or block.text or "", time)
        elif kind not in IGNORED_BLOCKS:
            transcript.unknown_blocks.append(kind)


def flagged_outcome(block: Block) -> tuple[Any, bool | None]:
    return text_of(block.content), not block.is_error


def add_results(
    transcript: Transcript,
    content: Content,
    time: int,
    outcome: Callable[[Block], tuple[Any, bool | None]] = flagged_outcome,
) -> list[str]:
    """Answer calls from a message on the user's side, and return its other texts."""
    texts, has_image = [], False
    for block in blocks_of(content):
        if block.type in ("tool_result", "tool-result"):
            transcript.result(block.tool_use_id or block.toolCallId or "", *outcome(block), time)
        elif block.type == "text":
            if block.text:
                texts.append(block.text)
        elif block.type == "image":
            has_image = True
        elif block.type not in IGNORED_BLOCKS:
            transcript.unknown_blocks.append(block.type)
    if has_image and not texts:
        return ["[image]"]
    return texts


def add_typed(transcript: Transcript, texts: list[str], time: int) -> None:
    """Add a prompt, less what Claude Code and its imitators put into the user's turn."""
    typed = []
    for text in (without_tags(text, *_CONTEXT_TAGS) for text in texts):
        if text.startswith(_SLASH_COMMAND):
            transcript.note(f"{inside_tag(text, 'command-name') or ''} {inside_tag(text, 'command-args') or ''}", time)
        elif text.startswith(_NOT_TYPED):
            transcript.note(text, time)
        else:
            typed.append(text)
    transcript.prompt("\n".join(typed), time)
