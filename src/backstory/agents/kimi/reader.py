"""Which of Kimi's formats a log has."""

from pathlib import Path

from backstory.agents.base.reading import Reading
from backstory.agents.kimi import kimi_cli, kimi_code


def read(reading: Reading) -> None:
    if Path(reading.log.path).parent.parent.name == "agents":
        kimi_code.read(reading)
    else:
        kimi_cli.read(reading)
