import base64
import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import apsw
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor
from support.embeddings import embedding_endpoint

from backstory.cards.model import Card
from backstory.cards.save import save_card
from backstory.cards.search import search_cards
from backstory.core.embedding import install_embedder, load_embedder, model_files, model_name, require_embedder
from backstory.core.embedding.passages import passages
from backstory.core.embedding.tokeniser import Tokeniser
from backstory.core.embedding.vectors import VectorTable, normalised
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.ranking import fuse
from backstory.core.text import estimate_tokens

# Made from the same revision by transformers 5.27 in 32-bit floats: the first token's state, normalised.
REFERENCE = json.loads(Path(__file__).with_name("reference_vectors.json").read_text("utf-8"))


@pytest.fixture
def model(backstory):
    try:
        return install_embedder(backstory.home)
    except BackstoryError as error:
        if os.environ.get("CI") or error.code not in ("model_download", "no_runtime"):
            raise
        pytest.skip(f"the embedding model cannot be installed: {error.message}")


def test_the_real_model_agrees_with_its_reference_from_the_hub_and_from_a_folder(backstory, model, home, monkeypatch):
    texts = [(case["text"] * case["repeats"]).strip() for case in REFERENCE]
    expected = normalised([np.frombuffer(base64.b64decode(case["float16"]), "<f2") for case in REFERENCE])
    vectors = model.embed(texts)
    assert np.vecdot(vectors, expected).min() > 0.99
    assert np.array_equal(model.embed(texts[:1])[0], vectors[0])
    assert np.isfinite(model.embed(["", "\ud800"])).all()

    monkeypatch.setenv("BACKSTORY_EMBEDDING_FOLDER", str(model_files.source_folder(backstory.home)))
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert install_embedder(Home(home / "offline")).name == model.name


def test_a_short_text_is_cut_into_the_same_tokens_as_with_the_whole_vocabulary(backstory, model):
    vocabulary = model_files.source_folder(backstory.home) / model_files.VOCABULARY
    ours = Tokeniser(vocabulary, model_files.graph_path(backstory.home).with_suffix(".tokens"))
    whole = SentencePieceProcessor(model_proto=vocabulary.read_bytes())

    @given(st.lists(st.text(max_size=30) | st.sampled_from([case["text"][:200] for case in REFERENCE]), max_size=4))
    @example(["<s> a\0b ▁ \U00020000\U00020001x", "ＡＢ\tgetHTTPResponse_code()"])
    def check(parts):
        text = " ".join(parts)
        assert ours.encode([text]) == [whole.encode(text)]

    check()


def test_the_real_model_finds_cards_across_languages(backstory, model):
    lessons = {
        "Database connection pool ran out after the deploy": "Each worker opened twenty connections; cap it at five.",
        "图片上传后方向不对": "手机照片带有旋转信息，生成缩略图之前要先按它旋转。",
        "Round money once, at the end": "Rounding each invoice line made totals differ by a cent.",
    }
    pool, photos, _ = (save_card(backstory.home, Card(title=title, body=body)).card for title, body in lessons.items())
    assert search_cards(backstory.home, "数据库连接不够用了").hits[0].id == pool.id
    assert search_cards(backstory.home, "pictures taken with a phone show up sideways").hits[0].id == photos.id
    assert all(hit.weak for hit in search_cards(backstory.home, "how long to bake sourdough").hits)
    translation = Card(title="部署后数据库连接池耗尽", body="每个 worker 打开了二十个连接；把它限制为五个。")
    assert [card.id for card in save_card(backstory.home, translation).similar] == [pool.id]


def test_nothing_is_downloaded_unasked(backstory):
    assert (model_name(backstory.home), load_embedder(backstory.home)) == (None, None)
    with pytest.raises(BackstoryError, match="backstory embed"):
        require_embedder(backstory.home)


