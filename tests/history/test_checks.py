import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.agents.base.records import Call
from backstory.history.checks import checks_in, passed, runs_again

GO_FAILURE = "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 1\nFAIL\tshop/cart\t0.1s\nok  \tshop/tax\t0.1s"


@pytest.mark.parametrize(
    ("failed", "later"),
    [
        ("go test ./cart -run TestTotal -count=1", "go test -race ./..."),
        ("go test ./...", "go test ./cart/"),
        ("go test ./...", "GOCACHE=/tmp/go go test ./cart -run 'TestTotal|TestTax' -timeout 30s"),
        ("go build ./...", "go test ./..."),
        ("go vet ./... && go test ./...", "mise run test"),
        ("golangci-lint run ./...", "mise run lint:go"),
        ("npm test", "npx vitest run"),
        ("pnpm --filter web exec vitest run src/a.test.ts", "cd apps/web && pnpm test:unit"),
        ("bunx tsc --noEmit -p tsconfig.json", "bun run typecheck"),
        ("pytest tests/test_a.py::test_b -x", "uv run --with httpx python3 -m pytest tests"),
        (".venv/bin/pytest -k total", "make lint test"),
        ("cargo test total", "timeout 60 cargo nextest run"),
        ("ruff check src", "just check"),
        ("./gradlew :app:test", "gradle app:test --info"),
        ("./load.sh data.csv", "./load.sh data.csv | tail"),
    ],
)
def test_the_same_check_under_another_spelling(failed, later):
    assert runs_again(later, failed, GO_FAILURE)


@pytest.mark.parametrize(
    ("failed", "later"),
    [
        ("go test ./...", "go test ./tax"),
        ("go test ./...", "go test ./cart -run TestEmpty"),
        ("go test ./...", "go build ./..."),
        ("golangci-lint run", "go vet ./..."),
        ("ruff check && mypy", "mypy"),
        ("pytest", "npm test"),
        ("pytest", "pytest --collect-only"),
        ("pytest", "pip install pytest"),
        ("npm test", "npm install vitest"),
        ("npm run test:e2e", "npm test"),
        ("cd api && npm test", "cd web && npx jest"),
        ("cd /srv/api && npx tsc", "cd /srv/web && npx tsc"),
        ("pnpm --filter api test", "pnpm --filter web test"),
        ("./load.sh a.csv", "./load.sh b.csv"),
    ],
)
def test_another_check(failed, later):
    assert not runs_again(later, failed, GO_FAILURE)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("", True),
        ("error: retrying\n12 pass\n0 fail", True),
        ("cart.go:3:1: exported name needs a comment (revive)", False),
        ("a.ts(1,2): error TS2304: Cannot find name 'x'.", False),
        ("11 pass\n1 fail", False),
        ("KeyError: 'rate'", False),
    ],
)
def test_the_output_tells_where_a_pipe_hid_the_status(output, expected):
    assert passed(Call("shell", output, ok=True, command="make check | tail")) is expected


@given(st.lists(st.sampled_from(["npm", "run", "--filter", "-C", "test", "go", "-k", "&&", "'", "$x", "--", "uv"])))
def test_any_command_repeats_itself(words):
    command = " ".join(words)
    assert all(check.covers(check) for check in checks_in(command))
