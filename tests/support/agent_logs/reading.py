"""Running an agent's reader over a home folder, without the store."""

from backstory.agents.base.abilities import reader_of
from backstory.agents.base.agent import Machine, database_at
from backstory.agents.base.reading import Cursor, Reading
from backstory.agents.registry import agent_for, tools_of


def passes(agent_name, home):
    """Every pass over every log. A log that is read on starts from what the pass before left open."""
    agent, machine = agent_for(agent_name), Machine(home, {})
    for log in (log for root in agent.roots(machine) for log in agent.logs(str(root), machine)):
        cursor, reopened, more = Cursor(), {}, True
        while more:
            reading = Reading(log, agent.name, machine, cursor, reopened, tools_of(agent.name))
            reader_of(agent).read(reading)
            cursor, reopened, more = reading.finish(), reading.transcripts, reading.more
            yield reading


def read_again(last):
    """The next sync of a database, after the pass `last`."""
    log = database_at(last.log.path, last.log.root)
    reading = Reading(log, last.source, last.machine, last.cursor, {}, last.tools)
    reader_of(agent_for(last.source)).read(reading)
    reading.finish()
    return reading
