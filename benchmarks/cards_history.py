"""History search by keyword, by meaning and by both, on the LoCoMo dialogues.

    python benchmarks/cards_history.py ZIP DIALOGUE ...

ZIP is data/locomo10.zip of snap-research/locomo (CC BY-NC 4.0: measure with it, do not ship it). Each dialogue's
sessions are saved as Claude Code logs in a scratch home, and each question ranks them. Set HF_HOME to keep the model.
"""

import json
import os
import re
import sys
import tempfile
import zipfile
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from backstory import Backstory

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.logs import ClaudeLog

MODES = ("keyword", "semantic", "hybrid")


def ranks_in(dialogue: dict, home: Path) -> dict[str, list[int]]:
    """For each mode and question, the place of the first session that holds its evidence; 0 if not in the first 10."""
    os.environ.update(HOME=str(home), USERPROFILE=str(home), BACKSTORY_HOME=str(home / "data"))
    for name in filter(re.compile(r"session_\d+").fullmatch, dialogue):
        start = datetime.strptime(dialogue[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        log = ClaudeLog(home, session=name, start=start)
        for turn in dialogue[name]:
            log.prompt(f"{turn['speaker']}: {turn.get('text', '')}")
    ranks = defaultdict(list)
    with Backstory() as backstory:
        backstory.embed(home)
        for item in dialogue["qa"]:
            if wanted := {f"session_{number}" for number in re.findall(r"D(\d+):\d+", str(item.get("evidence")))}:
                for mode in MODES:
                    hits = backstory.search(item["question"], store="history", mode=mode).hits
                    ranks[mode].append(next((place for place, hit in enumerate(hits, 1) if hit.id in wanted), 0))
    return ranks


def describe(ranks: dict[str, list[int]]) -> str:
    def figures(places: list[int]) -> str:
        sums = (places.count(1), sum(0 < place <= 5 for place in places), sum(1 / place for place in places if place))
        return "/".join(f"{total / len(places):.3f}" for total in sums)

    return "  ".join(f"{mode} {figures(places)}" for mode, places in ranks.items())


if __name__ == "__main__":
    for variable in [name for name in os.environ if not name.startswith(("PATH", "HF_", "SSL_", "SYSTEMROOT"))]:
        del os.environ[variable]  # no agent's real folder may be named
    archive, overall = zipfile.ZipFile(sys.argv[1]), defaultdict(list)
    print("hit@1/hit@5/MRR")
    for member in (f"data/multimodal_dialog/locomo10_v2/{number}.json" for number in sys.argv[2:]):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            found = ranks_in(json.loads(archive.read(member)), Path(scratch).resolve())
        print(Path(member).stem, describe(found), flush=True)
        for searched_by, places in found.items():
            overall[searched_by] += places
    print(f"all {len(overall['hybrid']):,}", describe(overall))
