from datetime import UTC, datetime, timedelta

import pytest
from support.logs import ClaudeLog, CodexLog

from backstory.core.aliases import add_alias
from backstory.core.errors import BackstoryError
from backstory.core.projects import Project
from backstory.history import hygiene
from backstory.history.quality import quality_score

MAY = datetime(2026, 5, 4, 10, tzinfo=UTC)


def listed(cli, *args):
    return [session["id"] for session in cli.json("sessions", *args)["sessions"]]


def info(cli, log):
    return cli.json("session", "info", log.id)


def test_hiding_takes_the_children_along_and_can_be_undone(cli, home):
    parent = ClaudeLog(home).prompt("zebra plan").reply("ok")
    child = ClaudeLog(home, parent=parent.id).prompt("zebra part").reply("ok")
    adopted = CodexLog(home).prompt("zebra review").reply("ok")
    cli.text("session", "link", adopted.id, child.id)
    cli.text("session", "hide", parent.id[:8])
    assert listed(cli, "--all") == [] == cli.json("search", "zebra")["hits"]
    assert listed(cli, "--hidden") == [parent.id] and info(cli, adopted)["session"]["hidden"]
    assert "stays hidden" in cli.run("session", "hide", "--undo", child.id).stderr
    cli.text("session", "hide", "--undo", parent.id)
    assert listed(cli, "--children") == [parent.id, child.id, adopted.id]


def test_what_a_person_set_outlives_the_whole_archive(cli, home, tmp_path):
    one, two, three, four = (CodexLog(home).prompt(f"task {n}").reply("ok") for n in range(4))
    cli.text("session", "rename", one.id, " 重试\nbug ")
    cli.text("session", "favourite", one.id)
    cli.text("session", "relate", one.id, two.id)
    cli.text("session", "link", three.id, one.id)
    cli.text("session", "hide", four.id)
    before = cli.text("session", "info", one.id)
    cli.text("index", "--rebuild")
    assert cli.text("session", "info", one.id) == before
    details = info(cli, one)
    assert (details["session"]["title"], details["session"]["children"]) == ("重试 bug", 1)
    assert [s["id"] for s in details["related"] + details["children"]] == [two.id, three.id]
    assert set(listed(cli)) == {one.id, two.id} and listed(cli, "--favourites") == [one.id]
    assert "★ 重试 bug (+1)" in cli.text("sessions")
    assert cli.json("session", "rename", one.id, "")["title"] == "task 0"
    assert cli.json("session", "relate", two.id, one.id, "--undo")["total"] == 0 == len(info(cli, one)["related"])


def test_bad_marks_change_nothing(cli, home):
    log = ClaudeLog(home).prompt("task").reply("ok")
    assert "No session" in cli.error("session", "hide", log.id, "missing") and listed(cli) == [log.id]
    assert "at most 100" in cli.error("session", "rename", log.id, "x" * 101)
    assert cli.json("session", "rename", log.id, "key ghp_" + "a1B2" * 9)["title"] == "key [REDACTED]"


def test_self_links_missing_parents_and_cycles_are_refused(cli, home):
    top = ClaudeLog(home).prompt("a").reply("ok")
    middle = ClaudeLog(home, parent=top.id).prompt("b").reply("ok")
    low = CodexLog(home).prompt("c").reply("ok")
    assert cli.json("session", "link", low.id, middle.id)["parent"] == middle.id
    assert "own parent" in cli.error("session", "link", top.id, top.id)
    assert "No session" in cli.error("session", "link", top.id, "missing")
    assert "already below" in cli.error("session", "link", top.id, low.id)
    assert "itself" in cli.error("session", "relate", top.id, top.id)
    assert cli.json("resume", low.id)["id"] == low.id  # a link does not change where it is continued


def test_an_unlink_outlives_a_rescan(cli, home):
    parent = ClaudeLog(home).prompt("a").reply("ok")
    child = ClaudeLog(home, parent=parent.id).prompt("b").reply("ok")
    cli.text("session", "unlink", child.id)
    child.reply("more")
    cli.text("index", "--rebuild")
    assert set(listed(cli)) == {parent.id, child.id}
    assert info(cli, child)["parent"] is None and info(cli, parent)["session"]["children"] == 0


def suggested(cli):
    found = cli.json("session", "suggestions")["suggestions"]
    return {one["session"]["id"]: [parent["session"]["id"] for parent in one["parents"]] for one in found}


def test_dispatched_sessions_get_a_suggested_parent(cli, home):
    def codex(prompt, hours=0.1, cwd="/srv/shop", **meta):
        return CodexLog(home, cwd, start=MAY + timedelta(hours=hours), **meta).prompt(prompt).reply("ok")

    parent = ClaudeLog(home, start=MAY).prompt("ask codex").reply("asking")
    ClaudeLog(home, "/srv/blog", start=MAY).prompt("unrelated").reply("ok")
    likely = [codex("<task>Fix it</task>"), codex("ping"), codex("add a flag", originator="Claude Code")]
    likely.append(codex("你是一名代码审查员", cwd="/srv/shop/api"))
    codex("why is the review of this slow?")
    codex("Review this diff", hours=5)
    codex("Review this diff", hours=-1)
    codex("Review this diff", cwd="/srv/other")
    assert suggested(cli) == {log.id: [parent.id] for log in likely}
    assert likely[0].id in listed(cli)  # wording alone hides nothing
    cli.text("session", "link", likely[0].id, parent.id)
    cli.text("session", "unlink", likely[1].id)
    assert set(suggested(cli)) == {likely[2].id, likely[3].id} and likely[0].id not in listed(cli)
    assert cli.json("session", "hygiene")["score"] == 98


