"""Mistral Vibe's sessions, in the format of version 3 or in the one before."""

from backstory.agents.base.reading import Reading
from backstory.agents.vibe import messages, snapshots


def read(reading: Reading) -> None:
    if reading.log.path.endswith(".jsonl"):
        messages.read(reading)
    else:
        snapshots.read(reading)
