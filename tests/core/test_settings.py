import pytest
from support.logs import ClaudeLog

from backstory.core.database import open_store, value
from backstory.core.home import Home


@pytest.mark.parametrize("saved", ["{}", "\ufeff{}", "\n\n{}\n\n", "crlf"])
def test_settings_as_people_save_them(cli, home, write_settings, saved):
    text = "[history]\nexclude = ['/srv/shop']\n"
    write_settings(text.replace("\n", "\r\n") if saved == "crlf" else saved.format(text))
    ClaudeLog(home).prompt("hello there")
    assert cli.json("sessions")["total"] == 0


@pytest.mark.parametrize("given", ["/srv/a, /srv/shop", '["/srv/shop"]'])
def test_a_variable_overrides_the_file(cli, home, write_settings, monkeypatch, given):
    write_settings("[history]\nexclude = ['/srv/other']")
    monkeypatch.setenv("BACKSTORY_HISTORY_EXCLUDE", given)
    ClaudeLog(home).prompt("hello there")
    assert cli.json("sessions")["total"] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[history\n", "not valid TOML"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
        ("[histroy]\nexclude = []", "`histroy`"),
        ("[history]\nexlude = []", "exlude"),
        ("[history]\nexclude = 3", "Expected `array`"),
        ("[sources]\ndisabled = ['clippy']", "clippy"),
    ],
)
def test_a_bad_setting_names_its_cause(cli, write_settings, text, cause):
    write_settings(text)
    assert cause in cli.error("index")


def test_a_bad_exclusion_never_shows_what_it_was_meant_to_hide(cli, home, write_settings):
    ClaudeLog(home).prompt("hello there")
    cli.text("index")
    write_settings("[history]\nexlude = ['/srv/shop']")
    assert str(Home().settings.path) in cli.error("sessions")


def test_a_store_is_migrated_whole_or_not_at_all(tmp_path):
    schema, path = tmp_path / "schema", tmp_path / "store.db"
    schema.mkdir()
    (schema / "001-notes.sql").write_text("CREATE TABLE note (text); INSERT INTO note VALUES ('kept');")
    open_store(path, schema.iterdir()).close()
    (schema / "002-tags.sql").write_text("ALTER TABLE note ADD tag DEFAULT 'new'; SELECT nonsense;")
    with pytest.raises(Exception, match="nonsense"):
        open_store(path, schema.iterdir())
    (schema / "002-tags.sql").write_text("ALTER TABLE note ADD tag DEFAULT 'new';")
    db = open_store(path, schema.iterdir())
    assert (value(db, "SELECT text || tag FROM note"), db.pragma("user_version")) == ("keptnew", 2)
