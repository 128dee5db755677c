"""Finding the earlier tags that still hold a photo which was removed from the dataset. Tags never change."""

from vqax_tools.errors import VqaxError
from vqax_tools.publish.remote_shard import open_remote_shard
from vqax_tools.publish.store import Published, Store, shards_with_photos
from vqax_tools.release.read import Release


def removed_photos(release: Release) -> set[str]:
    """The SHA-256 of the original file of each photo that was removed from the release."""
    return {entry.photo_sha256 for entry in release.manifest.corrections if entry.photo_sha256}


def removed_photo_notes(release: Release, store: Store) -> list[str]:
    """What the publisher still has to do for the removed photos to be gone."""
    try:
        tags = tags_holding(store, removed_photos(release))
    except VqaxError as error:  # the new tag is sound whatever is wrong with an old one
        return [f"Earlier tags may still hold photos that were removed from this release. {error}"]
    if not tags:
        return []
    return [f"Photos that were removed from this release are still in {', '.join(tags)}. {store.how_to_erase}"]


def tags_holding(store: Store, digests: set[str]) -> list[str]:
    """The tags that hold the pixels of any of these photos, given the SHA-256 of their original files.

    Of each shard with photos only the column of digests is read, and only once however many tags share the shard.
    """
    if not digests:
        return []
    photos_by_shard: dict[str, set[str]] = {}  # by the shard's own digest

    def holds_one(published: Published) -> bool:
        if not digests.isdisjoint(published.record().original_photos):
            return True
        for path in shards_with_photos(published.manifest):
            shard_digest = published.manifest.files[path].sha256
            if shard_digest not in photos_by_shard:
                photos_by_shard[shard_digest] = _photo_digests(published, path)
            if not digests.isdisjoint(photos_by_shard[shard_digest]):
                return True
        return False

    tags = []
    for tag in sorted(store.tags()):
        published = store.published(tag)
        if published and holds_one(published):
            tags.append(tag)
    return tags


def _photo_digests(published: Published, path: str) -> set[str]:
    with open_remote_shard(published, path) as file:
        return set(file.read(["image_sha256"], use_threads=False)["image_sha256"].to_pylist())