def test_a_folder_with_other_files_is_refused(backstory, home, monkeypatch):
    monkeypatch.setenv("BACKSTORY_EMBEDDING_FOLDER", str(home))
    with pytest.raises(BackstoryError, match="is missing"):
        install_embedder(backstory.home)
    (home / model_files.VOCABULARY).write_text("something else")
    with pytest.raises(BackstoryError, match="another model"):
        install_embedder(backstory.home)


def test_saving_and_keyword_search_import_no_numpy():
    program = """
import sys
from backstory.cli.main import backstory
for words in ("cards add --title retry", "search retry", "search --in cards retry", "cards stats", "status"):
    backstory(words.split(), standalone_mode=False)
assert "numpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_endpoint_is_asked_in_batches_and_again_when_busy(backstory, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with embedding_endpoint(monkeypatch) as server:
        server.failures = [429, 503]
        vectors = require_embedder(backstory.home).embed(["car", *["doctor"] * 20, "automobile"])
    assert (vectors @ vectors[0]).round().tolist() == [1, *[0] * 20, 1]


def test_a_text_that_the_endpoint_finds_too_long_is_cut_and_the_others_are_not(backstory, monkeypatch):
    with embedding_endpoint(monkeypatch) as server:
        server.longest = 500
        vectors = require_embedder(backstory.home).embed(["car " * 500, " " * 400 + "doctor", "automobile"])
    assert (vectors @ vectors[0]).round().tolist() == [1, 0, 1]


def test_a_key_is_not_sent_unencrypted_to_another_machine(backstory, monkeypatch):
    monkeypatch.setattr("backstory.core.http.build_opener", lambda *_: pytest.fail("it went on to connect"))
    for name, text in {"URL": "http://models.invalid/v1", "MODEL": "any", "API_KEY": "secret"}.items():
        monkeypatch.setenv(f"BACKSTORY_EMBEDDING_{name}", text)
    with pytest.raises(BackstoryError, match="unencrypted"):
        require_embedder(backstory.home).embed(["text"])


def test_a_model_on_this_machine_is_not_asked_through_a_proxy(backstory, monkeypatch):
    with embedding_endpoint(monkeypatch) as proxy, embedding_endpoint(monkeypatch) as server:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
        require_embedder(backstory.home).embed(["private"])
    assert (server.texts, proxy.texts) == (["private"], [])


@given(st.lists(st.tuples(st.sampled_from(["mine", "other", "delete"]), st.integers(1, 700)), max_size=6))
def test_the_copy_in_memory_follows_the_table(steps):
    db, table, chance = (
        apsw.Connection(":memory:"),
        VectorTable(name := f"t{uuid.uuid4().hex}"),
        np.random.default_rng(1),
    )
    db.execute(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY AUTOINCREMENT, item, model, vector)")
    query, expected, first = normalised(chance.normal(size=8))[0], {}, 0
    for action, count in steps:
        if action == "delete":
            db.execute(f"DELETE FROM {name} WHERE item % 700 < ?", (count,))
            expected = {item: cosine for item, cosine in expected.items() if item % 700 >= count}
        else:
            items, vectors = range(first, first := first + count), normalised(chance.normal(size=(count, 8)))
            table.add(db, action, items, vectors)
            expected |= dict(zip(items, vectors @ query, strict=True)) if action == "mine" else {}
        assert table.compare(db, "mine", query).best(10_000) == pytest.approx(expected, abs=0.02)


@given(st.text("ab 中。.\n", max_size=400))
def test_passages_lose_nothing_and_stay_short(text):
    pieces = list(passages(text, 20))
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(piece in text and estimate_tokens(piece) <= 30 for piece in pieces)


def test_a_chance_word_does_not_outrank_meaning_nor_is_a_match_without_a_vector_buried():
    scores = fuse({"chance": 0.15, "not embedded": 1.0}, {"meant": 3.5, "chance": 2.0})
    assert list(scores) == ["not embedded", "meant", "chance"]
