"""What agents write, in their own stock phrases, about the course of a conversation.

These read stored entries, so they also serve sessions whose logs are gone.
"""

import re

from backstory.agents.base.formats.anthropic import PROGRAM_COMMANDS
from backstory.agents.base.prose import was_declined
from backstory.agents.base.records import Call, Entry

_INTERRUPTION = ("[Request interrupted", "<turn_aborted>", "Request cancelled")
_NEVER_RAN = re.compile(
    r"(?i)\W*(?:tool_use_error|operation cancell?ed|(?:tool |command )?(?:execution |call )?(?:was )?"
    r"(?:cancell?ed|aborted|interrupted|rejected|denied)\b|request interrupted|PreToolUse:|permission (?:to use|for)"
    r"|the user (?:doesn't want|does not want|rejected|denied|declined|cancell?ed)|user (?:rejected|denied|cancell?ed)"
    r"|.{0,80}\b(?:aborted|rejected) by (?:the )?user)"
)
_COMMAND = re.compile(r"/([\w:.-]+)(?:\s|$)")
_AFTER_ATTACHMENTS = re.compile(r"(?m)^## My request for \w+:")
_STEP = re.compile(
    r"(?m)^(?:\w+: )?(?:content|step|description|title): (.+)\n(?:(?:priority|id|activeForm): .*\n)*status: (.+)"
)
_CHECKBOX = re.compile(r"(?m)^(?:\w+: )?[ \t]*(?:[-*] )?\[([ xX-])\] (.+)")
_TASK_CREATED = re.compile(r"Task #(\w+) created successfully: (.+)")
_TASK_UPDATED = re.compile(r"(?m)^taskId: (\w+)$")
_STATUS = re.compile(r"(?m)^status: (\w+)")
_UNFINISHED = ("pending", "in_progress", "in-progress", "not-started")


def is_interruption(entry: Entry) -> bool:
    """Whether it says that the user stopped the agent."""
    return entry.role == "note" and entry.text.startswith(_INTERRUPTION)


def never_ran(call: Call) -> bool:
    """Whether a call was declined, cancelled or blocked. Then its failure says nothing of the code."""
    return was_declined(call) or (not call.ok and _NEVER_RAN.match(call.output[:300]) is not None)


def is_work_command(entry: Entry) -> bool:
    """Whether it is a slash command that sets the agent to work, and does not just operate the program."""
    command = _COMMAND.match(entry.text) if entry.role in ("user", "note") else None
    return command is not None and command[1] not in PROGRAM_COMMANDS


def without_attachments(prompt: str) -> str:
    """A prompt without the list of attached files that the program put before it."""
    return _AFTER_ATTACHMENTS.split(prompt, maxsplit=1)[-1].strip()


class ToDoList:
    """An agent's list of steps, which it either rewrites whole or changes one step at a time."""

    def __init__(self) -> None:
        self._unfinished: dict[str, tuple[str, int]] = {}
        self.is_kept_up = False  # some step was ticked off

    def follow(self, entry: Entry) -> None:
        """Take in an entry, which may have nothing to do with the list."""
        call = entry.call
        if call is None or call.ok is False:
            return
        if created := _TASK_CREATED.match(call.output):
            self._unfinished[created[1]] = (created[2], entry.number)
        elif call.kind in ("other", "plan") and (updated := _TASK_UPDATED.search(entry.text[:2000])):
            status = _STATUS.search(entry.text)
            if status and status[1] not in _UNFINISHED:
                self._unfinished.pop(updated[1], None)
                self.is_kept_up = True
        elif call.kind == "plan":
            steps = [(step, status in _UNFINISHED) for step, status in _STEP.findall(entry.text)]
            steps += [(step, mark in " -") for mark, step in _CHECKBOX.findall(entry.text)]
            self._unfinished = {step: (step, entry.number) for step, is_unfinished in steps if is_unfinished}
            self.is_kept_up = not all(is_unfinished for _, is_unfinished in steps)

    def unfinished(self) -> list[tuple[str, int]]:
        """Each step that is not finished, with the number of the message that lists it."""
        return list(self._unfinished.values())
