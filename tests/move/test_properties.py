import json
import sys
import unicodedata
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.projects import snapshot, work_in

from backstory.core.paths import Moved
from backstory.move.review import names_path

names = st.text("aB1 ._-%é我😀'\"", min_size=1, max_size=4).filter(lambda name: name.strip(" .") == name)
paths = st.lists(names, min_size=1, max_size=3).map(lambda parts: "/" + "/".join(parts))
SURROUNDINGS = ["{}", "cd {}/x", "\n{} y", "({})", "file://{}", "见：{}."]
forms = st.sampled_from(["NFC", "NFD"])


@given(paths, paths, st.just("") | paths, forms, forms)
def test_a_path_below_follows_and_keeps_its_spelling(old, new, tail, old_form, tail_form):
    tail = unicodedata.normalize(tail_form, tail)
    assert Moved(old, new).follow(unicodedata.normalize(old_form, old) + tail) == new + tail


@given(paths, paths, names)
def test_a_longer_name_or_a_copy_elsewhere_stays(old, new, more):
    for other in (old + more, f"{old}{more}/x", f"/backup{old}", old[1:], ""):
        assert Moved(old, new).follow(other) == other


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (r"c:\work\APP\Src\A.py", r"d:\Shop\Src\A.py"),
        ("C:/Work/app/.git/worktrees/x", "D:/Shop/.git/worktrees/x"),
        (r"\\?\C:\Work\app", r"\\?\D:\Shop"),
        (r"C:\Work\app2", r"C:\Work\app2"),
    ],
)
def test_windows_paths(path, expected):
    assert Moved(r"C:\Work\app", r"D:\Shop").follow(path) == expected


@given(paths, forms, st.booleans(), st.sampled_from(SURROUNDINGS))
def test_review_finds_a_path_in_any_json(path, form, ascii_only, around):
    text = around.format(unicodedata.normalize(form, path))
    assert names_path(json.dumps(text, ensure_ascii=ascii_only and around.isascii()).encode(), path)


@given(st.sampled_from(["-v2", "_x", ".bak", "le", ",", ";", "é"]), st.sampled_from(["/backup", "x", ".", "/备份"]))
def test_review_passes_over_other_paths(suffix, prefix):
    assert not names_path(json.dumps([f"/p/app{suffix}", f"{prefix}/p/app"], ensure_ascii=False).encode(), "/p/app")


@pytest.mark.skipif(sys.platform == "win32", reason="names that Windows does not allow")
def test_move_then_undo_changes_nothing(home, tmp_path, monkeypatch, move, undo, folders):
    runs = count()

    @settings(max_examples=8)
    @given(st.lists(names, min_size=3, max_size=3, unique_by=str.casefold), names)
    def check(three, below):
        (top := home / str(next(runs))).mkdir()
        for variable in ("HOME", "BACKSTORY_HOME"):
            monkeypatch.setenv(variable, str(top if variable == "HOME" else tmp_path / top.name))
        old, new, neighbour = (top / "p" / name for name in three)
        old.mkdir(parents=True)
        ids = {place: work_in(top, place) for place in (old, old / below, neighbour)}
        before = snapshot(top), folders()
        done = move(old, new)
        after = folders()
        for sessions, place in zip(ids.values(), (new, new / below, neighbour), strict=True):
            assert {after[session] for session in sessions.values()} == {str(place)}
        undo(done)
        assert (snapshot(top), folders()) == before

    check()
