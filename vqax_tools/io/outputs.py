"""The rule for every output: a command replaces only what the same job wrote, and nobody has changed since.

A file ends in a stamp with the job's name and the digest of all that comes before it. A folder holds a receipt
with the job and the digest of each file. Whatever lacks these is someone's own, and is left alone.
"""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from vqax_tools.errors import VqaxError, first_few
from vqax_tools.io.atomic import is_vacant, replacing_folder, write_file
from vqax_tools.io.decoding import decode_typed
from vqax_tools.io.files import file_sha256
from vqax_tools.io.permissions import require_writable

RECEIPT = ".vqax-receipt.json"
_REMEDY = "Choose another --out, or remove it."
# Finder and Explorer leave these in any folder that they show.
_FILE_MANAGER_LITTER = (".DS_Store", "Thumbs.db")

Job = Mapping[str, str | int | None]
"""All that decides what a command writes, by names that a user would recognise, such as "model" and "split"."""


class _Receipt(msgspec.Struct):
    job: dict[str, str | int | None]
    files: dict[str, str]


def require_own_file(path: Path, job_name: str) -> None:
    """Refuse `path` unless it is free, or is what `write_own_file` wrote for this job. Call it before the work."""
    if not path.exists():
        return
    require_writable(path)
    content = path.read_bytes() if path.is_file() else b""
    body = content[: -len(_stamp(b"", job_name))]
    if content != body + _stamp(body, job_name):
        raise VqaxError(f"{path} exists, and is not what `{job_name}` wrote there, so it is left alone. {_REMEDY}")


def write_own_file(path: Path, content: bytes, job_name: str) -> None:
    """Write an HTML or PNG file, with a stamp at its end that browsers and image readers pass over."""
    require_own_file(path, job_name)
    write_file(path, content + _stamp(content, job_name))


def _stamp(content: bytes, job_name: str) -> bytes:
    return f"\n<!-- vqax-tools {job_name} {hashlib.sha256(content).hexdigest()} -->\n".encode()


@contextmanager
def replacing_own_folder(folder: Path, job: Job) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `folder`, which must be free or hold this job's own output."""
    with replacing_folder(folder) as staging:
        _require_own_folder(folder, job)
        yield staging
        _require_own_folder(folder, job)  # someone may have saved a file there meanwhile
        receipt = _Receipt(dict(job), _file_digests(staging))
        (staging / RECEIPT).write_bytes(msgspec.json.encode(receipt))


def _require_own_folder(folder: Path, job: Job) -> None:
    if is_vacant(folder):
        return
    if not (folder / RECEIPT).is_file():
        raise VqaxError(f"{folder} exists, and does not say which job wrote it, so it is left alone. {_REMEDY}")
    receipt = decode_typed((folder / RECEIPT).read_bytes(), _Receipt, folder / RECEIPT)
    for name, value in job.items():
        if receipt.job.get(name) != value:
            raise VqaxError(f"{folder} holds the output for another {name}, so it is left alone. {_REMEDY}")
    changed = [name for name, digest in _file_digests(folder).items() if receipt.files.get(name) != digest]
    if changed:
        raise VqaxError(f"{folder} holds files that were added or changed since ({first_few(changed, 3)}). {_REMEDY}")


def _file_digests(folder: Path) -> dict[str, str]:
    digests = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_symlink():
            digests[name] = "a link"
        elif path.is_file() and path.name not in (RECEIPT, *_FILE_MANAGER_LITTER):
            digests[name] = file_sha256(path)
    return digests
