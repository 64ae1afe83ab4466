"""Reading what `resume --in` wrote."""

from pathlib import Path
from unittest.mock import patch

from support.agent_logs.reading import passes


def written(copy):
    """The role and text of each message in a copy, as the agent's reader finds them when it is blind to our mark."""
    with patch("backstory.agents.base.transcript.mark_in", return_value=None):
        readings = list(passes(copy["source"], Path.home()))
    assert not any(reading.cursor.skipped.records or reading.cursor.skipped.unknown for reading in readings)
    (transcript,) = (reading.transcripts[copy["id"]] for reading in readings if copy["id"] in reading.transcripts)
    assert Path(transcript.head.cwd) == Path(copy["cwd"])
    # Claude Code's name for a reply that no model wrote makes it a note.
    return [("user" if entry.role == "user" else "assistant", entry.text) for entry in transcript.entries]


def text_of(copy):
    return "\n\n".join(text for _, text in written(copy))
