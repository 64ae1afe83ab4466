"""Writers for the agents that log as another one does."""

from support.agent_logs import lines
from support.agent_logs.script import save

COWORK = ".config/Claude/local-agent-mode-sessions/account/organisation"
OMP = ".omp/agent/sessions/-srv-shop"
OPENCLAW = ".openclaw/agents/main"


def cowork(home, session):
    about = {"cliSessionId": session.id, "title": "Prices", "userSelectedFolders": [session.cwd]}
    save(home / COWORK / f"local_{session.id}.json", about)
    return lines.claude_code(home, session, f"{COWORK}/local_{session.id}/.claude")


def omp(home, session):
    title = {"type": "title", "v": 1, "title": "Prices", "pad": "   "}
    header, *entries = lines.pi_entries(session)
    return save(home / OMP / f"2026-05-28T20-00-00-000Z_{session.id}.jsonl", [title, header, *entries])


def openclaw(home, session):
    return save(home / OPENCLAW / "sessions" / f"{session.id}.jsonl", lines.pi_entries(session, shell="exec"))


def trae_cli(home, session):
    return lines.codex(home, session, ".trae/cli")
