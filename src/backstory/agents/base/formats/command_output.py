"""What a command printed, less the form that an agent puts around it. Logs and hook events hold the same forms."""

import re

# Gemini CLI, Qwen Code and iFlow write a report, whose `Error: (none)` would pass for an error.
_REPORT_START = r"(?s)(?:<untrusted_context>\n)?(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): "
_SAYS_NOTHING = r"[\w ]{1,20}: \((?:none|empty)\)|(?:Exit Code|Signal): 0|Process Group PGID: \d+|</untrusted_context>"
_REPORT_END_LINES = 7
_COPILOT_END = r"<[^<\n]*exit code (-?\d{1,10})>\s*"
_COPILOT_HOOKS = r'\nTool "\w+" \w+\. Additional guidance from postToolUse hooks:'


def from_report(report: str) -> str:
    if not (start := re.match(_REPORT_START, report)):
        return report
    first, *last_lines = report[start.end() :].rsplit("\n", _REPORT_END_LINES)
    kept = [line for line in last_lines if not re.fullmatch(_SAYS_NOTHING, line)]
    return "\n".join([first] * (first != "(empty)") + kept)


def from_copilot(result: str) -> tuple[str, int | None]:
    """With the exit status, if the last line states one. A failure says so as a report does."""
    result = re.split(_COPILOT_HOOKS, result, maxsplit=1)[0]
    start = max(result.rfind("<"), 0)
    if not (end := re.fullmatch(_COPILOT_END, result[start:])):
        return result, None
    status = int(end[1])
    return (result[:start] + f"Exit Code: {status}" * bool(status)).rstrip(), status
