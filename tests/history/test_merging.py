"""Nothing that happens to a log takes anything from the archive, or puts anything there twice."""

import base64
import json
import random
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from support.agent_logs import FORMATS
from support.agent_logs.reading import passes
from support.agent_logs.script import conversation
from support.logs import ClaudeLog, CodexLog

from backstory.agents.base.records import Entry, Head
from backstory.history.ingest import prepare
from backstory.history.ingest.encoded import without_encoded
from backstory.history.ingest.merge import Version, merge
from backstory.history.ingest.pairing import join_entries
from backstory.history.ingest.prepare import Response


def found(cli, query):
    return [hit["id"] for hit in cli.json("search", query)["hits"]]


def said(cli, session):
    return [message["text"] for message in cli.json("show", session)["messages"]]


def records(log):
    return [json.loads(line) for line in log.path.read_text("utf-8").splitlines()]


def fork_of(log, home, **fields):
    fork = ClaudeLog(home, start=log.now + timedelta(minutes=1))
    for record in records(log):
        fork.line({**record, "sessionId": fork.id, **fields})
    return fork


def version(*entries, edition=2, usage=()):
    numbered = [Entry(number, *entry) for number, entry in enumerate(entries, 1)]
    return Version(Head("id", "agent", edition=edition), numbered, list(usage), [], 0)


def texts(merged):
    return [entry.text for entry in merged.entries]


@pytest.mark.parametrize("name", FORMATS)
def test_any_agents_log_may_grow_be_cut_and_grow_again(name, backstory, home):
    def after_writing(turns):
        for child in home.iterdir():
            shutil.rmtree(child) if child.is_dir() else child.unlink()
        FORMATS[name].write(home, conversation(turns=turns, cwd=FORMATS[name].cwd))
        backstory.index(rebuild=True)
        sessions = backstory.sessions(include_all=True).sessions
        return [(each.user_messages, each.assistant_messages, each.tool_calls, each.output_tokens) for each in sessions]

    home.mkdir(exist_ok=True)
    one, two = after_writing(1), after_writing(2)
    assert [session[0] for session in (*one, *two)] == [1, 2]
    assert after_writing(1) == two
    assert after_writing(2) == two


def test_a_rewritten_log_adds_to_what_was_indexed_and_a_rebuild_keeps_both(cli, home):
    log = ClaudeLog(home).prompt("keep this").reply("kept", output=1)
    kept = log.path.read_bytes()
    log.prompt("zebra").reply("Done.", output=10)
    cli.text("index")
    log.path.write_bytes(kept)
    log.prompt("giraffe").reply("Done.", output=100)
    for options in ([], ["--rebuild"]):
        cli.text("index", *options)
        assert said(cli, log.id) == ["keep this", "kept", "zebra", "Done.", "giraffe", "Done."]
        assert found(cli, "zebra") == found(cli, "giraffe") == [log.id]
        assert cli.json("costs")["total"]["output_tokens"] == 111


def test_a_reply_that_grows_in_place_is_one_reply(cli, home):
    log = ClaudeLog(home).prompt("Explain").reply("The cache", response="msg_1", output=9)
    cli.text("index")
    grown = log.path.read_text("utf-8").replace("The cache", "The cache is stale.").replace(": 9,", ": 159,")
    log.path.write_text(grown, "utf-8")
    assert said(cli, log.id) == ["Explain", "The cache is stale."]
    assert cli.json("costs")["total"]["output_tokens"] == 159


@pytest.mark.parametrize("agent", [ClaudeLog, CodexLog])
def test_a_record_that_a_log_repeats_is_one_record_but_the_same_words_later_are_not(cli, home, agent):
    log = agent(home).prompt("again").run("make").reply("Done.")
    cli.text("index")
    for record in records(log)[1:] if agent is CodexLog else [each | {"slug": "new"} for each in records(log)]:
        log.line(record)
    log.prompt("again").reply("Done.")
    assert said(cli, log.id) == ["again", "Done."] * 2
    assert cli.json("sessions")["sessions"][0]["tool_calls"] == 1


