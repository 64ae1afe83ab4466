"""Messages as the model saw them, which Cursor's transcripts and its CLI's store both hold."""

from backstory.agents.base.formats.anthropic import Block, Content, add_response, add_results
from backstory.agents.base.tools import exit_status
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import inside_tag, readable, text_of

_INJECTED = ("<user_info>", "<system_reminder>", "<rules>", "<git_status>", "<agent_transcripts>")


def add_message(transcript: Transcript, role: str | None, content: Content) -> None:
    if role == "assistant":
        add_response(transcript, content, 0, placeholder="[REDACTED]")
    elif role in ("user", "tool"):
        texts = add_results(transcript, content, 0, _outcome)
        queries = [query for text in texts if (query := inside_tag(text, "user_query")) is not None]
        if role == "user":
            typed = queries or [text for text in texts if not text.lstrip().startswith(_INJECTED)]
            transcript.prompt("\n".join(typed), 0)
    elif role != "system":
        transcript.unknown_blocks.append(f"role/{role}")


def _outcome(block: Block) -> tuple[str, bool]:
    output = readable(block.result) or text_of(block.content)
    return output, not (block.is_error or (output.startswith("Exit code") and exit_status(output[:40])))
