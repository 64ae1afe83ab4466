"""Copilot CLI's usage. New versions record each response; older ones its output, and running totals at shutdown."""

from msgspec import Struct

from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, dig, number

_MOST_SHARES = 1000


class Tokens(Struct, gc=False, rename="camel"):
    input_tokens: int | None = 0  # with both kinds of cached ones
    output_tokens: int | None = 0
    cache_read_tokens: int | None = 0
    cache_write_tokens: int | None = 0
    model: str | None = None

    def counts(self) -> tuple[int, ...]:
        """Input without cache, output, cache reads, cache writes."""
        read, written = self.cache_read_tokens or 0, self.cache_write_tokens or 0
        return (self.input_tokens or 0) - read - written, self.output_tokens or 0, read, written


class Metrics(Struct, gc=False):
    usage: Tokens | None = None
    requests: Json | None = None


class Meter(Struct):
    totals: dict[str, tuple[int, ...]] = {}  # by model, at the last shutdown: four counts, then the requests
    output_since: dict[str, int] = {}  # by model: what replies have reported since then
    last_reply: tuple[str, int] = ("", 0)
    itemised: bool = False  # whether responses have records of their own since then
    last_item: tuple[bool, tuple[int, ...]] = (False, ())

    def response(self, transcript: Transcript, key: str, time: int, tokens: Tokens, *, compaction: bool) -> None:
        counts, (was_compaction, last_counts) = tokens.counts(), self.last_item
        self.itemised = self.itemised or not compaction
        if compaction != was_compaction and counts == last_counts:
            return  # a compaction, told once in each way
        self.last_item = (compaction, counts)
        transcript.spend_total(key, [time], tokens.model or transcript.head.model, counts)

    def reply(self, transcript: Transcript, key: str, time: int, model: str, output: int) -> None:
        """Record a reply's output, which is all that a running or killed session has. It may come in pieces."""
        counted = self.last_reply[1] if self.last_reply[0] == key else 0
        if not self.itemised and output > counted:
            self.last_reply = (key, output)
            self.output_since[model] = self.output_since.get(model, 0) + output - counted
            transcript.spend(key, time, model, output=output)

    def shutdown(self, transcript: Transcript, key: str, time: int, metrics: dict[str, Metrics]) -> None:
        """Record what the running totals have grown by since the last shutdown."""
        earlier = self.totals
        if metrics:
            self.totals = {}
        for model, metric in metrics.items():
            now = (*(metric.usage or Tokens()).counts(), number(dig(metric.requests, "count")))
            increase = [count - before for count, before in zip(now, earlier.get(model, (0,) * 5), strict=True)]
            fresh, output, read, written, requests = now if min(increase) < 0 else increase  # the counter restarted
            self.totals[model] = now
            # A reply may name its model otherwise than the totals do, or not at all.
            names = [model, *(name for name in self.output_since if name not in metrics)]
            output -= sum(self.output_since.pop(name, 0) for name in names)
            if not self.itemised:
                times = [time] * min(max(requests, 1), _MOST_SHARES)
                transcript.spend_total(f"{key}:{model}", times, model, (fresh, output, read, written))
        self.output_since, self.itemised = {}, False
