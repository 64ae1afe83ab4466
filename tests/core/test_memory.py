"""The store of all that people and models wrote."""

from contextlib import closing

from backstory.core.home import Home
from backstory.core.memory import memory_path, open_memory


def test_whoever_deletes_a_text_leaves_no_copy_in_the_file():
    with closing(open_memory(Home())) as memory:
        memory.execute("INSERT INTO project_alias VALUES (?, 'new')", ("a private name " * 2000,))
    with closing(open_memory(Home())) as memory:
        memory.execute("DELETE FROM project_alias")
    assert b"a private name" not in memory_path(Home()).read_bytes()
