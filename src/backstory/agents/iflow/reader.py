"""iFlow's logs. A response is a burst of records, each of which lists all the calls active at that moment."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory.agents.base.formats.anthropic import Block, Content, add_response, add_results, add_typed, blocks_of
from backstory.agents.base.formats.gemini import function_output, outcome
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import dig, milliseconds, text_at, text_of, without_tags


class Message(Struct, gc=False):
    content: Content = None
    model: str | None = None
    usage: Any = None


class Record(Struct, gc=False, rename="camel"):
    type: str | None = None
    uuid: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    git_branch: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    message: Message | None = None
    tool_use_result: Any = None


class State(Struct):
    burst: str = ""
    calls: set[str | None] = set()


def read(reading: Reading) -> None:
    state, session_id = reading.resume(State), Path(reading.log.path).stem

    def handle(record: Record) -> None:
        transcript, time = reading.transcript(session_id), milliseconds(record.timestamp)
        head = transcript.head
        head.cwd, head.branch = head.cwd or record.cwd or "", record.git_branch or head.branch
        if record.type == "assistant" and record.message:
            state.burst = state.burst or record.uuid or f"{session_id}:{transcript.length}"
            _assistant(transcript, state, record.message, time)
        elif record.type == "user" and record.message:
            state.burst = ""
            texts = add_results(transcript, record.message.content, time, lambda block: _outcome(record, block))
            if record.is_compact_summary:
                transcript.note("\n".join(texts), time)
            elif not record.is_meta:
                add_typed(transcript, texts, time)
        else:
            reading.unknown(record.type)

    reading.follow(Record, handle)


def _assistant(transcript: Transcript, state: State, message: Message, time: int) -> None:
    new = [block for block in blocks_of(message.content) if not (block.id and block.id in state.calls)]
    state.calls.update(block.id for block in new)
    add_response(transcript, new, time, state.burst)
    model = transcript.head.model = message.model or transcript.head.model
    tokens = message.usage
    transcript.spend(state.burst, time, model, input=dig(tokens, "input_tokens"), output=dig(tokens, "output_tokens"))


def _outcome(record: Record, block: Block) -> tuple[str, bool | None]:
    output = function_output(dig(block.content, "responseParts")) or text_of(block.content)
    output = without_tags(output or text_at(block.content, "resultDisplay"), "system-reminder")
    status = dig(record.tool_use_result, "status") or ("error" if block.is_error else "success")
    return outcome(text_at(record.tool_use_result, "toolName"), status, output)
