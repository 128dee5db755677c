"""`publish`, from top to bottom: verify, search for what is private, validate, pack and send."""

import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

import msgspec

from vqax_tools.errors import VqaxError
from vqax_tools.io.files import PathLike, cache_folder
from vqax_tools.publish.anonymous_names import Renaming, plan_renaming
from vqax_tools.publish.outgoing_shards import Changes, find_photos_to_strip
from vqax_tools.publish.package import Destination, Package, pack
from vqax_tools.publish.private_text import refuse_private_rows
from vqax_tools.publish.removed_photos import removed_photo_notes
from vqax_tools.publish.store import Published, Store, tag_taken
from vqax_tools.publish.targets import hub_repository, open_store, require_valid_tag
from vqax_tools.release.manifest import CARD, VALIDATION
from vqax_tools.release.read import Release, open_release
from vqax_tools.release.validation import Validation, current_validation

Validator = Callable[[Release], Validation]


class PublishReport(msgspec.Struct):
    target: str
    """Where the release went. If a repository was renamed, this has its new name."""
    tag: str
    outcome: Literal["published", "unchanged", "mended", "dry run"]
    """It is "mended" if the tag had these rows, but had lost files that are now there again."""
    digest: str
    """Of what went out. It differs from the release's if photos, their names or their metadata were left out."""
    visibility: Literal["private", "public"]
    """As it was found to be. In a dry run, as it was asked for."""
    photos_included: bool
    validated: bool
    """Whether the tag has a report that it passed."""
    files: dict[str, int]
    """Sizes in bytes."""
    image_licenses: dict[str, int]
    """The number of photos under each licence."""
    notes: list[str] = []
    """What was removed, what did not go out, and what is left to do."""


def publish(
    release: Release | PathLike,
    target: str,
    tag: str,
    *,
    public: bool = False,
    include_photos: bool = False,
    keep_photo_names: bool = False,
    keep_photo_metadata: bool = False,
    unvalidated: bool = False,
    dry_run: bool = False,
    validator: Validator | None = None,
) -> PublishReport:
    """Send one verified version of a release, under a tag that never moves. An interrupted call can be repeated.

    Args:
        release: A folder, or an open release. What is built there meanwhile does not go out.
        target: `hf://ORG/NAME` or `s3://BUCKET/PREFIX`.
        tag: The version's name, such as "v1.0".
        public: Let anyone read it. The photos are then left out.
        include_photos: Keep the photos in a public release.
        keep_photo_names: Do not replace the file names of photos that are not from a public collection.
        keep_photo_metadata: Do not remove EXIF and other metadata from the photos.
        unvalidated: Publish without a passed validation. The card then says so.
        dry_run: Only report what would go out. This neither validates nor contacts the target.
        validator: Run if the release has no current report. Normally `vqax_baselines.validation.validate`.

    Returns:
        What went out, and who can read it.

    Raises:
        VqaxError: The release is damaged, did not pass validation or holds private text; the tag has other content;
            the target is more open than asked for, or cannot be shown not to be; or a transfer failed.
    """
    require_valid_tag(tag)
    repository = hub_repository(target)
    with ExitStack() as stack:
        opened = open_release(release)
        if opened is not release:
            stack.enter_context(opened)
        opened.verify()
        refuse_private_rows(opened)

        with_photos = include_photos or not public
        renaming = Renaming() if keep_photo_names else plan_renaming(opened, with_photos=with_photos)
        stripped = find_photos_to_strip(opened) if with_photos and not keep_photo_metadata else {}
        changes = Changes(with_photos, renaming, stripped)
        validation = _passed_validation(opened, validator, unvalidated=unvalidated, dry_run=dry_run)

        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=cache_folder("scratch"))))
        if dry_run:
            package = pack(opened, changes, validation, Destination(target, repository, tag, None), scratch)
            return _describe(package, target, tag, public=public)

        store = stack.enter_context(open_store(target))
        destination = Destination(store.address, hub_repository(store.address), tag, store.files_url(tag))
        package = pack(opened, changes, validation, destination, scratch)
        return _deliver(package, store, tag, public=public)


def _passed_validation(
    release: Release, validator: Validator | None, *, unvalidated: bool, dry_run: bool
) -> Validation | None:
    """The report that goes out with the release, if any."""
    report = current_validation(release)
    if not report and not unvalidated and not dry_run:
        if not validator:
            raise VqaxError(
                f"{release.path} has no validation report for its content. Validate it, or pass validator=validate."
            )
        report = validator(release)
        if report.digest not in (release.digest, release.manifest.linked_from):
            raise VqaxError(f"{release.path} was rebuilt while it was validated. Run again.")
    if not report or report.verdict == "pass":
        return report
    if unvalidated:
        return None
    raise VqaxError(
        f"The validation of {release.path} was: {' '.join([report.verdict, *report.causes])}. See its report. "
        "To publish all the same, with a card that says so, add --unvalidated."
    )


def _describe(package: Package, target: str, tag: str, *, public: bool) -> PublishReport:
    """The report of a dry run."""
    image_licenses: Counter[str] = Counter()
    for part in package.manifest.parts:
        image_licenses.update(part.image_licenses)
    return PublishReport(
        target=target,
        tag=tag,
        outcome="dry run",
        digest=package.manifest.digest,
        visibility="public" if public else "private",
        photos_included=package.has_photos,
        validated=VALIDATION in package.files,
        files={path: file.stat().st_size for path, file in package.files.items()},
        image_licenses=dict(image_licenses),
        notes=list(package.notes),
    )


def _deliver(package: Package, store: Store, tag: str, *, public: bool) -> PublishReport:
    report = _describe(package, store.address, tag, public=public)
    earlier = store.published(tag)
    if earlier and earlier.manifest.digest != package.manifest.digest:
        raise tag_taken(store.address, tag)
    removal_notes = removed_photo_notes(package.source, store)
    if earlier:
        delivery = store.confirm(package, tag, earlier, public=public)
        report.outcome = "mended" if delivery.was_mended else "unchanged"
        report.validated = earlier.files.read(VALIDATION) is not None
        if not _has_same_card(earlier, package):
            report.notes.append(
                f"The card's new text did not go out: {tag} has these rows with another {CARD}, and a tag never "
                "changes. Publish under a new tag."
            )
    else:
        delivery = store.send(package, tag, public=public)
        report.outcome = "published"
    report.visibility = "public" if delivery.is_public else "private"
    report.notes += delivery.notes + removal_notes
    return report


def _has_same_card(earlier: Published, package: Package) -> bool:
    """Text that was written on the Hub does not count."""
    card_as_sent = earlier.record().edited_card or earlier.manifest.generated_card
    if card_as_sent is None:  # format version 1
        return package.card.encode() == earlier.files.read(CARD)
    return package.card == card_as_sent