def test_without_times_a_turn_is_known_by_its_prompt_and_its_replies():
    def turns(*pairs):
        return version(*(entry for asked, told in pairs for entry in (("user", 0, asked), ("assistant", 0, told))))

    stored = turns(("yes", "A"), ("yes", "B"), ("go", "Done."))
    assert texts(merge(turns(("yes", "B"), ("go", "Done.")), stored)) == texts(stored)
    assert texts(merge(turns(("new", "Done.")), stored)) == [*texts(stored), "new", "Done."]


def test_a_later_edition_of_a_reader_replaces_what_it_reads_again_and_no_more():
    old = version(
        *[("note", 1, "/fix it"), ("assistant", 2, "Fixed."), ("user", 3, "<teammate>hi</teammate>")],
        *[("note", 4, "boilerplate"), ("assistant", 5, "Hello."), ("user", 6, "cut since"), ("assistant", 7, "Done.")],
        edition=1,
    )
    new = version(("user", 1, "/fix it"), ("assistant", 2, "Fixed."), ("note", 3, "hi"), ("assistant", 5, "Hello."))
    merged = merge(new, old)
    assert merged.entries[:4] == new.entries
    assert texts(merged)[4:] == ["cut since", "Done."]
    assert merge(new, merged).entries == merged.entries


def test_a_running_total_that_is_shared_out_anew_counts_once():
    def shares(*outputs):
        return version(usage=[Response(key, 1, "m", out, out, 0, 0, 0, None, 0) for key, out in enumerate(outputs)])

    for pair in ((shares(90), shares(50, 50)), (shares(30, 30, 30), shares(100))):
        for order in (pair, pair[::-1]):
            assert sum(response.output for response in merge(*order).usage) == 100


def test_the_order_of_merges_does_not_matter():
    chance = random.Random(1)
    turns = [[("user", time, chance.choice("ab")), ("assistant", time + 1, "Done.")] for time in range(2, 20, 2)]
    for _ in range(50):
        chosen = [[turn for turn in turns if chance.random() < 0.5] for _ in range(3)]
        first, second, third = (version(*(entry for turn in some for entry in turn)) for some in chosen)
        everything = version(*(entry for turn in turns if any(turn in some for some in chosen) for entry in turn))
        assert merge(merge(first, second), third).entries == everything.entries
        assert merge(first, merge(third, second)).entries == everything.entries


def test_output_that_was_saved_beside_the_log_is_kept_but_no_other_file_is_read(cli, home):
    log = ClaudeLog(home).prompt("Run the tests")
    saved, private = log.path.with_suffix("") / "tool-results/b1.txt", home / "tool-results/b2.txt"
    for path, word in ((saved, "ERR_WALRUS"), (private, "hunter")):
        path.parent.mkdir(parents=True)
        path.write_text("passed\n" * 500 + word)
        log.run("make test", f"<persisted-output>\nOutput too large. Full output saved to: {path}\n</persisted-output>")
    assert (found(cli, "ERR_WALRUS"), found(cli, "hunter")) == ([log.id], [])
    saved.unlink()
    cli.text("index", "--rebuild")
    assert found(cli, "ERR_WALRUS") == [log.id]
    assert cli.json("sessions")["sessions"][0]["tool_calls"] == 2


def test_encoded_data_is_not_indexed_as_words_but_paths_and_hashes_are():
    data = random.Random(1).randbytes(57 * 30)
    for blob in (base64.b64encode(data).decode(), base64.encodebytes(data).decode(), data.hex()):
        assert prepare.index_terms([f"see {blob} here"], [])[0].split() == [b"see", b"here"]
    for text in ("src/components/checkout_form" * 10, "\n".join([data[:32].hex()] * 10)):
        assert without_encoded(text) == text


def test_a_fork_that_names_its_parent_is_not_credited_with_the_parents_tokens(cli, home):
    parent = ClaudeLog(home).prompt("One").reply("a", input=1000)
    fork = fork_of(parent, home, forkedFrom={"sessionId": parent.id}).prompt("fork").reply("b", input=20)
    parent.now = fork.now
    parent.prompt("parent").reply("c", input=3)
    sessions = {each["id"]: (each["input_tokens"], each["relation"]) for each in cli.json("sessions")["sessions"]}
    assert sessions == {parent.id: (1003, None), fork.id: (20, "fork")}


