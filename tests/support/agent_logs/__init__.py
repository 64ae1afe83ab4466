"""One conversation in every agent's format, for the readers' tests and their benchmark."""

from collections.abc import Callable
from typing import NamedTuple

from support.agent_logs import chat_databases, databases, documents, event_lines, fork_lines, lines


class Format(NamedTuple):
    source: str
    write: Callable
    tokens: int = 3  # how many of input, output and cache reads it records
    cwd: str = "/srv/shop"

    @property
    def agent(self):
        return "claude-code" if self.source in ("minimax", "lobsterai") else self.source


FORMATS = {
    "aider": Format("aider", documents.aider),
    "amp": Format("amp", documents.amp),
    "antigravity": Format("antigravity", lines.antigravity),
    "claude-code": Format("claude-code", lines.claude_code),
    "cline-kilo": Format("cline", databases.kilo),
    "cline-sdk": Format("cline", documents.cline_sdk),
    "cline-task": Format("cline", documents.cline_task),
    "codex": Format("codex", lines.codex),
    "commandcode": Format("commandcode", lines.commandcode),
    "continue": Format("continue", documents.continue_dev),
    "copilot": Format("copilot", lines.copilot),
    "cowork": Format("cowork", fork_lines.cowork),
    "crush": Format("crush", databases.crush, 0),
    "cursor-cli": Format("cursor", databases.cursor_cli, 0),
    "cursor-editor": Format("cursor", databases.cursor_editor, 0),
    "cursor-transcript": Format("cursor", lines.cursor_transcript, 0),
    "devin": Format("devin", chat_databases.devin),
    "droid": Format("droid", lines.droid),
    "gemini-cli": Format("gemini-cli", lines.gemini_cli),
    "goose": Format("goose", databases.goose),
    "grok": Format("grok", event_lines.grok),
    "hermes": Format("hermes", chat_databases.hermes),
    "iflow": Format("iflow", lines.iflow, 2),
    "junie": Format("junie", event_lines.junie),
    "kimi-cli": Format("kimi", lines.kimi_cli),
    "kimi-code": Format("kimi", lines.kimi_code),
    "kiro-cli": Format("kiro", lines.kiro_cli, 0),
    "kiro-database": Format("kiro", databases.kiro_database, 0),
    "kiro-editor": Format("kiro", lines.kiro_editor, 0),
    "lobsterai": Format("lobsterai", lines.claude_code, cwd="/srv/lobsterai"),
    "minimax": Format("minimax", lines.minimax),
    "omp": Format("omp", fork_lines.omp),
    "openclaw": Format("openclaw", fork_lines.openclaw),
    "openclaw-database": Format("openclaw", chat_databases.openclaw),
    "opencode": Format("opencode", databases.opencode),
    "openhands": Format("openhands", documents.openhands),
    "pi": Format("pi", lines.pi),
    "qoder": Format("qoder", lines.qoder),
    "qwen": Format("qwen", lines.qwen),
    "trae-cli": Format("trae", fork_lines.trae_cli),
    "trae-editor": Format("trae", chat_databases.trae_editor, 0),
    "vibe": Format("vibe", event_lines.vibe),
    "vibe-snapshot": Format("vibe", documents.vibe_snapshot),
    "vscode": Format("vscode", documents.vscode, 2),
    "vscode-json": Format("vscode", documents.vscode_json, 2),
    "warp": Format("warp", chat_databases.warp, 0),
    "windsurf": Format("windsurf", lines.windsurf, 0),
    "zed": Format("zed", databases.zed),
    "zed-uncompressed": Format("zed", databases.zed_uncompressed),
}
