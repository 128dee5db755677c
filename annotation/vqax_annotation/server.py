"""`campaign serve`: a pinned Label Studio, in an environment of its own, closed by default."""

import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock
import httpx
import msgspec
import platformdirs

from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import exclusive, replacing_file
from vqax_tools.io.decoding import decode_typed, readable_json
from vqax_tools.io.files import PathLike, cache_folder

VERSION = "1.23.2"
ACCESS_FILE = "access.json"
_START_SECONDS = 600


class Access(msgspec.Struct):
    """The owner's account on the server."""

    url: str
    email: str
    password: str
    token: str


@dataclass(frozen=True)
class Server:
    url: str
    invitation: str
    home: Path
    process: "subprocess.Popen[bytes]"


def server_home(home: PathLike | None = None) -> Path:
    """Its database is people's work, so it is not in the cache."""
    default = os.environ.get("VQAX_SERVER_HOME") or Path(platformdirs.user_data_dir("vqax-tools"), "label-studio")
    return Path(home or default).resolve()


def read_access(home: Path) -> Access | None:
    path = home / ACCESS_FILE
    return decode_typed(path.read_bytes(), Access, path) if path.is_file() else None


@contextmanager
def serve(
    home: PathLike | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8080,
    public_url: str | None = None,
) -> Iterator[Server]:
    """Run the server for the length of the block. `public_url` is how annotators reach it, if not at `host`."""
    home = server_home(home)
    url = f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{port}"
    with exclusive(home, "It is a server: use that one, or stop it first."):
        try:
            socket.create_server((host, port)).close()  # Label Studio would move to another port without a word
        except OSError as error:
            raise VqaxError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from None
        program = _install()
        home.mkdir(parents=True, exist_ok=True)
        home.chmod(0o700)
        (home / "images").mkdir(exist_ok=True)
        access = read_access(home) or Access(
            url, "owner@localhost.localdomain", secrets.token_urlsafe(18), secrets.token_hex(20)
        )
        access.url = url
        with replacing_file(home / ACCESS_FILE) as scratch:
            scratch.touch(0o600)
            scratch.write_bytes(readable_json(access))

        command = [str(program), "start", "--no-browser", "--internal-host", host, "--port", str(port)]
        variables = {**os.environ, **_variables(home, access, public_url)}
        variables.pop("PYTHONPATH", None)
        print("Starting Label Studio. Its first start takes a minute or so.", file=sys.stderr)
        with (home / "server.log").open("wb") as log:
            process = subprocess.Popen(
                command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=home, umask=0o077
            )
        try:
            token = _invitation_token(process, access, home)
            yield Server(url, f"{(public_url or url).rstrip('/')}/user/signup/?token={token}", home, process)
        finally:
            process.terminate()
            process.wait()


def _variables(home: Path, access: Access, public_url: str | None) -> dict[str, str]:
    settings = {
        "BASE_DATA_DIR": str(home / "data"),
        "USERNAME": access.email,
        "PASSWORD": access.password,
        "USER_TOKEN": access.token,
        "ENABLE_LEGACY_API_TOKEN": "true",
        "DISABLE_SIGNUP_WITHOUT_LINK": "true",
        "LOCAL_FILES_SERVING_ENABLED": "true",
        "LOCAL_FILES_DOCUMENT_ROOT": str(home / "images"),
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "FEATURE_FLAGS_OFFLINE": "true",
        "DEBUG": "false",
        "HOST": public_url or "",
        "CSRF_TRUSTED_ORIGINS": str(httpx.URL(public_url).copy_with(raw_path=b"")).rstrip("/") if public_url else "",
    }
    return {f"LABEL_STUDIO_{name}": value for name, value in settings.items()} | {
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
    }


def _install() -> Path:
    """Its pins conflict with ours, hence the separate environment."""
    folder = cache_folder("label-studio") / VERSION
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    with filelock.FileLock(folder.with_name(f"{VERSION}.lock")):
        if not (folder / "installed").exists():
            print(f"Installing Label Studio {VERSION} into {folder} (1 GB, once).", file=sys.stderr)
            pip = [str(scripts / "python"), "-I", "-m", "pip", "install", f"label-studio=={VERSION}"]
            for command in ([sys.executable, "-m", "venv", str(folder)], pip):
                if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
                    raise VqaxError(f"Could not install Label Studio. Run again to resume.\n{done.stderr[-800:]}")
            (folder / "installed").touch()
    return scripts / "label-studio"


def _invitation_token(process: "subprocess.Popen[bytes]", access: Access, home: Path) -> str:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            headers = {"Authorization": f"Token {access.token}"}
            response = httpx.get(f"{access.url}/api/invite", headers=headers, timeout=60, trust_env=False)
        except httpx.TransportError:
            time.sleep(0.3)
            continue
        if not response.is_success:
            raise VqaxError(
                f"Label Studio refuses the token in {home / ACCESS_FILE}. Put a current legacy token there."
            )
        return str(response.json()["token"])
    raise VqaxError(f"Label Studio did not start. See {home / 'server.log'}.")
