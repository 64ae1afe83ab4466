import os
import shutil
import tempfile
import threading
from contextlib import closing
from pathlib import Path

import apsw
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cards import repository
from support.copies import text_of
from support.machines import Machine, days_ago

from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.daemon.jobs import JOBS, Turn


def objects(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def exchange(*machines):
    for _ in range(2):
        for machine in machines:
            machine.push()
        for machine in machines:
            machine.pull()


def write_memory(machine, sql, *values):
    machine.enter()
    with closing(open_memory(Home())) as memory:
        memory.execute(sql, values)


def test_sessions_show_and_filter_by_their_machine(laptop, desktop):
    theirs = (
        laptop.log().prompt("why does 数据库连接 time out").run("pytest", "OperationalError", ok=False).reply("pool")
    )
    ours = desktop.log().prompt("why does the build time out").reply("cache")
    exchange(laptop, desktop)
    assert laptop.history() == desktop.history()
    assert {name: (s["machine"], s["gone"]) for name, s in desktop.sessions().items()} == {
        theirs.id: ("laptop", False),
        ours.id: (None, False),
    }
    assert list(desktop.sessions("--machine", "Laptop")) == [theirs.id]
    assert list(desktop.sessions("--machine", "here")) == list(desktop.sessions("--machine", "desktop")) == [ours.id]
    assert desktop.found("OperationalError") == desktop.found("连接") == [theirs.id]
    assert desktop.found("time out", "--machine", "here") == [ours.id]
    assert "on laptop" in desktop.text("sessions")
    assert "here, desktop, laptop" in desktop.error("sessions", "--machine", "server")
    desktop.environment["PATH"] = ""  # no agent of this machine's is asked for its version
    copy = desktop("resume", theirs.id)
    assert "ran on laptop" in copy["notes"][0]
    assert "OperationalError" in text_of(copy)


def test_the_storage_reveals_no_text_and_no_name(laptop, folder):
    log = laptop.log("/srv/zebrafish").prompt("quokka " * 3).reply("fine")
    laptop.add_card("Wombat rule", "numbat")
    laptop.push()
    everything = b"".join(str(path.relative_to(folder)).encode() + data for path, data in objects(folder).items())
    for word in ("zebrafish", "quokka", "Wombat", "numbat", "laptop", "claude", log.id, "\x28\xb5\x2f\xfd"):
        assert word.encode("latin-1") not in everything


def test_repeating_changes_nothing(laptop, desktop, folder):
    laptop.log().prompt("one").reply("two")
    laptop.add_card("A rule", "body")
    exchange(laptop, desktop)
    before = objects(folder)
    for machine in (laptop, desktop):
        machine("index", "--rebuild")
        machine("search", "rule")
        assert machine.push()["bundles"] == 0
        assert (machine.pull()["sessions"], machine.pull()["cards"]) == (0, 0)
    assert objects(folder) == before


def test_a_long_session_sends_only_its_end_again(laptop, desktop, folder, monkeypatch):
    monkeypatch.setattr("backstory.remote.bundles.CHUNKS_A_BUNDLE", 2)
    log = laptop.log().prompt("start")
    for number in range(14):
        log.run(f"cat {number}", os.urandom(35_000).hex())
    assert laptop.push()["bundles"] > 3
    desktop.pull()
    log.prompt("and the ending").reply("done")
    pushed = laptop.push()
    assert (pushed["bundles"], pushed["removed"]) == (1, 1)
    desktop.pull()
    assert desktop.history() == laptop.history()
    assert desktop.found("ending") == desktop.found("start") == [log.id]


def test_a_rewound_log_takes_nothing_from_either_machine(laptop, desktop):
    log = laptop.log().prompt("keep").reply("kept")
    size = log.path.stat().st_size
    log.prompt("undo me").reply("undone")
    exchange(laptop, desktop)
    os.truncate(log.path, size)
    exchange(laptop, desktop)
    assert desktop.said(log.id) == laptop.said(log.id) == ["keep", "kept", "undo me", "undone"]


def test_a_response_counts_once_across_machines(laptop, desktop):
    start = days_ago(2)
    laptop.log(start=start).prompt("plan").reply("a plan", response="msg_shared", output=100)
    fork = desktop.log(start=start).prompt("plan").reply("a plan", response="msg_shared", output=100)
    fork.prompt("go on").reply("went on", output=7)
    exchange(laptop, desktop)
    for machine in (laptop, desktop):
        assert sum(session["output_tokens"] for session in machine.sessions().values()) == 107
    assert laptop.history() == desktop.history()


def test_a_log_copied_to_another_machine_is_one_session_that_may_go_on_there(laptop, desktop):
    log = laptop.log().prompt("first").reply("one")
    shutil.copytree(laptop.home, desktop.home, dirs_exist_ok=True)
    exchange(laptop, desktop)
    assert laptop.sessions()[log.id]["machine"] is desktop.sessions()[log.id]["machine"] is None
    desktop.log(session=log.id, start=log.now).prompt("second").reply("two")
    exchange(laptop, desktop)
    laptop("index", "--rebuild")
    assert laptop.said(log.id) == ["first", "one", "second", "two"]
    log.now = days_ago(0)
    log.prompt("back here").reply("three")
    exchange(laptop, desktop)
    assert desktop.said(log.id)[-2:] == laptop.said(log.id)[-2:] == ["back here", "three"]


def test_one_repository_is_one_project_and_one_path_is_not(laptop, desktop, tmp_path):
    here = repository(desktop.home / "shop", "https://example.com/acme/shop.git")
    same = laptop.log(repository(laptop.home / "src" / "shop-clone", "git@example.com:acme/shop.git")).prompt("a")
    workspace = repository(tmp_path / "workspace", "git@example.com:acme/blog.git")
    blog = laptop.log(workspace).prompt("b")
    laptop.push()
    shutil.rmtree(workspace)
    wiki = desktop.log(repository(workspace, "git@example.com:acme/wiki.git")).prompt("c")
    ours = desktop.log(here).prompt("d")
    desktop.pull()
    assert desktop.sessions("--project", here).keys() == {same.id, ours.id}
    assert desktop.sessions("--project", workspace).keys() == {wiki.id}
    assert desktop.sessions("--project", "example.com/acme/blog").keys() == {blog.id}


def test_excluded_folders_are_neither_sent_nor_taken(laptop, desktop):
    laptop.environment["BACKSTORY_HISTORY_EXCLUDE"] = "/srv/private"
    desktop.environment["BACKSTORY_HISTORY_EXCLUDE"] = "/srv/work"
    logs = [laptop.log(f"/srv/{name}").prompt(name) for name in ("private", "work", "shop")]
    assert laptop.push()["sessions"] == 2
    assert desktop.pull()["excluded"] == 1
    assert desktop.rows("SELECT id FROM session") == [(logs[2].id,)]


def test_forget_erases_everywhere_even_what_a_silent_machine_wrote(laptop, desktop, machine, folder):
    log = laptop.log().prompt("the xylophone secret").reply("noted")
    exchange(laptop, desktop)
    laptop.log(parent=log.id).prompt("a xylophone subtask").reply("done")
    laptop.push()
    desktop("forget", log.id, "--yes")
    assert desktop.push()["removed"] == 2
    assert not objects(folder / "bundles")
    third = machine("third")
    third.pull()
    assert laptop.push()["bundles"] == 0
    assert laptop.pull()["forgotten"] == 2
    log.prompt("more xylophone")
    assert laptop.sessions() == third.sessions() == {}
    assert b"xylophone" not in (laptop.data / "history.db").read_bytes()


def test_concurrent_card_edits_keep_both_and_the_copy_can_be_deleted(laptop, desktop):
    card = laptop.add_card("Deploys", "on Fridays")
    exchange(laptop, desktop)
    laptop("cards", "edit", card, "--body", "never on Fridays")
    desktop("cards", "edit", card, "--body", "on Mondays")
    laptop.push(), desktop.push()
    (copy,) = laptop.pull()["conflicts"]
    assert sorted(body for body, _ in laptop.cards().values()) == ["never on Fridays", "on Mondays"]
    assert [found["id"] for found in laptop("cards", "list", "--tag", "conflict")["cards"]] == [copy]
    assert desktop.pull()["conflicts"] == [copy]
    laptop("cards", "rm", copy, "--yes")
    exchange(laptop, desktop)
    assert laptop.cards() == desktop.cards() == {card: ("on Mondays", "active")}


def test_edits_in_turn_make_no_conflict_and_keep_their_versions(laptop, desktop, machine):
    card = laptop.add_card("Deploys", "first")
    for editor, body in ((desktop, "second"), (laptop, "third")):
        exchange(laptop, desktop)
        editor("cards", "edit", card, "--body", body)
    laptop.push()
    third = machine("third")
    assert third.pull()["conflicts"] == []
    versions = third.rows("SELECT state ->> 'body' FROM memory.card_version ORDER BY id")
    assert (versions, third.cards()) == ([("first",), ("second",)], {card: ("third", "active")})
    (ours,), (theirs,) = (each("cards", "get", card)["cards"] for each in (laptop, third))
    assert [ours[key] for key in ("version", "created", "updated")] == [
        theirs[key] for key in ("version", "created", "updated")
    ]


def test_a_deletion_carries_over_but_not_past_an_edit_that_it_did_not_see(laptop, desktop):
    plain, edited = laptop.add_card("Plain", "alpha"), laptop.add_card("Edited", "beta")
    exchange(laptop, desktop)
    desktop("cards", "edit", edited, "--body", "gamma")
    laptop("cards", "rm", plain, edited, "--yes")
    exchange(laptop, desktop)
    assert laptop.cards() == desktop.cards() == {edited: ("gamma", "active")}


def test_marks_merge_by_field_and_aliases_follow(laptop, desktop):
    write_memory(laptop, "INSERT INTO session_mark (agent, id, name) VALUES ('codex', 's', 'The fix')")
    write_memory(laptop, "INSERT INTO project_alias VALUES ('/old', '/new')")
    write_memory(desktop, "INSERT INTO session_mark (agent, id, favourite) VALUES ('codex', 's', 1)")
    exchange(laptop, desktop)
    marks, aliases = "SELECT name, favourite FROM memory.session_mark", "SELECT * FROM memory.project_alias"
    assert laptop.rows(marks) == desktop.rows(marks) == [("The fix", 1)]
    assert desktop.rows(aliases) == [("/old", "/new")]
    write_memory(desktop, "DELETE FROM project_alias; UPDATE session_mark SET name = NULL")
    exchange(laptop, desktop)
    assert (laptop.rows(marks), laptop.rows(aliases)) == ([(None, 1)], [])


def copy_stores(source, target):
    for name in ("history.db", "memory.db"):
        old, new = apsw.Connection(str(source / name)), apsw.Connection(str(target / name))
        with closing(old), closing(new), new.backup("main", old, "main") as copying:
            copying.step()


def test_a_machine_restored_from_an_old_copy_loses_nothing(laptop, tmp_path):
    laptop.log().prompt("old")
    laptop.push()
    copy_stores(laptop.data, tmp_path)
    log, card = laptop.log().prompt("newer"), laptop.add_card("Newer", "card")
    laptop.push()
    log.path.unlink()
    copy_stores(tmp_path, laptop.data)
    assert laptop.push()["removed"] == 0
    laptop.pull()
    assert (laptop.said(log.id), list(laptop.cards())) == (["newer"], [card])


def test_a_copied_data_folder_is_a_machine_of_its_own(laptop, desktop, machine):
    logs = [laptop.log().prompt("before the copy")]
    laptop.push()
    shutil.copytree(laptop.data, desktop.data)
    logs += [laptop.log().prompt("left"), desktop.log().prompt("right")]
    laptop.push(), desktop.push(), laptop.push()
    assert len(list((laptop.data.parents[1] / "storage" / "manifests").iterdir())) == 2
    third = machine("third")
    third.pull()
    assert third.sessions().keys() == {log.id for log in logs}


def test_new_storage_gets_everything(laptop, desktop, machine, tmp_path):
    log, card = laptop.log().prompt("hello there"), laptop.add_card("A card", "text")
    exchange(laptop, desktop)
    desktop.environment["BACKSTORY_REMOTE_URL"] = (tmp_path / "新 storage").as_uri()
    desktop.push()
    third = machine("third", tmp_path / "新 storage")
    third.pull()
    assert (third.sessions()[log.id]["machine"], list(third.cards())) == ("laptop", [card])


def test_the_daemon_pushes_and_pulls(laptop, desktop):
    (job,) = (job for job in JOBS if job.name == "remote")
    assert job.run(Turn(Home(), threading.Event())) == ""
    log = laptop.log().prompt("from the laptop")
    said = []
    for machine in (laptop, desktop, desktop):
        machine.enter()
        said.append(str(job.run(Turn(Home(), threading.Event()))))
    assert said == ["pushed 1 bundle", "pulled 1 change", ""]
    assert list(desktop.sessions()) == [log.id]


ACTIONS = ["talk", "talk", "add", "edit", "edit", "delete", "forget", "offload", "push", "pull", "sync", "sync"]


def test_three_machines_converge_in_any_order(tmp_path, cli, monkeypatch):
    steps = st.lists(st.tuples(st.integers(0, 2), st.sampled_from(ACTIONS), st.integers(0, 1)), min_size=8, max_size=25)

    @settings(max_examples=int(os.environ.get("PYTEST_EXAMPLES", 15)))
    @given(steps, st.permutations(range(3)), st.permutations(range(3)))
    def check(steps, push_order, pull_order):
        root = Path(tempfile.mkdtemp(dir=tmp_path))
        machines = [Machine(root, name, root / "storage", cli, monkeypatch) for name in "abc"]
        machines[0].add_card("Shared", "text")
        machines[0].push(), machines[1].pull(), machines[2].pull()
        logs, forgotten, overwritten, written = {}, set(), set(), {"text"}
        for number, (who, action, which) in enumerate(steps):
            machine, text = machines[who], f"text {number}"
            card = sorted(machine.cards().items(), key=lambda card: card[1])[which : which + 1]
            if action == "talk":
                logs.setdefault((who, which), machine.log()).prompt(text).reply("yes", response=f"msg_{number}")
            elif action == "add":
                machine.add_card(text, text)
                written.add(text)
            elif action in ("edit", "delete") and card:
                ((name, (body, _)),) = card
                machine("cards", *(("edit", name, "--body", text) if action == "edit" else ("rm", name, "--yes")))
                overwritten.add(body)
                written |= {text} if action == "edit" else set()
            elif action == "forget" and (session := next(iter(machine.sessions()), None)):
                forgotten.update(machine("forget", session, "--yes")["ids"])
            elif action == "offload":
                machine("remote", "offload", "--cold-days", 0)
            if action in ("push", "sync"):
                machine.push()
            if action in ("pull", "sync"):
                machine.pull()
        for _ in range(2):
            for who in push_order:
                machines[who].push()
            for who in pull_order:
                machines[who].pull()
        for machine in machines:
            machine("remote", "restore", "--all")
        a, b, c = ((machine.history(), machine.cards()) for machine in machines)
        assert a == b == c
        assert machines[0].sessions().keys() == {log.id for log in logs.values()} - forgotten
        assert {body for body, _ in machines[0].cards().values()} >= written - overwritten

    check()


def test_a_tier_and_web_searches_travel_with_their_session(laptop, desktop):
    usage = {"input_tokens": 100_000, "speed": "fast", "server_tool_use": {"web_search_requests": 2}}
    message = {"id": "msg_1", "model": "claude-opus-5", "content": "Found it.", "usage": usage}
    laptop.log().prompt("Look it up").record("assistant", message=message)
    exchange(laptop, desktop)
    assert desktop("costs")["total"]["cost_usd"] == 1.02


def test_a_card_comes_back_everywhere_when_its_replacement_is_deleted_elsewhere(laptop, desktop):
    old = laptop.add_card("Deploys", "on Fridays")
    new = laptop("cards", "add", "--title", "Releases", "--body", "daily", "--supersedes", old)["cards"][0]["id"]
    exchange(laptop, desktop)
    desktop("cards", "rm", new, "--yes")
    exchange(desktop, laptop)
    exchange(laptop, desktop)
    assert laptop.cards() == desktop.cards() == {old: ("on Fridays", "active")}
