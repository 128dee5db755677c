"""The files of distilbert-base-uncased, from the Hugging Face Hub or from a folder. Both are pinned by checksum."""

import json
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vqax_tools.errors import VqaxError
from vqax_tools.io.files import file_sha256
from vqax_tools.io.proxies import tidy_proxy_settings

MODEL = "distilbert/distilbert-base-uncased"
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
_SHA256 = {
    WEIGHTS: "5e3f1108e3cb34ee048634875d8482665b65ac713291a7e32396fb18f6ff0063",
    TOKENIZER: "ce64fce797c24f68df90b40a3f74f579b336a493db14bd583fd520ea0d8c9a98",
}
_REVISION = "12040accade4e8a0f71eabdb258fecc2e7e948be"


def model_file(name: str) -> Path:
    """The path of `WEIGHTS` or `TOKENIZER`, in the folder that VQAX_BERTSCORE_MODEL names or in the Hub's cache.

    Raises:
        VqaxError: The file cannot be had, or is not the pinned one.
    """
    own_folder = os.environ.get("VQAX_BERTSCORE_MODEL")
    path = Path(own_folder, name) if own_folder else _download(name)
    if not path.is_file():
        raise VqaxError(f"VQAX_BERTSCORE_MODEL names {own_folder}, which has no {name}. Unset it to download {MODEL}.")
    if file_sha256(path) != _SHA256[name]:
        raise VqaxError(f"{path.resolve()} is not the {name} of {MODEL}, or is damaged. Remove it, and get it again.")
    return path


def read_weights(path: Path) -> dict[str, NDArray[np.float32]]:
    """A safetensors file holds the length of its header, the header as JSON, and the arrays that this describes."""
    weights = {}
    with path.open("rb") as file:
        header_bytes = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(header_bytes))
        header.pop("__metadata__", None)
        data_start = file.tell()
        for name, array in header.items():
            start, end = array["data_offsets"]
            file.seek(data_start + start)
            weights[name] = np.frombuffer(file.read(end - start), "<f4").reshape(array["shape"])
    return weights


def _download(name: str) -> Path:
    """With a fixed revision, a file that is in the cache needs no network."""
    from huggingface_hub import hf_hub_download

    tidy_proxy_settings()
    try:
        return Path(hf_hub_download(MODEL, name, revision=_REVISION))
    except Exception as error:  # the kinds depend on which HTTP client this version of the library uses
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise VqaxError(
            f"BERTScore cannot get {name} of {MODEL}: {cause}\n"
            "Check the connection and run again, or set VQAX_BERTSCORE_MODEL to a folder that has the model."
        ) from None