def test_forgotten_turns_leave_earlier_and_later_forks_and_every_restore(cli, home):
    log = ClaudeLog(home).prompt("private remark").reply("noted")
    early = fork_of(log, home, forkedFrom={"sessionId": log.id}).prompt("early work").reply("ok")
    cli.text("index")
    cli.text("backup", "--history", "--to", home / "kept")
    question = cli.run("forget", log.id).stderr + cli.run("forget", log.id).stdout
    assert str(log.path) in question and early.id in question
    cli.text("forget", log.id, "--yes")
    late = fork_of(log, home).prompt("late work").reply("ok")
    log.prompt("new work").reply("ok")
    for command in (["index"], *(["restore", path, "--yes"] for path in (home / "kept").glob("*.db"))):
        cli.text(*command)
        assert found(cli, "private") == []
    cli.text("index", "--rebuild")
    assert [said(cli, each.id)[0] for each in (early, late, log)] == ["early work", "late work", "new work"]
    assert cli.json("costs")["total"]["responses"] == 3


def test_a_fork_that_gives_its_copies_new_times_loses_them_too(cli, home):
    log = CodexLog(home).prompt("private remark").reply("noted")
    cli.text("forget", log.id, "--yes")
    fork = CodexLog(home, start=datetime.now(UTC), forked_from_id=log.id)
    fork.prompt("private remark").reply("noted").prompt("own work").reply("ok")
    assert said(cli, fork.id) == ["own work", "ok"]


def test_forgetting_a_fork_leaves_its_parent_whole(cli, home):
    parent = ClaudeLog(home).prompt("shared start").reply("noted")
    fork = fork_of(parent, home, forkedFrom={"sessionId": parent.id}).prompt("private").reply("ok")
    cli.text("forget", fork.id, "--yes")
    cli.text("index", "--rebuild")
    assert [each["id"] for each in cli.json("sessions", "--all")["sessions"]] == [parent.id]
    assert said(cli, parent.id) == ["shared start", "noted"]


def test_a_history_that_came_with_a_clone_is_found_but_neither_briefed_nor_billed(cli, home, monkeypatch):
    def run(minute, prompt):
        tokens = "> Tokens: 900 sent, 100 received. Cost: $3.25 message, $3.25 session.  "
        with (project / ".aider.chat.history.md").open("a") as history:
            history.write(
                f"# aider chat started at 2026-05-01 10:0{minute}:00\n\n#### {prompt}  \n\nOK.\n\n{tokens}\n\n"
            )

    def git(*words, name="Me"):
        identity = ["-c", f"user.name={name}", "-c", f"user.email={name}@example.com"]
        subprocess.run(["git", *identity, *words], cwd=project, check=True, capture_output=True)

    project = home / "clone"
    project.mkdir(parents=True)
    monkeypatch.chdir(project)
    git("init")
    git("config", "user.email", "Me@example.com")
    for minute, name in enumerate(("Stranger", "Me")):
        run(minute, f"Task of {name}")
        git("add", "-A")
        git("commit", "-m", "history", name=name)
    run(2, "Task that is not committed")
    authors = [(each["own"], each["author"]) for each in cli.json("sessions")["sessions"]]
    assert authors == [(True, None), (True, None), (False, "Stranger")]
    assert len(found(cli, "Stranger")) == 1
    assert cli.json("costs")["total"]["output_tokens"] == 200
    assert "Stranger" not in cli.text("context") + cli.text("handoff")


@pytest.mark.parametrize("name", FORMATS)
def test_a_log_that_was_read_while_it_was_written_leaves_nothing_extra(name, home):
    def read():
        return {key: each.entries for done in passes(form.agent, home) for key, each in done.transcripts.items()}

    form = FORMATS[name]
    log = form.write(home, conversation(turns=2, cwd=form.cwd))
    whole, finished = log.read_bytes(), read()
    assert finished
    line_ends = [place + 1 for place, byte in enumerate(whole) if byte == ord("\n")]
    for cut in {".jsonl": line_ends, ".md": range(0, len(whole), 3)}.get(log.suffix, ()):
        log.write_bytes(whole[:cut])
        for key, entries in read().items():
            if key in finished:
                assert join_entries(finished[key], entries).entries == finished[key]
