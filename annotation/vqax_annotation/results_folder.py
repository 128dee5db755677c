"""Putting new files into a campaign's results/ without replacing anything that a person wrote or changed there.

A receipt holds the digest of each file that `collect` wrote. Unlike other commands' output, the folder is updated
file by file: `status` leaves a marker in it, and a person's own files may lie beside ours.
"""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import write_file
from vqax_tools.io.decoding import decode_typed
from vqax_tools.io.files import file_sha256
from vqax_tools.release.contributions import CAMPAIGN_RESULTS, OUTDATED_MARKER

REPORT = "report.json"
REJECTED = "rejected.csv"
_RECEIPT = ".vqax-collected.json"
_FILES_BEFORE_RECEIPTS = (REPORT, REJECTED, CAMPAIGN_RESULTS, "ratings.csv")

_Digests = dict[str, list[str]]
"""By file name. While a file is being replaced, it has both its old and its new digest."""


def require_unchanged_results(folder: Path) -> None:
    """Refuse to go on if someone has changed a file that `collect` wrote. Call it before the work."""
    ours = _our_digests(folder)
    _require_ours(folder, ours.keys(), ours)


def put_results(staging: Path, folder: Path) -> None:
    """Copy the files of `staging` into `folder`, and take away the marker that says that its results are old."""
    old = _our_digests(folder)
    new = {path.name: [file_sha256(path)] for path in sorted(staging.iterdir())}
    _require_ours(folder, new.keys(), old)

    # After a crash, either version of a file must be known as ours.
    either = {name: old.get(name, []) + digests for name, digests in new.items()}
    write_file(folder / _RECEIPT, msgspec.json.encode(either))
    for name in new:
        write_file(folder / name, (staging / name).read_bytes())
    write_file(folder / _RECEIPT, msgspec.json.encode(new))
    (folder / OUTDATED_MARKER).unlink(missing_ok=True)


def _our_digests(folder: Path) -> _Digests:
    receipt = folder / _RECEIPT
    if receipt.exists():
        return decode_typed(receipt.read_bytes(), _Digests, receipt)
    if not _is_our_report(folder / REPORT):
        return {}
    # A version of `collect` that kept no receipt wrote these.
    present = [name for name in _FILES_BEFORE_RECEIPTS if (folder / name).is_file()]
    return {name: [file_sha256(folder / name)] for name in present}


def _is_our_report(path: Path) -> bool:
    return path.is_file() and b'"finished_items"' in path.read_bytes()


def _require_ours(folder: Path, names: Iterable[str], ours: _Digests) -> None:
    for name in names:
        path = folder / name
        if path.exists() and file_sha256(path) not in ours.get(name, []):
            raise VqaxError(
                f"{path} is not as `campaign collect` wrote it, so it is left alone. "
                "Move it away or remove it, and collect again."
            )
