"""Finding the files of a pretrained Hugging Face model, and telling one model from another by their content."""

from functools import lru_cache
from pathlib import Path

from vqax_tools.errors import VqaxError
from vqax_tools.io.files import file_sha256
from vqax_tools.io.proxies import tidy_proxy_settings
from vqax_tools.release.manifest import combined_digest

PREPROCESSOR_CONFIG = "preprocessor_config.json"
_CONFIGS = ("config.json", PREPROCESSOR_CONFIG)
_FILE_PATTERNS = (*_CONFIGS, "*.safetensors", "*.safetensors.index.json")


def locate_model(name: str) -> Path:
    """The folder of a model, by its path or its name on the Hub. The Hub is asked only if it is not in the cache."""
    if Path(name).is_dir():
        return Path(name)
    tidy_proxy_settings()
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        weights = try_to_load_from_cache(name, "model.safetensors")
        if isinstance(weights, str):
            folder = Path(weights).parent
            if all((folder / config).is_file() for config in _CONFIGS):
                return folder
        return Path(snapshot_download(name, allow_patterns=list(_FILE_PATTERNS)))
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise VqaxError(f"Cannot get the backbone {name}: {cause} Give --backbone a model name or a folder.") from None


def model_digest(folder: Path) -> str:
    """One SHA-256 for a model's weights and configuration."""
    digests = {}
    for pattern in _FILE_PATTERNS:
        for path in folder.glob(pattern):
            status = path.stat()
            digests[path.name] = _remembered_sha256(path.resolve(), status.st_size, status.st_ctime_ns)
    return combined_digest(digests.items())


@lru_cache(maxsize=64)
def _remembered_sha256(path: Path, size: int, changed_at: int) -> str:
    """A command asks several times for the same large files. The size and the time tell when one has changed."""
    return file_sha256(path)
