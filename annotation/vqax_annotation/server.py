"""`campaign serve`: a pinned Label Studio, in an environment of its own, closed by default."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from vqax_annotation.labelstudio.home import (
    ACCESS_FILE,
    DOCUMENT_ROOT,
    LOG_FILE,
    Access,
    server_home,
    set_up_home,
)
from vqax_annotation.labelstudio.install import install_label_studio
from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import exclusive
from vqax_tools.io.files import PathLike

_START_SECONDS = 600
_POLL_SECONDS = 0.3


@dataclass(frozen=True)
class Server:
    """A running Label Studio."""

    url: str
    """Its address on this machine."""
    invitation: str
    """The link at which annotators sign up."""
    home: Path
    """The folder of its database, its log and the owner's login."""
    process: "subprocess.Popen[bytes]"


@contextmanager
def serve(
    home: PathLike | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8080,
    public_url: str | None = None,
) -> Iterator[Server]:
    """Run Label Studio for the length of the block. The first use installs it.

    Args:
        home: Where it keeps its data. By default the variable VQAX_SERVER_HOME, or else the user's data folder.
        host: The address to listen on. "0.0.0.0" lets other machines in.
        port: The port to listen on.
        public_url: The address at which annotators reach it, if a proxy is in front.

    Yields:
        The server, once it answers.

    Raises:
        VqaxError: The port or the folder is in use, or Label Studio cannot be installed or started.
    """
    folder = server_home(home)
    local_host = "127.0.0.1" if host == "0.0.0.0" else host
    url = f"http://{local_host}:{port}"
    with exclusive(folder, "It is a server: use that one, or stop it first."):
        _require_free_port(host, port)
        program = install_label_studio()
        access = set_up_home(folder, url)

        print("Starting Label Studio. Its first start takes a minute or so.", file=sys.stderr)
        command = [str(program), "start", "--no-browser", "--internal-host", host, "--port", str(port)]
        process = _start(command, folder, _environment(folder, access, public_url))
        try:
            token = _invitation_token(process, access, folder)
            address_for_annotators = (public_url or url).rstrip("/")
            yield Server(url, f"{address_for_annotators}/user/signup/?token={token}", folder, process)
        finally:
            process.terminate()
            process.wait()


def _require_free_port(host: str, port: int) -> None:
    """Label Studio would move to another port without a word."""
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        raise VqaxError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from None


def _environment(home: Path, access: Access, public_url: str | None) -> dict[str, str]:
    settings = {
        "BASE_DATA_DIR": str(home / "data"),
        # The owner's account, which the first start makes.
        "USERNAME": access.email,
        "PASSWORD": access.password,
        "USER_TOKEN": access.token,
        "ENABLE_LEGACY_API_TOKEN": "true",
        # Only invited people get in, and only campaigns' images are served.
        "DISABLE_SIGNUP_WITHOUT_LINK": "true",
        "LOCAL_FILES_SERVING_ENABLED": "true",
        "LOCAL_FILES_DOCUMENT_ROOT": str(home / DOCUMENT_ROOT),
        "DEBUG": "false",
        # No telemetry.
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "FEATURE_FLAGS_OFFLINE": "true",
        # Behind a proxy.
        "HOST": public_url or "",
        "CSRF_TRUSTED_ORIGINS": _origin(public_url) if public_url else "",
    }
    environment = dict(os.environ)
    environment.pop("PYTHONPATH", None)  # it must not import our versions of its libraries
    for name, value in settings.items():
        environment[f"LABEL_STUDIO_{name}"] = value
    environment["SENTRY_DSN"] = ""
    environment["FRONTEND_SENTRY_DSN"] = ""
    return environment


def _origin(url: str) -> str:
    """An address without its path.

    >>> _origin("https://example.org:8443/label/")
    'https://example.org:8443'
    """
    return str(httpx.URL(url).copy_with(raw_path=b"")).rstrip("/")


def _start(command: list[str], home: Path, environment: dict[str, str]) -> "subprocess.Popen[bytes]":
    with (home / LOG_FILE).open("wb") as log:
        return subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=home, umask=0o077
        )


def _invitation_token(process: "subprocess.Popen[bytes]", access: Access, home: Path) -> str:
    """Ask for it until the server is up."""
    headers = {"Authorization": f"Token {access.token}"}
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            response = httpx.get(f"{access.url}/api/invite", headers=headers, timeout=60, trust_env=False)
        except httpx.TransportError:
            time.sleep(_POLL_SECONDS)
            continue
        if not response.is_success:
            raise VqaxError(
                f"Label Studio refuses the token in {home / ACCESS_FILE}. Put a current legacy token there."
            )
        return str(response.json()["token"])
    raise VqaxError(f"Label Studio did not start. See {home / LOG_FILE}.")
