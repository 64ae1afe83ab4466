"""Answers as short plain text, the same for a terminal and for an agent. A `limit` of 0 shows every line."""

from collections.abc import Iterator, Sequence

from backstory.code.graph.calls import Callees, Callers
from backstory.code.graph.entries import Entries
from backstory.code.graph.impact import Affected, CallPath, Impact
from backstory.code.graph.overview import CodeMap, Part
from backstory.code.graph.reading import FileOutline, Sources
from backstory.code.graph.references import Mentions, Reference, References
from backstory.code.graph.unused import Unused
from backstory.code.index.roles import is_test_path
from backstory.code.search.records import Found, Hit
from backstory.code.source import Location
from backstory.code.status import CodeStatus, LeftOut
from backstory.core.text import estimate_tokens, one_line, plural

_MAX_TARGETS = 5
_MENTIONS = 5
_TESTS_A_FILE = 4
_NOTES = 5  # cards, and decisions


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
    if hit.last_line:
        yield f"  … cut; ends at line {hit.last_line}"


def _hit_heading(hit: Hit, compact: bool) -> str:
    what = hit.name if compact or not hit.signature else hit.signature
    line = f"{hit.path}:{hit.line}  {what}"
    owner, _, own_name = hit.name.rpartition(".")
    shows_owner = f"{owner}) {own_name}" in what or f"{owner}::{own_name}" in what  # as Go and C++ write it
    if owner and not compact and own_name in what and not shows_owner and hit.kind != "heading":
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
    lines += _mentions(answer.mentions, limit)
    return "\n".join(lines)


def _mentions(mentions: Mentions, limit: int, title: str = "Other places that name it") -> list[str]:
    shown = mentions.first[:_MENTIONS] if limit else mentions.first
    if not shown:
        return []
    lines = [f"{title} ({mentions.count:,}):"]
    lines += map(_reference_line, shown)
    if mentions.count > len(shown):
        lines.append(f"  … {mentions.count - len(shown):,} more; `refs` lists them")
    return lines


def _reference_line(reference: Reference) -> str:
    return f"  {reference.path}:{reference.line}  {reference.text or reference.name}".rstrip()


