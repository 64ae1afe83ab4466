import os
import shutil

import pytest
from support.logs import ClaudeLog

SEND = "def send(request):\n    return retry(request, times=3, on='timeout')\n"
CLOSE = "def close(connection):\n    connection.shutdown()\n"


@pytest.fixture(autouse=True)
def client(shop):
    shop.write("api/client.py", f"{SEND}\n\n{CLOSE}")


def add(cli, *options, title="Retries are capped", body="Three tries, or the gateway bans us."):
    return cli.json("cards", "add", "--title", title, "--body", body, *options)["cards"][0]


def ties(cli, card):
    (now,) = cli.json("cards", "get", card["id"])["cards"]
    assert (now["stale"], now["version"]) == (any("change" in tie for tie in now["about"]), 1)
    return [(tie["path"], tie.get("symbol", ""), tie.get("change", "")) for tie in now["about"]]


def test_a_change_shows_everywhere_until_the_card_is_confirmed(cli, shop):
    card = add(cli, "--about", "api/client.py:send", body="On `Error: gateway banned us`, keep three tries.")
    places = [("cards", "list"), ("search", "retries"), ("why", "send"), ("context",), ("code", "search", "send")]
    places += [("fix", "Error: gateway banned us"), ("context", "--task", "send the request")]
    for times, place in enumerate(places, 3):
        shop.change("api/client.py", f"times={times}", f"times={times + 1}")
        assert "stale" in cli.text(*place), place
        cli.text("cards", "confirm", card["id"])
        assert "Retries are capped" in (text := cli.text(*place))
        assert "stale" not in text, place


@pytest.mark.parametrize("about", ["api/client.py:send", "api/client.py", "api/client.py:2"])
def test_layout_comments_and_order_are_no_change(cli, shop, about):
    card = add(cli, "--about", about)
    wrapped = (
        'def send(request):\n\t# Be gentle.\n\treturn retry(\n\t\trequest,\n\t\ttimes=3,\n\t\ton="timeout",\n\t)\n'
    )
    shop.write("api/client.py", f"\ufeff{CLOSE}\n{wrapped}".replace("\n", "\r\n"))
    assert ties(cli, card)[0][2] == ""


def test_a_neighbour_s_change_concerns_only_a_card_on_the_whole_file(cli, shop):
    on_symbol, on_file = add(cli, "--about", "api/client.py:send"), add(cli, "--about", "api/client.py", "--force")
    shop.change("api/client.py", "shutdown", "abort")
    assert (ties(cli, on_symbol)[0][2], ties(cli, on_file)[0][2]) == ("", "changed")
    shop.change("api/client.py", "abort", "shutdown")
    assert ties(cli, on_file)[0][2] == ""


def test_a_card_follows_code_that_moves(cli, shop):
    on_symbol, on_file = add(cli, "--about", "api/client.py:send"), add(cli, "--about", "api/client.py", "--force")
    (shop.root / "api/client.py").rename(shop.root / "http.py")
    assert ties(cli, on_file) == [("http.py", "", "")]
    shop.write("http.py", f"from sending import send\n{CLOSE}")
    shop.write("sending.py", SEND)
    assert ties(cli, on_symbol) == [("sending.py", "send", "")]


def test_code_that_goes_is_said_to_be_gone(cli, shop):
    card = add(cli, "--about", "api/client.py:send")
    shop.write("api/client.py", f"{CLOSE}\nsend(1)\n")
    assert ties(cli, card) == [("api/client.py", "send", "gone")]
    assert "not watched" in cli.run("cards", "confirm", card["id"]).stderr
    assert ties(cli, card) == [("api/client.py", "send", "")]


def test_a_key_of_a_configuration_file_can_be_watched(cli, shop):
    shop.write("app.yaml", "workers: 4\ntimeout: 30\n")
    card = add(cli, "--about", "app.yaml:timeout")
    shop.change("app.yaml", "4", "8")
    assert ties(cli, card)[0][2] == ""
    shop.change("app.yaml", "30", "90")
    assert ties(cli, card)[0][2] == "changed"


def test_a_change_that_keeps_the_size_and_date_is_noticed(cli, shop):
    os.utime("api/client.py", (1e9, 1e9))
    card = add(cli, "--about", "api/client.py:send")
    shop.write("api/new.py", f"{SEND}\n\n{CLOSE}".replace("3", "4"))
    os.utime("api/new.py", (1e9, 1e9))
    os.replace("api/new.py", "api/client.py")
    assert ties(cli, card)[0][2] == "changed"


def test_a_checkout_that_is_away_makes_nothing_stale(cli, home, shop, monkeypatch):
    card = add(cli, "--about", "api/client.py:send")
    monkeypatch.chdir(home)
    shutil.move(shop.root, home / "unplugged")
    assert ties(cli, card)[0][2] == ""


