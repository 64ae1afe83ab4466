import json

import pytest
from support.logs import CodexLog


def call(log, name, arguments, state, output):
    form = f"Chunk ID: a1\nWall time: 1.0 seconds\nProcess {state}\nOriginal token count: 9\nOutput:\n"
    if "cmd" in arguments:
        form = f"Command: /bin/zsh -lc '{arguments['cmd']}'\n{form}"
    log._tool("function_call", {"name": name, "arguments": json.dumps(arguments)}, form + output)


@pytest.mark.parametrize("indexed_meanwhile", [False, True])
def test_a_polled_command_gets_its_output_and_status(cli, home, indexed_meanwhile):
    log = CodexLog(home).prompt("Fix the build")
    call(log, "exec_command", {"cmd": "go test ./..."}, "running with session ID 7", "# shop\n")
    call(log, "write_stdin", {"session_id": 7}, "running with session ID 7", "./cart.go:9:2: undefined: roundCents\n")
    if indexed_meanwhile:
        cli.text("index")
    call(log, "write_stdin", {"session_id": 7, "chars": ""}, "exited with code 1", "FAIL")
    log.edit("cart.go", "roundCents(x)", "round(x)")
    call(log, "exec_command", {"cmd": "go test ./..."}, "running with session ID 8", "")
    assert cli.json("fix", "undefined: roundCents")["fixes"] == []

    call(log, "write_stdin", {"session_id": 8}, "exited with code 0", "ok  shop")

    (fix,) = cli.json("fix", "undefined: roundCents")["fixes"]
    assert (fix["command"], fix["files"]) == ("go test ./...", ["cart.go"])
    assert cli.json("search", '"Wall time"')["hits"] == []
