"""The real Ollama, with two small models from the hub. It takes minutes, so it runs only on demand:

micromamba create --prefix DIR --channel conda-forge 'ollama=*=cpu*'
OLLAMA=DIR/bin/ollama uv run pytest -n0 tests/learn/test_real_ollama.py
"""

import json
import os
import shutil
import socket
import subprocess

import pytest
from huggingface_hub import snapshot_download
from support.models import eventually

from backstory import BackstoryError
from backstory.learn.endpoint import PROMPT_TOO_LONG, ask_endpoint

PROGRAM = os.environ.get("OLLAMA")
MODELS = {"chat": "HuggingFaceTB/SmolLM2-135M-Instruct", "vectors": "sentence-transformers/all-MiniLM-L6-v2"}
SCHEMA = {"type": "object", "properties": {"agrees": {"type": "boolean"}}, "required": ["agrees"]}

pytestmark = pytest.mark.skipif(not PROGRAM, reason="set OLLAMA to the real program")


def flatten_pooling(folder):
    """`ollama create` loses the names of subfolders, so an embedding model's pooling joins its own configuration."""
    if (folder / "1_Pooling").is_dir():
        own, pooling = (json.loads((folder / name).read_bytes()) for name in ("config.json", "1_Pooling/config.json"))
        (folder / "config.json").write_text(json.dumps(own | pooling), encoding="utf-8")
        shutil.rmtree(folder / "1_Pooling")
        modules = (folder / "modules.json").read_text("utf-8")
        (folder / "modules.json").write_text(modules.replace("1_Pooling", "."), encoding="utf-8")


@pytest.fixture
def url(home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    environment = {**os.environ, "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}

    def ollama(*words):
        return subprocess.run([PROGRAM, *words], env=environment, capture_output=True, text=True, check=False)

    with subprocess.Popen([PROGRAM, "serve"], env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            assert eventually(lambda: ollama("list").returncode == 0)
            for name, repository in MODELS.items():
                folder = snapshot_download(repository, allow_patterns=["*.json", "*.txt", "model.safetensors"])
                shutil.copytree(folder, home / name)  # Ollama refuses the links in the cache
                flatten_pooling(home / name)
                (home / "Modelfile").write_text(f"FROM {home / name}\n", encoding="utf-8")
                created = ollama("create", name, "--file", home / "Modelfile")
                assert created.returncode == 0, created.stderr
            yield f"http://{host}/v1"
        finally:
            server.terminate()


def test_embeddings_and_chat(backstory, url, monkeypatch):
    monkeypatch.setenv("BACKSTORY_EMBEDDING_URL", url)
    monkeypatch.setenv("BACKSTORY_EMBEDDING_MODEL", "vectors")
    backstory.cards.add(title="Idempotency keys", body="A repeated request must not charge a customer again. " * 60)
    backstory.cards.add(title="Tile cache", body="Rendered maps are kept on disk.")
    backstory.embed()
    assert backstory.cards.search("billed twice", mode="semantic").hits[0].title == "Idempotency keys"

    sentence = "The totals were rounded once, and the tests passed. "  # 11 tokens
    answer = ask_endpoint(url, "chat", sentence * 400, SCHEMA)
    assert answer.tokens.input > 4096
    assert "agrees" in answer.text
    with pytest.raises(BackstoryError) as refusal:  # the model itself reads at most 8,192
        ask_endpoint(url, "chat", sentence * 1000, SCHEMA)
    assert refusal.value.code == PROMPT_TOO_LONG
