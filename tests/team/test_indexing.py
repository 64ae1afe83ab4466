import base64
import json
import os
import re
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import closing
from http.server import BaseHTTPRequestHandler

import pytest
from support.cards import TOKEN
from support.origins import Origin
from support.servers import serving, wait_until

from backstory.code.team import collection, indexing
from backstory.code.team.git import repository_key
from backstory.code.team.reader import TeamReader
from backstory.code.team.server import is_from_here
from backstory.code.team.writer import TeamWriter
from backstory.core.home import Home


def function(name, about):
    return f'def {name}():\n    """{about}"""\n    return 1\n'


def stored(origin, branch="main"):
    """The state, the files that readers see, and every row."""
    with closing(TeamReader(Home())) as milvus:
        (state,) = (each for each in milvus.branches(repository_key(str(origin.path))) if each.branch == branch)
        return state, set(milvus.files(state)), list(milvus._rows(state, "id >= 0", list(collection.TEXT_FIELDS)))


def test_after_a_one_file_commit_only_that_file_is_embedded(origin, index, endpoint):
    assert index()["written"] == 3
    endpoint.texts.clear()
    assert (index()["written"], endpoint.texts) == (0, [])
    origin.commit({"shop/garage.py": function("wash", "Clean the vehicle.")})
    done = index()
    assert (done["written"], done["embedded"], done["commit"]) == (1, 2, origin.head)
    assert sorted(endpoint.texts) == ["shop garage:  wash", "wash: Clean the vehicle."]
    state, _, rows = stored(origin)
    assert (state.commit, state.model) == (origin.head, "synonyms")
    assert "park" not in str(rows)


def test_another_branch_reuses_vectors_even_on_another_server(origin, index, endpoint, monkeypatch, tmp_path):
    index()
    origin.git("switch", "-c", "release/1.x-发布")
    origin.commit({"shop/refund.py": function("refund", "Give the money back.")})
    monkeypatch.setenv("BACKSTORY_HOME", str(tmp_path / "other"))
    endpoint.texts.clear()
    assert index("release/1.x-发布")["written"] == 4
    assert all("refund" in text or text == "width" for text in endpoint.texts)
    assert "shop/refund.py" not in stored(origin)[1]


def test_deletions_and_force_pushes_are_followed(origin, index):
    first = origin.head
    origin.commit({"shop/garage.py": None, "shop/secret_plan.py": function("plan", "Regretted.")})
    index()
    assert stored(origin)[1] == {"shop/billing.py", "shop/checkout.py", "shop/secret_plan.py"}
    origin.git("reset", "--hard", first)
    origin.commit({"README.md": "# Shop\n"})
    assert index()["removed"] == 1
    state, files, rows = stored(origin)
    assert files == {row["path"] for row in rows} == set(origin.git("ls-files").split())
    assert state.commit == origin.head


@pytest.mark.parametrize("step", ["add", "record", "remove"])
def test_an_interrupted_run_leaves_a_whole_branch_and_resumes(backstory, origin, index, endpoint, monkeypatch, step):
    index()
    before = stored(origin)[1]
    after = {f"shop/part{n}.py": function(f"part{n}", f"Number {n}.") for n in range(3)}
    origin.commit(dict.fromkeys(before) | after)
    real, calls = getattr(TeamWriter, step), []

    def interrupt(*arguments):
        if len(calls) == (step != "record"):
            raise KeyboardInterrupt
        calls.append(real(*arguments))

    endpoint.texts.clear()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(indexing, "_TEXTS_AT_ONCE", 1)
        patch.setattr(TeamWriter, step, interrupt)
        indexing.index_branch(backstory.home, str(origin.path), "main")
    assert stored(origin)[1] >= (set(after) if step == "remove" else before)
    assert step == "remove" or stored(origin)[1] == before
    origin.commit({"shop/part2.py": None})
    assert index()["written"] == (step == "add")
    _, files, rows = stored(origin)
    assert files == {row["path"] for row in rows} == {"shop/part0.py", "shop/part1.py"}
    assert sum("part0" in text or "part 0" in text for text in endpoint.texts) == 2


def test_another_model_is_an_error_until_rebuilt(cli, origin, index, monkeypatch):
    index()
    monkeypatch.setenv("BACKSTORY_EMBEDDING_MODEL", "newer")
    for command in (("team", "index", origin.path), ("code", "search", "pay", "-p", origin.path)):
        assert "with the model synonyms, and this Backstory uses newer" in cli.error(*command, "--branch", "main")
    index("main", "--rebuild")
    assert stored(origin)[0].model == "newer"
    assert f"{origin.head[:10]}" in cli.text("team", "status")
    cli.json("team", "drop", origin.path, "--branch", "main", "--yes")
    assert "no branch of" in cli.error("code", "search", "pay", "-p", origin.path, "--branch", "main")


