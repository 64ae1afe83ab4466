"""Warp's database: a conversation has a main task and one for each subagent. Tokens are not split, so are not read."""

from backstory.agents.base.reading import Reading
from backstory.agents.base.sqlite import Detail, changed_rows, named_rows, read_only
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, decode, milliseconds, objects, text_at
from backstory.agents.warp.messages import add_message, parts, text
from backstory.core.database import Database

_CONVERSATION_COLUMNS = "conversation_id last_modified_at conversation_data"
_DETAILS = [Detail("agent_tasks", "sum(length(task))", "conversation_id", "conversation_id = ?1")]
_TASK_ID, _DESCRIPTION, _PARENT_TASK, _MESSAGES = 1, 2, (3, 1), 5


def read(reading: Reading) -> None:
    """The database also holds the terminal's settings and accounts, in tables that are never asked."""
    with read_only(reading.log.path) as db:
        conversations = changed_rows(reading, db, "agent_conversations", _CONVERSATION_COLUMNS, _DETAILS)
        reading.each(conversations, lambda conversation: _read_conversation(reading, db, conversation))


def _read_conversation(reading: Reading, db: Database, conversation: Json) -> None:
    main = reading.transcript(conversation["conversation_id"])
    head, its_rows = main.head, ("WHERE conversation_id = ? ORDER BY rowid", main.head.id)
    queries = named_rows(db, "ai_queries", "start_ts input working_directory model_id", *its_rows)
    head.updated = milliseconds(f"{conversation['last_modified_at']}Z")
    if queries:
        head.cwd, head.model = text_at(queries[0], "working_directory"), text_at(queries[-1], "model_id")
    if parent := text_at(arguments(conversation["conversation_data"]), "parent_conversation_id"):
        head.parent, head.relation = parent, "child"
    tasks = named_rows(db, "agent_tasks", "task", *its_rows)
    reading.each(tasks, lambda row: _task(reading, main, row["task"]))
    if not main.entries:  # early versions kept only the prompts
        reading.each(queries, lambda query: _query(main, query))


def _task(reading: Reading, main: Transcript, task: bytes) -> None:
    transcript = main
    if text(task, *_PARENT_TASK):
        transcript = reading.transcript(text(task, _TASK_ID))
        transcript.head.parent, transcript.head.relation, transcript.head.cwd = main.head.id, "child", main.head.cwd
    transcript.head.title = text(task, _DESCRIPTION)
    reading.each(parts(task, _MESSAGES), lambda message: add_message(reading, transcript, message))


def _query(transcript: Transcript, query: Json) -> None:
    for part in objects(decode(query["input"])):
        transcript.prompt(text_at(part, "Query", "text"), milliseconds(f"{query['start_ts']}Z"))
