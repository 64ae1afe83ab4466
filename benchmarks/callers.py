"""Precision and recall of `code callers` in one repository, against what a compiler says that its names mean.

    python benchmarks/callers.py REPOSITORY MENTIONS [--codegraph DATABASE] [--misses]

MENTIONS has a line of JSON for each place where a name is written:

    {"path": "src/a.rs", "line": 7, "name": "save", "definition": ["src/disk.rs", 12]}

`definition` is the function that the name means there, `[]` if it is no function of the repository, and `null` if that
is undecided. A seeded sample of the functions with 1 to 30 callers is scored. A caller is the definition around a
mention. Guesses do not count as found. A reported call is wrong if its name is known to mean something else there.
It is neither right nor wrong if it is undecided, or is reported as a call of a method that the function overrides.
"""

import argparse
import json
import random
import sqlite3
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from pathlib import Path

from backstory import Backstory, BackstoryError

SAMPLE, MAX_CALLERS, SEED = 150, 30, 1

Place = tuple[str, int]  # a path and a line
Finder = Callable[[Place], list[tuple[Place, bool]]]  # a function's uses, each with whether it goes through a base


class Truth:
    def __init__(self, mentions: Path) -> None:
        self.uses: dict[Place, set[Place]] = defaultdict(set)
        self.names: dict[Place, str] = {}
        self.decided: set[tuple[Place, str]] = set()
        for line in mentions.read_text("utf-8").splitlines():
            mention = json.loads(line)
            place, meaning = (mention["path"], mention["line"]), mention["definition"]
            if meaning is not None:
                self.decided.add((place, mention["name"]))
            if meaning:
                function = (meaning[0], meaning[1])
                self.uses[function].add(place)
                self.names[function] = mention["name"]


def by_backstory(backstory: Backstory, root: Path, function: Place) -> list[tuple[Place, bool]]:
    try:
        sites = backstory.code.callers("{}:{}".format(*function), project=root).callers
    except BackstoryError:  # the function itself was not found
        return []
    return [((site.path, site.line), site.dispatch) for site in sites if not site.guess]


def by_codegraph(database: Path, names: dict[Place, str], function: Place) -> list[tuple[Place, bool]]:
    sql = """
        SELECT source.file_path, edges.line FROM edges
        JOIN nodes AS source ON source.id = edges.source JOIN nodes AS target ON target.id = edges.target
        WHERE edges.kind IN ('calls', 'references') AND edges.line AND edges.provenance IS NOT 'heuristic'
          AND target.file_path = ? AND ? BETWEEN target.start_line AND target.end_line AND target.name = ?"""
    with closing(sqlite3.connect(database)) as db:
        return [((path, line), False) for path, line in db.execute(sql, (*function, names[function]))]


def score(truth: Truth, find: Finder, caller_at: Callable[[Place], Place], *, show_misses: bool) -> str:
    functions = [each for each in sorted(truth.uses) if len(set(map(caller_at, truth.uses[each]))) <= MAX_CALLERS]
    sample = random.Random(SEED).sample(functions, min(SAMPLE, len(functions)))
    counts: Counter[str] = Counter()
    for function in sample:
        name, found = truth.names[function], find(function)
        true = {caller_at(place): place for place in truth.uses[function]}
        reported = {caller_at(place) for place, _ in found}
        refuted = [place for place, via_base in found if not via_base and (place, name) in truth.decided]
        wrong = {caller_at(place): place for place in refuted if caller_at(place) not in true}
        missed = [place for caller, place in true.items() if caller not in reported]
        counts.update(true=len(true), right=len(true) - len(missed), wrong=len(wrong))
        if show_misses:
            for label, places in (("missed", missed), ("wrong", list(wrong.values()))):
                for path, line in places:
                    print(label, name, "{}:{}".format(*function), f"{path}:{line}", sep="\t")
    precision = counts["right"] / max(1, counts["right"] + counts["wrong"])
    recall = counts["right"] / max(1, counts["true"])
    return f"precision {precision:.3f}, recall {recall:.3f} ({len(sample)} functions, {counts['true']} callers)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("mentions", type=Path)
    parser.add_argument("--codegraph", type=Path, help="its database of the same repository, to score beside ours")
    parser.add_argument("--misses", action="store_true", help="list each missed or wrong caller")
    options = parser.parse_args()
    root, truth = options.repository.resolve(), Truth(options.mentions)
    with tempfile.TemporaryDirectory() as home, Backstory(home) as backstory:

        @cache
        def spans(path: str) -> list[range]:
            symbols = backstory.code.symbols_in(path, (root / path).read_text("utf-8", "replace"))
            return [range(symbol.start, symbol.end + 1) for symbol in symbols]

        def caller_at(place: Place) -> Place:
            path, line = place
            return path, max((span.start for span in spans(path) if line in span), default=0)

        ours = partial(by_backstory, backstory, root)
        print(root.name, "Backstory:", score(truth, ours, caller_at, show_misses=options.misses))
        if options.codegraph:
            theirs = partial(by_codegraph, options.codegraph, truth.names)
            print(root.name, "codegraph:", score(truth, theirs, caller_at, show_misses=False))


if __name__ == "__main__":
    main()