def test_it_walks_as_the_local_index_does_and_masks_secrets(origin, index, tmp_path):
    (tmp_path / "outside.py").write_text("password_file = 1\n")
    if sys.platform != "win32":
        (origin.path / "link.py").symlink_to(tmp_path / "outside.py")
    files = {".contextignore": "private/\n", "private/keys.py": "x = 1\n", "app.min.js": "x()", "empty.py": ""}
    origin.commit(files | {"shop/keys.py": f'def login(token="{TOKEN}"):\n    """Uses {TOKEN}."""\n'})
    assert index()["skipped"]["minified"] == 1
    _, files, rows = stored(origin)
    assert files == {"shop/billing.py", "shop/checkout.py", "shop/garage.py", "shop/keys.py"}
    assert TOKEN[4:].lower() not in str(rows).lower()


def test_every_call_keeps_within_the_full_servers_limits(cli, origin, index, endpoint, monkeypatch):
    """milvus-lite is more lenient: it counts characters for bytes, and takes larger requests."""
    from pymilvus import MilvusClient

    requests, upsert = [], MilvusClient.upsert
    monkeypatch.setattr(MilvusClient, "upsert", lambda *a, **k: requests.append(a[2]) or upsert(*a, **k))
    monkeypatch.setattr(collection, "REQUEST_BYTES", 50_000)
    monkeypatch.setattr(collection, "PAGE_ROWS", 7)
    long = "def 函数" + "名" * 400 + "():\n" + f"    x = '{'汉字 ' * 48}'\n" * 79
    wide = "".join(function(f"step{n}", f"Step {n}.") for n in range(300))  # more vectors than one field holds
    odd = "odd '名'.py" if sys.platform == "win32" else 'odd "名".py'
    origin.commit({f"many/{n}.py": function(f"f{n}", "One.") for n in range(20)} | {odd: long + wide})
    index()
    state, files, _ = stored(origin)
    assert len(files) == 24
    assert re.fullmatch(r"[A-Za-z_]\w{0,254}", state.collection, re.ASCII)
    assert len(requests) > 2
    for row in (row for request in requests for row in request):
        assert all(len(row[field].encode()) <= size <= 65_535 for field, size in collection.TEXT_FIELDS.items())
    endpoint.texts.clear()
    found = cli.json("code", "search", "step 7", "--mode", "vector", "-p", origin.clone().path, "--branch", "main")
    assert (found["hits"][0]["name"], endpoint.texts) == ("step7", ["step 7"])


def test_ssh_and_https_are_one_repository_and_no_token_is_kept(cli, origin, milvus, home, tmp_path):
    secret = "s3cr3tvalue"
    https, ssh = f"https://bot:{secret}@git.invalid/Acme/shop.git", "git@git.invalid:acme/shop"
    absent = f"https://bot:{secret}@git.invalid/acme/absent.git"
    rule = f'[url "file://{origin.path.as_posix()}"]\ninsteadOf = https://git.invalid/Acme/shop.git\n'
    (home / ".gitconfig").write_text(rule + '[protocol "https"]\nallow = never\n')  # so that no host is ever asked
    said = cli.text("team", "index", https, "--branch", "main") + cli.error("team", "index", absent, "-b", "main")
    assert "Its branches: main" in (wrong := cli.error("team", "index", https, "--branch", "mian"))
    assert secret not in said + wrong + cli.text("team", "status", "--json")
    assert not any(secret.encode() in f.read_bytes() for f in (tmp_path / "backstory").rglob("*") if f.is_file())
    clone = origin.clone()
    clone.git("remote", "set-url", "origin", ssh)
    assert cli.json("code", "search", "charge_card", "-p", clone.path, "--branch", "main")["hits"]


@pytest.mark.parametrize(
    ("given", "helper", "expected"),
    [
        ("bot:s3cr3t%2F$x", "", b"bot:s3cr3t/$x"),
        ("s3cr3t", "", b"s3cr3t:"),
        ("bot", "!grep -q username=bot && echo password=kept #", b"bot:kept"),
    ],
)
def test_a_password_reaches_the_git_server_but_no_command_line(cli, home, milvus, monkeypatch, given, helper, expected):
    (home / ".gitconfig").write_text(f'[credential]\nhelper = "{helper}"\n')
    sent, commands, start = [], [], subprocess.Popen

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent.append(self.headers["Authorization"])
            self.send_response(200 if sent[-1] else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

    monkeypatch.setattr(subprocess, "Popen", lambda words, **more: commands.append(words) or start(words, **more))
    with serving(Handler) as server:
        cli.error("team", "index", f"http://{given}@127.0.0.1:{server.server_port}/shop.git", "-b", "main")
    assert f"Basic {base64.b64encode(expected).decode()}" in sent
    assert commands
    assert "s3cr3t" not in str(commands)


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("http://bot:s3cr3t@git.invalid/shop.git", "unencrypted"),
        ("HTTP://git.invalid/shop.git", "unencrypted"),
        ("bot:s3cr3t@git.invalid/shop.git", "names no repository"),
        ("https://bot:1/s3cr3t@git.invalid/shop.git", "names no repository"),
    ],
)
def test_an_address_that_would_give_a_password_away_is_refused(cli, milvus, monkeypatch, url, complaint):
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("git was run"))
    assert complaint in (said := cli.error("team", "index", url, "--branch", "main"))
    assert "s3cr3t" not in said


