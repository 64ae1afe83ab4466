"""The local model's files: which they are, fetching them, and finding them again without the hub's client."""

import os
from importlib.util import find_spec
from pathlib import Path

from backstory.core.errors import BackstoryError
from backstory.core.files import replacing, save_text
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.translation import tr_later

REPOSITORY = "ibm-granite/granite-embedding-107m-multilingual"
REVISION = "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"
NAME = "granite-107m-d6cffd3"
WEIGHTS, VOCABULARY = "model.safetensors", "sentencepiece.bpe.model"
_SHA256 = {
    VOCABULARY: "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
    WEIGHTS: "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
}


def graph_path(home: Home) -> Path:
    return home.cache / f"{NAME}.onnx"


def source_folder(home: Home) -> Path | None:
    """Where the publisher's files are, if the model is installed and they are still there."""
    graph = graph_path(home)
    try:
        folder = Path(graph.with_suffix(".source").read_text("utf-8"))
    except FileNotFoundError:
        return None
    is_whole = graph.exists() and all((folder / name).exists() for name in _SHA256)
    return folder if is_whole and find_spec("onnxruntime") else None


def install(home: Home, folder: Path | None) -> None:
    """Take the files from `folder`, or else from the hub, check them, and build the graph that runs them."""
    if not find_spec("onnxruntime"):
        remedy = "Install Backstory on an older Python (`uv tool install --python 3.13`), or set embedding.url."
        raise BackstoryError("no_runtime", "The local model needs ONNX Runtime, which this Python lacks.", remedy)
    graph = graph_path(home)
    with exclusive(graph.with_suffix(".lock"), wait_seconds=3600):
        installed = source_folder(home)
        if installed and folder in (None, installed):
            return
        from backstory.core.embedding.graph import build_graph  # these two bring onnx and numpy
        from backstory.core.embedding.weights import Weights

        folder = folder or _download()
        _check(folder)
        with replacing(graph) as file:
            file.write(build_graph(Weights(folder / WEIGHTS)))
        save_text(graph.with_suffix(".source"), str(folder))


def _download() -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(REPOSITORY, name, revision=REVISION, token=False) for name in _SHA256]
    except Exception as error:  # its HTTP library's errors share no base with its own
        remedy = tr_later(
            "Check the network or set HF_ENDPOINT to a mirror; or put {weights} and {vocabulary} in a folder "
            "and name it in the setting embedding.folder. Keyword search works without the model.",
            weights=WEIGHTS,
            vocabulary=VOCABULARY,
        )
        raise BackstoryError(
            "model_download", "Could not download {repository}: {error}", remedy, repository=REPOSITORY, error=error
        ) from error
    return Path(paths[0]).absolute().parent


def _check(folder: Path) -> None:
    import hashlib  # it loads OpenSSL, and every search imports this module

    for name, expected in _SHA256.items():
        remedy = tr_later(
            "Replace it with {name} from {repository}, revision {revision}.",
            name=name,
            repository=REPOSITORY,
            revision=REVISION[:7],
        )
        if not (folder / name).is_file():
            raise BackstoryError("bad_model", "{path} is missing.", remedy, path=folder / name)
        with (folder / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                raise BackstoryError(
                    "bad_model", "{path} is damaged or from another model.", remedy, path=folder / name
                )
