"""The parts of a Codex rollout that are read. Everything else is passed over without being decoded."""

from typing import Any

from msgspec import Struct


class Tokens(Struct, gc=False, frozen=True):
    input_tokens: int | None = 0  # with the cached ones
    cached_input_tokens: int | None = 0
    cache_write_input_tokens: int | None = 0
    output_tokens: int | None = 0


class TokenCount(Struct, gc=False):
    total_token_usage: Tokens | None = None
    last_token_usage: Tokens | None = None


class Item(Struct, gc=False):
    """What really ran, from an `item_completed` event."""

    type: str | None = None
    command: Any = None
    cwd: Any = None
    exit_code: int | None = None
    aggregated_output: str | None = None
    parsed_cmd: list[dict[str, Any]] | None = None
    changes: Any = None
    status: Any = None


class Labels(Struct, gc=False):
    content_item_kinds: list[str | None] | None = None


class ThreadSettings(Struct, gc=False):
    service_tier: str | None = None


class Payload(Struct, gc=False):
    type: str | None = None
    # session_meta and turn_context
    id: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    model: str | None = None
    turn_id: str | None = None
    service_tier: str | None = None
    originator: str | None = None
    source: Any = None
    git: dict[str, Any] | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    agent_path: str | None = None
    subagent_history_start_ordinal: int | None = None
    history_base: Any = None
    thread_name: str | None = None
    # response_item
    role: str | None = None
    content: Any = None
    summary: Any = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    internal_chat_message_metadata_passthrough: Labels | None = None
    # event_msg and token_usage_record
    item: Item | None = None
    changes: Any = None
    success: bool | None = None
    info: TokenCount | None = None
    usage: Tokens | None = None
    response_id: str | None = None
    thread_settings: ThreadSettings | None = None


class Marks(Struct, gc=False):
    compaction_output: bool | None = None  # a summary for the model itself, though it has the shape of a reply


class Record(Payload):
    """Before September 2025 there was no envelope: a line was the payload itself."""

    ordinal: int | None = None
    payload: Payload | None = None
    metadata: Marks | None = None
    record_type: str | None = None
