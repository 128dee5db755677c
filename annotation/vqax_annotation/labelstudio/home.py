"""The folder in which the server of `campaign serve` keeps its data, and the owner's account in it."""

import os
import secrets
from pathlib import Path

import msgspec
import platformdirs

from vqax_tools.io.atomic import replacing_file
from vqax_tools.io.decoding import decode_typed, readable_json
from vqax_tools.io.files import PathLike

ACCESS_FILE = "access.json"
LOG_FILE = "server.log"
DOCUMENT_ROOT = "images"


class Access(msgspec.Struct):
    """The owner's account on the server."""

    url: str
    email: str
    password: str
    token: str


def server_home(home: PathLike | None = None) -> Path:
    """The given folder, or else the default one. The database in it is people's work, so that is not in the cache."""
    default = os.environ.get("VQAX_SERVER_HOME") or Path(platformdirs.user_data_dir("vqax-tools"), "label-studio")
    return Path(home or default).resolve()


def read_access(home: Path) -> Access | None:
    """None if no server has run there."""
    path = home / ACCESS_FILE
    if not path.is_file():
        return None
    return decode_typed(path.read_bytes(), Access, path)


def set_up_home(home: Path, url: str) -> Access:
    """Make the folder ready for a server at `url`, and private. An account that it already has is kept."""
    home.mkdir(parents=True, exist_ok=True)
    home.chmod(0o700)
    (home / DOCUMENT_ROOT).mkdir(exist_ok=True)
    access = read_access(home) or _new_account(url)
    access.url = url
    with replacing_file(home / ACCESS_FILE) as scratch:
        scratch.touch(0o600)
        scratch.write_bytes(readable_json(access))
    return access


def _new_account(url: str) -> Access:
    return Access(url, "owner@localhost.localdomain", password=secrets.token_urlsafe(18), token=secrets.token_hex(20))
