"""Answers as short plain text, the same for a terminal and for an agent."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from backstory.core.text import one_line, plural

if TYPE_CHECKING:
    from backstory.code.graph.calls import Callees, Callers
    from backstory.code.graph.entries import Entries
    from backstory.code.graph.impact import Affected, CallPath, Impact
    from backstory.code.graph.unused import Unused
    from backstory.code.search.hits import Found, Hit
    from backstory.code.source import Location
    from backstory.code.status import CodeStatus

_MAX_TARGETS = 5


def found_text(found: "Found", *, compact: bool = False) -> str:
    lines = [line for hit in found.hits for line in _hit_lines(hit, compact)]
    return "\n".join([*(lines or ["No code matches. For exact text, use grep."]), *filter(None, [found.note])])


def _hit_lines(hit: "Hit", compact: bool) -> Iterator[str]:
    owner, _, own_name = hit.name.rpartition(".")
    what = hit.name if compact or not hit.signature else hit.signature
    within = f"  (in {owner})" if owner and not compact and own_name in what and hit.kind != "heading" else ""
    marks = " [entry]" * hit.is_entry + " [unused]" * hit.is_unused
    marks += f" [on {hit.branch} at {hit.commit[:10]}, not in the working tree]" * bool(hit.branch)
    yield f"{hit.path}:{hit.line}  {what}{within}{marks}".rstrip()
    yield from (f"  card {card}" for card in hit.cards)
    if compact:
        return
    if hit.callers or hit.more_callers:
        yield f"  callers: {', '.join([*hit.callers, *['…'] * hit.more_callers]) if hit.callers else 'see trace'}"
    if hit.callees:
        yield f"  calls: {', '.join(hit.callees)}"
    yield from (f"  {number}| {text}" for number, text in hit.snippet)


def _limited(lines: Sequence[str], limit: int) -> list[str]:
    if limit and len(lines) > limit:
        return [*lines[:limit], f"  … {len(lines) - limit:,} more; raise the limit to see them"]
    return list(lines)


def _section(title: str, lines: Sequence[str], limit: int) -> list[str]:
    return [f"{title} ({len(lines):,}):", *_limited(lines, limit)] if lines else []


def _places(locations: Sequence["Location"]) -> list[str]:
    return [f"  {each.path}:{each.line}  {each.name}" for each in locations]


def _heading(targets: Sequence["Location"]) -> list[str]:
    lines = [
        f"{each.path}:{each.line}  {one_line(each.signature or each.name, 160)}" for each in targets[:_MAX_TARGETS]
    ]
    if len(targets) > 1:
        lines.append(f"{len(targets):,} symbols match; give PATH:LINE for one of them.")
    return lines


def callers_text(answer: "Callers", limit: int) -> str:
    def lines(guess: bool) -> list[str]:
        numbers: dict[tuple[str, str], list[str]] = {}
        for site in (site for site in answer.callers if site.guess == guess):
            name = site.name + f" -> {site.callee}" * (len(answer.targets) > 1) + " [via base]" * site.dispatch
            numbers.setdefault((site.path, name), []).append(str(site.line))
        return [f"  {path}:{','.join(listed)}  {name}" for (path, name), listed in numbers.items()]

    none = "No callers. [unused]" if answer.is_unused else "No resolved callers; it may still be reached indirectly."
    return "\n".join(
        [
            *_heading(answer.targets),
            *(_section("Callers", lines(False), limit) or [none]),
            *_section("Guesses, by name alone", lines(True), limit and max(limit // 3, 1)),
            *_section("Extended or overridden by", _places(answer.subtypes), limit and max(limit // 3, 1)),
        ]
    )


def callees_text(answer: "Callees", limit: int) -> str:
    lines = [f"  {each.path}:{each.line}  {each.name}{' [guess]' * each.guess}" for each in answer.callees]
    calls = _section("Calls", lines, limit) or ["It calls nothing that is defined in this repository."]
    return "\n".join([*_heading(answer.targets), *calls, *_section("Extends", _places(answer.bases), limit)])


def impact_text(answer: "Impact", limit: int) -> str:
    def lines(affected: Sequence["Affected"]) -> list[str]:
        return [
            f"  {each.depth} {each.path}:{each.line}  {each.name}{f' -> {each.via}' * (each.depth > 1)}"
            f"{' [entry]' * each.is_entry}{' [guess]' * each.guess}"
            for each in affected
        ]

    return "\n".join(
        [
            *_heading(answer.targets),
            *(_section("Affected, by depth", lines(answer.affected), limit) or ["No resolved callers outside tests."]),
            *(_section("Tests that reach it", lines(answer.tests), limit) or ["No test was found to reach it."]),
            *["There are more: the search stopped early. Lower the depth."] * answer.is_cut,
        ]
    )


def path_text(answer: "CallPath") -> str:
    lines = [f"{s.path}:{s.line}  {s.name} -> {s.callee}{' [via base]' * s.dispatch}" for s in answer.steps]
    return "\n".join(lines) or f"No chain of resolved calls joins them{' before the search stopped' * answer.is_cut}."


def unused_text(answer: "Unused", limit: int) -> str:
    lines = _section("Unused functions", [f"{line} [unused]" for line in _places(answer.unused)], limit)
    return "\n".join([*(lines or ["No unused functions."]), "Exported, decorated and overriding ones count as used."])


def entries_text(answer: "Entries", limit: int) -> str:
    lines = [f"  {each.path}:{each.line}  {each.name}  [entry] {each.reason}" for each in answer.entries]
    return "\n".join(_section("Entry points", lines, limit)) or "No main function or web route was found."


def status_text(status: "CodeStatus") -> str:
    if status.state == "absent":
        return f"{status.root} is not indexed. The first search indexes it."
    sizes = f"{plural(status.files, 'file')}, {plural(status.symbols, 'symbol')}, {status.index_bytes / 1e6:.1f} MB"
    vectors = f"{status.files_with_vectors:,} of {plural(status.files, 'file')}" if status.model else "no model"
    lines = [
        f"{status.root}: {status.state}; {sizes}",
        f"Languages: {', '.join(f'{name} {count:,}' for name, count in status.languages.items()) or 'none'}",
        f"Vectors: {vectors}{'; `backstory embed` fills them in' * (status.files_with_vectors < status.files)}",
    ]
    for title, groups in (("Left out", status.left_out), ("Partly read", status.partly_read)):
        for group in groups:
            examples = f" ({', '.join(group.examples)}{', …' * (group.count > len(group.examples))})"
            lines.append(f"{title}, {group.reason}: {group.count:,}{examples if group.examples else ''}")
    return "\n".join([*lines, "Not looked at: ignored and hidden files, node_modules and site-packages."])
