"""Damage anywhere in a store is found, and repaired without loss. `CI_EVERY_PAGE=1` tries every page."""

import random
import shutil

import pytest
from support.damage import PAGE_BYTES, contents, data_folder, furnish, overwrite, pages_to_damage, put_back, store_file

from backstory import Backstory


@pytest.fixture
def before(home, tmp_path):
    found = furnish(home)
    shutil.copytree(data_folder(), tmp_path / "sound")
    return found


def repair_and_compare(store, before, what):
    """Returns whether `doctor` saw damage. A page that nothing uses may be wiped unseen."""
    with Backstory() as backstory:
        errors = [finding for finding in backstory.doctor(wiring=False).findings if finding.level == "error"]
        if errors:
            assert [(each.subject, each.remedy) for each in errors] == [
                (f"{store}.db", "Run `backstory doctor --repair`.")
            ], what
            health = backstory.doctor(repair=True, wiring=False)
            assert health.ok, (what, health.findings)
            assert [repair.store for repair in health.repairs] == [f"{store}.db"], what
        assert contents(backstory) == before, what
    return bool(errors)


@pytest.mark.parametrize("filling", ["zeros", "rubbish"])
@pytest.mark.parametrize("store", ["history", "memory"])
def test_a_damaged_page_loses_nothing(before, tmp_path, store, filling):
    size, pages, seen = PAGE_BYTES[store], pages_to_damage(store, 5), 0
    for page in pages:
        put_back(tmp_path / "sound")
        overwrite(store, page * size, bytes(size) if filling == "zeros" else random.Random(page).randbytes(size))
        seen += repair_and_compare(store, before, f"page {page + 1}")
    print(f"{store}.db, {filling}: {len(pages)} pages damaged in turn, {seen} of them in use, none lost anything")
    assert seen > len(pages) / 2


@pytest.mark.parametrize("store", ["history", "memory"])
def test_a_cut_file_or_a_damaged_header_loses_nothing(before, tmp_path, store):
    sound = store_file(store).read_bytes()
    cases = {f"cut to {size}": sound[:size] for size in (0, 50, 9000, len(sound) // 2, len(sound) - 100)}
    cases |= {"header": bytes(100) + sound[100:], "page size": sound[:16] + b"\x00\x03" + sound[18:]}
    for what, remains in cases.items():
        put_back(tmp_path / "sound")
        store_file(store).write_bytes(remains)
        assert repair_and_compare(store, before, what) or what == f"cut to {len(sound) - 100}", what
