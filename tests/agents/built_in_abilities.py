"""Each built-in agent's modules under the protocol that they follow. mypy checks this file; a test keeps it whole."""

import backstory.agents.aider.move
import backstory.agents.aider.reader
import backstory.agents.amp.reader
import backstory.agents.antigravity.reader
import backstory.agents.chatgpt.export
import backstory.agents.claude_ai.export
import backstory.agents.claude_code.carry
import backstory.agents.claude_code.fork
import backstory.agents.claude_code.health
import backstory.agents.claude_code.memory
import backstory.agents.claude_code.move
import backstory.agents.claude_code.reader
import backstory.agents.claude_code.wiring
import backstory.agents.cline.reader
import backstory.agents.codex.carry
import backstory.agents.codex.fork
import backstory.agents.codex.memory
import backstory.agents.codex.move
import backstory.agents.codex.reader
import backstory.agents.codex.wiring
import backstory.agents.commandcode.move
import backstory.agents.commandcode.reader
import backstory.agents.continue_dev.reader
import backstory.agents.copilot.carry
import backstory.agents.copilot.fork
import backstory.agents.copilot.move
import backstory.agents.copilot.reader
import backstory.agents.copilot.wiring
import backstory.agents.cowork.reader
import backstory.agents.crush.move
import backstory.agents.crush.reader
import backstory.agents.cursor.move
import backstory.agents.cursor.reader
import backstory.agents.cursor.wiring
import backstory.agents.devin.reader
import backstory.agents.droid.move
import backstory.agents.droid.reader
import backstory.agents.gemini_cli.carry
import backstory.agents.gemini_cli.fork
import backstory.agents.gemini_cli.memory
import backstory.agents.gemini_cli.move
import backstory.agents.gemini_cli.reader
import backstory.agents.gemini_cli.wiring
import backstory.agents.goose.move
import backstory.agents.goose.reader
import backstory.agents.grok.reader
import backstory.agents.hermes.reader
import backstory.agents.iflow.move
import backstory.agents.iflow.reader
import backstory.agents.junie.reader
import backstory.agents.kimi.carry
import backstory.agents.kimi.fork
import backstory.agents.kimi.move
import backstory.agents.kimi.reader
import backstory.agents.kimi.wiring
import backstory.agents.kiro.move
import backstory.agents.kiro.reader
import backstory.agents.omp.reader
import backstory.agents.openclaw.reader
import backstory.agents.opencode.carry
import backstory.agents.opencode.fork
import backstory.agents.opencode.move
import backstory.agents.opencode.reader
import backstory.agents.opencode.wiring
import backstory.agents.openhands.reader
import backstory.agents.pi.carry
import backstory.agents.pi.fork
import backstory.agents.pi.move
import backstory.agents.pi.reader
import backstory.agents.pi.wiring
import backstory.agents.qoder.move
import backstory.agents.qoder.reader
import backstory.agents.qwen.carry
import backstory.agents.qwen.fork
import backstory.agents.qwen.memory
import backstory.agents.qwen.move
import backstory.agents.qwen.reader
import backstory.agents.qwen.wiring
import backstory.agents.trae.reader
import backstory.agents.vibe.reader
import backstory.agents.vscode.reader
import backstory.agents.vscode.wiring
import backstory.agents.warp.reader
import backstory.agents.windsurf.reader
import backstory.agents.zed.reader
from backstory.agents.base.abilities import (
    Carrier,
    ChoosyForker,
    ExportReader,
    Forker,
    HealthCheck,
    MemoryKeeper,
    Mover,
    Reader,
    TidyForker,
    Wirer,
)

