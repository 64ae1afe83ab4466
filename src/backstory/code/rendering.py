"""Answers as short plain text, the same for a terminal and for an agent. A `limit` of 0 shows every line."""

from collections.abc import Iterator, Sequence

from backstory.code.graph.calls import Callees, Callers
from backstory.code.graph.entries import Entries
from backstory.code.graph.impact import Affected, CallPath, Impact
from backstory.code.graph.unused import Unused
from backstory.code.search.records import Found, Hit
from backstory.code.source import Location
from backstory.code.status import CodeStatus, LeftOut
from backstory.core.text import one_line, plural

_MAX_TARGETS = 5


def found_text(found: Found, *, compact: bool = False) -> str:
    lines = [line for hit in found.hits for line in _hit_lines(hit, compact)]
    if not lines:
        lines.append("No code matches. For exact text, use grep.")
    if found.note:
        lines.append(found.note)
    return "\n".join(lines)


def _hit_lines(hit: Hit, compact: bool) -> Iterator[str]:
    yield _hit_heading(hit, compact)
    yield from (f"  card {card}" for card in hit.cards)
    if compact:
        return
    if hit.callers:
        callers = [*hit.callers, "…"] if hit.more_callers else hit.callers
        yield f"  callers: {', '.join(callers)}"
    elif hit.more_callers:
        yield "  callers: see trace"
    if hit.callees:
        yield f"  calls: {', '.join(hit.callees)}"
    yield from (f"  {number}| {text}" for number, text in hit.snippet)


def _hit_heading(hit: Hit, compact: bool) -> str:
    what = hit.name if compact or not hit.signature else hit.signature
    line = f"{hit.path}:{hit.line}  {what}"
    owner, _, own_name = hit.name.rpartition(".")
    if owner and not compact and own_name in what and hit.kind != "heading":
        line += f"  (in {owner})"
    if hit.is_entry:
        line += " [entry]"
    if hit.is_unused:
        line += " [unused]"
    if hit.branch:
        line += f" [on {hit.branch} at {hit.commit[:10]}, not in the working tree]"
    return line.rstrip()


def _section(title: str, lines: Sequence[str], limit: int, *, if_empty: str = "") -> list[str]:
    """A title with a count, and the lines up to the limit."""
    if not lines:
        return [if_empty] if if_empty else []
    heading = f"{title} ({len(lines):,}):"
    if limit and len(lines) > limit:
        return [heading, *lines[:limit], f"  … {len(lines) - limit:,} more; raise the limit to see them"]
    return [heading, *lines]


def _places(locations: Sequence[Location]) -> list[str]:
    return [f"  {each.path}:{each.line}  {each.name}" for each in locations]


def _targets(targets: Sequence[Location]) -> list[str]:
    """The lines that say which symbols an answer is about."""
    lines = [
        f"{each.path}:{each.line}  {one_line(each.signature or each.name, 160)}" for each in targets[:_MAX_TARGETS]
    ]
    if len(targets) > 1:
        lines.append(f"{len(targets):,} symbols match; give PATH:LINE for one of them.")
    return lines


