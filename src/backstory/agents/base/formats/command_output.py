"""What a command printed, less the form that an agent puts around it. Logs and hook events hold the same forms."""

import re

# Gemini CLI, Qwen Code and iFlow write a report, whose `Error: (none)` would pass for an error.
_REPORT_START = r"(?s)(?:<untrusted_context>\n)?(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): "
_SAYS_NOTHING = r"[\w ]{1,20}: \((?:none|empty)\)|(?:Exit Code|Signal): 0|Process Group PGID: \d+|</untrusted_context>"
_REPORT_END_LINES = 7
_COPILOT_END = r"<[^<\n]*exit code (-?\d{1,10})>\s*"
_COPILOT_HOOKS = r'\nTool "\w+" \w+\. Additional guidance from postToolUse hooks:'


def from_report(report: str) -> str:
    """The output inside a report. Any other text comes back as it is."""
    if not (start := re.match(_REPORT_START, report)):
        return report
    first, *last_lines = report[start.end() :].rsplit("\n", _REPORT_END_LINES)
    kept = [line for line in last_lines if not re.fullmatch(_SAYS_NOTHING, line)]
    return "\n".join(kept if first == "(empty)" else [first, *kept])


def from_copilot(result: str) -> tuple[str, int | None]:
    """The output in a Copilot CLI result, and the exit status if it states one. A failure ends as a report does."""
    result = re.split(_COPILOT_HOOKS, result, maxsplit=1)[0]
    start = max(result.rfind("<"), 0)
    if not (end := re.fullmatch(_COPILOT_END, result[start:])):
        return result, None
    status = int(end[1])
    ending = f"Exit Code: {status}" if status else ""
    return (result[:start] + ending).rstrip(), status
