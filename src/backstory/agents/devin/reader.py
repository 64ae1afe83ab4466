"""The Devin CLI's database. A session is a forest of nodes, in which a message is copied whenever its context changes.

Each message is read once, in the order of writing, abandoned branches included.
"""

from backstory.agents.base.formats.chat_completions import add_assistant
from backstory.agents.base.reading import Reading
from backstory.agents.base.sqlite import Detail, changed_rows, named_rows, read_only
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, decode, dig, milliseconds, number, text_at
from backstory.core.database import Database

_SESSION_COLUMNS = "id last_activity_at created_at title working_directory model main_chain_id"
_NODE_COLUMNS = "node_id parent_node_id chat_message created_at"
_DETAILS = [Detail("message_nodes", "sum(octet_length(chat_message))")]


def read(reading: Reading) -> None:
    with read_only(reading.log.path) as db:
        sessions = changed_rows(reading, db, "sessions", _SESSION_COLUMNS, _DETAILS)
        reading.each(sessions, lambda session: _read_session(reading, db, session))


def _read_session(reading: Reading, db: Database, session: Json) -> None:
    main = reading.transcript(session["id"])
    head, its_rows = main.head, ("WHERE session_id = ? ORDER BY rowid", session["id"])
    head.cwd, head.title, head.model = (text_at(session, key) for key in ("working_directory", "title", "model"))
    head.created = milliseconds(session.get("created_at"))
    nodes = named_rows(db, "message_nodes", _NODE_COLUMNS, *its_rows)
    parents = {node["node_id"]: node["parent_node_id"] for node in nodes}
    main_chain = _chain(parents, session.get("main_chain_id"))
    owners: dict[object, Transcript] = {}  # of the nodes that are a subagent's
    for subagent in named_rows(db, "subagent_heads", "agent_id chain_node_id", *its_rows):
        child = reading.transcript(f"{head.id}-{subagent['agent_id']}")
        child.head.parent, child.head.relation, child.head.cwd = head.id, "child", head.cwd
        owners.update(dict.fromkeys(_chain(parents, subagent["chain_node_id"]) - main_chain, child))
    copies: dict[str, list[tuple[Json, Json]]] = {}

    def collect(node: Json) -> None:
        message = decode(node.pop("chat_message"))
        copies.setdefault(text_at(message, "message_id") or f"{head.id}:{node['node_id']}", []).append((node, message))

    def handle(message_id: str) -> None:
        (node, message), *_ = found = copies[message_id]
        transcript = next((owners[copy["node_id"]] for copy, _ in found if copy["node_id"] in owners), main)
        time = milliseconds(dig(message, "metadata", "created_at") or node.get("created_at"))
        _message(reading, transcript, message, time)
        _spend(transcript, message_id, found[-1][1].get("metadata"), time)

    reading.each(nodes, collect)
    reading.each(copies, handle)


def _chain(parents: dict[object, object], node: object) -> set[object]:
    """A node and those above it."""
    chain = set()
    while node in parents and node not in chain:
        chain.add(node)
        node = parents[node]
    return chain


def _message(reading: Reading, transcript: Transcript, message: Json, time: int) -> None:
    role, text, about = message["role"], text_at(message, "content"), message.get("metadata")
    if role == "assistant":
        transcript.think(text_at(message, "thinking", "thinking") or text_at(message, "thinking"), time)
        add_assistant(transcript, message, time)
    elif role == "tool":
        refused = dig(about, "extensions", "chisel/tool_result_meta", "success") is False
        status = dig(about, "extensions", "chisel/terminal_output", "exit", "exit_code")
        transcript.result(text_at(message, "tool_call_id"), text, not (refused or status), time)
    elif role == "user":
        dispatches = transcript.head.relation == "child" and not transcript.length
        if dispatches or not about or dig(about, "is_user_input"):
            transcript.prompt(text, time)
        else:
            transcript.note(text, time)
    elif role != "system":
        reading.unknown(role)


def _spend(transcript: Transcript, message_id: str, about: object, time: int) -> None:
    transcript.spend(
        text_at(about, "request_id") or message_id,
        time,
        text_at(about, "generation_model") or transcript.head.model,
        input=number(dig(about, "metrics", "input_tokens")),
        output=number(dig(about, "metrics", "output_tokens")),
        cache_read=number(dig(about, "metrics", "cache_read_tokens")),
        cache_write=number(dig(about, "metrics", "cache_creation_tokens")),
    )
