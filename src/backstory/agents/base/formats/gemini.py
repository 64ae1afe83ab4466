"""Content as the Gemini API has it, which Gemini CLI and the agents derived from it log."""

import re
from typing import Any

from backstory.agents.base.formats.command_output import from_report
from backstory.agents.base.tool_names import COMMON_TOOLS
from backstory.agents.base.values import dig, readable, text_of

# The model is made to say this after the summary that replaces a long history.
AFTER_SUMMARY = "Got it. Thanks for the additional context!"

_EXIT_CODE = re.compile(r"(?m)^Exit Code: (-?\d{1,10})")


def visible_text(content: Any) -> str:
    parts = content if isinstance(content, list) else [content]
    return "".join([text_of(part) for part in parts if not dig(part, "thought")])


def function_output(result: Any) -> str:
    """The text of a part that answers a call, or of a list of those."""
    texts = []
    for part in result if isinstance(result, list) else [result]:
        response = dig(part, "functionResponse", "response")
        texts.append(readable(dig(response, "output") or dig(response, "error") or response) or text_of(part))
    return "\n".join(texts).strip()


def outcome(tool: str, status: Any, output: str) -> tuple[str, bool | None]:
    """A call's output, and whether it succeeded. A command that exits non-zero may still have the status `success`."""
    ok = status == "success" if status in ("success", "error", "cancelled") else None
    if COMMON_TOOLS.kind(tool) != "shell":
        return output, ok
    codes = _EXIT_CODE.findall(output)
    if ok and codes and int(codes[-1]) != 0:
        ok = False
    return from_report(output), ok