def test_the_token_is_not_sent_unencrypted_to_another_machine(cli, origin, monkeypatch, write_settings):
    monkeypatch.setattr("backstory.code.team.reader.import_pymilvus", lambda: pytest.fail("it went on to connect"))
    write_settings('[team]\nmilvus = "http://milvus.invalid:19530"\ntoken = "a:b"\nrepositories = [{ url = "/shop" }]')
    for command in (("team", "status"), ("team", "serve"), ("code", "search", "park", "-p", origin.path, "-b", "main")):
        assert "Use an https:// address" in cli.error(*command)


def test_milvus_on_this_machine_is_not_asked_through_a_proxy(milvus, endpoint):
    proxy = {"http_proxy": f"http://127.0.0.1:{endpoint.server_port}", "BACKSTORY_TEAM_TOKEN": "a:b"}
    command = [sys.executable, "-m", "backstory", "team", "status"]
    assert subprocess.run(command, env=os.environ | proxy, capture_output=True, check=False).stderr == b""


def test_status_is_only_for_this_machine():
    asked = [("127.0.0.1", "localhost:7787"), ("192.0.2.1", "localhost:7787"), ("127.0.0.1", "example.com")]
    assert [is_from_here(*each) for each in asked] == [True, False, False]


def test_a_local_file_works_without_a_server(origin, tmp_path, monkeypatch):
    monkeypatch.setenv("BACKSTORY_TEAM_MILVUS", str(tmp_path / "index" / "team.db"))
    empty = Origin(tmp_path / "empty")
    empty.git("remote", "add", "origin", str(origin.path))

    def run(*arguments):
        command = [sys.executable, "-m", "backstory", "--json", *arguments, "--branch", "main"]
        return json.loads(subprocess.run(command, cwd=empty.path, capture_output=True, check=True).stdout)

    assert run("team", "index", str(origin.path))["files"] == 3
    assert run("code", "search", "automobile")["hits"][0]["path"] == "shop/garage.py"


def test_settings_and_a_missing_extra_give_clear_errors(cli, origin, monkeypatch, write_settings):
    command = ("team", "index", origin.path, "--branch", "main")
    assert "needs team.milvus" in cli.error(*command)
    for address in ("http://root:hunter2@127.0.0.1:1", "root:hunter2@127.0.0.1:1"):
        monkeypatch.setenv("BACKSTORY_TEAM_MILVUS", address)
        assert "is not an address" in (said := cli.error(*command))
        assert "hunter2" not in said
    monkeypatch.setenv("BACKSTORY_TEAM_MILVUS", "http://127.0.0.1:1")
    write_settings('[team]\nschedule = "often"\nrepositories = [{ url = "/srv/shop" }]')
    assert "not a cron expression" in cli.error("team", "serve")
    monkeypatch.setenv("BACKSTORY_TEAM_MILVUS", "team.db")
    monkeypatch.setattr("backstory.core.errors.find_spec", lambda module: None)
    assert "install '.[team]'" in cli.error(*command)


def test_serve_keeps_branches_current_and_reports_them(origin, milvus, write_settings):
    followed = f'{{ url = {json.dumps(str(origin.path))}, branches = ["gone", "main"] }}'
    write_settings(f'[team]\nport = 0\nschedule = "* * * * * *"\nrepositories = [{followed}]')
    command = [sys.executable, "-m", "backstory", "team", "serve", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]

            def get(path, **headers):
                with urllib.request.urlopen(urllib.request.Request(url + path, headers=headers)) as answer:
                    return json.load(answer)

            def is_current():
                return origin.head in [branch["commit"] for branch in get("/status")["branches"]]

            wait_until(is_current)
            origin.commit({"shop/new.py": function("new", "Fresh.")})
            wait_until(is_current)
            assert "has no branch 'gone'" in get("/status")["branches"][0]["error"]
            assert get("/health")["ok"]
            with pytest.raises(urllib.error.HTTPError, match="403"):
                get("/status", Host="example.com")
        finally:
            server.terminate()
    assert server.returncode == 0 or os.name == "nt"
