"""The shell parser, and what `fix` and the briefing make of its steps."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.core.shell import UNKNOWN, hides_status, parse, without_heredocs
from backstory.history.commands import checks_of, steps_of

COMMIT = 'git commit -m "$(cat <<\'EOF\'\nIt\'s "done"; really (yes)\nEOF\n)"'


def test_steps_have_their_words_and_their_folder():
    steps = parse("(cd web && CI=1 npm test 'a b' $MORE 2>&1) ; sudo make >> log", "/srv/shop")
    assert [(step.words, step.folder, step.target) for step in steps] == [
        (["cd", "web"], "/srv/shop", ""),
        (["npm", "test", "a b", f"{UNKNOWN}MORE"], "/srv/shop/web", ""),
        (["make"], "/srv/shop", "log"),
    ]


@pytest.mark.parametrize(
    "command",
    [
        "pytest tests",
        "cd api && pytest tests -q 2>&1 | tail -5",
        "(cd api; pytest tests)",
        "# it's flaky; try again\npytest tests  # all | any",
        "NAME='a b' DEBUG=1 timeout 60 pytest tests",
        "pytest tests > out.txt 2>/dev/null",
        "pytest \\\n  tests",
        "echo y | pytest tests | sort",
    ],
)
def test_the_same_run_is_the_same_step(command):
    assert steps_of(command) == ["pytest tests"]


@pytest.mark.parametrize(
    "command", ['grep -n "a > b; c" x.py', "# see\nls", "cat x | sort | uniq", "(git status)", "ls >/dev/null", "A=1"]
)
def test_looking_is_no_step(command):
    assert steps_of(command) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pytest $A", "pytest $B"),
        ("./run < a.txt", "./run < b.txt"),
        ("python - <<E\na\nE", "python - <<E\nb\nE"),
        ("echo a > x", "echo a > y"),
        ("out=$(make a)", "out=$(make b)"),
        ("run 'open a", "run 'open b"),
    ],
)
def test_different_runs_are_different_steps(one, other):
    assert steps_of(one) != steps_of(other)


def test_an_edit_beside_a_check_is_not_part_of_it():
    assert checks_of("cat > a.py <<'E'\nx; y\nE\nsed -i s/a/b/ b.py && pytest") == {"pytest"}


def test_reading_goes_on_after_a_long_argument():
    assert [step.words[:2] for step in parse(f"{COMMIT} && git push")] == [["git", "commit"], ["git", "push"]]


@pytest.mark.parametrize(
    ("command", "hidden"),
    [
        ("pytest | tail", True),
        ("pytest || (echo no)", True),
        ("(pytest)\necho done", True),
        ("cd a &&\n  pytest;\n", False),
        ("pytest -k 'a|b'  # x; y", False),
        ("python - <<E\na | b\nE\n", False),
        (COMMIT, False),
    ],
)
def test_a_later_program_hides_the_status(command, hidden):
    assert hides_status(command) == hidden


def test_heredocs_are_left_out_for_showing():
    assert without_heredocs("python - <<'E' | tail\na\nE\nls") == "python - <<… | tail\nls"
    assert without_heredocs(COMMIT) == 'git commit -m "$(cat <<…\n)"'


PIECES = [*"a \n'\"\\#()|&;<>$=", "<<E", "\nE\n", "$(cat <<E", "sudo ", "time ", "timeout "]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_can_be_read(command):
    assert all(step.words and len(step.words) == len(step.written) for step in parse(command))
    assert all(steps_of(command))
    assert "<<" in command or without_heredocs(command) == command
