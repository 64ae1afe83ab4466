import os
import unicodedata

import pytest
from support.machines import days_ago
from support.servers import wait_until

from backstory import Backstory, BackstoryError


def fill(machine, count, size=20_000):
    logs = [machine.log(start=days_ago(500)).prompt(f"task {n}").reply(os.urandom(size).hex()) for n in range(count)]
    return logs, machine.history()


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def test_it_is_off_until_configured(cli):
    assert cli.json("remote", "status")["enabled"] is False
    assert "remote.url and remote.passphrase" in cli.error("remote", "push")


def test_without_the_extra_the_error_names_it(laptop, monkeypatch):
    monkeypatch.setattr("backstory.core.errors.find_spec", lambda module: None)
    assert "install '.[remote]'" in laptop.error("remote", "push")


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("storage", "neither an absolute path"),
        ("s3://", "not the address of a bucket"),
        ("ftp://127.0.0.1/bucket", "not the address of a bucket"),
        ("http://storage.invalid/bucket", "unencrypted"),
        ("https://me:hunter2hunter2@127.0.0.1/bucket", "holds credentials"),
        ("s3://bucket/prefix", "no keys"),  # and so no metadata service is asked for any
    ],
)
def test_bad_addresses_are_refused_before_any_client_is_made(machine, monkeypatch, url, cause):
    monkeypatch.setattr("obstore.store.S3Store", lambda *_, **__: pytest.fail("a client was made"))
    said = machine("laptop", url).error("remote", "push")
    assert cause in said
    assert "hunter2" not in said


def test_a_wrong_passphrase_changes_nothing_and_another_spelling_is_not_wrong(laptop, desktop, folder):
    laptop.environment["BACKSTORY_REMOTE_PASSPHRASE"] = "café au lait"
    _, history = fill(laptop, 1)
    laptop.push()
    before = sorted(folder.rglob("*"))
    for command in ("push", "pull", "offload"):
        assert "passphrase does not open" in desktop.error("remote", command)
    assert sorted(folder.rglob("*")) == before
    desktop.environment["BACKSTORY_REMOTE_PASSPHRASE"] = unicodedata.normalize("NFD", "café au lait\r\n")
    desktop.pull()
    assert desktop.history() == history


@pytest.mark.parametrize("which", ["key", "manifests/*", "bundles/*/*"])
@pytest.mark.parametrize(("harm", "cause"), [(flip_a_bit, "altered"), (os.unlink, "is missing")])
def test_a_harmed_object_is_named_and_can_be_repaired(laptop, desktop, folder, which, harm, cause):
    _, history = fill(laptop, 3, 100)
    laptop.push()
    harmed = next(folder.glob(which))
    harm(harmed)
    said = desktop.error("remote", "pull")
    assert cause in said
    assert harmed.name in said
    assert len(desktop.sessions()) == (2 if which.startswith("bundles") else 0)
    laptop.push("--repair")
    desktop.pull()
    assert desktop.history() == laptop.history() == history


def test_one_object_cannot_pass_for_another(laptop, desktop, folder):
    fill(laptop, 2, 100)
    laptop.push()
    one, other = folder.glob("bundles/*/*")
    one.write_bytes(other.read_bytes())
    assert "altered" in desktop.error("remote", "pull")


def test_any_machine_can_repair_what_a_lost_one_wrote(laptop, desktop, machine, folder):
    _, history = fill(laptop, 2, 100)
    laptop.add_card("A card", "text")
    laptop.push(), desktop.pull()
    for path in (*folder.glob("bundles/*/*"), *folder.glob("manifests/*")):
        flip_a_bit(path)
    desktop.push("--repair")
    third = machine("third")
    third.pull()
    assert (third.history(), third.cards()) == (history, laptop.cards())


def test_stray_files_and_an_empty_folder(laptop, folder):
    assert "Nothing has been pushed" in laptop.error("remote", "pull")
    fill(laptop, 1)
    laptop.push()
    stray = [place / ".DS_Store" for place in (folder / "manifests", *folder.glob("bundles/*"))]
    for path in stray:
        path.write_text("x")
    assert laptop.push()["removed"] == laptop.pull()["sessions"] == 0
    assert all(path.exists() for path in stray)


def test_sync_and_offload_on_a_real_s3_server(machine, bucket, s3_server, monkeypatch):
    laptop, desktop = machine("laptop", bucket), machine("desktop", bucket.replace("s3:/", s3_server.url))
    logs, history = fill(laptop, 3)
    assert laptop.push()["bundles"] == 3
    assert laptop.push()["bundles"] == 0
    desktop.pull()
    assert len(desktop("remote", "offload")["ids"]) == 3
    desktop("remote", "restore", "--all")
    assert desktop.history() == history
    desktop("forget", logs[0].id, "--yes")
    assert desktop.push()["removed"] == 1
    store = s3_server.store(bucket.split("/")[-1])
    store.delete(store.list("bundles").collect()[0]["path"])
    assert "is missing" in machine("third", bucket).error("remote", "pull")
    assert "does not exist" in machine("fourth", "s3://absent").error("remote", "pull")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another-secret")
    assert "refused access" in laptop.error("remote", "push")


def test_the_server_dying_mid_transfer_loses_nothing(machine, bucket, s3_server):
    laptop, desktop = machine("laptop", bucket), machine("desktop", bucket)
    _, history = fill(laptop, 60, 2000)

    def die_halfway(task, done, total):
        if task.startswith("Pu") and done == 30:
            s3_server.kill()

    def interrupt(side, transfer):
        side.enter()
        with Backstory(progress=die_halfway) as api, pytest.raises(BackstoryError, match="Nothing was lost") as failure:
            getattr(api.remote, transfer)()
        assert failure.value.code == "remote_unreachable"

    interrupt(laptop, "push")
    s3_server.start()
    assert laptop.push()["bundles"] < 60  # it goes on from where it was
    interrupt(desktop, "pull")
    assert laptop.history() == history
    assert set(desktop.history()[1]) < set(history[1])


@pytest.mark.parametrize("command", ["push", "pull", "offload"])
def test_being_killed_loses_nothing(laptop, desktop, folder, command):
    _, history = fill(laptop, 50, 200_000)
    if command != "push":
        laptop.push()
    victim = desktop if command == "pull" else laptop
    is_under_way = {
        "push": lambda: any(folder.glob("bundles/*/*")),
        "pull": lambda: desktop.rows("SELECT 1 FROM session"),
        "offload": lambda: laptop.rows("SELECT 1 FROM session WHERE offloaded"),
    }
    process = victim.start("remote", command)
    wait_until(is_under_way[command])
    process.kill()
    process.communicate()
    victim("remote", command)
    laptop("remote", "restore", "--all")
    desktop.pull()
    assert desktop.history() == laptop.history() == history
