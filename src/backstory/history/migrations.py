"""The part of upgrading `history.db` that SQL cannot do."""

from backstory.core.database import Database, column, rows, transaction
from backstory.history.chunks import chunk_keys, pack, unpack


def convert_offloads(db: Database) -> None:
    """Move the keywords and message times of offloaded sessions out of their chunks, into their own tables.

    Format 1 stored the keywords as entry 0, and each message without its text under its number negated. The full-text
    index stays as it is.
    """
    unconverted = "SELECT key FROM session WHERE offloaded AND key NOT IN (SELECT session FROM offloaded_session)"
    with transaction(db):
        for session in column(db, unconverted):
            blobs = rows(db, "SELECT talk FROM chunk_text WHERE key BETWEEN ? AND ?", *chunk_keys(session))
            entries = [entry for (blob,) in blobs for entry in unpack(blob)]
            keywords = "".join(entry.text for entry in entries if entry.number == 0)
            sql = """INSERT INTO offloaded_session (session, keywords, entries)
                     SELECT key, ?, entries FROM session WHERE key = ?"""
            db.execute(sql, (keywords, session))
            db.executemany(
                "INSERT INTO offloaded_message (session, entry, role, time) VALUES (?, ?, ?, ?)",
                [(session, -entry.number, entry.role, entry.time) for entry in entries if entry.number < 0],
            )
            db.execute("UPDATE chunk_text SET talk = ? WHERE key BETWEEN ? AND ?", (pack([]), *chunk_keys(session)))
        db.execute("DELETE FROM meta WHERE name = 'format_1_offloads'")
