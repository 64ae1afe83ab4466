"""What agents do on Windows: PowerShell, Git Bash's and WSL's names for drives, and logs that are held open."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.logs import ClaudeLog
from support.workbench import repository

from backstory.agents.base.agent import Machine
from backstory.agents.base.moving.site import Site
from backstory.agents.base.tools import describe
from backstory.agents.base.wiring.pieces import Launcher
from backstory.core.paths import Moved, absolute, relative

SHOP, CART = r"C:\dev\shop", r"C:\dev\shop\src\cart.py"
needs_wsl_paths = pytest.mark.skipif(sys.platform == "win32", reason="it stands in for the Linux side of WSL")


def used(command):
    call = describe("powershell", {"command": command}, SHOP)
    return list(call.reads), [(edit.path, edit.old, edit.new, edit.kind) for edit in call.edits]


@pytest.mark.parametrize(
    "command",
    [
        "@'\nprice = 'it''s'\n'@ | Set-Content -Encoding utf8 src\\cart.py",
        "$text = @\"\r\nprice = 'it''s'\r\n\"@\nSet-Content -Path \".\\src\\cart.py\" -Value $text -NoNewline",
        "cd src; set-content cart.py 'price = ''it''''s'''",
        "\"price = 'it''s'\" |\n  Out-File -FilePath /c/dev/shop/src/cart.py",
        "$p = 'src/cart.py'; [System.IO.File]::WriteAllText($p, \"price = 'it''s'\", $utf8)",
        "@'\nprice = 'it''s'\n'@ > src/cart.py",
        "powershell.exe -NoProfile -Command \"Set-Content src/cart.py `\"price = 'it''s'`\"\"",
    ],
)
def test_powershell_writes_a_file(command):
    assert used(command) == ([], [(CART, "", "price = 'it''s'", "write")])


@pytest.mark.parametrize(
    "command",
    [
        r"(Get-Content src\cart.py -Raw) -replace 'sum\(x\)', 'total(x)' | Set-Content src\cart.py",
        "(Get-Content -LiteralPath 'src/cart.py').Replace('sum(x)', 'total(x)') | Set-Content -Path src/cart.py",
        "$p='src/cart.py'\n$c = Get-Content $p -Raw\n$c = $c.Replace(\n'sum(x)',\n'total(x)')\nSet-Content $p $c",
        "$p='src/cart.py'; [IO.File]::WriteAllText($p, [IO.File]::ReadAllText($p).Replace('sum(x)', 'total(x)'))",
    ],
)
def test_powershell_replaces_text_in_a_file(command):
    assert used(command) == ([CART], [(CART, "sum(x)", "total(x)", "replace")])


@pytest.mark.parametrize(
    "command",
    [
        'Set-Content src/cart.py "price = $price"',
        "Set-Content $target 'price = 1'",
        "Get-Date | Out-File src/cart.py",
        r"(Get-Content src/cart.py) -replace '\d+', '1' | Set-Content src/cart.py",
        "(Get-Content src/other.py).Replace('a', 'b') | Set-Content src/cart.py",
        "$t = 'a'; if ($x) { $t = 'b' }; Set-Content src/cart.py $t",
        "if ($x) { Set-Content src/cart.py 'a' }",
        "echo 'Set-Content src/cart.py a'",
    ],
)
def test_what_powershell_does_not_spell_out_is_no_edit(command):
    assert used(command)[1] == []


def test_powershell_reads_and_appends():
    command = "Get-Content -TotalCount 40 src/cart.py | Select-String total; Add-Content src/cart.py 'x = 1'"
    assert used(command) == ([CART], [(CART, "", "x = 1", "replace")])


PIECES = ["Set-Content", "Get-Content", "[IO.File]::WriteAllText", ".Replace", "-replace", "-Path", "$c", "'a'", "a.py"]


@given(st.lists(st.sampled_from([*PIECES, *"(){},;|=>'\"@`\n ", "@'\n", "\n'@"]), max_size=25))
def test_no_powershell_breaks_the_reader(pieces):
    for joint in ("", " "):
        reads, edits = used(f"{joint.join(pieces)} # Set-Content")
        assert all(path for path, *_ in edits) and all(reads)


@pytest.mark.parametrize(
    "path", ["/c/dev/shop/src/cart.py", "/mnt/c/dev/shop/src/cart.py", "/cygdrive/C/dev/shop/src/cart.py"]
)
def test_a_mounted_drive_is_that_drive(path):
    assert absolute(path, SHOP) == CART
    assert relative(path, SHOP) == relative(CART, "/mnt/c/dev/shop") == "src/cart.py"
    assert absolute(path, "/srv/shop") == path


def test_a_project_of_another_system_is_found_by_its_path(backstory, home):
    log = ClaudeLog(home, "/home/me/shop").prompt("Round the totals").reply("Rounded.")
    assert [session.id for session in backstory.sessions(project="/home/me/shop").sessions] == [log.id]


@needs_wsl_paths
def test_logs_across_wsl_are_offered_and_then_belong_to_the_project(backstory, home, monkeypatch):
    monkeypatch.setattr("backstory.core.paths.WSL_DRIVES", str(home / "mnt"))
    shop, theirs = repository(home / "mnt/c/dev/shop", {"cart.py": ""}), home / "mnt/c/Users/me"
    log = ClaudeLog(theirs, SHOP).prompt("Round the totals")

    def offers():
        return [finding.remedy for finding in backstory.doctor().findings if "WSL" in finding.message]

    [offer] = offers()
    assert backstory.sessions().sessions == []
    backstory.home.settings.path.write_text(f"[sources]\n{offer.rpartition(': ')[2]}", encoding="utf-8")
    assert [session.id for session in backstory.sessions(project=str(shop)).sessions] == [log.id]
    assert offers() == []


def test_a_move_keeps_each_spelling_of_a_windows_path(home):
    moved = Moved(SHOP, r"D:\work\store")
    assert moved.follow(rf"\\?\{SHOP}\src") == r"\\?\D:\work\store\src"
    assert moved.follow("/mnt/c/dev/shop") == "/mnt/c/dev/shop"

    registry = home / ".claude.json"
    registry.write_text(json.dumps({"projects": {"C:/dev/shop": {}, "c:/dev/shop": {}}}), encoding="utf-8")
    site = Site(str(home), Machine.here(), moved, [], [], lambda _, folder: folder)
    site.rekey(str(registry))
    assert [json.loads(new) for _, _, new in site.edits[0].edits] == ["D:/work/store", "d:/work/store"]
    assert site.notes == []


def test_a_log_is_followed_while_its_writer_holds_it_open(backstory, home):
    log = ClaudeLog(home).prompt("Round the totals")
    with log.path.open("ab"):
        backstory.index()
        log.prompt("Now add a wombat")
        assert [hit.id for hit in backstory.search("wombat").hits] == [log.id]


def test_a_commit_message_in_a_here_string_is_the_goal(backstory, home):
    log = ClaudeLog(home, SHOP).prompt("continue").edit("cart.py", "sum(x)", "round(sum(x))")
    command = "git commit -m @'\nRound totals once\n\nIt's what the \"tax office\" does; see #4.\n'@"
    log.tool("PowerShell", {"command": command}, "[main 1a2b3c4] Round totals once").reply("Committed.")
    assert [episode.goal for episode in backstory.outline(log.id).episodes] == ["Round totals once"]


@pytest.mark.skipif(sys.platform != "win32", reason="needs cmd")
def test_a_hook_line_runs_in_cmd_from_a_folder_with_a_space(home):
    program = home / "Program Files/backstory.cmd"
    program.parent.mkdir()
    program.write_text("@echo %*", encoding="ascii")
    line = Launcher([str(program)], platform="win32").hook_line("codex")
    assert subprocess.check_output(line, shell=True, text=True).split() == ["hook", "codex"]