def test_a_mistyped_tie_is_pointed_out(cli):
    result = cli.run("cards", "add", "--title", "Retry", "--body", "Thrice", "--about", "api/client.py:sned")
    assert "not watched for changes: api/client.py:sned" in result.stderr


def test_no_file_outside_the_project_is_read(cli, home):
    (home / "private.txt").write_text("passphrase")
    assert add(cli, "--about", "../private.txt")["about"] == [{"path": "../private.txt"}]


def test_ties_are_inferred_from_the_session_s_edits(cli, home, shop):
    log = shop.change("api/client.py", "times=3", "times=2", ClaudeLog(home, shop.root).prompt("Retry less"))
    assert ties(cli, add(cli, "--session", log.id)) == [("api/client.py", "send", "")]

    shop.write("jobs.py", text := "".join(f"def job_{n}():\n    return run_job({n})\n" for n in range(5)))
    log.write("jobs.py", text)
    assert ties(cli, add(cli, "--session", log.id, title="Order", body="job_3 is last.")) == [("jobs.py", "job_3", "")]
    assert ties(cli, add(cli, "--session", log.id, title="Lunch", body="Noon is best.")) == []


def unwatched(cli, card):
    """Why the card is not watched, once it is seen that lists and searches say so too."""
    (now,) = cli.json("cards", "get", card["id"])["cards"]
    for place in [("cards", "get", card["id"]), ("cards", "list"), ("search", "retries")]:
        assert ("not watched" in cli.text(*place)) == bool(now["unwatched"]), place
    return now["unwatched"]


def test_a_card_says_so_for_as_long_as_its_code_is_not_found(cli, shop):
    card = add(cli, "--about", "api/client.py:resend")
    assert unwatched(cli, card) == "not_found"
    assert "not watched" in cli.text("context")
    shop.write("api/client.py", SEND.replace("send", "resend"))
    assert unwatched(cli, card) == ""


def test_a_global_card_says_that_it_is_not_watched(cli, shop):
    card = add(cli, "--about", "api/client.py:send", "--project", "global")
    assert unwatched(cli, card) == "global"
    assert "not watched" in cli.text("code", "search", "send")
    cli.text("cards", "edit", card["id"], "--project", shop.root)
    assert unwatched(cli, card) == ""


def test_a_card_says_so_while_its_checkout_is_away(cli, home, shop, monkeypatch):
    card = add(cli, "--about", "api/client.py:send")
    monkeypatch.chdir(home)
    shutil.move(shop.root, home / "unplugged")
    assert unwatched(cli, card) == "no_checkout"
    shutil.move(home / "unplugged", shop.root)
    assert unwatched(cli, card) == ""


def test_a_card_on_a_folder_says_that_changes_are_not_watched(cli):
    assert unwatched(cli, add(cli, "--about", "api")) == "unread"


def test_confirming_a_card_whose_code_is_gone_offers_to_tie_it_anew(cli, shop):
    card = add(cli, "--about", "api/client.py:send")
    shop.change("api/client.py", "def send", "def deliver")
    assert f"cards edit {card['id']} --about" in cli.run("cards", "confirm", card["id"]).stderr
    assert unwatched(cli, card) == "not_found"
    cli.text("cards", "edit", card["id"], "--about", "api/client.py:deliver")
    assert unwatched(cli, card) == ""


METHOD = "class Cart:\n    def save(self):\n        return self.flush()\n"
FUNCTION = "def save(order):\n    return write(order)\n"


def test_a_bare_name_means_the_function_and_not_the_method(cli, shop):
    shop.write("store.py", f"{METHOD}\n\n{FUNCTION}")
    card = add(cli, "--about", "store.py:save")
    function, method = (cli.json("why", target) for target in ("store.py:save", "store.py:Cart.save"))
    assert (function["symbol"]["name"], function["namesakes"]) == ("save", [])
    assert (len(function["cards"]), len(method["cards"])) == (1, 0)
    shop.change("store.py", "flush", "commit")
    assert ties(cli, card) == [("store.py", "save", "")]
    shop.write("store.py", METHOD)
    assert ties(cli, card) == [("store.py", "save", "gone")]
    shop.write("orders.py", f"{METHOD}\n\n{FUNCTION}")
    shop.write("store.py", f"{METHOD}\n")
    assert ties(cli, card) == [("orders.py", "save", "")]


def test_a_tie_to_the_only_method_of_a_name_stays_with_it(cli, shop):
    shop.write("store.py", METHOD)
    card = add(cli, "--about", "store.py:save")
    shop.write("store.py", f"{METHOD}\n\n{FUNCTION}")
    assert ties(cli, card) == [("store.py", "save", "")]
    assert [len(cli.json("why", target)["cards"]) for target in ("store.py:save", "Cart.save")] == [0, 1]
