import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.agents.base.tools import describe

BEFORE = "import os\nlimit = 10\nname = 'a/b'\n"
DIFF = "--- a/app.py\n+++ b/app.py\n@@ -1,3 +1,3 @@\n import os\n-limit = 10\n+limit = 20\n name = 'a/b'\n"
NEW_FILE = "diff --git a/n.py b/n.py\nnew file mode 100644\n--- /dev/null\n+++ b/n.py\n@@ -0,0 +1 @@\n+made = 1\n"


def edits(command, **fields):
    return describe("Bash", {"command": command, **fields}, "/srv/shop").edits


def python(*lines):
    return "\n".join(["python3 - <<'PY'", "from pathlib import Path", *lines, "PY"])


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bash"), reason="GNU's programs are the judge")
@pytest.mark.parametrize(
    "command",
    [
        "cat > new.py <<'EOF'\nprint('$HOME \\n') # it's > x\nEOF",
        'cat <<EOF >"新 file.py"\ncost = "\\$5 \\\\ \\`"\nEOF\nls 2>&1 >/dev/null',
        "cat >> app.py << 'END'\nEOF\nEND",
        "mkdir -p a/b && cd a &&\ncat >b/1 <<A && cat >2 <<B\none\nA\ntwo\nB\n(cd b; echo in > 3); echo out > 4",
        "cat <<'EOF' | tee -a app.py > /dev/null\nmore = 1\nEOF",
        "tee one two <<'EOF'\nboth\nEOF",
        "echo \"debug = 'on'\" >> app.py # echo no > comment",
        "printf '%s\\n' 'a b' c > list && printf 'x\\ty\\n' >> list",
        "LC_ALL=C sed -i 's/limit = 10/limit = 20/' app.py",
        "sed -i -e '3s|a/b|c\\&d|g' \\\n  -e 's/^import os$/import os\\nimport re/; s/a\\.b/c/' app.py",
        "sed -i '$a last = 1' app.py",
        "perl -0pi -e 's/os\\nlimit/os\\n\\nlimit/' app.py",
        "perl -0777pi -e 's/limit = 10/limit = 20/' app.py",
        "sed --in-place 's/limit = 10/limit = 20/' app.py",
        f"git apply <<'EOF'\n{DIFF}{NEW_FILE}EOF",
        python(
            "p = Path('.') / 'app.py'", "s = p.read_text()", "old = '''10'''", "p.write_text(s.replace(old, '2', 1))"
        ),
        python("with open('app.py') as f: s = f.read()", "s += 'x = 1\\n'", "open('app.py', 'w').write(s)"),
        python("Path('new.py').write_text('a = 1\\n' + r'\\d')", "with open('app.py', 'a') as f: f.write('b\\n')"),
    ],
)
def test_the_edits_give_what_the_real_shell_gives(tmp_path, command):
    (folder := tmp_path / "work").mkdir()
    (folder / "app.py").write_text(BEFORE)
    subprocess.run(["bash", "-ec", command], cwd=folder, check=True, capture_output=True)
    told = {"app.py": BEFORE}
    for edit in edits(command):
        text = told.get(path := edit.path.removeprefix("/srv/shop/"), "")
        changed = text.replace(edit.old, edit.new) if edit.old else text + edit.new
        told[path] = edit.new if edit.kind == "write" else changed
    real = {str(path.relative_to(folder)): path.read_text("utf-8") for path in folder.rglob("*") if path.is_file()}
    assert real != {"app.py": BEFORE}
    assert {path: text.strip() for path, text in told.items()} == {path: text.strip() for path, text in real.items()}


@pytest.mark.parametrize(
    "command",
    [
        "sed -n 's/a/b/p' app.py > out",
        "sed -i 's/\\(a\\)/\\1\\1/; s/b/&&/' app.py",
        'sed -i "s/a/$NEW/" app.py',
        "sed -i s/a/b/ *.py",
        "echo $(date) > stamp",
        "echo oops 2> log >&2",
        "cat > $OUT <<EOF\nx\nEOF",
        'cd "$DIR" && echo x > y',
        "test -f y || echo x > y",
        "ssh host 'cat > y' <<EOF\necho x > y\nEOF",
        "cat > y <<EOF\nnever closed",
        'git commit -m "$(cat <<\'EOF\'\nSay "no"\necho x > y\n"\nEOF\n)"',
        "grep 'echo x > y' app.py",
        f"git apply --check <<'EOF'\n{DIFF}EOF",
        f"patch -R -p1 <<'EOF'\n{DIFF}EOF",
        python("s = 'a'", "for s in names: pass", "Path('y').write_text(s)"),
        python("if wanted: Path('y').write_text('a')"),
        python("print(Path('y').read_text().replace('a', 'b'))", "sys.stdout.write('a')"),
    ],
)
def test_what_cannot_be_known_is_no_edit(command):
    assert edits(command) == ()


def test_paths_follow_the_folder_that_the_command_ran_in():
    patch = "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"
    assert edits(f"cd lib && apply_patch <<'EOF'\n{patch}\nEOF", workdir="api")[0].path == "/srv/shop/api/lib/a.py"
    assert edits(f"@'\n{patch}\n'@ | apply_patch")[0].path == "/srv/shop/a.py"
    assert [edit.path for edit in edits("sed -i '' s/a/b/ a.py; sed -i .bak s/a/b/ .env")] == [
        "/srv/shop/a.py",
        "/srv/shop/.env",
    ]


PIECES = ["cat", "tee", "sed -i", "echo", "cd", "git apply", "python -", "open('a','w').write('\\ud800')", "s/a/b/"]


@given(st.lists(st.sampled_from([*PIECES, *" \n'\"\\$()|;>é", "<<E", "\nE\n", "&&", " x "])).map("".join))
def test_any_command_can_be_read_and_stored(command):
    for edit in edits(command):
        assert edit.path.startswith("/")
        assert b"\0" not in (edit.path + edit.new).encode()
