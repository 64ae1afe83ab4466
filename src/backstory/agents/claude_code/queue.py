"""What the user types while Claude Code is working.

A `queue-operation` record logs each message as it joins the queue. If it waits for the turn to end (`dequeue`), a user
record repeats it. If it is handed over within the turn (`remove`), later builds repeat it in an attachment, and earlier
ones never do. `popAll` takes the messages back into the editor, unsent.
"""

from msgspec import Struct

from backstory.agents.base.formats.anthropic import is_typed

_REMEMBERED = 20


class Queue(Struct):
    waiting: list[str] = []
    handed_over: list[str] = []  # already in the transcript, should a record repeat them
    dequeued: bool = False  # the user records before the next response come from the queue

    def apply(self, operation: str, text: str) -> str:
        """Follow one operation, and return the message that it hands to the model, if any."""
        text = text.strip()
        if operation == "enqueue" and _is_message(text):
            self.waiting.append(text)
            _take(self.handed_over, text)  # the same words, said again
        elif operation == "dequeue":
            self.dequeued = True
        elif operation == "popAll":
            self.waiting.clear()
        elif operation == "remove" and self.waiting:
            # Most builds do not say which item left, and notifications share the queue.
            message = _take(self.waiting, text) if text else self.waiting.pop(0)
            if message:
                self.handed_over = [*self.handed_over, message][-_REMEMBERED:]
            return message
        return ""

    def is_repeat(self, text: str) -> bool:
        """Note that a message came out of the queue, and say whether the transcript has it already."""
        if _take(self.handed_over, text):
            return True
        _take(self.waiting, text)
        return False


def _is_message(text: str) -> bool:
    """Commands are never handed over within a turn, and early builds queue notifications as JSON."""
    is_command = text.startswith(("/", "!")) and "/" not in text.split()[0][1:]
    return is_typed(text) and not is_command and not text.startswith('{"task_id"')


def _take(messages: list[str], text: str) -> str:
    """Remove and return the first message that is this text, or whole lines of it."""
    for message in messages:
        if f"\n{message}\n" in f"\n{text}\n":
            messages.remove(message)
            return message
    return ""
