"""What is in tests/released/format-1.tar.xz, for the script that writes it and the tests that open it."""

from pathlib import Path

ARCHIVE = Path(__file__).parents[1] / "released/format-1.tar.xz"
WRITTEN_IN = "/tmp/fixture"
PASSPHRASE = "made-up 口令 for a fixture"

TOTALS = "11111111-0000-4000-8000-000000000001"  # a favourite, and distilled
CHILD = "agent-a2222222222222222"  # of TOTALS
FORK = "33333333-0000-4000-8000-000000000003"  # of TOTALS
TAX = "44444444-0000-4000-8000-000000000004"  # Codex, in Chinese; named and summarised; its log is gone
LONG = "55555555-0000-4000-8000-000000000005"  # of several chunks; its log is gone
OFFLOADED = "66666666-0000-4000-8000-000000000006"  # runs past midnight; the storage has the only copy
LINKED = "77777777-0000-4000-8000-000000000007"  # put under TOTALS by hand
HIDDEN = "88888888-0000-4000-8000-000000000008"
MOVED = "99999999-0000-4000-8000-000000000009"  # its project moved from `blog` to `journal`
ALIASED = "aaaaaaaa-0000-4000-8000-00000000000a"  # in `till`, which is an alias of `shop`
PULLED = "bbbbbbbb-0000-4000-8000-00000000000b"  # from the machine `desktop`
FORGOTTEN = "cccccccc-0000-4000-8000-00000000000c"  # its log is still there
SESSIONS = (TOTALS, CHILD, FORK, TAX, LONG, OFFLOADED, LINKED, HIDDEN, MOVED, ALIASED, PULLED)

NAME = "税额 rounding"
SUMMARY = "Tax on invoices is now rounded to whole cents."
TAX_ERROR = "TypeError: invoice amount must be an integer, not float"
REFUND_ERROR = "KeyError: 'paid_cents'"

# Asked in the project `shop`. The archive's answers.json has the release's answer to each, under the same name.
QUESTIONS = {
    "sessions": ("sessions", "--all", "--limit", "0"),
    "hidden": ("sessions", "--hidden"),
    "favourites": ("sessions", "--favourites"),
    "in shop": ("sessions", "--all", "--project", "."),
    "in journal": ("sessions", "--project", "journal"),
    "info": ("session", "info", TAX),
    "costs": ("costs", "--by", "session"),
    "costs by day": ("costs", "--by", "day"),
    "stats by day": ("stats", "--by", "day"),
    "tools": ("tools",),
    "files": ("files",),
    "why": ("why", "refund"),
    "fix": ("fix", REFUND_ERROR),
    "aliases": ("project", "alias", "list"),
    "moves": ("project", "log"),
    "bill": ("daemon", "bill", "--since", "2026-01-01"),
    "remote": ("remote", "status"),
    "cards": ("cards", "list", "--all", "--limit", "0"),
}
