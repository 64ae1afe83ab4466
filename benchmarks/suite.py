"""Every timing in benchmarks/results/ that needs no server of your own, in one run, as one Markdown report.

    python benchmarks/suite.py WORK --homes TINY USUAL LARGE --repositories SMALL LARGE --queries FILE [PEER OPTIONS]

The homes are generated histories, and are only read, as are the real corpora in `--real HOMES`. The repositories are
source trees, such as gin and Django, and FILE has a question about the large one on each line. Corpora or a peer that
are not given are left out. Run it on an idle machine, in a network namespace that has only loopback, with the embedding
model already in HF_HOME.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

PEER_OPTIONS = ("agentsview", "ccusage", "semble", "codegraph", "mempalace", "minilm")


def parts(options, work):
    """Each script's arguments, by the page that holds its figures."""

    def peers(*names):
        return [f"--{name}={path}" for name in names if (path := getattr(options, name))]

    usual, (small, large) = options.homes[1], options.repositories
    indexes = ["--ours", work / "ours", "--theirs", work / "theirs"]
    history = [["history.py", work / "appended-to", *peers("agentsview")]]
    if options.real:
        history.append(["history.py", "--real", *options.real, *peers("agentsview")])
    return {
        "history": history,
        "costs": [["costs.py", usual, work, *peers("agentsview", "ccusage")]],
        "web": [["web.py", usual, *indexes, *peers("agentsview"), *more] for more in ([], ["--browser"])],
        "recall": [
            ["recall_speed.py", usual, large, work / "recall"],
            ["hook.py", usual, "--repository", work / "recall/tree"],
        ],
        "code": [["code_index.py", large, options.queries, *peers("semble", "codegraph")]],
        "cards": [["cards.py", "speed", work / "cards", *peers("mempalace", "minilm")], ["cards.py", "redact", large]],
        "readers": [["readers.py", work]],
        "moving": [["moving.py", usual]],
        "remote": [["remote.py", usual, work / "machines", work / "storage"]],
        "everything": [["everything.py", small, *options.homes, *peers("agentsview", "ccusage")]],
    }


def main():
    def path(text):
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=path, help="a new folder")
    parser.add_argument("--homes", type=path, nargs=3, required=True)
    parser.add_argument("--real", type=path, nargs="+", metavar="HOMES")
    parser.add_argument("--repositories", type=path, nargs=2, required=True)
    parser.add_argument("--queries", type=path, required=True)
    parser.add_argument("--only", nargs="+", metavar="PAGE")
    for name in PEER_OPTIONS:
        parser.add_argument(f"--{name}", type=path)
    options = parser.parse_args()
    scripts = parts(options, options.work)
    if unknown := set(options.only or ()) - scripts.keys():
        parser.error(f"there is no page {min(unknown)}; give any of: {', '.join(scripts)}")
    options.work.mkdir(parents=True)
    failed = []
    for page in options.only or scripts:
        print(f"\n## {page}\n", flush=True)
        if page == "history":
            shutil.copytree(options.homes[1], options.work / "appended-to")
        for script, *arguments in scripts[page]:
            if subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=False).returncode:
                failed.append(script)
    if failed:
        raise SystemExit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
