"""The Java libraries that SPICE's parser needs. They are under the GPL, so they are downloaded and never bundled."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vqax_tools.errors import VqaxError
from vqax_tools.io.files import cache_folder, file_sha256

MAVEN_CENTRAL = "https://repo.maven.apache.org/maven2"
_MAX_JAR_BYTES = 400 << 20
_WAYS_ROUND = (
    "Check the connection and run again to resume. Or set VQAX_MIRROR to a mirror of Maven Central, "
    "or VQAX_CORENLP to a folder that has the files."
)


class Jar(NamedTuple):
    path: str
    """Within a Maven repository."""
    sha256: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def is_intact(self, file: Path) -> bool:
        return file_sha256(file) == self.sha256


CORENLP = (
    Jar(
        "edu/stanford/nlp/stanford-corenlp/3.6.0/stanford-corenlp-3.6.0.jar",
        "d341d5863276f55782c5ef73212222d6b3b48e02ae1951ab6de7618d28b12742",
    ),
    Jar(
        "edu/stanford/nlp/stanford-corenlp/3.6.0/stanford-corenlp-3.6.0-models.jar",
        "d285157bd7887ee3018094b5dbae092e49088b023361ccdb550ee1daf9b2c9bd",
    ),
)
NASHORN = (
    Jar(
        "org/openjdk/nashorn/nashorn-core/15.7/nashorn-core-15.7.jar",
        "3f2b62e55b5458ba2e8a0cc4599aa3abe81b1422e31c38bb8294a7096ceee6f2",
    ),
    Jar(
        "org/ow2/asm/asm/7.3.1/asm-7.3.1.jar",
        "2f67e11ceec819ebd88ddee5300aba699b1cbab2e20c22e97cf027d3be93959b",
    ),
    Jar(
        "org/ow2/asm/asm-commons/7.3.1/asm-commons-7.3.1.jar",
        "87cd8bb3c6bf6bcbb33fca48060c5065f66ebf6a3d7de9bf18bff51bcf156ebc",
    ),
    Jar(
        "org/ow2/asm/asm-tree/7.3.1/asm-tree-7.3.1.jar",
        "f91a4a8aa868c5c4665bb4fd134019a91f9f8b9216527fba295e3c8b5422b78b",
    ),
    Jar(
        "org/ow2/asm/asm-util/7.3.1/asm-util-7.3.1.jar",
        "182128592742ed4883ac82bf205f137b6bfbe1234c68e6feb13759e75a85b729",
    ),
)
"""The JavaScript engine that was part of Java until version 14, with the libraries that it needs."""


def find_or_download(jars: Sequence[Jar]) -> list[Path]:
    """The file of each jar: from the folder that VQAX_CORENLP names if that has it, and otherwise from the cache.

    Raises:
        VqaxError: VQAX_CORENLP lacks CoreNLP, or a download failed.
    """
    own_folder = os.environ.get("VQAX_CORENLP")
    files = {}
    for jar in jars:
        if own_folder and Path(own_folder, jar.name).is_file():
            files[jar] = Path(own_folder, jar.name)
        elif own_folder and jar in CORENLP:
            raise VqaxError(f"VQAX_CORENLP names {own_folder}, which has no {jar.name}. Unset it to download CoreNLP.")
    files |= _download([jar for jar in jars if jar not in files])
    return [files[jar] for jar in jars]


def _download(jars: Sequence[Jar]) -> dict[Jar, Path]:
    """A jar that is in the cache is only checked."""
    import filelock

    from vqax_tools.io.download import Download, DownloadsStopped, download_all

    base = (os.environ.get("VQAX_MIRROR") or MAVEN_CENTRAL).rstrip("/")
    if not base.startswith(("http://", "https://")):
        raise VqaxError(f"The mirror {base} is not an http or https address. For a folder, use VQAX_CORENLP.")
    folder = cache_folder("spice")
    downloads = [Download(f"{base}/{jar.path}", folder / jar.name, jar.is_intact, _MAX_JAR_BYTES) for jar in jars]
    with filelock.FileLock(folder / ".lock"):
        try:
            causes = list(download_all(downloads, "Fetching SPICE's parser", in_bytes=True).values())
        except DownloadsStopped as error:
            causes = [str(error)]
    if causes:
        raise VqaxError("\n  ".join(["Could not download SPICE's parser:", *sorted(causes)]) + f"\n{_WAYS_ROUND}")
    return {jar: folder / jar.name for jar in jars}
