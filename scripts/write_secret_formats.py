"""Refresh the providers' token formats, which the redactor takes from gitleaks.

    git clone https://github.com/gitleaks/gitleaks /tmp/gitleaks
    python scripts/write_secret_formats.py /tmp/gitleaks

Only formats that begin with their own prefix are taken, since the redactor tries a rule where its keyword stands.
Gitleaks' other rules find a value by a name beside it, which `labels.py` does for any name.
"""

import argparse
import json
import re
import subprocess
import tomllib
from pathlib import Path
from typing import Any

from hypothesis import Phase, find, settings
from hypothesis import strategies as st

TARGET = Path(__file__).parents[1] / "src/backstory/core/redaction/gitleaks.json"

# What the redactor's own rules mask more exactly, and a key that is public.
_LEFT_OUT = (
    "curl-",
    "flutterwave-public",
    "gitlab-session",
    "jwt",
    "private-key",
    "sentry-org",
    "slack-webhook",
    "sourcegraph",
)
_NAME_BESIDE_VALUE = r"[ \t\w.-]{0,20}"
_ENDINGS = (r"""(?:[\x60'"\s;]|\\[nr]|$)""", r"""(?:[\x60'"\s;]|\\[nr]|$|\b)""", r"(?:[^\w-]|\Z)", r"\b")
_SHORTEST_KEYWORD = 3  # a shorter one is in every text
_SHORTEST_REST = 24  # so much of a token is masked even where it was cut off


def translated(regex: str) -> str:
    """Go's expression as Python's, without the boundaries, which the redactor sets."""
    pattern = regex.replace("[[:alnum:]]", "[A-Za-z0-9]").replace(r"\z", r"\Z")
    pattern = pattern.removeprefix(r"\b").replace(r"(?i)\b", "(?i)")
    for ending in _ENDINGS:
        pattern = pattern.removesuffix(ending)
    pattern = re.sub(r"(?<!\\)\((?!\?)", "(?:", pattern)
    # Go takes a flag anywhere, for the rest of its group. Gitleaks puts it in the outermost one.
    if "(?i)" in pattern:
        pattern = pattern.replace("(?i)", "(?i:", 1).replace("(?i)", "") + ")"
    last_length = r"\{(\d+)(?:,\d*)?\}(?=\)*$)"
    return re.sub(last_length, lambda found: f"{{{min(int(found[1]), _SHORTEST_REST)},}}", pattern)


def usable(rule: dict[str, Any]) -> dict[str, Any] | None:
    if "path" in rule or rule["id"].startswith(_LEFT_OUT) or _NAME_BESIDE_VALUE in rule["regex"]:
        return None
    pattern = translated(rule["regex"])
    keywords = [keyword for keyword in rule["keywords"] if len(keyword) >= _SHORTEST_KEYWORD]
    examples = st.from_regex(re.compile(pattern.encode()), fullmatch=True)
    example = find(examples, bool, settings=settings(database=None, derandomize=True, phases=[Phase.generate]))
    if not example.decode(errors="replace").lower().startswith(tuple(keywords)):
        print(f"Left out {rule['id']}, which does not begin with a keyword.")
        return None
    return {"id": rule["id"], "keywords": keywords, "pattern": pattern, "whole_word": r"\b" in rule["regex"][:8]}


def main(checkout: Path) -> None:
    rules = tomllib.loads((checkout / "config/gitleaks.toml").read_text("utf-8"))["rules"]
    commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "HEAD"], text=True).strip()
    data = {
        "about": "Made by scripts/write_secret_formats.py from the rules of https://github.com/gitleaks/gitleaks",
        "commit": commit,
        "licence": (checkout / "LICENSE").read_text("utf-8").splitlines(),
        "formats": [found for rule in rules if (found := usable(rule))],
    }
    TARGET.write_text(json.dumps(data, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    main(parser.parse_args().checkout)