READERS: list[Reader] = [
    backstory.agents.aider.reader,
    backstory.agents.amp.reader,
    backstory.agents.antigravity.reader,
    backstory.agents.claude_code.reader,
    backstory.agents.cline.reader,
    backstory.agents.codex.reader,
    backstory.agents.commandcode.reader,
    backstory.agents.continue_dev.reader,
    backstory.agents.copilot.reader,
    backstory.agents.cowork.reader,
    backstory.agents.crush.reader,
    backstory.agents.cursor.reader,
    backstory.agents.devin.reader,
    backstory.agents.droid.reader,
    backstory.agents.gemini_cli.reader,
    backstory.agents.goose.reader,
    backstory.agents.grok.reader,
    backstory.agents.hermes.reader,
    backstory.agents.iflow.reader,
    backstory.agents.junie.reader,
    backstory.agents.kimi.reader,
    backstory.agents.kiro.reader,
    backstory.agents.omp.reader,
    backstory.agents.openclaw.reader,
    backstory.agents.opencode.reader,
    backstory.agents.openhands.reader,
    backstory.agents.pi.reader,
    backstory.agents.qoder.reader,
    backstory.agents.qwen.reader,
    backstory.agents.trae.reader,
    backstory.agents.vibe.reader,
    backstory.agents.vscode.reader,
    backstory.agents.warp.reader,
    backstory.agents.windsurf.reader,
    backstory.agents.zed.reader,
]
WIRERS: list[Wirer] = [
    backstory.agents.claude_code.wiring,
    backstory.agents.codex.wiring,
    backstory.agents.copilot.wiring,
    backstory.agents.cursor.wiring,
    backstory.agents.gemini_cli.wiring,
    backstory.agents.kimi.wiring,
    backstory.agents.opencode.wiring,
    backstory.agents.pi.wiring,
    backstory.agents.qwen.wiring,
    backstory.agents.vscode.wiring,
]
FORKERS: list[Forker] = [
    backstory.agents.claude_code.fork,
    backstory.agents.codex.fork,
    backstory.agents.copilot.fork,
    backstory.agents.gemini_cli.fork,
    backstory.agents.kimi.fork,
    backstory.agents.opencode.fork,
    backstory.agents.pi.fork,
    backstory.agents.qwen.fork,
]
CHOOSY_FORKERS: list[ChoosyForker] = [
    backstory.agents.codex.fork,
    backstory.agents.copilot.fork,
    backstory.agents.kimi.fork,
    backstory.agents.opencode.fork,
    backstory.agents.qwen.fork,
]
TIDY_FORKERS: list[TidyForker] = [
    backstory.agents.gemini_cli.fork,
    backstory.agents.kimi.fork,
    backstory.agents.opencode.fork,
]
MOVERS: list[Mover] = [
    backstory.agents.aider.move,
    backstory.agents.claude_code.move,
    backstory.agents.codex.move,
    backstory.agents.commandcode.move,
    backstory.agents.copilot.move,
    backstory.agents.crush.move,
    backstory.agents.cursor.move,
    backstory.agents.droid.move,
    backstory.agents.gemini_cli.move,
    backstory.agents.goose.move,
    backstory.agents.iflow.move,
    backstory.agents.kimi.move,
    backstory.agents.kiro.move,
    backstory.agents.opencode.move,
    backstory.agents.pi.move,
    backstory.agents.qoder.move,
    backstory.agents.qwen.move,
]
CARRIERS: list[Carrier] = [
    backstory.agents.claude_code.carry,
    backstory.agents.codex.carry,
    backstory.agents.copilot.carry,
    backstory.agents.gemini_cli.carry,
    backstory.agents.kimi.carry,
    backstory.agents.opencode.carry,
    backstory.agents.pi.carry,
    backstory.agents.qwen.carry,
]
HEALTH_CHECKS: list[HealthCheck] = [backstory.agents.claude_code.health]
MEMORY_KEEPERS: list[MemoryKeeper] = [
    backstory.agents.claude_code.memory,
    backstory.agents.codex.memory,
    backstory.agents.gemini_cli.memory,
    backstory.agents.qwen.memory,
]
EXPORT_READERS: list[ExportReader] = [backstory.agents.chatgpt.export, backstory.agents.claude_ai.export]
