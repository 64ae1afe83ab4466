"""Every use of a type, field, constant or function: each place that names it, less those that mean something else."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from backstory.code.graph.edges import Graph, name_of
from backstory.code.graph.meanings import Meanings, Subject, Verdict
from backstory.code.graph.occurrences import Occurrence, Regions, files_naming, is_plain_word, occurrences
from backstory.code.graph.targets import definitions_of, fields_of
from backstory.code.index.exclusions import GENERATED
from backstory.code.index.repository import repository
from backstory.code.index.roles import role_of
from backstory.code.index.snapshot import File, Snapshot
from backstory.code.index.units import Definition, Unit
from backstory.code.search.snippets import masked_line
from backstory.code.source import Location
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr

_KEPT_MENTIONS = 50


class Reference(Struct, frozen=True):
    path: str
    line: int
    kind: str  # `call`, `use`, `write`, `generated`, or a `Region` other than code
    guess: bool  # only the name links it to the target
    name: str  # of the symbol around it
    text: str = ""  # its line, masked; only for the first guesses, which a reader has to judge

    @property
    def can_run(self) -> bool:
        return self.kind not in ("comment", "doc", "import")


class References(Struct):
    targets: list[Location]  # empty for a name that no indexed symbol or field has
    references: list[Reference]  # certain ones first


class Mentions(Struct):
    """The places that name a symbol and could run it, but are not among its calls."""

    count: int = 0
    first: list[Reference] = []


def references(home: Home, folder: str | Path, target: str, progress: Progress = silent) -> References:
    """Every use of a symbol or a field. For any other name, such as a key in the configuration, every occurrence."""
    with repository(home, folder).current(progress) as index:
        try:
            definitions = definitions_of(index, folder, target)
        except BackstoryError as error:
            if error.code != "unknown_symbol":
                raise
            return _references_to_field(index, target.strip(), progress, error)
        locations, subjects = [each.location for each in definitions], subjects_of(index, definitions)
        del definitions  # or their facts could not be let go
        return References(locations, _with_text(index, sorted(uses_of(index, subjects, progress), key=_order)))


def _references_to_field(index: Snapshot, target: str, progress: Progress, unknown: BackstoryError) -> References:
    fields = fields_of(index, target)
    subjects = [Subject(field.name.rpartition(".")[2], owner=item) for field, item in fields]
    found = sorted(uses_of(index, subjects or [Subject(target)], progress), key=_order) if target else []
    declared = {(field.path, field.line) for field, _ in fields}
    if not (found or fields):
        raise unknown
    uses = [each for each in found if (each.path, each.line) not in declared]
    return References([field for field, _ in fields], _with_text(index, uses))


def subjects_of(index: Snapshot, definitions: Sequence[Definition]) -> list[Subject]:
    """Each definition under each name that it is known by."""
    graph = index.derived(Graph)
    return [
        Subject(name, index.item_of(each), is_alias=name != each.symbol.name)
        for each in definitions
        if each.symbol.kind != "heading"
        for name in sorted(graph.reverse.spellings(each))
    ]


def mentions_of(
    index: Snapshot, subjects: Sequence[Subject], listed: set[tuple[str, int]], progress: Progress = silent
) -> Mentions:
    """The uses that are not on the `listed` lines. Comments, docs and imports run nothing, and do not count."""
    return mentions_among(index, uses_of(index, subjects, progress), listed)


def mentions_among(index: Snapshot, uses: Iterable[Reference], listed: set[tuple[str, int]]) -> Mentions:
    found = [each for each in uses if each.can_run and (each.path, each.line) not in listed]
    found.sort(key=_order)
    return Mentions(len(found), _with_text(index, found[:_KEPT_MENTIONS]))


def uses_of(index: Snapshot, subjects: Sequence[Subject], progress: Progress = silent) -> Iterator[Reference]:
    """One reference for each line that uses a subject, or may."""
    by_name = defaultdict(list)
    for subject in subjects:
        by_name[subject.name].append(subject)
    files = files_naming(index, by_name)
    for done, file in enumerate(files):
        progress(tr("Finding references"), done, len(files))
        index.trim()
        by_line: dict[int, Reference] = {}
        for found in _uses_in(index, file, by_name):
            if found.line not in by_line or _order(found) < _order(by_line[found.line]):
                by_line[found.line] = found
        yield from by_line.values()
    yield from _in_generated_code(index, {each.name for each in subjects if not each.is_alias})


def _in_generated_code(index: Snapshot, names: set[str]) -> Iterator[Reference]:
    """The first line of each generated file that has a name. Such files are not indexed, but they do call."""
    distinctive = [name for name in names if not is_plain_word(name)]
    for path in index.left_out(GENERATED) if distinctive else ():
        first = next(occurrences(index.text_of(path), distinctive), None)
        if first:
            yield Reference(path, first.line, "generated", guess=True, name="")


def _uses_in(index: Snapshot, file: File, subjects: dict[str, list[Subject]]) -> Iterator[Reference]:
    text = index.text_of(file.path)
    written = list(occurrences(text, subjects))
    if not written:
        return
    unit = index.unit(file)
    meanings, regions = Meanings(index.derived(Graph), unit), Regions(unit, text)
    defined = Counter((symbol.name, symbol.line) for symbol in unit.symbols if symbol.kind != "heading")
    for each in written:
        if defined[each.name, each.line]:
            defined[each.name, each.line] -= 1
            continue
        kind, verdict = _judge(each, subjects[each.name], meanings, regions)
        is_only_alias = all(subject.is_alias for subject in subjects[each.name])
        if verdict == "yes" or (verdict == "maybe" and not is_only_alias):
            yield Reference(file.path, each.line, kind, verdict == "maybe", _around(unit, each.line))


def _judge(each: Occurrence, subjects: list[Subject], meanings: Meanings, regions: Regions) -> tuple[str, Verdict]:
    """What kind of use an occurrence is, and whether it means one of the subjects."""
    verdict = meanings.of_call(each, subjects)
    if verdict:
        return "call", verdict
    region = regions.of(each)
    if region == "import":
        return region, meanings.of_name(each, subjects)
    if region == "code":
        return "write" if each.is_assigned else "use", meanings.of_name(each, subjects)
    return region, "no" if each.is_prose else "maybe"


def _around(unit: Unit, line: int) -> str:
    around = unit.at_line(line)
    return name_of(around) if around else ""


def _order(reference: Reference) -> tuple[bool, bool, bool, bool]:
    """Certain before guessed, then what can run before what cannot, and live code before tests."""
    is_aside = role_of(reference.path) in ("test", "aside")
    return reference.guess, not reference.can_run, is_aside, reference.kind in ("string", "generated")


def _with_text(index: Snapshot, found: list[Reference]) -> list[Reference]:
    """Give the first guesses their lines."""
    places = [place for place, each in enumerate(found) if each.guess][:_KEPT_MENTIONS]
    lines = {path: index.text_of(path).split("\n") for path in {found[place].path for place in places}}
    for place in places:
        each = found[place]
        found[place] = replace(each, text=masked_line(lines[each.path], each.line))
    return found
