"""A session as a reader builds it."""

import re
from collections.abc import Callable
from typing import Any

from backstory.agents.base.carrying.marks import added_by_the_user, mark_in
from backstory.agents.base.records import Call, Edit, Entry, Head, Role, Usage
from backstory.agents.base.tool_names import COMMON_TOOLS
from backstory.agents.base.tools import describe, set_edits
from backstory.agents.base.values import readable
from backstory.core.text import END_OF_NOTE, QUOTED_HISTORY

_HOOK_TEXT = re.compile(f"{re.escape(QUOTED_HISTORY)}.*?{re.escape(END_OF_NOTE)}", re.DOTALL)
_MOST_TOKENS = 10**12
_OPENING_NOTES = 3  # that an agent may write before the first prompt
_STANDARD_TIERS = (None, "auto", "default", "standard")


class Transcript:
    """The entries and usage of one session, which a reader adds in order.

    When a log is read on from where it was left, `entries` starts with the few that may still change.
    """

    def __init__(self, head: Head, entries: list[Entry] | None = None) -> None:
        self.head = head
        self.tools = COMMON_TOOLS  # `Reading` puts the agent's own here
        self.whole_output: Callable[[str], str] = str  # and here, what finds output that was saved beside the log
        self.entries = entries or []
        self.usage: dict[str, Usage] = {}
        self.unknown_blocks: list[object] = []  # types of content that the reader has never met
        self.length = self.entries[-1].number if self.entries else 0
        self._awaiting = {entry.call.awaiting: entry.call for entry in self.entries if entry.call}
        self._copied_at: int | None = None  # the time of the messages that `resume --in` copied, once they are met

    def prompt(self, text: str, time: int) -> None:
        """Add what a person typed, or what dispatched a child."""
        self._say("user", text, time)

    def slash_command(self, name: str, request: str, time: int) -> None:
        """Add a command to the model. It is a prompt if the person typed a request after it, and else a note."""
        self._say("user" if request.strip() else "note", f"{name} {request.strip()}", time)

    def reply(self, text: str, time: int, response: str = "") -> None:
        """Add what the model said. Pieces with the same `response` id make one reply."""
        last_response, number = self.head.last_response
        back = self.length - number + 1
        if response and response == last_response and back <= len(self.entries):
            reply, text = self.entries[-back], text.strip()
            if text.startswith(reply.text):  # it was logged again as it grew
                reply.text = text
            elif text:
                reply.text += "\n\n" + text
        elif self._say("assistant", text, time):
            self.head.last_response = (str(response), self.length)

    def think(self, text: str, time: int) -> None:
        self._say("thinking", text, time)

    def note(self, text: str, time: int) -> None:
        """Add what is worth finding but was not typed. Boilerplate that the agent injects is simply left out."""
        self._say("note", text, time)

    def call(self, call_id: str, name: str, given: Any, time: int) -> Call:
        """Add a tool call, which the reader may then refine. Set `head.cwd` first, for its relative paths."""
        call = describe(name or "unknown", given, self.head.cwd, self.tools)
        self._add("tool", readable(given), time, call)
        if call_id:
            call.awaiting = str(call_id)
            self._awaiting[call.awaiting] = call
        return call

    def awaiting(self, call_id: str) -> Call | None:
        """The call with this id, if it has no result yet."""
        return self._awaiting.get(str(call_id)) if call_id else None

    def result(self, call_id: str, output: Any, ok: bool | None, time: int) -> None:
        """Answer an earlier call. `ok` is false for a command that exits non-zero, whatever the agent calls it."""
        text = self.whole_output(readable(output))
        ok = None if ok is None else bool(ok)
        if call := self.awaiting(call_id):
            del self._awaiting[call.awaiting]
            call.output, call.ok, call.awaiting = text, ok, ""
        elif text:
            self._add("tool", "", time, Call("", text, ok))

    def keep_awaiting(self, call: Call, call_id: str) -> None:
        """Wait again, under a new id, for a call whose result said only that it is still running."""
        call.awaiting = call_id
        self._awaiting[call_id] = call

    def completed(self, name: str, given: Any, output: Any, ok: bool | None, time: int) -> Call:
        """Add a call that the log holds together with its result."""
        call = self.call("", name, given, time)
        call.output, call.ok = self.whole_output(readable(output)), None if ok is None else bool(ok)
        return call

    def edited(self, name: str, edits: list[Edit], time: int) -> None:
        """Add changes to files that the log shows without a call. With no `name`, they do not count as one."""
        call = Call(name, ok=True, kind="edit")
        set_edits(call, edits, self.head.cwd)
        self._add("tool", "\n".join(dict.fromkeys(edit.path for edit in call.edits)), time, call)

    def times_of_responses(self) -> list[int]:
        """The time of each reply or call: for `spend_total`, where the log has no count of responses."""
        ends = [entry for entry in self.entries if entry.role in ("assistant", "tool")]
        return [entry.time or self.head.updated for entry in ends]

    def spend(
        self,
        response: str,
        time: int,
        model: str,
        *,
        input: int | None = 0,
        output: int | None = 0,
        cache_read: int | None = 0,
        cache_write: int | None = 0,
        cache_write_1h: int | None = 0,
        reported_cost: float | None = None,
        tier: str | None = None,
        web_searches: int | None = 0,
    ) -> None:
        """Record one API response, after its entries.

        `response` is the same in every copy of it, in any log of this agent, and differs for every other response.
        Of several copies, the one with the most output counts. Where ids are local, put the session's id in front.
        """
        counts = [
            min(max(int(count), 0), _MOST_TOKENS) if count else 0
            for count in (input, output, cache_read, cache_write, cache_write_1h, web_searches)
        ]
        cost = float(reported_cost) if isinstance(reported_cost, int | float) else None
        if not any(counts) and not cost:
            return
        name = model if isinstance(model, str) else ""
        usage = Usage(time, name, counts[0], counts[1], counts[2], counts[3], counts[4], cost, self.length)
        usage.tier, usage.web_searches = "" if tier in _STANDARD_TIERS else str(tier), counts[5]
        self.head.model = name or self.head.model
        earlier = self.usage.setdefault(str(response), usage)
        if earlier.output <= usage.output:
            usage.time = earlier.time
            self.usage[str(response)] = usage

    def spend_total(
        self, key: str, times: list[int], model: str, counts: tuple[int, ...], reported_cost: float | None = None
    ) -> None:
        """Record a sum of input, output, cache reads and cache writes, in equal shares over the responses' times.

        Left whole, it would be priced as a single request with a very long context.
        """
        times = times or [self.head.updated or self.head.created]
        for place, time in enumerate(times):
            fresh, output, read, written = ((max(count, 0) + place) // len(times) for count in counts)
            cost = reported_cost / len(times) if isinstance(reported_cost, int | float) and reported_cost else None
            self.spend(
                f"{key}:{place}",
                time,
                model,
                input=fresh,
                output=output,
                cache_read=read,
                cache_write=written,
                reported_cost=cost,
            )

    def _say(self, role: Role, text: str, time: int) -> bool:
        text = "" if time == self._copied_at else text.strip()
        if role == "user" and self.length <= _OPENING_NOTES:
            text = self._without_carried(text, time)
        if role in ("user", "note") and END_OF_NOTE in text:  # some agents join what our hook adds to the prompt
            text = _HOOK_TEXT.sub("", text).strip()
        if text:
            self._add(role, text, time)
        return bool(text)

    def _without_carried(self, prompt: str, time: int) -> str:
        """If the session opens with what was carried over from another, put a link to that one in its place."""
        mark = mark_in(prompt)
        if not mark or any(entry.role != "note" for entry in self.entries):
            return prompt
        typed = added_by_the_user(mark, prompt, time)
        if typed is None:
            return prompt
        self._add("note", mark.line(), time)
        self._copied_at = mark.time or None
        if not self.head.parent:
            self.head.parent, self.head.relation = mark.session, "fork"
        return typed.strip()

    def _add(self, role: Role, text: str, time: int, call: Call | None = None) -> None:
        self.length += 1
        self.entries.append(Entry(self.length, role, time, text, call))
