"""How often code search finds the right symbol, or the right file.

    python benchmarks/code_search.py CORPORA QUESTIONS [--mode graph|both] [--misses]

QUESTIONS is JSON Lines. Each row has `corpus` (a folder under CORPORA), `query`, and either `symbols` (any of which is
right) or `relevant` (paths). Symbols are scored by whether one is among the first five hits, and paths by NDCG@10.
Set BACKSTORY_HOME to a scratch folder; for `both`, run `backstory embed` in each corpus first.
"""

import argparse
import json
import math
from pathlib import Path
from statistics import mean
from typing import Any

from backstory import Backstory, Found


def has_symbol(found: Found, symbols: list[str]) -> float:
    return float(any(f".{hit.name}".endswith(f".{name}") for hit in found.hits[:5] for name in symbols))


def ndcg(found: Found, relevant: list[str]) -> float:
    paths = list(dict.fromkeys(hit.path for hit in found.hits))[:10]
    gain = sum(1 / math.log2(rank + 2) for rank, path in enumerate(paths) if path in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(len(relevant)))


def score(backstory: Backstory, corpora: Path, question: dict[str, Any], mode: Any) -> float:
    limit = 5 if "symbols" in question else 40
    found = backstory.code.search(
        question["query"], project=corpora / question["corpus"], mode=mode, limit=limit, snippets=False, enrich=False
    )
    return has_symbol(found, question["symbols"]) if "symbols" in question else ndcg(found, question["relevant"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--mode", choices=["graph", "both"], default="graph")
    parser.add_argument("--misses", action="store_true")
    arguments = parser.parse_args()
    scores: dict[str, list[float]] = {"all": []}
    with Backstory() as backstory:
        for question in map(json.loads, arguments.questions.read_text("utf-8").splitlines()):
            result = score(backstory, arguments.corpora, question, arguments.mode)
            for group in ("all", question["corpus"]):
                scores.setdefault(group, []).append(result)
            if arguments.misses and not result:
                print(f"missed in {question['corpus']}: {question['query']}")
    for group, results in scores.items():
        print(f"{group}: {mean(results):.3f} of {len(results)}")


if __name__ == "__main__":
    main()