def references_text(answer: References, limit: int) -> str:
    guessed = [each for each in answer.references if each.guess and each.can_run]
    prose = [each for each in answer.references if each.kind in ("comment", "doc")]
    uses = [each for each in answer.references if not each.guess and each.kind != "import"]
    used_in = {each.path for each in (*uses, *guessed)}
    idle_imports = [each for each in answer.references if each.kind == "import" and each.path not in used_in]
    lesser_limit = max(limit // 6, 1) if limit else 0
    lines = _targets(answer.targets) or ["No symbol has this name."]
    lines += _section("Files that use it", _uses_by_file(uses), limit)
    lines += _section("By name alone", [_reference_line(each) for each in guessed], lesser_limit * 2 if uses else limit)
    lines += _section("Only imported in", _lines_by_file(idle_imports), lesser_limit)
    lines += _section("Files whose comments or docs name it", _lines_by_file(prose), lesser_limit)
    return "\n".join(lines if answer.references else [*lines, "Nothing else names it."])


def _uses_by_file(uses: Sequence[Reference]) -> list[str]:
    """A line for each file: the numbers of its lines and, outside tests, the symbols that they are in."""
    files: dict[str, dict[str, list[str]]] = {}
    for each in uses:
        number = f"{each.line} (write)" if each.kind == "write" else str(each.line)
        name = "" if is_test_path(each.path) else each.name.rpartition(".")[2]
        files.setdefault(each.path, {}).setdefault(name, []).append(number)
    return [
        f"  {path}:" + "; ".join(f"{','.join(numbers)} {name}".rstrip() for name, numbers in symbols.items())
        for path, symbols in files.items()
    ]


def _lines_by_file(references: Sequence[Reference]) -> list[str]:
    files: dict[str, list[str]] = {}
    for each in references:
        files.setdefault(each.path, []).append(str(each.line))
    return [f"  {path}:{','.join(numbers)}" for path, numbers in files.items()]


def sources_text(answer: Sources) -> str:
    lines = []
    for source in answer.sources:
        lines += [f"{source.path}:{source.start}-{source.end}", source.text]
        if source.shown_to < source.end:
            lines.append(f"… cut; the rest is {source.path}:{source.shown_to + 1}-{source.end}")
    return "\n".join(lines + _section("Other matches", _places(answer.others), 2 * _MAX_TARGETS))


def outline_text(answer: FileOutline, limit: int) -> str:
    lines = []
    around: list[Location] = []
    for symbol in answer.symbols:
        around = [each for each in around if each.end >= symbol.end and each.start < symbol.start]
        span = f"{symbol.start}-{symbol.end}" if symbol.end > symbol.start else symbol.start
        what = symbol.name if symbol.kind == "variable" else one_line(symbol.signature or symbol.name, 100)
        lines.append(f"{' ' * len(around)}{span} {what}")
        around.append(symbol)
    title = f"{answer.path}, {plural(answer.lines, 'line')}"
    return "\n".join(_section(f"{title}; symbols", lines, limit, if_empty=f"{title}; no symbols."))


def map_text(answer: CodeMap) -> str:
    """The map within its budget. What one section does not need goes to the next."""
    languages = ", ".join(f"{name} {count:,}" for name, count in answer.languages.items()) or "no code"
    lines = [one_line(f"Files: {languages}; tests {answer.tests:,}", 150)]
    mains_first = sorted(answer.entries, key=lambda each: each.reason != "main")
    sections = [
        ("Parts, largest first", [_part_line(each) for each in answer.parts], 0.55),
        ("Entry points", [f"  {each.path}:{each.line}  {each.reason}" for each in mains_first], 0.35),
        ("Most used", _places(answer.most_used), 1.0),
    ]
    for title, rows, share in sections:
        room = (answer.max_tokens - estimate_tokens("\n".join(lines))) * share
        lines += _fitting(title, rows, room)
    return "\n".join(lines)


def _part_line(part: Part) -> str:
    folder = f"{part.path}**" if part.has_subfolders else part.path or "./"
    return f"  {folder} ({part.files:,})  {', '.join(part.names)}"


def _fitting(title: str, rows: list[str], tokens: float) -> list[str]:
    """A section with as many rows as fit, whose title says how many there are."""
    fitting: list[str] = []
    for count in range(1, len(rows) + 1):
        heading = f"{title}:" if count == len(rows) else f"{title} ({count} of {len(rows):,}):"
        if estimate_tokens("\n".join(["", heading, *rows[:count]])) > tokens:
            break
        fitting = [heading, *rows[:count]]
    return fitting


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
    return "\n".join([*_targets(answer.targets), *_reach_lines(answer, limit, "it")])


def diff_text(answer: Impact, limit: int) -> str:
    if not answer.files:
        return "Nothing has changed."
    changed: dict[str, list[str]] = {path: [] for path in answer.files}
    for each in answer.targets:
        changed[each.path].append(each.name)
    for each in answer.removed:
        changed[each.path].append(f"{each.name} (removed)")
    rows = [f"  {path}  {_first_few(names, 2 * _TESTS_A_FILE)}".rstrip() for path, names in changed.items()]
    lines = _section("Changed files", rows, limit)
    lines += _mentions(answer.dangling, limit, "Removed, but still named")
    lines += _reach_lines(answer, limit, "the change")
    lines += _section("Cards", [f"  {card.line()}" for card in answer.cards], _NOTES if limit else 0)
    lines += _section("Decisions", [f"  {line}" for line in answer.decisions], _NOTES if limit else 0)
    return "\n".join(lines)


def _reach_lines(answer: Impact, limit: int, what: str) -> list[str]:
    affected = [_affected_line(each) for each in answer.affected]
    lines = _section("Affected, by depth", affected, limit, if_empty="No resolved callers outside tests.")
    no_tests = f"No test was found to reach {what}."
    lines += _section(f"Test files that reach {what}", _test_lines(answer.tests, limit), limit, if_empty=no_tests)
    lines += _mentions(answer.mentions, limit, f"Other places that name {what}")
    if answer.is_cut:
        lines.append("There are more: the search stopped early. Lower the depth.")
    return lines


def _test_lines(tests: Sequence[Affected], limit: int) -> list[str]:
    """A line for each test file, nearest first, with its first tests."""
    files: dict[str, list[Affected]] = {}
    for each in tests:
        files.setdefault(each.path, []).append(each)
    lines = []
    for path, held in files.items():
        names = [f"{each.name} [guess]" if each.guess else each.name for each in held if each.name]
        lines.append(f"  {path}:{held[0].line}  {_first_few(names, _TESTS_A_FILE if limit else 0)}".rstrip())
    return lines


def _first_few(names: list[str], count: int) -> str:
    if count and len(names) > count:
        return f"{', '.join(names[:count])} and {len(names) - count:,} more"
    return ", ".join(names)


def _affected_line(affected: Affected) -> str:
    line = f"  {affected.depth} {affected.path}:{affected.line}  {affected.name}"
    if affected.depth > 1:
        line += f" -> {affected.via}"
    if affected.is_entry:
        line += f" [entry] {affected.entry}".rstrip()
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
    return "\n".join([*lines, "Exported, decorated and overriding ones count as used, as do any named elsewhere."])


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
    lines.append("Not looked at: ignored files, hidden ones other than configuration, node_modules and site-packages.")
    return "\n".join(lines)


def _left_out_line(title: str, group: LeftOut) -> str:
    line = f"{title}, {group.reason}: {group.count:,}"
    if not group.examples:
        return line
    examples = [*group.examples, "…"] if group.count > len(group.examples) else group.examples
    return f"{line} ({', '.join(examples)})"