def test_close_scores_are_ambiguous(cli, home):
    for minutes in (0, 1, 2, 3):
        ClaudeLog(home, start=MAY + timedelta(minutes=minutes)).prompt("ask codex").reply("asking")
    CodexLog(home, start=MAY + timedelta(hours=1, minutes=3)).prompt("Implement task 3").reply("ok")
    (found,) = cli.json("session", "suggestions")["suggestions"]
    assert found["ambiguous"] and len(found["parents"]) == 3
    assert found["parents"][0]["score"] == pytest.approx(0.6 * 0.7788 + 0.30 + 0.02, abs=0.002)
    assert "perhaps from" in cli.text("session", "suggestions")


@pytest.mark.parametrize(
    ("counts", "minutes", "has_project", "score"),
    [
        ((0, 0, 0), 0, False, 0),
        ((5, 5, 0), 0.9, False, 17),
        ((5, 5, 0), 3, True, 44),
        ((10, 40, 10), 120, True, 58),
        ((10, 20, 70), 600, True, 63),
    ],
)
def test_quality_score(counts, minutes, has_project, score):
    assert quality_score(*counts, minutes, has_project) == score


def test_follow_ups(cli, home):
    def found():
        return {one["session"]["id"]: one["snippet"] for one in cli.json("session", "follow-ups")["follow_ups"]}

    english = ClaudeLog(home).prompt("fix it").reply("Done; the docs are Deferred.")
    chinese = CodexLog(home).prompt("测试先延后吧").reply("好")
    ClaudeLog(home).prompt("todo: review").run("cat x", "remaining").reply("set bytesremaining")
    ClaudeLog(home, parent=english.id).prompt("look").reply("a follow-up is needed")
    ClaudeLog(home, start=datetime.now(UTC) - timedelta(hours=73)).prompt("follow-up").reply("ok")
    assert found() == {english.id: "Done; the docs are Deferred.", chinese.id: "测试先延后吧"}
    cli.text("session", "handled", english.id)
    assert list(found()) == [chinese.id]
    for _ in range(9):
        ClaudeLog(home).prompt("add a cart").reply("I left the totals for later.")
    assert len(found()) == 8


def test_hygiene(cli, home):
    def findings():
        report = cli.json("session", "hygiene")
        return report["score"], {one["kind"]: one["sessions"] for one in report["findings"]}

    empty = CodexLog(home)
    CodexLog(home, instructions="x" * 2000)
    orphan = ClaudeLog(home, parent="lost").prompt("look").reply("seen")
    gone = ClaudeLog(home).prompt("a").reply("b")
    cli.text("index")
    gone.path.unlink()
    archived = {"gone": [f"claude-code:{gone.id}"]}
    assert findings() == (93, {"empty": [f"codex:{empty.id}"], "orphans": [f"claude-code:{orphan.id}"], **archived})
    assert "hide --empty" in cli.text("session", "hygiene")
    cli.text("session", "hide", "--empty")
    cli.text("session", "unlink", orphan.id)
    assert findings() == (100, archived)


def test_a_failed_check_is_a_finding(cli, home, monkeypatch):
    def fail(*_):
        raise OSError("disk went away")

    monkeypatch.setattr(hygiene, "suggest_parents", fail)
    (finding,) = cli.json("session", "hygiene")["findings"]
    assert finding["level"] == "error" and "disk went away" in finding["message"]


def test_an_alias_joins_projects_both_ways(cli, home, backstory):
    old = ClaudeLog(home, "/srv/old", start=MAY).prompt("a").reply("b")
    new = ClaudeLog(home, "/srv/new").prompt("a").reply("b")
    assert (
        backstory.project.add_alias("/srv/old/", "/srv/new").changed == 1
        and backstory.project.add_alias("/srv/new", "/srv/old").changed == 0
    )
    assert listed(cli, "--project", "old") == listed(cli, "--project", "/srv/new") == [new.id, old.id]
    assert [row["label"] for row in cli.json("costs", "--by", "project")["rows"]] == ["new"]
    assert (
        backstory.project.remove_alias("/srv/new", "/srv/old").changed == 1
        and backstory.project.aliases().aliases == []
    )
    for sides in (("/srv/old", "/srv/old/"), (" ", "/srv/new")):
        with pytest.raises(BackstoryError):
            backstory.project.add_alias(*sides)


def test_an_alias_finds_the_repository_that_a_lost_folder_was(backstory):
    known = [Project("example.com/acme/shop", "shop", "/srv/old")]
    assert add_alias(backstory.home, "/srv/old", "/srv/new", known).aliases[0].old == "example.com/acme/shop"
