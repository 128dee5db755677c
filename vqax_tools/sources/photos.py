"""Finding the photos of a release's rows, whether it embeds or links them."""

from collections.abc import Sequence

from vqax_tools.files import PathLike, as_paths
from vqax_tools.release.read import Release
from vqax_tools.sources.archives import SourceFile
from vqax_tools.sources.discover import Sources
from vqax_tools.sources.releases import embedded_photos


def find_photos(release: Release, paths: Sequence[PathLike], sources: Sources) -> dict[str, SourceFile]:
    """By `image_key`: the release's own photos, then those below `paths`. They can be read until `sources` closes."""
    for path in as_paths(paths):
        sources.add(path)
    found = {key: sources.photos_of(f"{key}.jpg")[0] for key in sources.photos}
    for holder in (*sources.releases, release):
        found.update(embedded_photos(holder))
    return found
