"""Handing old text to an agent or a model, so that nothing in it can end the quotation and speak as an instruction."""

import re

from backstory.core.text import QUOTED_HISTORY, printable

# What agents wrap a hook's or a tool's output in, and what they mark their own words to the model with.
_HOST_TAGS = (
    "system|system[-_]reminder|system[-_]message|hook_context|[\\w-]+-hook|function_results|tool_(?:result|response)"
    "|user_instructions|user_query|task-notification|teammate-message"
)
_INVISIBLE = "\u00ad\u200b-\u200f\u2060-\u2064\ufeff"
_GAP = r"[\W_]{0,8}"
_OUR_MARKS = rf"(?i)end{_GAP}(?:of{_GAP})?(?:the{_GAP})?quoted{_GAP}history|backstory{_GAP}quoted{_GAP}history"


def quoted(text: str) -> str:
    """The text under the line that marks it as history. It may open with that line already."""
    body = text.removeprefix(f"{QUOTED_HISTORY}\n")
    return f"{QUOTED_HISTORY}\n{inert(body)}"


def enclosed(tag: str, text: str, attributes: str = "") -> str:
    """The text as an element of a prompt, which only our own closing tag ends."""
    opening = f"{tag} {attributes}".strip()
    return f"<{opening}>\n{inert(text, tag)}\n</{tag}>"


def inert(text: str, *tags: str) -> str:
    """The text with whatever imitates our marks, a host's tags or these tags changed, so that it reads as a mention."""
    text = printable(text)
    if not text.isascii():  # between ASCII characters, an invisible one can only be a disguise
        text = re.sub(f"(?<=[ -~])[{_INVISIBLE}]+(?=[ -~])", "", text)
    text = re.sub(_OUR_MARKS, "a mark of Backstory's", text)
    names = "|".join([_HOST_TAGS, *map(re.escape, tags)])
    return re.sub(rf"(?i)[<＜](?=\s{{0,8}}/?\s{{0,8}}(?:{names})[\s>＞]|[|｜]\w+[|｜]>)", "‹", text)
