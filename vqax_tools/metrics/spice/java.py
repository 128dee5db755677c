"""Finding Java, and the command that runs `parse.js` on it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from vqax_tools.errors import VqaxError
from vqax_tools.metrics.reference_files import reference_file
from vqax_tools.metrics.spice import jars

_LAST_WITH_NASHORN = 14
_VERSION_WAIT_SECONDS = 60
_OPTIONS = (
    "-Xmx4G",
    "-XX:+UseSerialGC",  # it keeps the heap small
    "-XX:+ExitOnOutOfMemoryError",  # CoreNLP would catch the error, and go on with an empty parse
    "-Duser.language=en",  # in Turkish, the lower case of "I" is not "i"
    "-Duser.country=US",
)
REMEDY = "Install Java 8 or later, and put it on the PATH or name its `java` program in VQAX_JAVA."


def why_unavailable() -> str | None:
    """What this machine lacks for SPICE that cannot be downloaded, or None."""
    if _find_java():
        return None
    if os.environ.get("VQAX_JAVA"):
        return f"VQAX_JAVA names {os.environ['VQAX_JAVA']}, which is not a program"
    return "it needs Java 8 or later, on the PATH or named by VQAX_JAVA"


def parser_command() -> list[str]:
    """Download what is lacking, and return the command without the script's own arguments."""
    java = _find_java()
    if not java:
        raise VqaxError(f"SPICE cannot run: {why_unavailable()}.")
    if _major_version(java) <= _LAST_WITH_NASHORN:
        libraries = jars.find_or_download(jars.CORENLP)
        shell = "jdk.nashorn.tools.Shell"
    else:
        libraries = jars.find_or_download(jars.CORENLP + jars.NASHORN)
        shell = "org.openjdk.nashorn.tools.Shell"
    # Ours come first, because SPICE's jar also names a CoreNLP beside itself, which nobody has checked.
    class_path = os.pathsep.join(map(str, [*libraries, reference_file("spice/spice-1.0.jar")]))
    script = Path(__file__).with_name("parse.js")
    return [java, *_OPTIONS, "-cp", class_path, shell, str(script), "--"]


def _find_java() -> str | None:
    return shutil.which(os.environ.get("VQAX_JAVA") or "java")


def _major_version(java: str) -> int:
    try:
        process = subprocess.run(
            [java, "-version"], capture_output=True, text=True, errors="replace", timeout=_VERSION_WAIT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise VqaxError(f"SPICE cannot run {java}: {error}. {REMEDY}") from None
    match = re.search(r'version "(?:1\.)?(\d+)', process.stderr)  # Java 8 calls itself 1.8
    if not match:
        said = process.stderr.strip()[:300] or "nothing"
        raise VqaxError(f"SPICE cannot run {java}. Asked for its version, it said: {said}\n{REMEDY}")
    return int(match[1])