def callers_text(answer: Callers, limit: int) -> str:
    none = "No callers. [unused]" if answer.is_unused else "No resolved callers; it may still be reached indirectly."
    lesser_limit = max(limit // 3, 1) if limit else 0
    lines = _targets(answer.targets)
    lines += _section("Callers", _caller_lines(answer, guess=False), limit, if_empty=none)
    lines += _section("Guesses, by name alone", _caller_lines(answer, guess=True), lesser_limit)
    lines += _section("Extended or overridden by", _places(answer.subtypes), lesser_limit)
    return "\n".join(lines)


def _caller_lines(answer: Callers, *, guess: bool) -> list[str]:
    """A line for each calling function, with the numbers of all its lines that call."""
    numbers: dict[tuple[str, str], list[str]] = {}
    for site in answer.callers:
        if site.guess != guess:
            continue
        name = site.name
        if len(answer.targets) > 1:
            name += f" -> {site.callee}"
        if site.dispatch:
            name += " [via base]"
        if site.kind != "call":
            name += f" [as {site.kind}]"
        numbers.setdefault((site.path, name), []).append(str(site.line))
    return [f"  {path}:{','.join(listed)}  {name}" for (path, name), listed in numbers.items()]


def callees_text(answer: Callees, limit: int) -> str:
    calls = []
    for each in answer.callees:
        mark = " [guess]" if each.guess else ""
        calls.append(f"  {each.path}:{each.line}  {each.name}{mark}")
    lines = _targets(answer.targets)
    lines += _section("Calls", calls, limit, if_empty="It calls nothing that is defined in this repository.")
    lines += _section("Extends", _places(answer.bases), limit)
    return "\n".join(lines)


def impact_text(answer: Impact, limit: int) -> str:
    affected = [_affected_line(each) for each in answer.affected]
    tests = [_affected_line(each) for each in answer.tests]
    lines = _targets(answer.targets)
    lines += _section("Affected, by depth", affected, limit, if_empty="No resolved callers outside tests.")
    lines += _section("Tests that reach it", tests, limit, if_empty="No test was found to reach it.")
    if answer.is_cut:
        lines.append("There are more: the search stopped early. Lower the depth.")
    return "\n".join(lines)


def _affected_line(affected: Affected) -> str:
    line = f"  {affected.depth} {affected.path}:{affected.line}  {affected.name}"
    if affected.depth > 1:
        line += f" -> {affected.via}"
    if affected.is_entry:
        line += " [entry]"
    if affected.guess:
        line += " [guess]"
    return line


def path_text(answer: CallPath) -> str:
    if answer.is_cut:
        return "No chain of resolved calls joins them before the search stopped."
    lines = []
    for step in answer.steps:
        mark = " [via base]" if step.dispatch else ""
        lines.append(f"{step.path}:{step.line}  {step.name} -> {step.callee}{mark}")
    return "\n".join(lines) or "No chain of resolved calls joins them."


def unused_text(answer: Unused, limit: int) -> str:
    places = [f"{line} [unused]" for line in _places(answer.unused)]
    lines = _section("Unused functions", places, limit, if_empty="No unused functions.")
    return "\n".join([*lines, "Exported, decorated and overriding ones count as used."])


def entries_text(answer: Entries, limit: int) -> str:
    lines = [f"  {each.path}:{each.line}  {each.name}  [entry] {each.reason}" for each in answer.entries]
    return "\n".join(_section("Entry points", lines, limit, if_empty="No main function or web route was found."))


def status_text(status: CodeStatus) -> str:
    if status.state == "absent":
        return f"{status.root} is not indexed. The first search indexes it."
    sizes = f"{plural(status.files, 'file')}, {plural(status.symbols, 'symbol')}, {status.index_bytes / 1e6:.1f} MB"
    languages = ", ".join(f"{name} {count:,}" for name, count in status.languages.items())
    vectors = f"{status.files_with_vectors:,} of {plural(status.files, 'file')}" if status.model else "no model"
    if status.files_with_vectors < status.files:
        vectors += "; `backstory embed` fills them in"
    lines = [f"{status.root}: {status.state}; {sizes}", f"Languages: {languages or 'none'}", f"Vectors: {vectors}"]
    lines += [_left_out_line("Left out", group) for group in status.left_out]
    lines += [_left_out_line("Partly read", group) for group in status.partly_read]
    lines.append("Not looked at: ignored and hidden files, node_modules and site-packages.")
    return "\n".join(lines)


def _left_out_line(title: str, group: LeftOut) -> str:
    line = f"{title}, {group.reason}: {group.count:,}"
    if not group.examples:
        return line
    examples = [*group.examples, "…"] if group.count > len(group.examples) else group.examples
    return f"{line} ({', '.join(examples)})"
